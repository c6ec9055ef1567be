//! One test of a suite, not yet opened.

use std::{fmt::Debug, path::Path, time::Duration};

use bytes::Bytes;
use layout_diff::Tolerance;
use tokio::io::AsyncReadExt;
use webtest_engine::ReplayOptions;
use webtest_format::{Archive, Browser, Digest, MAX_TOTAL_BYTES};

use super::{
    download,
    manifest::{Entry, Location},
};
use crate::{
    exit::{About, Failure},
    jobs::blocking,
};

#[derive(Clone, Debug)]
pub struct Case {
    /// Unique in its suite.
    pub name: String,
    pub position: usize,
    /// Where the archive is, or why the argument or entry that should say so is of no use.
    pub location: Result<Location, Failure>,
    pub entry: Entry,
    /// The entry as the manifest has it.
    pub item: Option<Box<serde_json::value::RawValue>>,
}

impl Case {
    pub fn new(name: impl Into<String>, location: Result<Location, Failure>) -> Self {
        Self { name: name.into(), position: 0, location, entry: Entry::default(), item: None }
    }

    /// Why the manifest rules the test out in this browser.
    pub fn reason_to_skip(&self, Browser { engine, platform, .. }: &Browser) -> Option<String> {
        fn rules_out(listed: &[impl Debug], name: &str) -> bool {
            !listed.is_empty() && !listed.iter().any(|it| format!("{it:?}").eq_ignore_ascii_case(name))
        }
        if rules_out(&self.entry.platforms, platform) {
            return Some(format!("the manifest does not list the platform {platform}"));
        }
        rules_out(&self.entry.engines, engine)
            .then(|| format!("the manifest does not list the engine {engine}"))
    }

    /// The options of the run, with the entry's own in their place.
    pub fn options(&self, run: &ReplayOptions) -> ReplayOptions {
        let Entry { tolerance, timeout, ignore, checks, fuzzy, .. } = &self.entry;
        ReplayOptions {
            tolerance: Tolerance {
                distance: tolerance.distance.map_or(run.tolerance.distance, |distance| distance.0),
                boxes: tolerance.boxes.unwrap_or(run.tolerance.boxes),
            },
            timeout: timeout.map_or(run.timeout, Duration::from),
            ignore: [&run.ignore[..], ignore].concat(),
            checks: checks.as_ref().map_or(&run.checks, |checks| &checks.0).clone(),
            fuzziness: fuzzy.map_or(run.fuzziness, |fuzzy| fuzzy.0),
            ..run.clone()
        }
    }

    /// The archive's size, if it is a local file.
    pub fn size(&self) -> Option<u64> {
        match &self.location {
            Ok(Location::File(path)) => path.metadata().ok().map(|file| file.len()),
            _ => None,
        }
    }

    /// The bytes of the archive, checked against the entry's hash.
    pub async fn read(&self) -> Result<Bytes, Failure> {
        let (location, pinned) = (self.location.as_ref().map_err(Failure::clone)?, self.entry.sha256);
        let bytes = match location {
            Location::File(path) => read_file(path, MAX_TOTAL_BYTES).await.about(location)?,
            Location::Remote(url) => download::archive(url, pinned).await.about(location)?,
        };
        match pinned.map(|pinned| (pinned, Digest::of(&bytes))) {
            Some((pinned, found)) if pinned != found => {
                Err(format!("its SHA-256 is {found}, but the manifest says {pinned}")).about(location)
            }
            _ => Ok(bytes),
        }
    }

    pub async fn parse(&self, bytes: Bytes) -> Result<Archive, Failure> {
        let location = self.location.as_ref().map_err(Failure::clone)?;
        blocking(|| Archive::from_bytes(bytes)).await.about(location)
    }

    pub async fn open(&self) -> Result<Archive, Failure> {
        self.parse(self.read().await?).await
    }
}

pub(super) async fn read_file(path: &Path, limit: u64) -> std::io::Result<Bytes> {
    let file = tokio::fs::File::open(path).await?;
    let size = file.metadata().await?.len();
    let mut bytes = Vec::new();
    if size <= limit {
        bytes.reserve_exact(size as usize);
        file.take(limit + 1).read_to_end(&mut bytes).await?;
    }
    if size.max(bytes.len() as u64) > limit {
        return Err(std::io::Error::other(download::TooLarge(limit)));
    }
    Ok(bytes.into())
}
