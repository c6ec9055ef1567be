use layout_diff::{Tolerance, agreement, compare, differs, mark_unstable};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use webtest_format::Snapshot;

use crate::diff;
use crate::page::{Node, el, page, tile};

/// A page whose leaves can be perturbed.
#[derive(Clone, Debug)]
enum Sketch {
    /// Its height and the gap above it, then the noise in each.
    Leaf([f32; 2], [f32; 2]),
    Stack(Vec<Sketch>),
    Row(Vec<Sketch>),
}

fn leaves() -> impl Strategy<Value = Sketch> {
    ([10.0f32..90.0, 0.0f32..20.0], [-0.9f32..0.9, -0.9f32..0.9])
        .prop_map(|(lengths, noise)| Sketch::Leaf(lengths, noise))
}

fn sketches() -> impl Strategy<Value = Sketch> {
    leaves().prop_recursive(4, 60, 12, |inner| {
        prop_oneof![3 => vec(inner.clone(), 1..12).prop_map(Sketch::Stack), 1 => vec(inner, 1..4).prop_map(Sketch::Row)]
    })
}

impl Sketch {
    fn leaves(&self) -> usize {
        match self {
            Self::Leaf(..) => 1,
            Self::Stack(children) | Self::Row(children) => children.iter().map(Self::leaves).sum(),
        }
    }

    /// `edit` gets each leaf's number, lengths and noise, and returns its lengths.
    fn page(&self, edit: impl Fn(usize, [f32; 2], [f32; 2]) -> [f32; 2]) -> Snapshot {
        page([self.node(&mut 0, &edit), tile("footer", 50.0)])
    }

    fn node(&self, next: &mut usize, edit: &impl Fn(usize, [f32; 2], [f32; 2]) -> [f32; 2]) -> Node {
        match self {
            Self::Leaf(lengths, noise) => {
                let ([height, gap], id) = (edit(*next, *lengths, *noise), format!("leaf{next}"));
                *next += 1;
                tile("p", height).gap(gap).id(&id)
            }
            Self::Stack(children) => el("div").with(children.iter().map(|it| it.node(next, edit))),
            Self::Row(children) => {
                let cells = children.iter().map(|it| el("div").with([it.node(next, edit)]));
                el("div").style("display", "flex").with(cells)
            }
        }
    }

    fn plain(&self) -> Snapshot {
        self.page(|_, lengths, _| lengths)
    }
}

fn noisy([height, gap]: [f32; 2], noise: [f32; 2]) -> [f32; 2] {
    [height + noise[0], gap + noise[1]]
}

fn changes() -> impl Strategy<Value = f32> {
    prop_oneof![1.1f32..2.5, -4.0f32..-1.1, 2.5f32..200.0]
}

proptest! {
    #[test]
    fn a_snapshot_equals_itself(sketch in sketches()) {
        let snapshot = sketch.plain();
        let exact = Tolerance { distance: 0.0, boxes: 0 };
        prop_assert!(!differs(&snapshot, &snapshot, exact));
        prop_assert_eq!(compare(&snapshot, &snapshot, exact), Default::default());
        prop_assert_eq!(agreement(&snapshot, &snapshot), 1.0);
    }

    #[test]
    fn noise_under_the_tolerance_never_fails(sketch in sketches()) {
        let after = sketch.page(|_, lengths, noise| noisy(lengths, noise));
        prop_assert!(!differs(&sketch.plain(), &after, Tolerance::default()));
    }

    #[test]
    fn one_change_above_the_tolerance_always_fails(
        sketch in sketches(), leaf: Index, length in 0..2usize, change in changes()
    ) {
        let leaf = leaf.index(sketch.leaves());
        let after = sketch.page(|at, mut lengths, _| {
            lengths[length] += if at == leaf { change } else { 0.0 };
            lengths
        });
        prop_assert!(!diff(&sketch.plain(), &after).causes.is_empty());
    }

    #[test]
    fn noise_in_a_long_list_hides_no_change(
        rows in vec(leaves(), 40..80), row in 2..40usize, length in 0..2usize, change in changes()
    ) {
        let sketch = Sketch::Stack(rows);
        let after = sketch.page(|at, lengths, mut noise| {
            if at == row {
                noise[length] = change * 2.0;
            }
            noisy(lengths, noise)
        });
        prop_assert!(!diff(&sketch.plain(), &after).causes.is_empty());
    }

    #[test]
    fn a_box_that_grows_is_the_only_cause(sketch in sketches(), leaf: Index, change in changes()) {
        let leaf = leaf.index(sketch.leaves());
        let after = sketch.page(|at, [height, gap], _| [height + if at == leaf { change } else { 0.0 }, gap]);
        let selectors: Vec<_> = diff(&sketch.plain(), &after).causes.into_iter().map(|it| it.selector).collect();
        prop_assert_eq!(selectors, [format!("#leaf{leaf}")]);
    }

    #[test]
    fn any_two_pages_pass_once_their_differences_are_marked(first in sketches(), second in sketches()) {
        let (mut baseline, other) = (first.plain(), second.plain());
        diff(&baseline, &other);
        mark_unstable(&mut baseline, &other);
        prop_assert!(!differs(&baseline, &other, Tolerance::default()));
    }
}
