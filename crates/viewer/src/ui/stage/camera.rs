//! Which part of the page is in sight. All panes lie in one scroller, so they cannot drift apart.

use sycamore::{
    prelude::*,
    web::{events, tags::*},
};
use wasm_bindgen::JsCast as _;
use web_sys::{Element, PointerEvent, WheelEvent};
use webtest_format::{Rect, Size};

use crate::ui::dom;

const MIN_SCALE: f64 = 0.02;
const MAX_SCALE: f64 = 16.0;
/// A page that fits at this scale is shown whole, whatever the cause.
const LEGIBLE_SCALE: f64 = 0.7;
/// The room, in screen pixels, that is left around a cause.
const SURROUND: f64 = 48.0;
/// How far out of sight, in screen pixels, a strip is loaded.
const LOOKAHEAD: f64 = 2000.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Zoom {
    /// As large as shows the chosen cause whole, up to life size.
    Cause,
    /// The page's width fills a pane.
    Fit,
    Fixed(f64),
}

#[derive(Clone, Copy)]
pub struct Camera {
    scroller: NodeRef,
    page: Size,
    /// The scroller's inner width and height.
    port: Signal<(f64, f64)>,
    pane_width: ReadSignal<f64>,
    scrolled: Signal<(f64, f64)>,
    /// The point of the page that stays in the middle of a pane when the scale changes.
    centre: Signal<(f64, f64)>,
    pub zoom: Signal<Zoom>,
    /// Screen pixels for each pixel of the page.
    pub scale: ReadSignal<f64>,
}

impl Camera {
    /// `subject` gives the width of the chosen cause.
    pub fn new(
        page: Size,
        panes: impl Fn() -> f64 + 'static,
        subject: impl Fn() -> Option<f32> + 'static,
    ) -> Self {
        let port = create_signal((0.0, 0.0));
        let zoom = create_signal(Zoom::Cause);
        let pane_width = create_selector(move || port.get().0 / panes());
        let scale = create_selector(move || {
            let fit = (pane_width.get() / f64::from(page.width.max(1))).min(1.0);
            let scale = match (zoom.get(), subject()) {
                (Zoom::Fixed(scale), _) => scale,
                (Zoom::Cause, Some(width)) if fit < LEGIBLE_SCALE => {
                    ((pane_width.get() - SURROUND) / f64::from(width)).max(fit).min(1.0)
                }
                _ => fit,
            };
            scale.clamp(MIN_SCALE, MAX_SCALE)
        });
        let (scrolled, centre) = (create_signal((0.0, 0.0)), create_signal((0.0, 0.0)));
        Self { scroller: create_node_ref(), page, port, pane_width, scrolled, centre, zoom, scale }
    }

    fn element(self) -> Element {
        self.scroller.get().unchecked_into()
    }

    /// The width of all panes together, in screen pixels.
    pub fn width(self) -> f64 {
        self.port.get().0
    }

    /// The height of the part of the page that is in sight.
    pub fn sight(self) -> f64 {
        self.port.get().1 / self.scale.get()
    }

    /// Whether any of the page between two heights is in sight, or soon may be.
    pub fn is_near(self, top: f64, bottom: f64) -> bool {
        let (scale, from) = (self.scale.get(), self.scrolled.get().1);
        let height = self.port.get().1;
        height > 0.0 && bottom * scale > from - LOOKAHEAD && top * scale < from + height + LOOKAHEAD
    }

    pub fn zoom_by(self, factor: f64) {
        self.zoom.set(Zoom::Fixed(self.scale.get() * factor));
    }

    /// Centres `rect`, or shows its start if it is too large.
    pub fn reveal(self, rect: Rect) {
        let scale = self.scale.get();
        let middle = |start: f32, length: f32, room: f64| {
            f64::from(start) + f64::from(length).min((room - SURROUND) / scale) / 2.0
        };
        let x = middle(rect.x, rect.width, self.pane_width.get());
        self.centre.set((x, middle(rect.y, rect.height, self.port.get().1)));
        self.scroll_to_centre();
    }

    fn scroll_to_centre(self) {
        let ((x, y), scale) = (self.centre.get(), self.scale.get());
        let (left, top) = (x * scale - self.pane_width.get() / 2.0, y * scale - self.port.get().1 / 2.0);
        self.element().scroll_to_with_x_and_y(left, top);
        self.scrolled.set(self.position());
    }

    fn position(self) -> (f64, f64) {
        let element = self.element();
        (element.scroll_left().into(), element.scroll_top().into())
    }

    fn follow_scroll(self) {
        let (left, top) = self.position();
        if (left, top) != self.scrolled.get() {
            let scale = self.scale.get();
            self.centre
                .set(((left + self.pane_width.get() / 2.0) / scale, (top + self.port.get().1 / 2.0) / scale));
            self.scrolled.set((left, top));
        }
    }

    /// Ctrl and the wheel, which is also how a touchpad reports a pinch, zoom around the pointer.
    fn wheel(self, event: &WheelEvent) {
        if !(event.ctrl_key() || event.meta_key()) {
            return;
        }
        event.prevent_default();
        let (corner, pane) = (self.element().get_bounding_client_rect(), self.pane_width.get());
        let right = (f64::from(event.client_x()) - corner.x()) % pane - pane / 2.0;
        let down = f64::from(event.client_y()) - corner.y() - self.port.get().1 / 2.0;
        let old = self.scale.get();
        self.zoom_by((-event.delta_y().clamp(-25.0, 25.0) / 100.0).exp());
        let gain = 1.0 / old - 1.0 / self.scale.get();
        self.centre.set_fn(|(x, y)| (x + right * gain, y + down * gain));
    }

    fn drag(self, event: &PointerEvent) {
        let on_page = (event.target().and_then(|target| target.dyn_into::<Element>().ok()))
            .is_some_and(|target| target != self.element());
        if on_page && event.pointer_type() == "mouse" && event.buttons() == 1 {
            self.element()
                .scroll_by_with_x_and_y(-f64::from(event.movement_x()), -f64::from(event.movement_y()));
        }
    }

    /// The scroller around `panes`. They stay put as it scrolls sideways, and move their pages instead.
    pub fn view(self, panes: View) -> View {
        on_mount(move || {
            let measure = move || {
                let element = self.element();
                self.port.set((element.client_width().into(), element.client_height().into()));
            };
            measure();
            dom::on_resize(&self.element(), measure);
        });
        create_effect(on((self.scale, self.pane_width), move || on_mount(move || self.scroll_to_centre())));
        let left = create_selector(move || self.scrolled.get().0);
        let geometry = move || {
            let (scale, port) = (self.scale.get(), self.width());
            let excess = f64::from(self.page.width) * scale - self.pane_width.get();
            let (width, height) = (port + excess.max(0.0).floor(), f64::from(self.page.height) * scale);
            let left = ((-excess / 2.0).max(0.0) - left.get()).round();
            format!("width: {width}px; height: {height}px; --left: {left}px; --px: {scale}px")
        };
        div()
            .class("scroller")
            .r#ref(self.scroller)
            .tabindex("0")
            .role("group")
            .attr("aria-label", "Screenshots. The arrow keys scroll them.")
            .attr("data-magnified", move || (self.scale.get() >= 2.0).then_some(""))
            .on(events::scroll, move |_| self.follow_scroll())
            .on(events::wheel, move |event| self.wheel(&event))
            .on(events::pointermove, move |event| self.drag(&event))
            .children(
                div().class("extent").prop("style", geometry).children(div().class("panes").children(panes)),
            )
            .into()
    }
}
