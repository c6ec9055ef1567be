//! What a resource was wanted for. A HAR has no field for that, so this goes by the best hint that there is.

use std::collections::HashMap;

use webtest_format::{Exchange, Kind};

use crate::{model::Entry, text::essence};

/// Tells top documents from frames, entry by entry.
#[derive(Default)]
pub struct Kinds {
    /// For each `pageref` that has shown a document, Playwright's name for its top frame.
    top_frames: HashMap<String, String>,
}

impl Kinds {
    /// `address` is that of the entry's page, if the HAR gives it.
    pub fn of(&mut self, entry: &Entry, exchange: &Exchange, address: Option<&str>) -> Kind {
        let told = exchange.request.headers.get("sec-fetch-dest").map(by_name);
        let kind = told.unwrap_or_else(|| match guess(entry, exchange) {
            Kind::Document if address != Some(&exchange.request.url) && self.is_framed(entry) => Kind::Frame,
            kind => kind,
        });
        let has_landed = exchange.response.as_ref().is_some_and(|it| !it.is_redirect());
        if kind == Kind::Document && has_landed && !(entry.pageref.is_empty() && entry.frame.is_empty()) {
            self.top_frames.entry(entry.pageref.0.clone()).or_insert_with(|| entry.frame.0.clone());
        }
        kind
    }

    fn is_framed(&self, entry: &Entry) -> bool {
        self.top_frames.get(&*entry.pageref).is_some_and(|top| top.is_empty() || *top != *entry.frame)
    }
}

/// Knows the values of `Sec-Fetch-Dest`, and those of Chrome's and Playwright's `_resourceType`.
fn by_name(name: &str) -> Kind {
    match name {
        "document" => Kind::Document,
        "iframe" | "frame" | "object" | "embed" => Kind::Frame,
        "script" => Kind::Script,
        "worker" | "sharedworker" | "serviceworker" => Kind::Worker,
        "style" | "stylesheet" => Kind::Stylesheet,
        "image" => Kind::Image,
        "font" => Kind::Font,
        "audio" | "video" | "media" => Kind::Media,
        "empty" | "fetch" | "xhr" | "eventsource" => Kind::Fetch,
        _ => Kind::Other,
    }
}

/// The `_resourceType` to write.
pub fn name(kind: Kind) -> &'static str {
    match kind {
        Kind::Document | Kind::Frame => "document",
        Kind::Script => "script",
        Kind::Worker => "worker",
        Kind::Stylesheet => "stylesheet",
        Kind::Image => "image",
        Kind::Font => "font",
        Kind::Media => "media",
        Kind::Fetch => "fetch",
        Kind::Other => "other",
    }
}

fn guess(entry: &Entry, Exchange { request, response, .. }: &Exchange) -> Kind {
    if !entry.resource_type.is_empty() {
        return by_name(&entry.resource_type);
    }
    let given = essence(response.as_ref().and_then(|it| it.headers.get("content-type")).unwrap_or_default());
    let wanted = request.headers.get("accept").unwrap_or_default();
    // A browser asks for HTML by name, and another client is known by its lack of a referrer.
    let is_navigation = wanted.starts_with("text/html")
        || request.method == "GET"
            && request.headers.get("referer").is_none()
            && !wanted.starts_with("image/");
    match given.split_once('/').unwrap_or_default() {
        _ if request.headers.get("x-requested-with") == Some("XMLHttpRequest") => Kind::Fetch,
        (_, "html" | "xhtml+xml") if is_navigation => Kind::Document,
        (_, "css") => Kind::Stylesheet,
        (_, subtype) if subtype.ends_with("script") => Kind::Script,
        (_, subtype) if subtype.contains("font") => Kind::Font,
        (family @ ("image" | "font" | "audio" | "video"), _) => by_name(family),
        _ => Kind::Fetch,
    }
}
