//! Failures across a run that share a cause.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use serde::{Deserialize, Serialize};

use crate::{Cause, CauseKind};

/// Only a test's leading causes speak for it.
const CAUSES_PER_TEST: usize = 5;

/// Tests that failed for one reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Group {
    /// Such as "`textarea` height".
    pub label: String,
    /// Positions in the list that was given to [`group`], ascending.
    pub tests: Vec<usize>,
}

/// Groups tests by the [labels](Cause::label) of their causes, largest group first. Every test with a label
/// is in exactly one group, which may hold it alone.
pub fn group(tests: impl IntoIterator<Item = Vec<String>>) -> Vec<Group> {
    let mut candidates = BTreeMap::<String, (usize, BTreeSet<usize>)>::new();
    for (test, labels) in tests.into_iter().enumerate() {
        for (rank, label) in labels.into_iter().take(CAUSES_PER_TEST).enumerate() {
            let (best_rank, members) = candidates.entry(label).or_insert((rank, BTreeSet::new()));
            *best_rank = rank.min(*best_rank);
            members.insert(test);
        }
    }
    let mut queue: BinaryHeap<_> = candidates
        .into_iter()
        .map(|(label, (rank, members))| (members.len(), Reverse(rank), Reverse(label), members))
        .collect();
    let mut placed = BTreeSet::new();
    let mut groups = Vec::new();
    while let Some((size, rank, label, mut members)) = queue.pop() {
        members.retain(|test| !placed.contains(test));
        if members.len() == size {
            placed.extend(members.iter().copied());
            groups.push(Group { label: label.0, tests: members.into_iter().collect() });
        } else if !members.is_empty() {
            queue.push((members.len(), rank, label, members));
        }
    }
    groups
}

impl Cause {
    /// A few words that are the same for the same cause on another page.
    pub fn label(&self) -> String {
        let what = match (self.styles.first(), self.kind, &self.before, &self.after) {
            (Some(style), ..) => &format!("`{}`", style.property),
            (None, CauseKind::Resized, Some(before), Some(after)) => {
                let wider = (after.rect.width - before.rect.width).abs();
                let taller = (after.rect.height - before.rect.height).abs();
                if wider > taller { "width" } else { "height" }
            }
            (None, kind, ..) => kind.phrase(),
        };
        format!("`{}` {what}", self.tag)
    }
}
