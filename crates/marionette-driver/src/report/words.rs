//! Results in sentences, for every report that people read. Nothing here is escaped yet.

use layout_diff::{Cause, Scope};
use webtest_format::Source;
use webtest_results::{Run, TestResult};

use crate::terminal::count;

/// How many of a test's causes are spelled out.
const LEADING: usize = 5;

/// The one line that says most about a verdict.
pub fn headline(test: &TestResult) -> Option<&str> {
    test.message.as_deref().or(test.causes.first().map(|cause| cause.sentence.as_str()))
}

pub fn leading_causes(test: &TestResult) -> impl Iterator<Item = String> {
    let more = test.causes.len().saturating_sub(LEADING);
    let more = (more > 0).then(|| format!("And {}.", count(more, "smaller change")));
    test.causes.iter().take(LEADING).map(placed).chain(more)
}

fn placed(cause: &Cause) -> String {
    let scopes = cause.within.iter().map(|scope| match scope {
        Scope::Frame(selector) => format!("In the frame `{selector}`: "),
        Scope::Shadow(selector) => format!("In the shadow root of `{selector}`: "),
    });
    scopes.chain([cause.sentence.clone()]).collect()
}

/// The causes, the notes, and where to find out more.
pub fn details(test: &TestResult) -> impl Iterator<Item = String> {
    let baseline = test.baseline.as_ref().zip(test.browser.as_ref()).filter(|_| !test.causes.is_empty());
    let baseline = baseline.map(|(used, now)| {
        let source = if used.source == Source::Live { "live" } else { "replayed" };
        let [then, now] =
            [&used.browser, now].map(|it| format!("{} {} on {}", it.engine, it.version, it.platform));
        format!("Compared {now} with the {source} baseline of {then}.")
    });
    let artifacts = test.artifacts.as_ref().map(|folder| format!("Artifacts: {}", folder.display()));
    leading_causes(test).chain(test.notes.iter().cloned()).chain(baseline).chain(artifacts)
}

/// What limits the worth of a verdict, in a few words each.
pub fn caveats(test: &TestResult) -> impl Iterator<Item = String> {
    let is_unverified = test.baseline.as_ref().is_some_and(|used| used.source == Source::Live);
    let counted = |number, noun| (number > 0).then(|| count(number, noun));
    [
        is_unverified.then(|| "unverified".into()),
        test.agreement.map(|share| format!("{:.1}% of boxes agree", (share * 1000.0).floor() / 10.0)),
        counted(test.unstable, "unstable box"),
        counted(test.ignored.len(), "ignored selector"),
        counted(test.requests.missing, "missing request"),
        counted(test.invisible.len(), "invisible change"),
    ]
    .into_iter()
    .flatten()
}

pub fn unfinished(run: &Run) -> Option<String> {
    let (left, planned) = (run.unfinished(), count(run.planned, "test"));
    (left > 0).then(|| format!("The run was cut short: {left} of {planned} did not finish."))
}
