//! The bytes of a body, and whether they are all there.

use std::fmt;

use base64::{
    Engine as _, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use bytes::Bytes;
use url::form_urlencoded;
use webtest_format::Headers;

use crate::{
    Error,
    model::{Content, Writer},
    source::Attachments,
    text::{self, Remedy},
};

/// Where Firefox's developer tools cut a body unless told otherwise: in characters for text, else in bytes.
const FIREFOX_LIMIT: usize = 1 << 20;
/// Firefox 157 states the compressed size, which for a short or random body is the greater by up to this
/// and a thousandth.
const COMPRESSION_OVERHEAD: usize = 64;
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// What is wrong with a response's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    Missing,
    Cut { kept: usize },
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("missing"),
            Self::Cut { kept } => write!(f, "cut after {kept} bytes"),
        }
    }
}

pub fn from_base64(text: &str) -> Option<Vec<u8>> {
    let config = GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let engine = GeneralPurpose::new(&alphabet::STANDARD, config);
    engine.decode(text).or_else(|_| engine.decode(String::from_iter(text.split_ascii_whitespace()))).ok()
}

/// The body as the HAR holds it, if it does.
pub fn stored(content: &mut Content, attachments: &mut Attachments) -> Result<Option<Bytes>, Error> {
    Ok(match content.text.take() {
        _ if !content.file.is_empty() => attachments.get(&content.file)?,
        Some(text) if &*content.encoding == "base64" => from_base64(&text).map(Bytes::from),
        text => text.map(|it| it.0.into()),
    })
}

pub fn of_request(mut content: Content, attachments: &mut Attachments) -> Result<Bytes, Error> {
    Ok(stored(&mut content, attachments)?.filter(|it| !it.is_empty()).unwrap_or_else(|| {
        let fields = content.params.iter().flatten().map(|it| (&*it.name, &*it.value));
        form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish().into()
    }))
}

/// The body of a response that should have one. `headers` are made to fit it.
pub fn of_response(
    mut content: Content,
    headers: &mut Headers,
    writer: Writer,
    attachments: &mut Attachments,
) -> Result<(Bytes, Option<Flaw>), Error> {
    let content_type = headers.get("content-type").unwrap_or_default().to_owned();
    let (stated, is_compressed) = (stated_size(&content, headers), headers.get("content-encoding").is_some());
    let body = stored(&mut content, attachments)?;
    let Some(mut body) = body.clone().filter(|it| !it.is_empty()) else {
        let is_whole = stated.map_or(body.is_some(), |size| size == 0);
        return Ok((Bytes::new(), (!is_whole).then_some(Flaw::Missing)));
    };

    // Playwright's files hold what the browser has decoded, as its JSON does.
    let is_decoded = match content.file.is_empty() {
        true => &*content.encoding != "base64",
        false => writer == Writer::Playwright && text::is_textual(&content_type),
    };
    let mut length = body.len();
    if let Some(text) = str::from_utf8(&body).ok().filter(|_| is_decoded) {
        length = text.encode_utf16().count();
        let had_mark = stated == Some(body.len() + BYTE_ORDER_MARK.len())
            && (!is_compressed || body.len() > 4 * COMPRESSION_OVERHEAD);
        match text::remedy(text, &content_type) {
            Remedy::Bytes(bytes) => body = bytes.into(),
            // Decoding drops the mark, and an `integrity` hash covers it.
            _ if had_mark => body = [BYTE_ORDER_MARK, &body].concat().into(),
            Remedy::Label(label) => headers.set("content-type", label),
            Remedy::None => {}
        }
    }

    // Playwright stores a body whole or not at all, and states the size of what it has stored.
    let comparable = writer != Writer::Playwright && !(is_decoded && text::is_wide(&content_type));
    let overhead = if is_compressed { COMPRESSION_OVERHEAD + body.len() / 1000 } else { 0 };
    let is_cut = comparable && stated.is_some_and(|size| size > body.len() + overhead)
        || writer == Writer::Firefox && length == FIREFOX_LIMIT;
    let flaw = is_cut.then_some(Flaw::Cut { kept: body.len() });
    Ok((body, flaw))
}

/// How long the whole body is, if the entry tells. A size of 0 may only mean that none was seen.
fn stated_size(content: &Content, headers: &Headers) -> Option<usize> {
    let size = content.size.filter(|&size| size >= 0.0).map(|size| size as usize);
    let on_the_wire = headers.get("content-length").and_then(|it| it.trim().parse().ok());
    match headers.get("content-encoding") {
        None => size.filter(|&size| size > 0).or(on_the_wire).or(size),
        // That is the compressed size, which even an empty body has.
        Some(_) => size.filter(|&size| size > 0 && Some(size) != on_the_wire),
    }
}
