//! The boxes that facts are placed in.

use std::{
    collections::HashSet,
    hash::{BuildHasher, RandomState},
};

use webtest_format::{Check, DOCUMENT, Flags, LayoutBox, Snapshot};
use webtest_results::Finding;

use crate::Description;

/// One side of a comparison.
pub struct Page<'a> {
    pub(crate) snapshot: &'a Snapshot,
    /// For each box, whether it is an ignored element or inside one.
    ignored: Vec<bool>,
}

impl<'a> Page<'a> {
    /// The baseline and the page now. What one ignores the other does too, since a run may ignore more than
    /// the baseline was told to.
    pub fn pair(before: &'a Snapshot, after: &'a Snapshot) -> [Self; 2] {
        let is_flagged = |it: &LayoutBox| it.flags.has(Flags::IGNORED);
        let state = RandomState::new();
        let sides = [before, after].map(|snapshot| (snapshot, paths(snapshot, &state)));
        let boxes = sides.iter().flat_map(|(snapshot, paths)| snapshot.boxes.iter().zip(paths));
        let flagged: HashSet<u64> = boxes.filter(|(it, _)| is_flagged(it)).map(|(_, path)| *path).collect();
        sides.map(|(snapshot, paths)| {
            let mut ignored = Vec::with_capacity(paths.len());
            for (it, path) in snapshot.boxes.iter().zip(&paths) {
                ignored.push(flagged.contains(path) || ignored.get(it.parent as usize) == Some(&true));
            }
            Self { snapshot, ignored }
        })
    }

    pub(crate) fn ignores(&self, place: u32) -> bool {
        self.ignored[place as usize]
    }

    pub(crate) fn at(&self, place: u32) -> &'a LayoutBox {
        &self.snapshot.boxes[place as usize]
    }
}

/// For each box, a hash of the way to it: by id where there is one, else by position.
fn paths(snapshot: &Snapshot, state: &RandomState) -> Vec<u64> {
    let mut paths = Vec::with_capacity(snapshot.boxes.len());
    for it in &snapshot.boxes {
        let (parent, nth) = (paths.get(it.parent as usize), if it.id == 0 { it.nth } else { 0 });
        paths.push(state.hash_one((parent, snapshot.str(it.tag), snapshot.str(it.id), nth)));
    }
    paths
}

/// Completes a description with the element that it is about, if `places` are in one.
pub(crate) fn finding(
    check: Check,
    said: Description,
    pages: [&Page; 2],
    places: [Option<u32>; 2],
) -> Finding {
    let [before, after] = [0, 1].map(|side| {
        let (page, place) = (pages[side], places[side].filter(|&place| place != 0)?);
        Some((page.snapshot, place, page.at(place)))
    });
    let named = after.or(before).map(|(snapshot, place, _)| layout_diff::selector(snapshot, place));
    let (selector, within) = named.unzip();
    let [before, after] = [before, after].map(|side| {
        let (snapshot, _, it) = side?;
        (!it.flags.has(Flags::BOXLESS) && snapshot.str(it.tag) != DOCUMENT).then_some(it.rect)
    });
    let Description { label, sentence, lines, .. } = said;
    Finding { check, label, sentence, selector, within: within.unwrap_or_default(), before, after, lines }
}
