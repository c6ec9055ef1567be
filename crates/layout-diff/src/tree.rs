//! Two box trees merged into one.

use std::iter::successors;

use webtest_format::{Flags, LayoutBox, Rect, Snapshot, TEXT};

use crate::matching::Matcher;
use crate::styles::{Columns, Property};

pub const BEFORE: usize = 0;
pub const AFTER: usize = 1;

/// Every node that has a box on either side, in the baseline's document order. A node that has a box on
/// neither, such as a slot, gives its children to its parent.
pub struct Tree<'a> {
    pub sides: [&'a Snapshot; 2],
    pub columns: [Columns; 2],
    pub nodes: Vec<Node>,
    /// If boxes changed places, each node's new entry. Every pass would otherwise hop through memory.
    gathered: Vec<LayoutBox>,
}

#[derive(Clone, Copy)]
pub struct Node {
    /// Its index in each snapshot that holds it.
    pub index: [Option<u32>; 2],
    /// Whether it has a box on each side.
    pub boxed: [bool; 2],
    /// It or an ancestor is flagged as ignored.
    pub ignored: bool,
    /// The baseline flags it as unstable.
    pub unstable: bool,
    parent: u32,
    end: u32,
}

impl Node {
    pub fn is_matched(self) -> bool {
        self.boxed == [true; 2]
    }

    /// Whether it may differ without failing.
    pub fn is_tolerated(self) -> bool {
        self.ignored || self.unstable
    }
}

impl<'a> Tree<'a> {
    pub fn new(before: &'a Snapshot, after: &'a Snapshot) -> Self {
        let sides = [before, after];
        let ends = sides.map(subtree_ends);
        let matcher = Matcher::new(before, after);
        let mut nodes = Vec::<Node>::with_capacity(before.boxes.len());
        let roots = sides.map(|side| (!side.boxes.is_empty()).then_some(0));
        let mut pending = Vec::from_iter((roots != [None; 2]).then_some((roots, 0, false)));
        let (mut children, mut partners, mut taken) = ([Vec::new(), Vec::new()], Vec::new(), Vec::new());
        while let Some((index, mut parent, mut ignored)) = pending.pop() {
            let flags =
                [BEFORE, AFTER].map(|side| index[side].map(|at| sides[side].boxes[at as usize].flags));
            let boxed = flags.map(|flags| flags.is_some_and(|it| !it.has(Flags::BOXLESS)));
            ignored |= flags.iter().flatten().any(|it| it.has(Flags::IGNORED));
            if boxed != [false; 2] || nodes.is_empty() {
                let unstable = flags[BEFORE].is_some_and(|it| it.has(Flags::UNSTABLE));
                let own = nodes.len() as u32;
                nodes.push(Node { index, boxed, ignored, unstable, parent, end: own + 1 });
                parent = own;
            }

            for (side, list) in children.iter_mut().enumerate() {
                list.clear();
                if let Some(at) = index[side] {
                    let inside = |child: u32| (child < ends[side][at as usize]).then_some(child);
                    list.extend(successors(inside(at + 1), |&child| inside(ends[side][child as usize])));
                }
            }
            let [old, new] = &children;
            matcher.match_children(old, new, &mut partners);
            let first = pending.len();
            interleave(old, new, &partners, &mut taken, |index| pending.push((index, parent, ignored)));
            pending[first..].reverse();
        }
        for at in (1..nodes.len()).rev() {
            let Node { parent, end, .. } = nodes[at];
            nodes[parent as usize].end = end.max(nodes[parent as usize].end);
        }
        let mut gathered = Vec::new();
        if !nodes.iter().filter_map(|node| node.index[AFTER]).is_sorted() {
            gathered.extend(nodes.iter().map(|node| after.boxes[node.index[AFTER].unwrap_or(0) as usize]));
        }
        Self { sides, columns: sides.map(Columns::new), nodes, gathered }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The root is its own parent.
    pub fn parent(&self, node: usize) -> usize {
        self.nodes[node].parent as usize
    }

    /// The node and all below it.
    pub fn subtree(&self, node: usize) -> std::ops::Range<usize> {
        node..self.nodes[node].end as usize
    }

    pub fn children(&self, node: usize) -> impl Iterator<Item = usize> + Clone {
        let inside = move |child: usize| self.subtree(node).contains(&child).then_some(child);
        successors(inside(node + 1), move |&child| inside(self.subtree(child).end))
    }

    pub fn is_leaf(&self, node: usize) -> bool {
        self.subtree(node).len() == 1
    }

    /// The node's entry in a snapshot, whether or not it has a box there.
    #[inline]
    pub fn entry(&self, node: usize, side: usize) -> Option<&LayoutBox> {
        let at = self.nodes[node].index[side]?;
        self.gathered.get(node).filter(|_| side == AFTER).or_else(|| self.sides[side].boxes.get(at as usize))
    }

    /// The side to ask what a node is like: the new one, if it has a box there.
    #[inline]
    pub fn latest(&self, node: usize) -> usize {
        let Node { index, boxed, .. } = self.nodes[node];
        if boxed[AFTER] || index[BEFORE].is_none() { AFTER } else { BEFORE }
    }

    #[inline]
    pub fn rect(&self, node: usize, side: usize) -> Option<Rect> {
        self.entry(node, side).filter(|_| self.nodes[node].boxed[side]).map(|it| it.rect)
    }

    /// Both rectangles of a matched node.
    #[inline]
    pub fn rects(&self, node: usize) -> Option<[Rect; 2]> {
        Some([self.rect(node, BEFORE)?, self.rect(node, AFTER)?])
    }

    #[inline]
    pub fn fragments(&self, node: usize, side: usize) -> &[Rect] {
        self.entry(node, side).map_or(&[], |it| self.sides[side].fragments_of(it))
    }

    #[inline]
    pub fn tag(&self, node: usize) -> &'a str {
        let side = self.latest(node);
        self.entry(node, side).map_or("", |it| self.sides[side].str(it.tag))
    }

    #[inline]
    pub fn is_text(&self, node: usize) -> bool {
        self.tag(node) == TEXT
    }

    pub fn text(&self, node: usize, side: usize) -> &'a str {
        self.entry(node, side).map_or("", |it| self.sides[side].str(it.text))
    }

    /// A computed value, which is empty if unknown.
    #[inline]
    pub fn style(&self, node: usize, side: usize, property: Property) -> &'a str {
        self.entry(node, side).map_or("", |it| self.columns[side].value(self.sides[side], it.style, property))
    }

    pub fn latest_style(&self, node: usize, property: Property) -> &'a str {
        self.style(node, self.latest(node), property)
    }
}

/// What ancestors hand down in a walk in document order. It takes room for one branch, not for the tree.
pub struct Heritage<T> {
    root: T,
    /// Each value, and where the subtree that gets it ends.
    branch: Vec<(T, usize)>,
}

impl<T: Copy> Heritage<T> {
    pub fn new(root: T) -> Self {
        Self { root, branch: Vec::new() }
    }

    /// What the nearest ancestor left.
    pub fn of(&mut self, node: usize) -> T {
        while self.branch.pop_if(|(_, end)| *end <= node).is_some() {}
        self.branch.last().map_or(self.root, |(value, _)| *value)
    }

    pub fn leave(&mut self, tree: &Tree, node: usize, value: T) {
        self.branch.push((value, tree.subtree(node).end));
    }
}

fn subtree_ends(snapshot: &Snapshot) -> Vec<u32> {
    let mut ends: Vec<u32> = (1..=snapshot.boxes.len() as u32).collect();
    for (at, it) in snapshot.boxes.iter().enumerate().rev() {
        ends[it.parent as usize] = ends[it.parent as usize].max(ends[at]);
    }
    ends
}

/// Emits the old children in order, each with its partner, and each new child without one after the child
/// that it follows.
fn interleave(
    old: &[u32],
    new: &[u32],
    partners: &[Option<usize>],
    taken: &mut Vec<bool>,
    mut emit: impl FnMut([Option<u32>; 2]),
) {
    taken.clear();
    taken.resize(new.len(), false);
    partners.iter().flatten().for_each(|&at| taken[at] = true);
    let added = |from: usize| (from..new.len()).take_while(|&at| !taken[at]).map(|at| [None, Some(new[at])]);
    added(0).for_each(&mut emit);
    for (&child, partner) in old.iter().zip(partners) {
        emit([Some(child), partner.map(|at| new[at])]);
        partner.iter().flat_map(|at| added(at + 1)).for_each(&mut emit);
    }
}
