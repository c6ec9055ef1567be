//! Any text is refused or gives usable entries, and a remote manifest never names a local file.
#![no_main]

#[expect(dead_code)]
#[path = "../../crates/marionette-driver/src/suite/manifest/mod.rs"]
mod manifest;

use manifest::{Entry, Location};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let [local, remote] = ["suite/webtests.json", "https://a.test/suite/webtests.json"]
        .map(|it| Location::parse(it.as_ref()).unwrap());
    let items = manifest::items(text).unwrap_or_default();
    for entry in items.into_iter().filter_map(|item| Entry::parse(item).ok()) {
        let _ = entry.timeout.map(std::time::Duration::from);
        let _ = local.join(&entry.path).map(|location| location.file_name());
        if let Ok(location) = remote.join(&entry.path) {
            assert!(location.to_string().starts_with("http") && matches!(location, Location::Remote(_)));
        }
    }
});
