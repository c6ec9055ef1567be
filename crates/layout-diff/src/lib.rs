//! Two layout snapshots in, ranked causes out.

mod cause;
mod group;
pub mod pixels;
mod selector;

use serde::{Deserialize, Serialize};
use webtest_format::{Flags, Rect, Screenshot, Snapshot};

pub use cause::*;
pub use group::{Group, group};
pub use selector::selector;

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

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Diff {
    pub causes: Vec<Cause>,
    pub invisible: Vec<Cause>,
}

impl Diff {
    pub fn regions(&self) -> Vec<Rect> {
        self.causes.iter().flat_map(|it| it.before.iter().chain(&it.after)).map(|it| it.rect).collect()
    }

    pub fn confirm(&mut self, _before: &Screenshot, _after: &Screenshot) {}
}

fn strays(before: &Snapshot, after: &Snapshot, tolerance: Tolerance) -> Vec<usize> {
    let far = |a: Rect, b: Rect| {
        [a.x - b.x, a.y - b.y, a.width - b.width, a.height - b.height]
            .iter()
            .any(|d| d.abs() > tolerance.distance)
    };
    (0..before.boxes.len())
        .filter(|&i| !before.boxes[i].flags.has(Flags::UNSTABLE))
        .filter(|&i| after.boxes.get(i).is_none_or(|it| far(before.boxes[i].rect, it.rect)))
        .collect()
}

pub fn differs(before: &Snapshot, after: &Snapshot, tolerance: Tolerance) -> bool {
    strays(before, after, tolerance).len() > tolerance.boxes
}

pub fn compare(before: &Snapshot, after: &Snapshot, tolerance: Tolerance) -> Diff {
    let strays = strays(before, after, tolerance);
    let causes = strays.last().filter(|_| strays.len() > tolerance.boxes).map(|&index| {
        let (selector, within) = selector(before, index as u32);
        let state = |side: &Snapshot| {
            side.boxes.get(index).map(|it| BoxState {
                index: index as u32,
                rect: it.rect,
                ..BoxState::default()
            })
        };
        Cause {
            sentence: format!("`{selector}` moved."),
            selector,
            within,
            tag: before.str(before.boxes[index].tag).to_owned(),
            kind: CauseKind::Moved,
            before: state(before),
            after: state(after),
            styles: Vec::new(),
            affected: strays.len() - 1,
        }
    });
    Diff { causes: causes.into_iter().collect(), invisible: Vec::new() }
}

pub fn mark_unstable(baseline: &mut Snapshot, other: &Snapshot) -> usize {
    for index in strays(baseline, other, Tolerance::default()) {
        baseline.boxes[index].flags.set(Flags::UNSTABLE, true);
    }
    baseline.boxes.iter().filter(|it| it.flags.has(Flags::UNSTABLE)).count()
}

pub fn agreement(before: &Snapshot, after: &Snapshot) -> f64 {
    let agreeing = before.boxes.len() - strays(before, after, Tolerance::default()).len();
    agreeing as f64 / before.boxes.len().max(after.boxes.len()).max(1) as f64
}
