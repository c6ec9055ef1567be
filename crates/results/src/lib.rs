//! What a run found: the types behind `--json`, every other report and the viewer.

use layout_diff::Cause;
use serde::{Deserialize, Serialize};
use webtest_format::{Browser, Kind, Screenshot, Source};

/// The version of the result file that this release writes.
pub const RESULTS_VERSION: u32 = 1;

/// A whole run, as `--json` writes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub version: u32,
    /// Milliseconds since 1970.
    pub started_at: u64,
    pub seconds: f64,
    pub tests: Vec<TestResult>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Pass,
    /// Differed, then passed on a retry.
    Flaky,
    Skip,
    ExpectedFail,
    Fail,
    UnexpectedPass,
    Crash,
    Timeout,
    /// Could not be judged.
    #[default]
    Error,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TestResult {
    pub name: String,
    pub verdict: Verdict,
    /// Why the test has this verdict, where causes do not say.
    pub message: Option<String>,
    /// The frozen page's address.
    pub url: String,
    pub browser: Option<Browser>,
    pub baseline: Option<BaselineUsed>,
    /// How many boxes the baseline has.
    pub boxes: usize,
    /// How many of them were masked as unstable.
    pub unstable: usize,
    /// The selectors that were ignored.
    pub ignored: Vec<String>,
    pub requests: Requests,
    /// What changed, most noticeable first.
    pub causes: Vec<Cause>,
    /// Changes that nobody can see. They do not fail the test.
    pub invisible: Vec<Cause>,
    /// What else a reader should know, a sentence each.
    pub notes: Vec<String>,
    pub attempts: u32,
    pub seconds: f64,
    /// Where the last attempt's time went, as phase and milliseconds.
    pub phases: Vec<(String, f64)>,
}

/// The baseline that a test was judged against. A live one makes the result unverified.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BaselineUsed {
    pub source: Source,
    pub browser: Browser,
}

/// How the replay answered the page's requests.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Requests {
    pub exact: usize,
    pub approximate: usize,
    pub missing: usize,
    /// The approximate and the missing ones.
    pub inexact: Vec<InexactRequest>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InexactRequest {
    pub method: String,
    pub url: String,
    /// The URL and kind of the recorded exchange that answered, or `None` for a miss.
    pub answered_by: Option<(String, Kind)>,
}

/// The page as the baseline has it, and as it is now. Only a test whose boxes differ has these.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Screenshots {
    pub before: Screenshot,
    pub after: Screenshot,
}
