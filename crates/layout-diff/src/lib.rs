//! Two layout snapshots in, ranked causes out.
//!
//! [`differs`] is the quick check that every test makes. When it finds something, [`compare`] names the
//! causes, and [`Diff::confirm`] sets aside those that screenshots do not show. `docs/diff.md` explains how
//! they judge. Nothing here does I/O or reads a clock, so a verdict is the same natively and in WASM.

mod blame;
mod cause;
mod changes;
mod confirm;
mod describe;
mod diff;
mod edges;
mod findings;
mod geometry;
mod group;
mod matching;
mod paint;
pub mod pixels;
mod roles;
mod selector;
mod styles;
mod suspects;
mod tree;

use serde::{Deserialize, Serialize};
use webtest_format::{Flags, Snapshot};

pub use cause::*;
use changes::Changes;
pub use diff::{Diff, compare};
pub use group::{Group, group};
pub use selector::selector;
use tree::{AFTER, BEFORE};

/// How much difference still passes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tolerance {
    /// How far, in CSS pixels, a box may stray from its neighbours. At 0 any difference fails.
    pub distance: f32,
    /// How many boxes may exceed the distance.
    pub boxes: usize,
}

impl Default for Tolerance {
    fn default() -> Self {
        Self { distance: 1.0, boxes: 0 }
    }
}

/// Whether [`compare`] may find a cause. Either snapshot may be a quick one, with only the deciding styles.
pub fn differs(before: &Snapshot, after: &Snapshot, tolerance: Tolerance) -> bool {
    Changes::new(before, after, tolerance.distance, *styles::DECIDING)
        .failing()
        .nth(tolerance.boxes)
        .is_some()
}

/// Flags boxes of `baseline` as unstable until `other`, a replay of the same page, passes against it.
/// Returns how many are flagged in all.
pub fn mark_unstable(baseline: &mut Snapshot, other: &Snapshot) -> usize {
    // A flag can settle a box's neighbours or give them something new to be measured against, so it may
    // take a few rounds. The bound only matters to a page made to defeat this.
    for _ in 0..8 {
        let changes = Changes::new(baseline, other, Tolerance::default().distance, *styles::DECIDING);
        let bearers = changes.failing().map(|node| changes.flag_bearer(node));
        let indices: Vec<_> = bearers.filter_map(|node| changes.tree.nodes[node].index[BEFORE]).collect();
        if indices.is_empty() {
            break;
        }
        for index in indices {
            baseline.boxes[index as usize].flags.set(Flags::UNSTABLE, true);
        }
    }
    baseline.boxes.iter().filter(|it| it.flags.has(Flags::UNSTABLE)).count()
}

/// The share of boxes, on the side that has more, that match and agree within the default tolerance. A box
/// that was only pushed agrees, and so does one that is ignored or unstable.
pub fn agreement(before: &Snapshot, after: &Snapshot) -> f64 {
    let changes = Changes::new(before, after, Tolerance::default().distance, *styles::DECIDING);
    let nodes = &changes.tree.nodes;
    let counted = |node: &usize| nodes[*node].is_matched() || !changes.is_excused(*node);
    let on = |side: usize| (0..nodes.len()).filter(counted).filter(|&node| nodes[node].boxed[side]).count();
    let agreeing = (0..nodes.len()).filter(|&node| nodes[node].is_matched() && !changes.fails(node)).count();
    match on(BEFORE).max(on(AFTER)) {
        0 => 1.0,
        total => agreeing as f64 / total as f64,
    }
}
