//! A web view that paints into memory, and the replies that wait for its events.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use crossbeam_channel::Sender;
use dpi::PhysicalSize;
use euclid::{Scale, Size2D};
use servo::{
    ConsoleLogLevel, DeviceIndependentIntRect, DeviceIndependentPixel, DeviceIntRect, DeviceIntSize,
    GenericSender, InputEvent, InputEventId, InputEventResult, LoadStatus, RenderingContext, ScreenGeometry,
    Servo, SoftwareRenderingContext, WebDriverLoadStatus, WebView, WebViewBuilder, WebViewDelegate,
};
use url::Url;

pub type Size = Size2D<i32, DeviceIndependentPixel>;

/// The screen that the flags describe.
#[derive(Clone, Copy)]
pub struct Display {
    /// The size of a new window.
    pub window: Size,
    /// Without one, the screen is as large as the window.
    pub screen: Option<Size>,
    pub pixel_ratio: f32,
}

impl Display {
    fn pixels(self, size: Size) -> DeviceIntSize {
        (size.to_f32() * self.pixel_ratio).round().to_i32().cast_unit()
    }

    fn surface(self, size: Size) -> PhysicalSize<u32> {
        self.pixels(size).max(Size2D::splat(1)).to_u32().to_tuple().into()
    }
}

/// It has no frame, so the viewport is the whole window.
pub struct Window {
    pub view: WebView,
    events: Rc<Events>,
}

impl Window {
    pub fn open(servo: &Servo, display: Display, url: Url) -> Self {
        let surface = SoftwareRenderingContext::new(display.surface(display.window))
            .expect("software rendering needs Mesa's EGL");
        surface.make_current().expect("a new context can be made current");
        let events = Rc::new(Events { display, load: RefCell::default(), inputs: RefCell::default() });
        let view = WebViewBuilder::new(servo, Rc::new(surface))
            .hidpi_scale_factor(Scale::new(display.pixel_ratio))
            .delegate(events.clone())
            .url(url)
            .build();
        view.set_focused(true);
        Self { view, events }
    }

    pub fn rect(&self) -> DeviceIndependentIntRect {
        DeviceIndependentIntRect::from_size(
            (self.view.size() / self.view.hidpi_scale_factor()).round().to_i32(),
        )
    }

    pub fn resize(&self, size: Size) {
        self.view.resize(self.events.display.surface(size));
    }

    /// Sets who is told when the next load ends.
    pub fn report_load(&self, reply: Option<GenericSender<WebDriverLoadStatus>>) {
        self.events.load.replace(reply);
    }

    /// Replies once the page has handled the event.
    pub fn input(&self, event: InputEvent, reply: Option<Sender<()>>) {
        let id = self.view.notify_input_event(event);
        self.events.inputs.borrow_mut().extend(reply.map(|reply| (id, reply)));
    }
}

/// What it does not handle gets Servo's default: dialogs are dismissed and popups refused.
struct Events {
    display: Display,
    load: RefCell<Option<GenericSender<WebDriverLoadStatus>>>,
    inputs: RefCell<HashMap<InputEventId, Sender<()>>>,
}

impl WebViewDelegate for Events {
    fn screen_geometry(&self, view: WebView) -> Option<ScreenGeometry> {
        let window = view.size().to_i32();
        let size = self.display.screen.map_or(window, |screen| self.display.pixels(screen));
        Some(ScreenGeometry { size, available_size: size, window_rect: DeviceIntRect::from_size(window) })
    }

    fn notify_new_frame_ready(&self, view: WebView) {
        view.paint();
    }

    fn notify_load_status_changed(&self, _: WebView, status: LoadStatus) {
        if status == LoadStatus::Complete
            && let Some(reply) = self.load.take()
        {
            let _ = reply.send(WebDriverLoadStatus::Complete);
        }
    }

    fn notify_input_event_handled(&self, _: WebView, id: InputEventId, _: InputEventResult) {
        if let Some(reply) = self.inputs.borrow_mut().remove(&id) {
            let _ = reply.send(());
        }
    }

    fn notify_crashed(&self, _: WebView, reason: String, _: Option<String>) {
        panic!("a page crashed: {reason}");
    }

    fn show_console_message(&self, _: WebView, level: ConsoleLogLevel, message: String) {
        eprintln!("console {level:?}: {message:?}");
    }
}
