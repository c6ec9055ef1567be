//! Request bodies as fields, whatever their spelling.

use memchr::memmem;
use serde_json::Value;
use webtest_format::Digest;

use crate::{
    difference::Role,
    queues::hash,
    signature::{Part, Place, fields},
};

/// Longer bodies are only compared whole.
const MAX_PARSED_BYTES: usize = 4 << 20;

/// A body with its multipart boundary, key order and white space set aside.
#[derive(Default)]
pub struct Body {
    pub parts: Vec<Part>,
    pub fingerprint: u64,
}

impl Body {
    pub fn new(bytes: &[u8]) -> Self {
        let mut parts = match bytes.len() {
            0 => return Self::default(),
            1..=MAX_PARSED_BYTES => json(bytes).or_else(|| multipart(bytes)).or_else(|| form(bytes)),
            _ => None,
        }
        .unwrap_or_else(|| fields(Place::Body, [(String::new(), text_or_digest(bytes))]));
        parts.sort_by_key(|part| part.key);
        Self { fingerprint: hash(&parts), parts }
    }
}

/// A digest is spelt in characters that no random word has, so it only ever matches itself.
fn text_or_digest(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) if text.len() <= MAX_PARSED_BYTES => text.into(),
        _ => Digest::of(bytes).0.iter().filter_map(|&byte| char::from_u32(0x100 + u32::from(byte))).collect(),
    }
}

fn json(bytes: &[u8]) -> Option<Vec<Part>> {
    let root: Value = serde_json::from_slice(bytes).ok()?;
    let (mut parts, mut pending) = (Vec::new(), vec![(0, "", &root)]);
    while let Some((key, name, value)) = pending.pop() {
        match value {
            Value::Object(map) if !map.is_empty() => {
                pending.extend(map.iter().map(|(name, value)| (hash((key, name)), name.as_str(), value)));
            }
            Value::Array(items) if !items.is_empty() => {
                pending.extend(items.iter().enumerate().map(|(at, value)| (hash((key, at)), "", value)));
            }
            Value::String(text) => parts.push(Part::new(Place::Body, (key, "text"), name, text.clone())),
            other => parts.push(Part::new(Place::Body, key, name, other.to_string())),
        }
    }
    Some(parts)
}

fn form(bytes: &[u8]) -> Option<Vec<Part>> {
    let is_form = bytes.contains(&b'=') && bytes.iter().all(u8::is_ascii_graphic);
    let pairs = || form_urlencoded::parse(bytes).into_owned();
    // Bytes of another encoding would all be read as the same character.
    let is_utf8 = || pairs().all(|(name, value)| !(name + &value).contains(char::REPLACEMENT_CHARACTER));
    (is_form && is_utf8()).then(|| fields(Place::Body, pairs()))
}

/// The boundary is the body's first line.
fn multipart(bytes: &[u8]) -> Option<Vec<Part>> {
    let boundary = &bytes[..memmem::find(bytes, b"\r\n")?];
    boundary.strip_prefix(b"--")?;
    let (mut pairs, mut files) = (Vec::new(), Vec::new());
    let mut start = boundary.len();
    for end in memmem::find_iter(bytes, &[b"\r\n", boundary].concat()) {
        let section = bytes.get(start..end)?;
        let (head, content) = section.split_at(memmem::find(section, b"\r\n\r\n")? + 4);
        let head = String::from_utf8_lossy(head);
        let parameter = |prefix| head.split_once(prefix)?.1.split('"').next();
        let name = parameter(" name=\"").unwrap_or_default();
        let content = text_or_digest(content);
        if let Some(file) = parameter(" filename=\"") {
            pairs.push((name.to_owned(), file.to_owned()));
            files.push(Part {
                role: Role::File,
                ..Part::new(Place::Body, ("file", files.len()), "", content)
            });
        } else {
            pairs.push((name.to_owned(), content));
        }
        start = end + 2 + boundary.len();
    }
    files.extend(fields(Place::Body, pairs));
    bytes[start..].starts_with(b"--").then_some(files)
}
