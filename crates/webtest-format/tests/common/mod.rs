//! A small archive to start from, and a zip's entries as another reader sees them.
#![allow(dead_code, reason = "each test file uses some of these")]

use std::io::{Cursor, Read};

use webtest_format::*;

pub fn headers(lines: &[(&str, &str)]) -> Headers {
    Headers(lines.iter().map(|&(name, value)| (name.into(), value.into())).collect())
}

/// A document with one text node.
pub fn snapshot(text: &str) -> Snapshot {
    let rect = Rect { x: 0.0, y: 0.0, width: 200.0, height: 1.0 };
    Snapshot {
        page: Size { width: 200, height: 1 },
        boxes: vec![
            LayoutBox { tag: 1, rect, ..LayoutBox::default() },
            LayoutBox { tag: 2, text: 3, rect, ..LayoutBox::default() },
        ],
        strings: ["", DOCUMENT, TEXT, text].map(String::from).into(),
        styles: vec![vec![]],
        ..Snapshot::default()
    }
}

pub fn baseline(source: Source, engine: &str, platform: &str) -> Baseline {
    let browser =
        Browser { engine: engine.into(), platform: platform.into(), version: "1".into(), gaps: Vec::new() };
    Baseline { source, browser, snapshots: Vec::new() }
}

/// A page that shows `text`.
pub fn archive(text: &str) -> Archive {
    let mut archive = Archive::new(Test { url: "https://a.test/".into(), ..Test::default() });
    let boxes = archive.add_blob(snapshot(text).encode());
    let stored = StoredSnapshot {
        name: LOAD_SNAPSHOT.into(),
        boxes,
        screenshot: vec![],
        fonts: vec![],
        facts: [].into(),
    };
    archive
        .test
        .set_baseline(Baseline { snapshots: vec![stored], ..baseline(Source::Live, "firefox", "linux") });
    add(&mut archive, "https://a.test/", "", format!("<p>{text}"));
    archive
}

pub fn add<'a>(
    archive: &'a mut Archive,
    url: &str,
    sent: &str,
    received: impl Into<Vec<u8>>,
) -> &'a mut Exchange {
    let [sent, received] =
        [sent.into(), received.into()].map(|it| (!it.is_empty()).then(|| archive.add_blob(it)));
    archive.test.exchanges.push_mut(Exchange {
        request: Request { method: "GET".into(), url: url.into(), body: sent, ..Request::default() },
        response: Some(Response { status: 200, body: received, ..Response::default() }),
        ..Exchange::default()
    })
}

pub fn unpack(archive: &Archive) -> Vec<(String, Vec<u8>)> {
    let mut zip = zip::ZipArchive::new(Cursor::new(archive.to_bytes(Packing::Compressed).unwrap())).unwrap();
    let indexes = 0..zip.len();
    let entry = |index| {
        let (mut file, mut bytes) = (zip.by_index(index).unwrap(), Vec::new());
        file.read_to_end(&mut bytes).unwrap();
        (String::from_utf8(file.name_raw().into()).unwrap(), bytes)
    };
    indexes.map(entry).collect()
}
