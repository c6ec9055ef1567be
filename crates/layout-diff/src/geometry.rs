//! Which boxes are out of place among their neighbours.
//!
//! On each axis, siblings that kept the gaps between them form a *run*. A run may start, end or be centred
//! where its parent is, and a parent may grow as much as a run inside it. So noise can carry a box any
//! distance, while one gap that opened by 2 px stands out. No styles are read: a quick snapshot has none.

use crate::edges::{Edges, X, Y, least};
use crate::tree::{AFTER, BEFORE, Tree};

/// Boxes may overlap by this much and still count as one after the other.
const OVERLAP: f32 = 1.0;
/// A gap up to this wide is a margin, which must stay. A wider one may be free space.
const WIDEST_MARGIN: f32 = 48.0;
/// Changes of exactly the tolerated distance fail once this many of them have added up.
const STEPS_THAT_ADD_UP: usize = 4;

/// How a box's size or place fits in, on one axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fit {
    /// Unchanged, or changed only by noise or by a box that is allowed to differ.
    #[default]
    Steady,
    /// Changed in step with a box that strays.
    Follows,
    /// Changed beyond the tolerance, with no neighbour to account for it.
    Strays,
}

#[derive(Clone, Copy, Default)]
pub struct Geometry {
    /// All zero unless the node is matched.
    pub edges: [Edges; 2],
    pub size: [Fit; 2],
    pub place: [Fit; 2],
    /// The text's lines changed in number, length or spacing.
    pub lines_differ: bool,
}

impl Geometry {
    fn fits(&self) -> impl Iterator<Item = Fit> {
        self.size.into_iter().chain(self.place)
    }

    pub fn strays(&self) -> bool {
        self.lines_differ || self.fits().any(|fit| fit == Fit::Strays)
    }

    pub fn is_steady(&self) -> bool {
        !self.lines_differ && self.fits().all(|fit| fit == Fit::Steady)
    }
}

/// The tolerated distance, allowing for how coarse an `f32` is far down a page.
#[derive(Clone, Copy)]
pub struct Limit {
    distance: f32,
    slack: f32,
}

impl Limit {
    pub fn new(tree: &Tree, distance: f32) -> Self {
        let extent = tree.sides.map(|side| side.page.width.max(side.page.height) as f32);
        let slack = 0.005 + extent[BEFORE].max(extent[AFTER]) * 2.0 * f32::EPSILON;
        let distance = distance.max(0.0);
        Self { distance, slack: slack.min(distance / 4.0) }
    }

    pub fn allows(self, change: f32) -> bool {
        change.abs() <= self.distance + self.slack
    }

    fn barely_allows(self, change: f32) -> bool {
        change != 0.0 && (change.abs() - self.distance).abs() <= self.slack
    }
}

/// Whether every matched box kept its rectangle and its lines, so that none can stray.
pub fn is_still(tree: &Tree) -> bool {
    (0..tree.len()).all(|node| {
        tree.rects(node).is_none_or(|[old, new]| {
            old == new && tree.fragments(node, BEFORE) == tree.fragments(node, AFTER)
        })
    })
}

pub fn judge(tree: &Tree, limit: Limit, is_still: bool) -> Vec<Geometry> {
    let edges = |node| tree.rects(node).map(|[old, new]| Edges::between(old, new)).unwrap_or_default();
    let mut boxes: Vec<_> =
        (0..tree.len()).map(|node| Geometry { edges: edges(node), ..Geometry::default() }).collect();
    if !is_still {
        for axis in [X, Y] {
            let aligned = vec![false; tree.len()];
            Judge { tree, limit, axis, boxes: &mut boxes, aligned, runs: Vec::new(), steps: Vec::new() }
                .run();
        }
    }
    boxes
}

struct Judge<'a> {
    tree: &'a Tree<'a>,
    limit: Limit,
    axis: usize,
    boxes: &'a mut [Geometry],
    /// The box kept to its parent's end or middle, which is in order if the parent's size is.
    aligned: Vec<bool>,
    runs: Vec<Run>,
    steps: Vec<Step>,
}

/// A child, as the next one sees it.
#[derive(Clone, Copy)]
struct Sibling {
    /// Its last line fragment.
    tail: [Edges; 2],
    /// Absent if its size changed, so that nothing can be measured across it.
    run: Option<usize>,
    linked: bool,
}

struct Run {
    /// The first child, unless that keeps its distance from an earlier one.
    leader: Option<(usize, Edges)>,
    /// The gap before the first child changed.
    torn: bool,
    /// Every size in the run is steady.
    steady: bool,
    first: Edges,
    last: Edges,
    extent: Edges,
}

/// A change of exactly the tolerated distance.
struct Step {
    node: usize,
    of_size: bool,
    change: f32,
    /// How far the box's end has moved in all.
    drift: f32,
}

impl Judge<'_> {
    fn run(mut self) {
        let tree = self.tree;
        let matched = (0..tree.len()).filter(|&node| tree.nodes[node].is_matched());
        for node in matched.clone().rev() {
            let churn = self.form_runs(node);
            self.place_runs(node);
            self.boxes[node].size[self.axis] = self.size_from_within(node, churn);
        }
        let mut settled = vec![false; tree.len()];
        for node in matched {
            settled[node] = self.lean_on_parent(node, settled[tree.parent(node)]);
        }
        self.add_up_steps();
    }

    /// The box's line fragments, if it has several and as many as it had.
    fn lines(&self, node: usize) -> Option<impl DoubleEndedIterator<Item = [Edges; 2]> + use<'_>> {
        let (old, new) = (self.tree.fragments(node, BEFORE), self.tree.fragments(node, AFTER));
        (old.len() > 1 && old.len() == new.len())
            .then(|| old.iter().zip(new).map(|(&old, &new)| Edges::between(old, new)))
    }

    fn head_and_tail(&self, node: usize) -> [[Edges; 2]; 2] {
        self.lines(node)
            .and_then(|mut lines| Some([lines.next()?, lines.next_back()?]))
            .unwrap_or([self.boxes[node].edges; 2])
    }

    /// How much the distance between two boxes changed.
    fn strain(&self, own: Edges, other: Edges) -> f32 {
        let (forward, backward) = (own.shift - other.end_shift(), own.end_shift() - other.shift);
        match (own.start >= other.end() - OVERLAP, own.end() <= other.start + OVERLAP) {
            (true, false) => forward,
            (false, true) => backward,
            _ => least(own.against(other).into_iter().chain([forward])),
        }
    }

    /// Splits the children into runs. Returns how a child that came or went bears on the parent's size.
    fn form_runs(&mut self, parent: usize) -> Option<Fit> {
        let (tree, axis) = (self.tree, self.axis);
        self.runs.clear();
        // A child may keep its distance from the previous one, the last one that kept its own, or the one
        // that reaches furthest. So floats and positioned boxes do not break a run.
        let [mut previous, mut last_linked, mut furthest] = [None::<Sibling>; 3];
        let (mut churn, mut after_churn) = (None, false);
        for child in tree.children(parent) {
            let node = tree.nodes[child];
            if !node.is_matched() {
                if tree.rect(child, tree.latest(child)).is_some_and(|it| it.width > 0.0 && it.height > 0.0) {
                    let tolerated = node.is_tolerated() || tree.nodes[parent].unstable;
                    churn = Some(if tolerated { churn.unwrap_or(Fit::Steady) } else { Fit::Follows });
                    after_churn = true;
                }
                continue;
            }
            let [head, tail] = self.head_and_tail(child);
            let link = [previous, last_linked, furthest].into_iter().flatten().find_map(|sibling| {
                let strain = self.strain(head[axis], sibling.tail[axis]);
                self.limit.allows(strain).then_some((sibling, strain))
            });
            let edges = self.boxes[child].edges[axis];
            let steady = self.boxes[child].size[axis] == Fit::Steady;
            let joined = link.and_then(|(sibling, _)| sibling.run).filter(|_| steady);
            if let Some((_, strain)) = link {
                self.note_step(child, false, strain, edges);
            }
            if let Some(run) = joined.map(|run| &mut self.runs[run]) {
                (run.last, run.extent) = (edges, run.extent.join(edges));
            } else {
                let excused = link.is_some() || node.is_tolerated();
                let leader = (!excused && !after_churn).then_some((child, head[axis]));
                if !excused && after_churn && !self.limit.allows(edges.shift - self.shift_of(parent)) {
                    self.boxes[child].place[axis] = churn.unwrap_or_default();
                }
                let torn = previous.is_some_and(|it| it.linked && self.is_margin(head, it.tail));
                self.runs.push(Run { leader, torn, steady, first: edges, last: edges, extent: edges });
            }
            let run = steady.then(|| joined.unwrap_or(self.runs.len() - 1));
            let sibling = Sibling { tail, run, linked: link.is_some() && !node.is_tolerated() };
            if sibling.linked || previous.is_none() {
                last_linked = Some(sibling);
            }
            if furthest.is_none_or(|it| it.tail[axis].end() <= tail[axis].end()) {
                furthest = Some(sibling);
            }
            (previous, after_churn) = (Some(sibling), false);
        }
        churn
    }

    fn shift_of(&self, node: usize) -> f32 {
        self.boxes[node].edges[self.axis].shift
    }

    /// Whether two boxes face each other across a narrow gap.
    fn is_margin(&self, own: [Edges; 2], other: [Edges; 2]) -> bool {
        let (along, across) = (self.axis, 1 - self.axis);
        (-OVERLAP..=WIDEST_MARGIN).contains(&own[along].gap(other[along]))
            && own[across].gap(other[across]) < -OVERLAP
    }

    fn place_runs(&mut self, parent: usize) {
        let axis = self.axis;
        let frames = [self.boxes[parent].edges[axis], self.head_and_tail(parent)[0][axis]];
        for at in 0..self.runs.len() {
            let Run { leader: Some((leader, head)), torn, extent, .. } = self.runs[at] else { continue };
            let offsets = frames.map(|frame| [head.against(frame), extent.against(frame)]);
            let offsets = offsets.as_flattened();
            let from_start = least(offsets.iter().map(|it| it[0]).chain([head.shift]));
            if !torn && self.limit.allows(from_start) {
                self.note_step(leader, false, from_start, head);
            } else {
                self.boxes[leader].place[axis] = Fit::Strays;
                let room_changed = frames.iter().any(|it| !self.limit.allows(it.growth - extent.growth));
                self.aligned[leader] =
                    !torn && room_changed && self.limit.allows(least(offsets.as_flattened().iter().copied()));
            }
        }
    }

    fn size_from_within(&mut self, node: usize, churn: Option<Fit>) -> Fit {
        let (tree, axis, limit) = (self.tree, self.axis, self.limit);
        let edges = self.boxes[node].edges[axis];
        if tree.nodes[node].is_tolerated() {
            return Fit::Steady;
        }
        let lines = [BEFORE, AFTER].map(|side| tree.fragments(node, side).len());
        if lines != [1, 1] {
            if lines[BEFORE] == lines[AFTER] && self.lines_are_steady(node) {
                return Fit::Steady;
            }
            self.boxes[node].lines_differ |= tree.is_text(node);
        }
        if limit.allows(edges.growth) {
            self.note_step(node, true, edges.growth, edges);
            return Fit::Steady;
        }
        let keeps_up = |inner: Edges| limit.allows(edges.growth - inner.growth);
        if self
            .runs
            .iter()
            .any(|run| run.steady && (keeps_up(run.extent) || keeps_up(run.first.up_to(run.last))))
        {
            return Fit::Steady;
        }
        let children = tree.children(node).map(|child| &self.boxes[child]);
        // Heights come from a box's content, and widths more often from its container.
        let wraps_a_change =
            children.clone().any(|it| it.size[Y] != Fit::Steady || it.place[Y] != Fit::Steady)
                && children.clone().any(|it| limit.allows(it.edges[Y].end_shift() - edges.end_shift()));
        match churn {
            Some(fit) if axis == Y => fit,
            _ if axis == Y && wraps_a_change => Fit::Follows,
            _ => Fit::Strays,
        }
    }

    /// Whether each line kept its size, and its place against the line before it or against the parent.
    fn lines_are_steady(&mut self, node: usize) -> bool {
        let (axis, limit) = (self.axis, self.limit);
        let frame = self.boxes[self.tree.parent(node)].edges[axis];
        let mut steps = Vec::new();
        let mut previous = None::<Edges>;
        let steady = self.lines(node).into_iter().flatten().map(|line| line[axis]).all(|line| {
            let strain = match previous.replace(line) {
                None => 0.0,
                Some(above) if axis == Y => line.shift - above.shift,
                Some(above) => least(line.against(above).into_iter().chain(line.against(frame))),
            };
            if limit.barely_allows(strain) {
                steps.push(Step { node, of_size: true, change: strain, drift: line.end_shift() });
            }
            limit.allows(line.growth) && limit.allows(strain)
        });
        self.steps.extend(steps);
        steady
    }

    /// Excuses a box that stretches with its parent, or keeps to its end or middle. That needs a parent
    /// whose size is `settled`: judged without appeal to this child. Returns whether this box's is.
    fn lean_on_parent(&mut self, node: usize, settled: bool) -> bool {
        let axis = self.axis;
        let parent = self.boxes[self.tree.parent(node)];
        let frame = parent.edges[axis];
        let inherited = if parent.size[axis] == Fit::Steady { Fit::Steady } else { Fit::Follows };
        let own = &mut self.boxes[node];
        if settled && self.aligned[node] {
            own.place[axis] = inherited;
        }
        let Edges { size, growth, .. } = own.edges[axis];
        let share = size / frame.size;
        let stretches = !self.limit.allows(frame.growth)
            && (self.limit.allows(growth - frame.growth * share)
                || (share > 0.5 && self.limit.allows(growth - frame.growth)));
        if settled && stretches && own.size[axis] != Fit::Steady {
            own.size[axis] = inherited;
            return true;
        }
        own.size[axis] != Fit::Follows
    }

    fn note_step(&mut self, node: usize, of_size: bool, change: f32, edges: Edges) {
        if self.limit.barely_allows(change) && !self.tree.nodes[node].is_tolerated() {
            self.steps.push(Step { node, of_size, change, drift: edges.end_shift() });
        }
    }

    /// One row that grew by exactly the tolerated distance passes. Many that add up are no accident.
    fn add_up_steps(&mut self) {
        let far = (STEPS_THAT_ADD_UP as f32 - 0.5) * self.limit.distance;
        for sign in [-1.0, 1.0] {
            let steps = self.steps.iter().filter(|step| step.change * sign > 0.0);
            if steps.clone().count() >= STEPS_THAT_ADD_UP && steps.clone().any(|step| step.drift * sign > far)
            {
                for step in steps {
                    let own = &mut self.boxes[step.node];
                    (if step.of_size { &mut own.size } else { &mut own.place })[self.axis] = Fit::Strays;
                }
            }
        }
    }
}
