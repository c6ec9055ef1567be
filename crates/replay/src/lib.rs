//! A request in, the recorded response out.

mod prelude;

use std::ops::Range;

pub use prelude::with_prelude;
use webtest_format::{Archive, Digest, Headers};

/// A request that the browser makes during a replay.
#[derive(Clone, Copy, Debug)]
pub struct Incoming<'a> {
    pub method: &'a str,
    pub url: &'a str,
    pub headers: &'a Headers,
    pub body: &'a [u8],
}

/// What to send back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub exchange: usize,
    pub exact: bool,
    pub status: u16,
    pub headers: Headers,
    pub body: Option<Digest>,
    pub range: Option<Range<u64>>,
}

/// Answers the requests of one replay.
pub struct Replayer {
    archive: Archive,
}

impl Replayer {
    pub fn new(archive: Archive, _now_ms: u64) -> Self {
        Self { archive }
    }

    pub fn archive(&self) -> &Archive {
        &self.archive
    }

    pub fn answer(&mut self, request: &Incoming) -> Option<Answer> {
        let mut all = self.archive.test.exchanges.iter().enumerate();
        let (exchange, it) =
            all.find(|(_, it)| it.request.method == request.method && it.request.url == request.url)?;
        let mut response = it.response.clone().unwrap_or_default();
        let framing = ["content-encoding", "content-length", "transfer-encoding", "connection", "alt-svc"];
        response.headers.0.retain(|(name, _)| !framing.iter().any(|it| name.eq_ignore_ascii_case(it)));
        Some(Answer {
            exchange,
            exact: true,
            status: response.status,
            headers: response.headers,
            body: response.body,
            range: None,
        })
    }
}
