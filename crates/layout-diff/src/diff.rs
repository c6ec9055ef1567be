//! The outcome of a comparison.

use webtest_format::{Rect, Screenshot, Snapshot};

use crate::blame::blame;
use crate::changes::Changes;
use crate::confirm::{Sight, look};
use crate::describe::describe;
use crate::edges::{area, intersection};
use crate::findings::{Evidence, findings};
use crate::paint::paint;
use crate::styles::Styles;
use crate::suspects::Suspects;
use crate::tree::{AFTER, BEFORE, Tree};
use crate::{Cause, Tolerance};

/// A change that shows in more places than this needs no pixels to confirm it.
const BEYOND_DOUBT: usize = 2000;
/// How many boxes with pixels of their own are kept apart, before they count as one area.
const MOST_RESTLESS: usize = 64;

/// How two layouts differ.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Diff {
    /// The changes that fail the test, most noticeable first.
    pub causes: Vec<Cause>,
    /// The changes that nobody can see.
    pub invisible: Vec<Cause>,
    /// What `compare` found, in its order. Empty when pixels have no say.
    doubts: Vec<(Cause, Evidence)>,
}

/// Finds what changed between two full snapshots, and what started each change.
pub fn compare(before: &Snapshot, after: &Snapshot, tolerance: Tolerance) -> Diff {
    let changes = Changes::new(before, after, tolerance.distance, Styles::ALL);
    if changes.failing().nth(tolerance.boxes).is_none() {
        return Diff::default();
    }
    let suspects = Suspects::new(&changes);
    let origins = blame(&suspects);
    let paints = [BEFORE, AFTER].map(|side| paint(&changes.tree, side));
    let restless = restless(&changes.tree);
    let mut diff = Diff::default();
    for finding in findings(&suspects, &origins, &paints).into_iter().flatten() {
        let cause = describe(&suspects, &paints, &finding);
        let mut evidence = finding.evidence;
        if tolerance.distance <= 0.0 {
            diff.causes.push(cause);
            continue;
        }
        evidence.blameless |=
            evidence.bounds().is_some_and(|own| restless.iter().any(|&it| area(intersection(own, it)) > 0.0));
        (if evidence.inked { &mut diff.causes } else { &mut diff.invisible }).push(cause.clone());
        diff.doubts.push((cause, evidence));
    }
    diff
}

/// Where pixels may differ whatever the layout is.
fn restless(tree: &Tree) -> Vec<Rect> {
    let rects: Vec<_> = (0..tree.len())
        .filter(|&node| tree.nodes[node].is_tolerated() || matches!(tree.tag(node), "canvas" | "video"))
        .filter_map(|node| tree.rect(node, tree.latest(node)))
        .collect();
    if rects.len() > MOST_RESTLESS { Vec::from_iter(rects.into_iter().reduce(Rect::union)) } else { rects }
}

impl Evidence {
    fn is_beyond_doubt(&self) -> bool {
        self.inked && (self.out_of_view || self.regions.len() > BEYOND_DOUBT)
    }
}

impl Diff {
    /// The areas of the page, on either side, that [`confirm`](Self::confirm) looks at, and those of the
    /// causes themselves.
    pub fn regions(&self) -> Vec<Rect> {
        let doubtful =
            self.doubts.iter().filter(|(_, it)| !it.is_beyond_doubt()).filter_map(|(_, it)| it.bounds());
        let boxes = self.causes.iter().flat_map(|it| it.before.iter().chain(&it.after)).map(|it| it.rect);
        boxes.chain(doubtful).collect()
    }

    /// Moves a cause to `invisible` when the screenshots cover it and look the same there. If that leaves
    /// no cause, an invisible change whose pixels do differ becomes one. A strip that is missing or cannot
    /// be read proves nothing.
    pub fn confirm(&mut self, before: &Screenshot, after: &Screenshot) {
        if self.doubts.is_empty() {
            return;
        }
        let doubtful: Vec<_> =
            self.doubts.iter().map(|(_, it)| it).filter(|it| !it.is_beyond_doubt()).collect();
        let mut sights = look(&doubtful, before, after).into_iter();
        let sights: Vec<_> = (self.doubts.iter())
            .map(|(_, it)| if it.is_beyond_doubt() { None } else { sights.next() }.unwrap_or(Sight::Unknown))
            .collect();
        let stands = |evidence: &Evidence, sight| evidence.inked && sight != Sight::DoesNotShow;
        let fails = self.doubts.iter().zip(&sights).any(|((_, evidence), &sight)| stands(evidence, sight));
        (self.causes, self.invisible) = (Vec::new(), Vec::new());
        for ((cause, evidence), sight) in self.doubts.iter().zip(sights) {
            let visible = stands(evidence, sight) || (!fails && sight == Sight::Shows && !evidence.blameless);
            (if visible { &mut self.causes } else { &mut self.invisible }).push(cause.clone());
        }
    }
}
