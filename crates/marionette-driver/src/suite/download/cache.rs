//! The user's cache of downloads: for each URL its last archive, and a label that describes it.

use std::{env, fs, io, path::PathBuf};

use bytes::Bytes;
use reqwest::header::{DATE, ETAG, HeaderMap, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED};
use serde::{Deserialize, Serialize};
use url::Url;
use webtest_format::{Digest, write_atomically};

/// The place of one URL in the cache.
#[derive(Clone)]
pub struct Slot(PathBuf);

pub struct Cached {
    pub label: Label,
    pub body: Bytes,
}

#[derive(Serialize, Deserialize)]
pub struct Label {
    pub sha256: Digest,
    etag: Option<String>,
    last_modified: Option<String>,
}

impl Slot {
    pub fn of(url: &Url) -> Option<Self> {
        let chosen = env::var_os("WEBTEST_CACHE").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let folder = chosen.or_else(|| Some(dirs::cache_dir()?.join("webtest")))?;
        Some(Self(folder.join("downloads").join(Digest::of(url.as_str().as_bytes()).to_string())))
    }

    /// The copy, unless it is absent or does not match its label.
    pub fn load(&self) -> Option<Cached> {
        let label: Label = serde_json::from_slice(&fs::read(self.0.with_extension("json")).ok()?).ok()?;
        let body = fs::read(&self.0).ok()?;
        (Digest::of(&body) == label.sha256).then(|| Cached { label, body: body.into() })
    }

    pub fn store(&self, headers: &HeaderMap, body: &[u8]) -> io::Result<()> {
        let header = |name| Some(headers.get(name)?.to_str().ok()?.to_owned());
        let label = Label {
            sha256: Digest::of(body),
            etag: header(ETAG),
            // A file that was fetched in the second of its last change may change again under that date.
            last_modified: header(LAST_MODIFIED).filter(|date| Some(date) != header(DATE).as_ref()),
        };
        write_atomically(&self.0, body)?;
        write_atomically(&self.0.with_extension("json"), &serde_json::to_vec(&label)?)
    }
}

impl Label {
    /// The request headers that ask whether the copy is current.
    pub fn conditions(&self) -> HeaderMap {
        [(IF_NONE_MATCH, &self.etag), (IF_MODIFIED_SINCE, &self.last_modified)]
            .into_iter()
            .filter_map(|(name, value)| Some((name, value.as_ref()?.parse().ok()?)))
            .collect()
    }
}
