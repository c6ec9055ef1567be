//! Results in sentences, for every report that people read. Nothing here is escaped yet.

use layout_diff::Scope;
use webtest_format::Source;
use webtest_results::{Finding, Run, TestResult};

use crate::terminal::count;

/// How many of a test's causes are spelled out, and how many findings of each other check.
const LEADING: usize = 5;
const LEADING_FINDINGS: usize = 3;
/// How many lines of a finding's diff are.
const LINES: usize = 6;

/// The one line that says most about a verdict.
pub fn headline(test: &TestResult) -> Option<&str> {
    test.message.as_deref().or(test.sentences().next())
}

/// What each check found, in a few lines.
pub fn leading_causes(test: &TestResult) -> impl Iterator<Item = String> {
    let causes = test.causes.iter().take(LEADING).map(|it| placed(&it.within, &it.sentence));
    let by_check = test.findings.chunk_by(|a, b| a.check == b.check).map(|it| (it[0].check.name(), it));
    let findings = by_check.chain([("hint", &test.hints[..])]).flat_map(|(title, findings)| {
        let leading = findings.iter().take(LEADING_FINDINGS).flat_map(move |it| finding(title, it));
        leading.chain(
            rest(findings.len(), LEADING_FINDINGS, "other finding").map(move |it| format!("{title}: {it}")),
        )
    });
    causes.chain(rest(test.causes.len(), LEADING, "smaller change")).chain(findings)
}

fn rest(all: usize, shown: usize, noun: &str) -> Option<String> {
    (all > shown).then(|| format!("And {}.", count(all - shown, noun)))
}

fn finding<'a>(title: &str, it: &'a Finding) -> impl Iterator<Item = String> + use<'a> {
    let unnamed = it.selector.as_ref().filter(|selector| !it.sentence.contains(&format!("`{selector}`")));
    let at = unnamed.map_or(String::new(), |selector| format!(" See `{selector}`."));
    let lines = it.lines.iter().take(LINES).map(|line| format!("    {line}"));
    [format!("{title}: {}{at}", placed(&it.within, &it.sentence))].into_iter().chain(lines)
}

fn placed(within: &[Scope], sentence: &str) -> String {
    let scopes = within.iter().map(|scope| match scope {
        Scope::Frame(selector) => format!("In the frame `{selector}`: "),
        Scope::Shadow(selector) => format!("In the shadow root of `{selector}`: "),
    });
    scopes.chain([sentence.into()]).collect()
}

/// How each of several snapshots fared, and which of them the causes are of.
fn snapshots(test: &TestResult) -> impl Iterator<Item = String> {
    let several = if test.snapshots.len() > 1 { &test.snapshots[..] } else { &[] };
    let first = several.iter().find(|it| it.failure.is_some()).map(|it| format!("In `{}`:", it.name));
    let each = several.iter().map(|it| match &it.failure {
        Some(failure) => format!("Snapshot `{}` failed: {failure}", it.name),
        None => format!("Snapshot `{}` passed.", it.name),
    });
    each.chain(first)
}

/// The causes, the notes, and where to find out more.
pub fn details(test: &TestResult) -> impl Iterator<Item = String> {
    let baseline =
        test.baseline.as_ref().zip(test.browser.as_ref()).filter(|_| test.sentences().next().is_some());
    let baseline = baseline.map(|(used, now)| {
        let source = if used.source == Source::Live { "live" } else { "replayed" };
        let [then, now] =
            [&used.browser, now].map(|it| format!("{} {} on {}", it.engine, it.version, it.platform));
        format!("Compared {now} with the {source} baseline of {then}.")
    });
    let artifacts = test.artifacts.as_ref().map(|folder| format!("Artifacts: {}", folder.display()));
    snapshots(test)
        .chain(leading_causes(test))
        .chain(test.notes.iter().cloned())
        .chain(baseline)
        .chain(artifacts)
}

/// What limits the worth of a verdict, in a few words each.
pub fn caveats(test: &TestResult) -> impl Iterator<Item = String> {
    let is_unverified = test.baseline.as_ref().is_some_and(|used| used.source == Source::Live);
    let counted = |number, noun| (number > 0).then(|| count(number, noun));
    [
        is_unverified.then(|| "unverified".into()),
        test.agreement.map(|share| format!("{:.1}% of boxes agree", (share * 1000.0).floor() / 10.0)),
        (test.snapshots.len() > 1).then(|| count(test.snapshots.len(), "snapshot")),
        counted(test.unstable, "unstable box"),
        counted(test.masked_facts, "masked fact"),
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

#[cfg(test)]
mod tests {
    use webtest_format::Check;
    use webtest_results::SnapshotResult;

    use super::*;

    #[test]
    fn details_list_the_snapshots_and_then_the_findings_of_the_first_that_failed() {
        let finding = Finding {
            check: Check::Markup,
            sentence: "It changed.".into(),
            label: String::new(),
            selector: Some("#menu".into()),
            within: Vec::new(),
            before: None,
            after: None,
            lines: vec!["+ <li>".into()],
        };
        let snapshots = [("empty", None), ("added", Some(finding.sentence.clone()))];
        let snapshots = snapshots.map(|(name, failure)| SnapshotResult { name: name.into(), failure }).into();
        let test = TestResult { snapshots, findings: vec![finding], ..TestResult::default() };
        assert_eq!(headline(&test), Some("It changed."));
        assert_eq!(
            Vec::from_iter(details(&test)),
            [
                "Snapshot `empty` passed.",
                "Snapshot `added` failed: It changed.",
                "In `added`:",
                "markup: It changed. See `#menu`.",
                "    + <li>"
            ]
        );
    }
}
