//! The cases of `docs/diff.md`, each with the answer that a person expects.

mod blame;
mod kinds;
mod matching;
mod naming;
mod noise;
mod page;
mod properties;
mod screenshots;
mod unstable;

use layout_diff::{CauseKind, Diff, Tolerance, compare, differs};
use page::{Node, el, quick};
use webtest_format::Snapshot;

/// Compares at the default tolerance, and checks that the quick check would have asked for it.
fn diff(before: &Snapshot, after: &Snapshot) -> Diff {
    let diff = compare(before, after, Tolerance::default());
    assert!(diff.causes.is_empty() || differs(before, &quick(after), Tolerance::default()));
    diff
}

#[track_caller]
fn assert_causes(before: &Snapshot, after: &Snapshot, expected: &[(&str, CauseKind)]) {
    let causes = diff(before, after).causes;
    let found: Vec<_> = causes.iter().map(|it| (it.selector.as_str(), it.kind)).collect();
    assert_eq!(found, expected, "{:#?}", causes.iter().map(|it| &it.sentence).collect::<Vec<_>>());
}

fn paragraphs(count: usize) -> impl Iterator<Item = Node> {
    (0..count).map(|at| el("p").text(&format!("Paragraph {at}")))
}
