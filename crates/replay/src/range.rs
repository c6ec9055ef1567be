//! Answering a `Range` request from a response that was recorded for another range.

use std::ops::Range;

use webtest_format::Response;

use crate::Answer;

/// The bytes of a resource that one recorded response holds.
pub struct Piece {
    held: Range<u64>,
    total: u64,
}

/// What a piece can give to a request.
pub enum Cut {
    Whole,
    Part { wanted: Range<u64>, from: Piece },
    PastTheEnd { total: u64 },
}

impl Piece {
    /// `length` is that of the stored body, which is short if the browser stopped reading.
    pub fn of(response: &Response, length: u64) -> Option<Self> {
        if response.status != 206 {
            return Some(Self { held: 0..length, total: length });
        }
        let (span, total) = response.headers.get("content-range")?.strip_prefix("bytes ")?.split_once('/')?;
        let start: u64 = span.split_once('-')?.0.parse().ok()?;
        let end = start.checked_add(length)?;
        Some(Self { held: start..end, total: total.parse().unwrap_or(end) })
    }

    /// `None` if the piece lacks the first byte that the `Range` header asks for.
    pub fn cut(self, header: Option<&str>) -> Option<Cut> {
        match header.and_then(|header| parse(header, self.total)) {
            None => (self.held == (0..self.total)).then_some(Cut::Whole),
            Some(wanted) if wanted.start >= self.total => Some(Cut::PastTheEnd { total: self.total }),
            Some(wanted) => (self.held.contains(&wanted.start))
                .then(|| Cut::Part { wanted: wanted.start..wanted.end.min(self.held.end), from: self }),
        }
    }
}

impl Cut {
    pub fn apply(self, answer: &mut Answer) {
        match self {
            Self::Whole => {
                answer.status = 200;
                answer.headers.remove("content-range");
            }
            Self::Part { wanted, from: Piece { held, total } } => {
                answer.status = 206;
                answer.range = Some(wanted.start - held.start..wanted.end - held.start);
                let value = format!("bytes {}-{}/{total}", wanted.start, wanted.end - 1);
                answer.headers.set("content-range", value);
            }
            Self::PastTheEnd { total } => {
                (answer.status, answer.body) = (416, None);
                answer.headers.set("content-range", format!("bytes */{total}"));
            }
        }
    }
}

/// Reads a single range. Anything else is ignored, as a server may do.
fn parse(header: &str, total: u64) -> Option<Range<u64>> {
    match header.trim().strip_prefix("bytes=")?.split_once('-')? {
        ("", suffix) => Some(total.saturating_sub(suffix.parse().ok()?)..total),
        (first, "") => Some(first.parse().ok()?..total),
        (first, last) => {
            Some(first.parse().ok()?..last.parse::<u64>().ok()?.saturating_add(1)).filter(|it| !it.is_empty())
        }
    }
}
