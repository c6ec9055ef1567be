//! The manifest of a folder that pages are frozen into.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
};

use webtest_format::write_atomically;

use crate::{
    exit::{About, Failure},
    files,
    suite::manifest::{self, Entry},
};

/// A manifest that grows. What it held before stays as it was written.
pub struct Listing {
    pub path: PathBuf,
    old_items: Vec<String>,
    old_paths: HashSet<String>,
    /// As JSON, by the page's place in the list that was given.
    new_items: BTreeMap<usize, String>,
}

impl Listing {
    pub fn open(folder: &Path) -> Result<Self, Failure> {
        let path = folder.join("webtests.json");
        let text = if path.exists() { files::read_text(&path)? } else { "[]".into() };
        let items = manifest::items(&text).about(path.display())?;
        Ok(Self {
            old_items: items.iter().map(|item| item.get().into()).collect(),
            old_paths: items.iter().filter_map(|item| Some(Entry::parse(item).ok()?.path)).collect(),
            new_items: BTreeMap::new(),
            path,
        })
    }

    /// Lists a file and saves the manifest, so that an interruption loses nothing.
    pub fn add(&mut self, position: usize, file_name: &str) -> Result<(), Failure> {
        if self.old_paths.contains(file_name) {
            return Ok(());
        }
        self.new_items.insert(position, serde_json::Value::from(file_name).to_string());
        let items: Vec<&str> =
            self.old_items.iter().chain(self.new_items.values()).map(String::as_str).collect();
        let text = format!("[\n  {}\n]\n", items.join(",\n  "));
        write_atomically(&self.path, text.as_bytes()).about(self.path.display())
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn old_entries_stay_and_new_ones_keep_their_order() {
        let folder = tempfile::tempdir().unwrap();
        let old = r#"{"path": "a.webtest", "name": "A"}"#;
        fs::write(folder.path().join("webtests.json"), format!("[{old}]")).unwrap();
        let mut listing = Listing::open(folder.path()).unwrap();
        for (position, file_name) in [(2, "c.webtest"), (0, "a.webtest"), (1, "b.webtest")] {
            listing.add(position, file_name).unwrap();
        }
        let expected = format!("[\n  {old},\n  \"b.webtest\",\n  \"c.webtest\"\n]\n");
        assert_eq!(fs::read_to_string(listing.path).unwrap(), expected);
    }
}
