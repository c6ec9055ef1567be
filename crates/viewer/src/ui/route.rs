//! What is shown, kept in the URL's fragment so that links, reloads and Back all work.

use gloo_timers::callback::Timeout;
use sycamore::prelude::*;
use wasm_bindgen::{JsValue, UnwrapThrowExt as _};
use web_sys::UrlSearchParams;

use super::dom;

/// Browsers refuse a page that rewrites its address too often, as a held key would.
const ADDRESS_DELAY_MS: u32 = 100;

/// The fields of the fragment. An empty one has its default.
#[derive(Clone, Default, PartialEq)]
pub struct Route {
    /// The open test's key.
    pub test: String,
    /// The chosen cause, counted from 1.
    pub cause: String,
    /// How the screenshots are compared.
    pub view: String,
    pub verdict: String,
    /// The label of a group of tests with one cause.
    pub group: String,
    pub search: String,
}

impl Route {
    fn fields(&mut self) -> [(&'static str, &mut String); 6] {
        let Self { test, cause, view, verdict, group, search } = self;
        [
            ("test", test),
            ("cause", cause),
            ("view", view),
            ("verdict", verdict),
            ("group", group),
            ("search", search),
        ]
    }

    fn from_address() -> Self {
        let fragment = window().location().hash().unwrap_or_default();
        let params = UrlSearchParams::new_with_str(fragment.trim_start_matches('#')).unwrap_throw();
        let mut route = Self::default();
        for (name, value) in route.fields() {
            *value = params.get(name).unwrap_or_default();
        }
        route
    }

    fn href(mut self) -> String {
        let params = UrlSearchParams::new().unwrap_throw();
        for (name, value) in self.fields().into_iter().filter(|(_, value)| !value.is_empty()) {
            params.append(name, value);
        }
        format!("#{}", String::from(params.to_string()))
    }
}

#[derive(Clone, Copy)]
pub struct Router(Signal<Route>);

impl Router {
    pub fn new() -> Self {
        let route = create_signal(Route::from_address());
        dom::listen(&window(), "hashchange", move || route.set(Route::from_address()));
        create_effect(move || {
            let route = route.get_clone();
            dom::keep(Timeout::new(ADDRESS_DELAY_MS, move || write_address(route)));
        });
        Self(route)
    }

    pub fn get(self) -> Route {
        self.0.get_clone()
    }

    /// A link to the test with this key, or with an empty key to the list.
    pub fn href(self, test: &str) -> String {
        Route { test: test.into(), cause: String::new(), ..self.get() }.href()
    }

    /// Changes the route without adding to the history.
    pub fn replace(self, change: impl FnOnce(&mut Route)) {
        self.0.update(change);
    }
}

fn write_address(route: Route) {
    let shown = Route::from_address();
    // A different test means that a link was followed, and its `hashchange` is on the way.
    if shown != route
        && shown.test == route.test
        && let Ok(history) = window().history()
    {
        let _ = history.replace_state_with_url(&JsValue::NULL, "", Some(&route.href()));
    }
}
