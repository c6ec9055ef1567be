//! Records the traffic of one container, or of all tabs, through `webRequest`.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    rc::{Rc, Weak},
};

use js_sys::{Array, Date, Uint8Array};
use serde_json::json;
use wasm_bindgen::prelude::*;
use webtest_format::{Archive, Ending, Exchange, Headers, Kind, MAX_ENTRY_BYTES, Request, Response};

use crate::{
    api::{self, Error, Listener, Result},
    container::Container,
    upload, zoom,
};

/// A request that has been open for this long is no longer waited for.
const PATIENCE_MS: u32 = 10_000;
/// How long a request that is just starting takes to show itself.
const STARTING_MS: i32 = 30;

#[derive(Default)]
pub struct Recorder {
    /// What goes before each worker's script, if pages have a shim.
    shim: Option<String>,
    /// What the first document's tab is about to be zoomed to, if not 100%.
    zoom: Option<f64>,
    started: f64,
    hops: RefCell<Vec<Hop>>,
    /// The latest hop of each `requestId`.
    current: RefCell<HashMap<String, usize>>,
    workers: RefCell<HashSet<String>>,
    on_failure: RefCell<Option<Report>>,
    listeners: RefCell<Vec<Listener>>,
}

struct Hop {
    exchange: Exchange,
    upload: JsValue,
    body: Vec<u8>,
    /// A redirect that the browser made up, such as an upgrade to https.
    internal: bool,
}

type Handler = fn(&Rc<Recorder>, &JsValue);
type Report = Box<dyn Fn(Error)>;

impl Recorder {
    pub fn start(container: &Container, zoom: f64) -> Result<Rc<Self>> {
        Self::listen(Some(container), (zoom != 1.0).then_some(zoom))
    }

    /// Records all that the browser's tabs load, and changes none of it.
    pub fn everywhere() -> Result<Rc<Self>> {
        Self::listen(None, None)
    }

    fn listen(container: Option<&Container>, zoom: Option<f64>) -> Result<Rc<Self>> {
        let shim = container.map(|it| it.shim.clone());
        let recorder = Rc::new(Self { shim, zoom, started: Date::now(), ..Self::default() });
        let events: [(&str, &[&str], Handler); 6] = [
            ("onBeforeRequest", &["blocking", "requestBody"], Self::begin),
            ("onSendHeaders", &["requestHeaders"], |it, event| it.update(event, request_headers)),
            // Only a blocking listener is sure to run before the body, which a worker's script needs.
            ("onHeadersReceived", &["blocking", "responseHeaders"], |it, event| it.respond(event)),
            ("onBeforeRedirect", &[], |it, event| it.redirect(event)),
            ("onCompleted", &[], |it, event| it.end(event, Ending::Complete)),
            ("onErrorOccurred", &[], |it, event| it.end(event, Ending::Failed(api::text(event, "error")))),
        ];
        for (name, extras, handler) in events {
            let (weak, store) = (Rc::downgrade(&recorder), container.map(|it| it.id.clone()));
            let options = [json!({"urls": ["http://*/*", "https://*/*"]}), json!(extras)];
            let options = &options[..if extras.is_empty() { 1 } else { 2 }];
            let listener = Listener::new(&format!("webRequest.{name}"), options, move |event, _| {
                let is_wanted = match &store {
                    Some(store) => api::text(&event, "cookieStoreId") == *store,
                    None => !api::text(&event, "originUrl").starts_with("moz-extension:"),
                };
                if let Some(recorder) = weak.upgrade().filter(|_| is_wanted) {
                    handler(&recorder, &event);
                }
                JsValue::UNDEFINED
            })?;
            recorder.listeners.borrow_mut().push(listener);
        }
        Ok(recorder)
    }

    /// Sets what is called if the top document cannot be shown.
    pub fn on_failure(&self, report: impl Fn(Error) + 'static) {
        self.on_failure.replace(Some(Box::new(report)));
    }

    pub fn expect_worker(&self, url: String) {
        self.workers.borrow_mut().insert(url);
    }

    /// Waits until no request is in flight, but for those that the shim watches itself or that may never end.
    pub async fn idle(&self, patient: bool) {
        let awaited = |it: &Exchange| {
            it.ending == Ending::Open
                && !matches!(it.kind, Kind::Fetch | Kind::Media)
                && self.elapsed() < it.started_ms + PATIENCE_MS
        };
        let deadline = self.elapsed() + PATIENCE_MS;
        if patient {
            api::sleep(STARTING_MS).await;
        }
        while self.elapsed() < deadline && self.hops.borrow().iter().any(|hop| awaited(&hop.exchange)) {
            api::sleep(STARTING_MS).await;
        }
    }

    /// Stops recording, and puts the traffic into `archive`.
    pub fn finish(&self, archive: &mut Archive) {
        self.listeners.take();
        self.current.take();
        for Hop { mut exchange, upload, body, .. } in self.hops.take().into_iter().filter(|hop| !hop.internal)
        {
            let sent = upload::bytes(&upload, exchange.request.headers.get("content-type").unwrap_or(""));
            exchange.request.body = archive.add_body(sent);
            if let Some(response) = &mut exchange.response {
                response.body = archive.add_body(body);
            }
            if exchange.ending == Ending::Open {
                exchange.ended_ms = self.elapsed();
            }
            archive.test.exchanges.push(exchange);
        }
    }

    fn elapsed(&self) -> u32 {
        (Date::now() - self.started) as u32
    }

    fn update(&self, event: &JsValue, change: impl FnOnce(&mut Hop, &JsValue)) {
        if let Some(&index) = self.current.borrow().get(&api::text(event, "requestId")) {
            change(&mut self.hops.borrow_mut()[index], event);
        }
    }

    fn fail(&self, message: String) {
        if let Some(report) = &*self.on_failure.borrow() {
            report(Error(message));
        }
    }

    fn begin(self: &Rc<Self>, event: &JsValue) {
        let mut kind = match api::text(event, "type").as_str() {
            "main_frame" => Kind::Document,
            "sub_frame" | "object" => Kind::Frame,
            "script" => Kind::Script,
            "stylesheet" => Kind::Stylesheet,
            "image" | "imageset" => Kind::Image,
            "font" => Kind::Font,
            "media" => Kind::Media,
            "xmlhttprequest" => Kind::Fetch,
            _ => Kind::Other,
        };
        // A redirect keeps the request's id.
        self.update(event, |earlier, _| kind = earlier.exchange.kind);
        let url = api::text(event, "url").split('#').next().unwrap_or_default().to_owned();
        let request = Request { method: api::text(event, "method"), url, ..Request::default() };
        let exchange = Exchange {
            kind,
            request,
            ending: Ending::Open,
            started_ms: self.elapsed(),
            ..Exchange::default()
        };

        let index = self.hops.borrow().len();
        self.hops.borrow_mut().push(Hop {
            exchange,
            upload: api::get(event, "requestBody"),
            body: Vec::new(),
            internal: false,
        });
        self.current.borrow_mut().insert(api::text(event, "requestId"), index);
        if let Ok(filter) = api::start("webRequest.filterResponseData", &[api::get(event, "requestId")]) {
            let is_first = self.current.borrow().len() == 1;
            if let Some((zoom, tab)) = self.zoom.zip(api::get(event, "tabId").as_f64()).filter(|_| is_first) {
                zoom::hold_until(&filter, tab, zoom);
            }
            tap(filter, Rc::downgrade(self), index);
        }
    }

    fn respond(&self, event: &JsValue) {
        let response = Response {
            status: api::get(event, "statusCode").as_f64().unwrap_or_default() as u16,
            status_text: api::text(event, "statusLine").splitn(3, ' ').nth(2).unwrap_or_default().into(),
            headers: headers(&api::get(event, "responseHeaders")),
            body: None,
        };
        self.update(event, |hop, _| {
            let exchange = &mut hop.exchange;
            if self.workers.borrow().contains(&exchange.request.url) && exchange.kind == Kind::Script {
                exchange.kind = Kind::Worker;
            }
            let first = self.current.borrow().len() == 1;
            if first && is_download(&response) {
                self.fail(format!("{} is a download, not a web page", exchange.request.url));
            }
            exchange.response = Some(response);
        });
    }

    fn redirect(&self, event: &JsValue) {
        self.update(event, |hop, _| hop.internal = hop.exchange.response.is_none());
        self.end(event, Ending::Complete);
    }

    fn end(&self, event: &JsValue, ending: Ending) {
        self.update(event, |Hop { exchange, .. }, _| {
            if let (Kind::Document, Ending::Failed(error)) = (exchange.kind, &ending)
                && !error.contains("ABORT")
            {
                self.fail(format!("{} did not load: {error}", exchange.request.url));
            }
            (exchange.ending, exchange.ended_ms) = (ending, self.elapsed());
        });
    }
}

/// Copies a response's body on its way to the page. A worker's script is kept back to get the shim.
fn tap(filter: JsValue, recorder: Weak<Recorder>, index: usize) {
    let stream = filter.clone();
    let handler = Closure::<dyn Fn(JsValue)>::new(move |event: JsValue| {
        let recorder = recorder.upgrade().unwrap_or_default();
        let mut hops = recorder.hops.borrow_mut();
        let hop = hops.get_mut(index);
        let is_worker = hop.as_ref().is_some_and(|hop| hop.exchange.kind == Kind::Worker);
        let prelude = recorder.shim.as_ref().filter(|_| is_worker);
        let data = api::get(&event, "data");
        let write = |bytes: JsValue| _ = api::invoke(&stream, "write", &[bytes]);
        if data.is_undefined() {
            if let Some((hop, prelude)) = hop.zip(prelude) {
                write(Uint8Array::from(replay::with_prelude(&hop.body, prelude).as_slice()).into());
            }
            _ = api::invoke(&stream, "close", &[]);
            return;
        }
        let chunk = Uint8Array::new(&data);
        if let Some(hop) =
            hop.filter(|hop| hop.body.len() as u64 + u64::from(chunk.length()) <= MAX_ENTRY_BYTES)
        {
            hop.body.extend(chunk.to_vec());
        }
        if prelude.is_none() {
            write(data);
        }
    })
    .into_js_value();
    api::set(&filter, "ondata", &handler);
    api::set(&filter, "onstop", &handler);
}

fn request_headers(hop: &mut Hop, event: &JsValue) {
    let headers = headers(&api::get(event, "requestHeaders"));
    if headers.get("sec-fetch-dest").is_some_and(|it| it.ends_with("worker")) {
        hop.exchange.kind = Kind::Worker;
    }
    hop.exchange.request.headers = headers;
}

/// Firefox joins repeated `Set-Cookie` headers with line breaks.
fn headers(list: &JsValue) -> Headers {
    let lines = list.dyn_ref::<Array>().into_iter().flat_map(Array::iter).flat_map(|header| {
        let name = api::text(&header, "name");
        api::text(&header, "value")
            .split('\n')
            .map(|value| (name.clone(), value.to_owned()))
            .collect::<Vec<_>>()
    });
    Headers(lines.collect())
}

fn is_download(response: &Response) -> bool {
    let header = |name| response.headers.get(name).unwrap_or_default().to_ascii_lowercase();
    let content_type = header("content-type");
    let shown = ["xml", "json", "script"].iter().any(|it| content_type.contains(it));
    response.status == 200
        && (header("content-disposition").starts_with("attachment")
            || (content_type.starts_with("application/") && !shown))
}
