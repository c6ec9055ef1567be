use std::{
    fs,
    io::{Cursor, Write},
};

use flate2::{Compression, write::GzEncoder};
use zip::{ZipWriter, write::SimpleFileOptions};

use super::*;

const HASH: &str = "0123456789abcdef0123456789abcdef01234567";

fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, SimpleFileOptions::DEFAULT).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_har_is_read_however_it_was_saved() {
    let json = log("Firefox", &[page("/é")]);
    let utf16 = format!("\u{feff}{json}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(json.as_bytes()).unwrap();
    let from_a_mac = zipped(&[("__MACOSX/site/._a.har", b"x"), ("site/a.HAR", json.as_bytes())]);
    for bytes in [format!("\u{feff}{json}\r\n").into(), utf16, gzip.finish().unwrap(), from_a_mac] {
        assert_eq!(open(bytes).unwrap().pages(), ["https://a.test/%C3%A9"]);
    }
}

#[test]
fn what_is_no_har_is_refused_with_the_reason() {
    let json = log("Firefox", &[page("/")]).into_bytes();
    let zip = zipped(&[("a.har", &json), ("b.har", &json)]);
    for (bytes, reason) in [
        (&b" \n"[..], "is empty"),
        (b"caf\xE9", "not UTF-8"),
        (&json[..json.len() - 9], "cut off"),
        (b"{}", "missing field `log`"),
        (b"<html>", "not a HAR"),
        (&b"[".repeat(100_000), "not a HAR"),
        (&zip, "several .har files"),
        (&zip[..zip.len() / 2], "truncated or damaged"),
        (&zipped(&[("test.json", b"{}")]), "no .har file"),
    ] {
        let error = open(bytes).err().unwrap().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn a_har_past_the_limit_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(webtest_har::MAX_HAR_BYTES + 1).unwrap();
    assert!(matches!(Har::open(file.path()), Err(Error::TooLarge(_))));
}

#[test]
fn a_har_names_its_own_attachments_and_no_other_file() {
    let outer = tempfile::tempdir().unwrap();
    let folder = outer.path().join("hars");
    fs::create_dir_all(folder.join("bodies")).unwrap();
    let outside = outer.path().join(HASH).to_str().unwrap().to_owned();
    let names = [format!("bodies/{HASH}.html"), "diary.txt".into(), format!("../{HASH}"), outside];
    let entries = Vec::from_iter(names.iter().enumerate().map(|(number, name)| {
        fs::write(folder.join(name), "<p>Text").unwrap();
        entry(
            &format!("/{number}"),
            if number == 0 { "text/html" } else { "text/css" },
            json!({"_file": name}),
        )
    }));
    fs::write(folder.join("a.har"), log("Playwright", &entries)).unwrap();
    let imported = Har::open(&folder.join("a.har")).unwrap().import(0);
    assert_eq!(body(&imported.archive, 0), b"<p>Text");
    assert_eq!(flaws(&imported), ["1", "2", "3"].map(|it| (it, Flaw::Missing)));
}
