use std::{io, path::PathBuf, time::Duration};

use webtest_format::{ArchiveError, Browser, Check};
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
    /// The machine that ran the browser went away, which says nothing about the browser.
    #[error("the remote browser was lost: {0}")]
    Lost(String),
    #[error("the page did not finish within {} s: {stage}", .patience.as_secs_f64())]
    Timeout { patience: Duration, stage: &'static str },
    /// The browser's own words.
    #[error("{0}")]
    Browser(String),
    #[error("the browser gave no screenshot: {0}")]
    NoScreenshot(String),
    #[error("{0:?} is not an http or https URL")]
    Url(String),
    #[error("the test has no baseline for {}: make one with `webtest accept`, or use --against", .0.engine)]
    NoBaseline(Browser),
    #[error("the baseline has no data for the `{0}` check: make a new one with `webtest accept --check {0}`")]
    NoFacts(Check),
    #[error("this browser's replay cannot be a baseline. {0}")]
    Flawed(String),
    #[error("this needs a Firefox on this machine")]
    NeedsFirefox,
    #[error("the step `{action}` failed: {why}")]
    Step { action: String, why: String },
    #[error(transparent)]
    Archive(#[from] ArchiveError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Crash(_) => Verdict::Crash,
            Self::Timeout { .. } => Verdict::Timeout,
            Self::Step { .. } => Verdict::Fail,
            _ => Verdict::Error,
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Browser(format!("the browser's answer is malformed: {error}"))
    }
}

/// Boxes can be judged without a screenshot, and Servo never gives one of some pages.
pub(crate) fn if_photographed<T>(outcome: Result<T, Error>) -> Result<Option<T>, Error> {
    match outcome {
        Err(Error::NoScreenshot(_)) => Ok(None),
        outcome => outcome.map(Some),
    }
}
