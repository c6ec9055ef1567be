//! Browser calls that views share. Whatever they set up ends with the reactive scope.

use gloo_events::EventListener;
use gloo_timers::callback::Timeout;
use sycamore::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::{
    Blob, BlobPropertyBag, Element, EventTarget, HtmlElement, KeyboardEvent, ResizeObserver,
    ScrollIntoViewOptions, ScrollLogicalPosition, Url,
};

/// Drops `guard` when the current scope ends.
pub fn keep(guard: impl Sized + 'static) {
    on_cleanup(move || drop(guard));
}

pub fn listen(target: &EventTarget, event: &'static str, handler: impl Fn() + 'static) {
    keep(EventListener::new(target, event, move |_| handler()));
}

pub fn on_resize(element: &Element, handler: impl Fn() + 'static) {
    let handler = Closure::<dyn Fn()>::new(handler);
    if let Ok(observer) = ResizeObserver::new(handler.as_ref().unchecked_ref()) {
        observer.observe(element);
        on_cleanup(move || {
            observer.disconnect();
            drop(handler);
        });
    }
}

pub fn png_url(png: &[u8]) -> String {
    let options = BlobPropertyBag::new();
    options.set_type("image/png");
    let parts = js_sys::Array::of1(&js_sys::Uint8Array::from(png));
    let url = Blob::new_with_u8_array_sequence_and_options(&parts, &options)
        .and_then(|blob| Url::create_object_url_with_blob(&blob))
        .unwrap_or_default();
    let revoked = url.clone();
    // An image that is removed at once may not have begun to load, and would log an error.
    on_cleanup(move || drop(Timeout::new(0, move || drop(Url::revoke_object_url(&revoked))).forget()));
    url
}

pub fn matches_media(query: &str) -> bool {
    window().match_media(query).ok().flatten().is_some_and(|list| list.matches())
}

pub fn find(selector: &str) -> Option<HtmlElement> {
    document().query_selector(selector).ok()??.dyn_into().ok()
}

pub fn focus(selector: &str) -> Option<()> {
    find(selector)?.focus().ok()
}

pub fn scroll_into_view(selector: &str) {
    let options = ScrollIntoViewOptions::new();
    options.set_block(ScrollLogicalPosition::Nearest);
    if let Some(element) = find(selector) {
        element.scroll_into_view_with_scroll_into_view_options(&options);
    }
}

/// Names a view that has just replaced another, and gives the focus to the first of `selectors` that
/// matches, unless something outside the viewer has it.
pub fn arrive(title: &str, selectors: Vec<String>) {
    document().set_title(&format!("{title} · webtest"));
    on_mount(move || {
        if let Some(viewer) = find(".viewer") {
            viewer.scroll_to_with_x_and_y(0.0, 0.0);
        }
        if document().active_element().is_none_or(|active| active.tag_name() == "BODY") {
            selectors.iter().find_map(|selector| focus(selector));
        }
    });
}

/// A `keydown` handler for shortcuts. `act` says whether it knows the key.
pub fn shortcuts(act: impl Fn(&str) -> bool + 'static) -> impl FnMut(KeyboardEvent) + 'static {
    move |event| {
        let typing = (event.target().and_then(|target| target.dyn_into::<Element>().ok()))
            .is_some_and(|target| target.matches("textarea, [type=search]").unwrap_or(false));
        if !(typing || event.ctrl_key() || event.meta_key() || event.alt_key()) && act(&event.key()) {
            event.prevent_default();
        }
    }
}
