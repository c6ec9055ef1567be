use std::{io, path::PathBuf, time::Duration};

use webtest_format::{ArchiveError, Browser};
use webtest_results::Verdict;

/// Why a page could not be frozen or judged.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no Firefox was found: install it, or name one with --browser")]
    NoBrowser,
    #[error("there is no browser at {}", .0.display())]
    NotABrowser(PathBuf),
    #[error("{} did not start: {why}", .program.display())]
    Start { program: PathBuf, why: String },
    #[error("{0}")]
    Crash(&'static str),
    #[error("the page did not settle within {} s", .0.as_secs_f64())]
    Timeout(Duration),
    /// The browser's own words.
    #[error("{0}")]
    Browser(String),
    #[error("{0:?} is not an http or https URL")]
    Url(String),
    #[error("the test has no baseline for {}: make one with `webtest accept`, or use --against", .0.engine)]
    NoBaseline(Browser),
    #[error(transparent)]
    Archive(#[from] ArchiveError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Crash(_) => Verdict::Crash,
            Self::Timeout(_) => Verdict::Timeout,
            _ => Verdict::Error,
        }
    }

    /// Whether every other test would end the same way.
    pub fn is_browser_unusable(&self) -> bool {
        matches!(self, Self::NoBrowser | Self::NotABrowser(_) | Self::Start { .. })
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Browser(format!("the browser's answer is malformed: {error}"))
    }
}
