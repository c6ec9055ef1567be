//! Writes a run as one HTML file that needs no server and loads nothing from outside.

use std::{
    collections::HashMap,
    io::{self, Write},
};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use serde::Serialize;
use webtest_format::{Digest, Screenshot};
use webtest_results::{Run, Screenshots};

use crate::embedded::{self, Picture};

/// This crate, built for wasm32.
#[derive(Clone, Copy, Debug)]
pub struct Module<'a> {
    /// wasm-bindgen's `no-modules` glue, which defines the global `wasm_bindgen`.
    pub js: &'a str,
    pub wasm: &'a [u8],
}

/// Writes the report. `screenshots` is called once with the index of each test, in order, and what
/// it returns is dropped before the next call.
pub fn write(
    out: &mut impl Write,
    viewer: Module,
    run: &Run,
    mut screenshots: impl FnMut(usize) -> Option<Screenshots>,
) -> io::Result<()> {
    // A browser hashes a script after it has dropped carriage returns.
    let script = [viewer.js, include_str!("loader.js")].join("\n").replace('\r', "");
    let hash = BASE64_STANDARD.encode(Digest::of(script.as_bytes()).0);
    write!(out, include_str!("head.html"), hash = hash)?;
    write_json(out, embedded::RUN, run)?;
    write_bytes(out, "wasm", viewer.wasm)?;
    writeln!(out, "<script>{script}</script>")?;

    let mut written = HashMap::new();
    for test in 0..run.tests.len() {
        if let Some(Screenshots { before, after }) = screenshots(test) {
            let pictures = [write_pngs(out, &before, &mut written)?, write_pngs(out, &after, &mut written)?];
            write_json(out, &embedded::pictures_id(test), &pictures)?;
        }
    }
    out.flush()
}

/// Writes the strips that are not yet among those `written`.
fn write_pngs(
    out: &mut impl Write,
    screenshot: &Screenshot,
    written: &mut HashMap<Digest, usize>,
) -> io::Result<Picture> {
    let mut strips = Vec::new();
    for strip in &screenshot.strips {
        let next = written.len();
        let number = *written.entry(Digest::of(&strip.png)).or_insert(next);
        if number == next {
            write_bytes(out, &embedded::png_id(number), &strip.png)?;
        }
        strips.push((strip.top, strip.height, number));
    }
    Ok(Picture { page: screenshot.page, strips })
}

fn write_json(out: &mut impl Write, id: &str, value: &impl Serialize) -> io::Result<()> {
    // With no `<`, a page's text can neither end the element nor open a comment in it.
    let json = serde_json::to_string(value)?.replace('<', r"\u003c");
    writeln!(out, r#"<script type="application/json" id="{id}">{json}</script>"#)
}

fn write_bytes(out: &mut impl Write, id: &str, bytes: &[u8]) -> io::Result<()> {
    let text = BASE64_STANDARD.encode(bytes);
    writeln!(out, r#"<script type="text/plain" id="{id}">{text}</script>"#)
}
