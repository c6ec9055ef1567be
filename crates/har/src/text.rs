//! A HAR holds text as characters, and a browser must be given bytes that it reads as those characters.

use encoding_rs::{Encoding, UTF_8};

/// The type without its parameters, in lower case.
pub fn essence(content_type: &str) -> String {
    content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

pub fn is_textual(content_type: &str) -> bool {
    let essence = essence(content_type);
    essence.starts_with("text/") || ["script", "xml", "json"].iter().any(|it| essence.ends_with(it))
}

fn charset(content_type: &str) -> Option<&'static Encoding> {
    let mut parameters = content_type.split(';').filter_map(|it| it.split_once('='));
    let (_, label) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))?;
    Encoding::for_label(label.trim().trim_matches('"').as_bytes())
}

/// What it takes for a browser to read a text as it is.
#[derive(PartialEq, Eq)]
pub enum Remedy {
    /// Its UTF-8 will do.
    None,
    /// These bytes, which are in the charset that the response names.
    Bytes(Vec<u8>),
    /// Its UTF-8 under this `Content-Type`, which outranks a charset that the text itself declares.
    Label(String),
}

pub fn remedy(text: &str, content_type: &str) -> Remedy {
    let label = || Remedy::Label(format!("{}; charset=utf-8", essence(content_type)));
    match charset(content_type) {
        Some(charset) if charset == UTF_8 => Remedy::None,
        Some(charset) => match charset.encode(text) {
            (bytes, used, false) if used == charset && bytes == text.as_bytes() => Remedy::None,
            (bytes, used, false) if used == charset => Remedy::Bytes(bytes.into()),
            _ => label(),
        },
        None if text.is_ascii() || !is_textual(content_type) || essence(content_type).ends_with("json") => {
            Remedy::None
        }
        None => label(),
    }
}

/// Whether the text took more bytes on the wire than its UTF-8 does, with nothing missing.
pub fn is_wide(content_type: &str) -> bool {
    charset(content_type).is_some_and(|it| !it.is_ascii_compatible())
}
