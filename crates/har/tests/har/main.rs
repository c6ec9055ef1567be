//! HARs as their writers make them, and as people keep them.

mod bodies;
mod export;
mod files;
mod pages;

use std::path::Path;

use serde_json::{Value, json};
use webtest_format::{Archive, Response};
use webtest_har::{Error, Flaw, Har, Imported};

fn open(bytes: impl AsRef<[u8]>) -> Result<Har, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Har::open(file.path())
}

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples").join(name)).unwrap()
}

fn log(creator: &str, entries: &[Value]) -> String {
    json!({"log": {"creator": {"name": creator}, "entries": entries}}).to_string()
}

fn import(creator: &str, entries: &[Value]) -> Imported {
    open(log(creator, entries)).unwrap().import(0)
}

fn headers(lines: &[(&str, &str)]) -> Value {
    lines.iter().map(|(name, value)| json!({"name": name, "value": value})).collect()
}

/// A `GET` of `path` on `a.test`, answered with 200.
fn entry(path: &str, content_type: &str, content: Value) -> Value {
    json!({
        "startedDateTime": "2026-03-01T12:00:00.000+01:00",
        "request": {"method": "GET", "url": format!("https://a.test{path}")},
        "response": {"status": 200, "headers": headers(&[("Content-Type", content_type)]), "content": content},
    })
}

fn page(path: &str) -> Value {
    entry(path, "text/html", json!({"text": "<p>Page"}))
}

/// The entry, with values put at slash-separated paths.
fn with(mut entry: Value, changes: Value) -> Value {
    for (path, value) in changes.as_object().unwrap() {
        *path.split('/').fold(&mut entry, |inner, key| &mut inner[key]) = value.clone();
    }
    entry
}

fn response(archive: &Archive, index: usize) -> &Response {
    archive.test.exchanges[index].response.as_ref().unwrap()
}

fn body(archive: &Archive, index: usize) -> Vec<u8> {
    archive.body(response(archive, index).body).unwrap().into()
}

fn flaws(imported: &Imported) -> Vec<(&str, Flaw)> {
    imported.flawed.iter().map(|it| (it.url.rsplit('/').next().unwrap(), it.flaw)).collect()
}
