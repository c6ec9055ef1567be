use base64::{Engine as _, prelude::BASE64_STANDARD};
use webtest_format::{Digest, Screenshot, Strip};
use webtest_results::{Run, Screenshots, TestResult};
use webtest_viewer::report::{self, Module};

fn html(names: &[&str], screenshots: impl FnMut(usize) -> Option<Screenshots>) -> String {
    let tests = names.iter().map(|&name| TestResult { name: name.into(), ..TestResult::default() }).collect();
    let viewer = Module { js: "let wasm_bindgen;\r\n", wasm: b"\0asm" };
    let mut out = Vec::new();
    report::write(&mut out, viewer, &Run { tests, ..Run::default() }, screenshots).unwrap();
    String::from_utf8(out).unwrap()
}

/// The text of the script whose start tag ends with `tag_end`.
fn script<'a>(html: &'a str, tag_end: &str) -> &'a str {
    html.split_once(tag_end).unwrap().1.split_once("</script>").unwrap().0
}

fn screenshot(png: &'static [u8]) -> Screenshot {
    Screenshot { strips: vec![Strip { top: 0, height: 1, png: png.into() }], ..Screenshot::default() }
}

#[test]
fn text_from_a_page_cannot_leave_its_element() {
    let name = r"</script><!--<script>\<img src=x onerror=alert(1)>";
    let html = html(&[name], |_| None);
    let json = script(&html, r#"id="run">"#);
    assert!(!json.contains('<'));
    assert_eq!(serde_json::from_str::<Run>(json).unwrap().tests[0].name, name);
}

#[test]
fn the_policy_allows_the_script_as_a_browser_reads_it() {
    let html = html(&[], |_| None);
    let as_read = script(&html, "<script>").replace("\r\n", "\n");
    let hash = BASE64_STANDARD.encode(Digest::of(as_read.as_bytes()).0);
    assert!(html.contains(&format!("default-src 'none'; script-src 'sha256-{hash}' 'wasm-unsafe-eval';")));
}

#[test]
fn identical_strips_are_stored_once() {
    let html = html(&["a", "b", "c"], |test| {
        (test != 1).then(|| Screenshots { before: screenshot(b"old strip"), after: screenshot(b"new strip") })
    });
    assert_eq!(html.matches(&BASE64_STANDARD.encode(b"old strip")).count(), 1);
    assert_eq!(script(&html, r#"id="pictures-0">"#), script(&html, r#"id="pictures-2">"#));
    assert!(!html.contains(r#"id="pictures-1">"#));
}

#[test]
fn a_full_disk_is_an_error() {
    let written =
        report::write(&mut &mut [0; 64][..], Module { js: "", wasm: b"" }, &Run::default(), |_| None);
    assert_eq!(written.unwrap_err().kind(), std::io::ErrorKind::WriteZero);
}
