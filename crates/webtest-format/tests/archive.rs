mod common;

use std::io::{Cursor, Write};

use common::*;
use proptest::{collection::vec, prelude::*, sample::Index};
use serde_json::{Value, json};
use webtest_format::*;
use zip::{ZipWriter, write::SimpleFileOptions};

fn pack(entries: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn refusal(bytes: impl Into<Vec<u8>>) -> ArchiveError {
    Archive::from_bytes(bytes.into()).unwrap_err()
}

fn with_index(pointer: &str, value: Value) -> Vec<u8> {
    let mut entries = unpack(&archive("Hello"));
    let mut index: Value = serde_json::from_slice(&entries[0].1).unwrap();
    *index.pointer_mut(pointer).unwrap() = value;
    entries[0].1 = index.to_string().into();
    pack(&entries)
}

/// Makes the directory state `size` as the inflated size of every entry.
fn with_stated_size(mut zip: Vec<u8>, size: u64) -> Vec<u8> {
    for record in Vec::from_iter(memchr::memmem::find_iter(&zip, b"PK\x01\x02")) {
        zip[record + 24..][..4].copy_from_slice(&(size as u32).to_le_bytes());
    }
    zip
}

#[test]
fn an_archive_reads_back_as_it_was_written() {
    let written = archive("Hello");
    for packing in [Packing::Compressed, Packing::Plain] {
        let read = Archive::from_bytes(written.to_bytes(packing).unwrap()).unwrap();
        assert_eq!(read.test, written.test);
        assert_eq!(read.body(read.test.exchanges[0].response.as_ref().unwrap().body).unwrap(), "<p>Hello");
        assert_eq!(read.snapshot(read.test.baselines[0].snapshots[0].boxes).unwrap(), snapshot("Hello"));
    }
}

#[test]
fn the_same_test_gives_the_same_bytes() {
    let bytes = archive("Hello").to_bytes(Packing::Compressed).unwrap();
    let mut littered = archive("Hello");
    littered.add_blob("nothing refers to this");
    let reopened = |packing| Archive::from_bytes(littered.to_bytes(packing).unwrap()).unwrap();
    for same in [reopened(Packing::Plain), reopened(Packing::Compressed), littered] {
        assert_eq!(same.to_bytes(Packing::Compressed).unwrap(), bytes);
    }
}

#[test]
fn saving_creates_the_folder_and_replaces_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/page.webtest");
    assert!(matches!(Archive::open(&path), Err(ArchiveError::Io(_))));
    for text in ["old", "new"] {
        archive(text).save(&path).unwrap();
        assert_eq!(Archive::open(&path).unwrap().test, archive(text).test);
    }
    assert_eq!(path.parent().unwrap().read_dir().unwrap().count(), 1);
}

#[test]
fn the_closest_replayed_baseline_is_chosen() {
    let mut test = Test::default();
    let here = baseline(Source::Live, "firefox", "linux").browser;
    test.set_baseline(baseline(Source::Replayed, "chromium", "linux"));
    assert_eq!(test.baseline_for(&here), None);
    for (source, platform) in
        [(Source::Live, "linux"), (Source::Replayed, "macos"), (Source::Replayed, "linux")]
    {
        let better = baseline(source, "firefox", platform);
        test.set_baseline(better.clone());
        assert_eq!(test.baseline_for(&Browser { version: "2".into(), ..here.clone() }), Some(&better));
    }
    test.set_baseline(baseline(Source::Replayed, "firefox", "linux"));
    assert_eq!(test.baselines.len(), 4);
}

#[test]
fn other_files_are_named_for_what_they_are() {
    assert!(matches!(refusal(""), ArchiveError::Empty));
    assert!(matches!(refusal("\u{feff}\n<!doctype html>"), ArchiveError::Html));
    assert!(matches!(refusal("version https://git-lfs.github.com/spec/v1\n"), ArchiveError::LfsPointer));
    assert!(matches!(refusal("{}"), ArchiveError::NotZip));
}

#[test]
fn a_truncated_archive_is_refused_wherever_it_ends() {
    let bytes = archive("Hello").to_bytes(Packing::Compressed).unwrap();
    for length in 2..bytes.len() {
        assert!(matches!(refusal(&bytes[..length]), ArchiveError::Damaged(_)), "{length}");
    }
}

#[test]
fn a_missing_entry_is_named() {
    for index in 0..3 {
        let mut entries = unpack(&archive("Hello"));
        let (name, _) = entries.remove(index);
        assert!(matches!(refusal(pack(&entries)), ArchiveError::MissingEntry(it) if it == name));
    }
}

#[test]
fn newer_versions_and_impossible_values_are_refused() {
    for (pointer, value, message) in [
        ("/format", json!(FORMAT_VERSION + 1), "format version 2"),
        ("/rules/version", json!(RULES_VERSION + 1), "replay rules version 2"),
        ("/url", json!("file:///page.html"), "not http or https"),
        ("/environment/viewport/width", json!(0), "viewport is out of range"),
        ("/environment/time_zone", json!("UTC\n"), "time_zone is out of range"),
        ("/exchanges", json!(3), "test.json is damaged"),
    ] {
        let error = refusal(with_index(pointer, value)).to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn an_entry_that_escapes_is_refused() {
    for name in ["../up", "/root", "blobs/../../up", "..\\up"] {
        assert!(matches!(refusal(pack(&[(name.into(), vec![])])), ArchiveError::UnsafeEntry(_)), "{name}");
    }
}

#[test]
fn sizes_past_the_limits_and_false_sizes_are_refused() {
    let five = pack(&["a", "b", "c", "d", "e"].map(|name| (name.into(), vec![0; 9])));
    assert!(matches!(
        refusal(with_stated_size(five.clone(), MAX_ENTRY_BYTES + 1)),
        ArchiveError::EntryTooLarge(_)
    ));
    assert!(matches!(refusal(with_stated_size(five, MAX_ENTRY_BYTES)), ArchiveError::TooLarge));
    for size in [10, 100_000] {
        let zip = with_stated_size(pack(&unpack(&archive("Hello"))), size);
        assert!(matches!(refusal(zip), ArchiveError::DamagedEntry(..)), "{size}");
    }
}

#[test]
fn a_snapshot_has_the_documented_bytes() {
    let rect = "00000000 00000000 00004843 0000803f";
    let documented = format!(
        "c801 01  02  00 00 01 00 00 00 00 {rect} 00 00 00 00  00 00 02 00 00 00 03 {rect} 00 00 00 00  00
         04 00 0923646f63756d656e74 052374657874 024869  00  01 00  00"
    );
    assert_eq!(hex::encode(snapshot("Hi").encode()), documented.split_whitespace().collect::<String>());
}

fn mutated(mut bytes: Vec<u8>, edits: &[(Index, u8)]) -> Vec<u8> {
    for (at, byte) in edits {
        *at.get_mut(&mut bytes) = *byte;
    }
    bytes
}

proptest! {
    #[test]
    fn a_mutated_archive_is_refused_or_can_be_used(edits in vec(any::<(Index, u8)>(), 1..4)) {
        let original = archive("Hello");
        let mut entries = unpack(&original);
        entries[0].1 = mutated(entries[0].1.clone(), &edits);
        for bytes in [mutated(original.to_bytes(Packing::Compressed).unwrap(), &edits), pack(&entries)] {
            let Ok(mut archive) = Archive::from_bytes(bytes) else { continue };
            for digest in archive.test.digests() {
                prop_assert!(archive.blob(digest).ok().is_none_or(|blob| Digest::of(&blob) == digest));
            }
            _ = archive.redact([0; 32]);
            _ = archive.to_bytes(Packing::Plain);
        }
    }

    #[test]
    fn a_mutated_snapshot_is_refused_or_can_be_walked(edits in vec(any::<(Index, u8)>(), 1..4)) {
        let Some(snapshot) = Snapshot::decode(&mutated(snapshot("Hello").encode(), &edits)) else { return Ok(()) };
        for (index, it) in snapshot.boxes.iter().enumerate() {
            _ = ([it.tag, it.id, it.class, it.text].map(|it| snapshot.str(it)), snapshot.style_of(it, "display"));
            prop_assert!(!snapshot.fragments_of(it).is_empty() && it.parent as usize <= index);
        }
    }
}
