//! The manifest: a JSON array that lists tests. This module does no I/O.

mod checks;
mod location;
mod number;
#[cfg(test)]
mod tests;

pub use checks::*;
pub use location::*;
pub use number::*;
use serde::Deserialize;
use serde_json::value::RawValue;
use webtest_format::Digest;

/// The most that a manifest may hold.
pub const MAX_MANIFEST_BYTES: u64 = 16 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ManifestError {
    #[error("the manifest is empty")]
    Empty,
    #[error("this is an HTML page, not a manifest: a server may have sent an error or login page")]
    Html,
    #[error("this is a Git LFS pointer, not the file: run `git lfs pull`")]
    LfsPointer,
    #[error("a manifest is a JSON array of paths, such as [\"shop.webtest\"]")]
    NotAnArray,
    #[error("the manifest is not valid JSON: {0}")]
    Json(#[from] serde_json::Error),
}

/// A test with its settings.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a path, or an object with a `path`")]
pub struct Entry {
    /// The archive: a path or URL, relative to the manifest.
    pub path: String,
    /// What reports call the test. By default, its path.
    pub name: Option<String>,
    /// The SHA-256 that the archive must have, in hexadecimal.
    #[cfg_attr(test, schemars(with = "Option<String>", regex(pattern = "^[0-9a-fA-F]{64}$")))]
    pub sha256: Option<Digest>,
    /// Words that `--tag` chooses by.
    #[serde(default)]
    pub tags: Vec<String>,
    /// Takes the place of `--timeout`.
    pub timeout: Option<Seconds>,
    #[serde(default)]
    pub tolerance: EntryTolerance,
    /// Takes the place of `--check`.
    pub checks: Option<Checks>,
    /// Takes the place of `--fuzzy`.
    pub fuzzy: Option<Fuzzy>,
    /// Selectors of elements to leave out of the comparison.
    #[serde(default)]
    pub ignore: Vec<String>,
    /// The test is skipped on other platforms than these.
    #[serde(default)]
    pub platforms: Vec<Platform>,
    /// The test is skipped in other engines than these.
    #[serde(default)]
    pub engines: Vec<Engine>,
    /// Why the test is known to fail. If it passes, the run fails.
    pub expected_fail: Option<String>,
}

/// How much may differ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "an object such as {\"distance\": 2, \"boxes\": 0}")]
pub struct EntryTolerance {
    /// Takes the place of `--tolerance`.
    pub distance: Option<Distance>,
    /// Takes the place of `--tolerance-boxes`.
    pub boxes: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Platform {
    Linux,
    Macos,
    Windows,
    Android,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    Firefox,
    Servo,
    Chromium,
    Webkit,
}

/// Splits a manifest into its items, as written, so that a bad one costs only itself.
pub fn items(text: &str) -> Result<Vec<&RawValue>, ManifestError> {
    match text.trim_start().as_bytes() {
        [] => Err(ManifestError::Empty),
        [b'[', ..] => Ok(serde_json::from_str(text)?),
        [b'<', ..] => Err(ManifestError::Html),
        start if start.starts_with(b"version https://git-lfs") => Err(ManifestError::LfsPointer),
        _ => Err(ManifestError::NotAnArray),
    }
}

/// Why an item is not an entry, with the field at fault.
pub type EntryError = serde_path_to_error::Error<serde_json::Error>;

impl Entry {
    pub fn new(path: impl Into<String>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    pub fn parse(item: &RawValue) -> Result<Self, EntryError> {
        // Going through a value keeps line numbers, which would count from the item, out of errors.
        match serde_json::from_str(item.get()) {
            Ok(serde_json::Value::String(path)) => Ok(Self::new(path)),
            Ok(value) => serde_path_to_error::deserialize(value),
            Err(error) => Err(EntryError::new(serde_path_to_error::Track::new().path(), error)),
        }
    }
}
