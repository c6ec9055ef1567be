//! What a run found: the types behind `--json`, every other report and the viewer.

use std::{fmt, path::PathBuf, str::FromStr};

use layout_diff::{Cause, Group, Scope};
use serde::{Deserialize, Serialize};
use webtest_format::{Browser, Check, Kind, Rect, Screenshot, Source};

/// The version of the result file that this release writes.
pub const RESULTS_VERSION: u32 = 1;

/// A whole run, as `--json` writes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub version: u32,
    /// Milliseconds since 1970.
    pub started_at: u64,
    pub seconds: f64,
    /// How many tests were to run. A run that was cut short has fewer results.
    #[serde(default)]
    pub planned: usize,
    #[serde(default)]
    pub shard: Option<Shard>,
    pub tests: Vec<TestResult>,
}

impl Run {
    pub fn count(&self, verdict: Verdict) -> usize {
        self.tests.iter().filter(|test| test.verdict == verdict).count()
    }

    /// The causes and findings that several failed tests share, largest group first.
    pub fn shared_causes(&self) -> Vec<Group> {
        let labels = |test: &TestResult| match test.verdict {
            Verdict::Fail => test.labels(),
            _ => Vec::new(),
        };
        let mut groups = layout_diff::group(self.tests.iter().map(labels));
        groups.retain(|group| group.tests.len() > 1);
        groups
    }

    /// How many of the planned tests have no result.
    pub fn unfinished(&self) -> usize {
        self.planned.saturating_sub(self.tests.len())
    }
}

/// One of the parts that a run was split into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1 to `count`.
    pub index: usize,
    pub count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.split_once('/')
            .and_then(|(index, count)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? }))
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("expected I/N with I from 1 to N, such as 2/4")
    }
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

impl Verdict {
    pub const ALL: [Self; 9] = [
        Self::Pass,
        Self::Flaky,
        Self::Skip,
        Self::ExpectedFail,
        Self::Fail,
        Self::UnexpectedPass,
        Self::Crash,
        Self::Timeout,
        Self::Error,
    ];

    /// Whether the verdict counts against the browser. An error does not: it says nothing about it.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Fail | Self::UnexpectedPass | Self::Crash | Self::Timeout)
    }
}

/// The same word as in the JSON.
impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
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
    /// Each snapshot that was reached, in order. `causes`, `findings` and the screenshots are of the first that failed.
    #[serde(default)]
    pub snapshots: Vec<SnapshotResult>,
    /// Against another engine's baseline, the share of boxes that agree, from 0 to 1.
    #[serde(default)]
    pub agreement: Option<f64>,
    /// What changed, most noticeable first.
    pub causes: Vec<Cause>,
    /// Changes that nobody can see. They do not fail the test.
    pub invisible: Vec<Cause>,
    /// The checks that decided the verdict.
    #[serde(default)]
    pub checks: Vec<Check>,
    /// How many of their facts the baseline masks, in the snapshot that is told of.
    #[serde(default)]
    pub masked_facts: usize,
    /// What those beside `layout` found.
    #[serde(default)]
    pub findings: Vec<Finding>,
    /// New errors in the console, where that is not a check. They may explain a failure, and do not cause one.
    #[serde(default)]
    pub hints: Vec<Finding>,
    /// What else a reader should know, a sentence each.
    pub notes: Vec<String>,
    pub attempts: u32,
    pub seconds: f64,
    /// Where the last attempt's time went, as phase and milliseconds.
    pub phases: Vec<(String, f64)>,
    /// The test's place in the whole suite, from 0.
    #[serde(default)]
    pub position: usize,
    /// The folder that holds its screenshots and logs, if any were saved.
    #[serde(default)]
    pub artifacts: Option<PathBuf>,
}

impl TestResult {
    /// Each difference that fails the test, the layout's first.
    pub fn sentences(&self) -> impl Iterator<Item = &str> {
        let causes = self.causes.iter().map(|it| it.sentence.as_str());
        causes.chain(self.findings.iter().map(|it| it.sentence.as_str()))
    }

    /// What the test is grouped by, the best explanation first: what the engine dropped or the page threw says
    /// more than which box then moved.
    fn labels(&self) -> Vec<String> {
        let leading =
            self.findings.chunk_by(|a, b| a.check == b.check).map(|it| &it[0]).chain(self.hints.first());
        let (reasons, effects): (Vec<_>, _) =
            leading.partition(|it| matches!(it.check, Check::Css | Check::Console));
        let [reasons, effects] = [reasons, effects].map(|all| all.into_iter().map(|it| it.label.clone()));
        reasons.chain(self.causes.iter().map(Cause::label)).chain(effects).collect()
    }
}

/// A difference that a check beside `layout` found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub check: Check,
    /// One plain sentence. Text from the page stands between backticks.
    pub sentence: String,
    /// A few words that are the same for the same difference on another page.
    pub label: String,
    /// The element that it is about or lies in, if any, and the frames and shadow roots that lead there.
    pub selector: Option<String>,
    pub within: Vec<Scope>,
    /// Where it is on each side's page, if it can be seen.
    pub before: Option<Rect>,
    pub after: Option<Rect>,
    /// The particulars as lines of a diff: `-` starts one of the baseline, `+` a new one, and a space one of both.
    pub lines: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SnapshotResult {
    pub name: String,
    /// Its most noticeable difference, as a sentence, if it failed.
    pub failure: Option<String>,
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

/// The page as the baseline has it, and as it is now. Only a test that differs has these.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Screenshots {
    pub before: Screenshot,
    pub after: Screenshot,
}
