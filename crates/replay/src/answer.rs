//! What to send back.

use std::ops::Range;

use bytes::Bytes;
use memchr::{memchr, memmem};
use webtest_format::{Archive, ArchiveError, Digest, Headers};

/// The response to one request.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answer {
    /// The index of the exchange that matched. Its `ending` says how the response ends.
    pub exchange: usize,
    /// False if the request only resembles the recorded one.
    pub exact: bool,
    /// 0 if the exchange has no response.
    pub status: u16,
    /// Ready to send.
    pub headers: Headers,
    pub body: Option<Digest>,
    /// The part of `body` to send, if not all. It is within the blob.
    pub range: Option<Range<u64>>,
    /// The JSONP callback that `body` calls, and the one that the request asks for instead.
    pub callback: Option<(String, String)>,
}

impl Answer {
    /// The bytes to send: `body` inflated, with `range` and `callback` applied.
    pub fn payload(&self, archive: &Archive) -> Result<Bytes, ArchiveError> {
        let body = archive.body(self.body)?;
        Ok(match (&self.range, &self.callback) {
            (Some(range), _) => body.slice(range.start as usize..range.end as usize),
            (None, Some((recorded, wanted))) => rename_callback(&body, recorded, wanted).into(),
            (None, None) => body,
        })
    }
}

/// Renames the callback up to the call's parenthesis, which covers `typeof f === "function" && f(`.
fn rename_callback(script: &[u8], recorded: &str, wanted: &str) -> Vec<u8> {
    let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$".contains(byte);
    let head = &script[..memchr(b'(', script).unwrap_or(0)];
    let (mut renamed, mut copied) = (Vec::new(), 0);
    for start in memmem::find_iter(head, recorded) {
        let end = start + recorded.len();
        if !head[..start].last().is_some_and(in_name) && !head.get(end).is_some_and(in_name) {
            renamed.extend([&head[copied..start], wanted.as_bytes()].concat());
            copied = end;
        }
    }
    renamed.extend(&script[copied..]);
    renamed
}
