//! Recorded requests and responses.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::{Archive, Digest};

/// One request and what came of it. Each hop of a redirect is an exchange of its own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    pub kind: Kind,
    pub request: Request,
    /// `None` if no response had begun when the exchange ended.
    pub response: Option<Response>,
    pub ending: Ending,
    /// Real milliseconds from the start of the recording.
    pub started_ms: u32,
    pub ended_ms: u32,
}

/// What the browser wanted a resource for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Document,
    Frame,
    Script,
    /// The main script of a dedicated, shared or service worker.
    Worker,
    Stylesheet,
    Image,
    Font,
    Media,
    /// `fetch`, `XMLHttpRequest` and `EventSource`.
    Fetch,
    #[default]
    Other,
}

/// How an exchange stood when the recording stopped.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    #[default]
    Complete,
    /// Still going, as a long poll or a stream is. The body is what had come so far.
    Open,
    /// The browser's name for the network error.
    Failed(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub method: String,
    /// Absolute, with no fragment.
    pub url: String,
    pub headers: Headers,
    pub body: Option<Digest>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Response {
    pub status: u16,
    pub status_text: String,
    /// As the server sent them, so `Content-Encoding` and `Content-Length` do not describe `body`.
    pub headers: Headers,
    /// With any content coding undone. `None` if empty.
    pub body: Option<Digest>,
}

/// Header lines in order, as name and value. A repeated header, such as `Set-Cookie`, has a line each.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Headers(pub Vec<(String, String)>);

impl Headers {
    /// The first value of the header `name`, in any letter case.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub fn remove(&mut self, name: &str) {
        self.0.retain(|(key, _)| !key.eq_ignore_ascii_case(name));
    }

    /// Makes `value` the only value of the header `name`.
    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.remove(name);
        self.0.push((name.into(), value.into()));
    }
}

impl Exchange {
    /// Whether this is a top document that the browser showed, and not a step on the way to one.
    pub fn shows_a_page(&self) -> bool {
        self.kind == Kind::Document && self.response.as_ref().is_some_and(|it| !it.is_redirect())
    }
}

impl Response {
    pub fn is_redirect(&self) -> bool {
        matches!(self.status, 301..=303 | 307 | 308) && self.headers.get("location").is_some()
    }
}

impl Archive {
    /// Stores the body of a request or response. An empty one has no digest.
    pub fn add_body(&mut self, bytes: impl Into<Bytes>) -> Option<Digest> {
        Some(bytes.into()).filter(|it| !it.is_empty()).map(|it| self.add_blob(it))
    }
}
