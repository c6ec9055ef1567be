//! `markup`: the DOM, as a tree in document order.
//!
//! A key is an element's name, `#text`, `#shadow-root` or `#document`, and the value its attributes or text. An
//! excused node may change, and gain or lose children. The children that it keeps are still compared.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
    ops::Range,
};

use imara_diff::{Algorithm, Diff, InternedInput};
use webtest_format::Fact;

use crate::{Change, Description, Difference, Unit, code};

pub const UNIT: Unit = Unit { refine: |facts| facts, differences, describe };

/// How much is shown of a subtree that came or went.
const MOST_LINES: usize = 12;

struct Tree<'a> {
    facts: &'a [Fact],
    /// Where each node's subtree ends, and its hash.
    subtrees: Vec<(usize, u64)>,
}

impl<'a> Tree<'a> {
    fn new(facts: &'a [Fact]) -> Self {
        let mut subtrees = vec![(0, 0); facts.len()];
        for (at, fact) in facts.iter().enumerate().rev() {
            let (mut end, mut sum) = (at + 1, hash((&fact.key, &fact.value)));
            while facts.get(end).is_some_and(|it| it.depth > fact.depth) {
                (end, sum) = (subtrees[end].0, hash((sum, subtrees[end].1)));
            }
            subtrees[at] = (end, sum);
        }
        Self { facts, subtrees }
    }

    /// The children of a node, or with none the roots.
    fn children(&self, parent: Option<usize>) -> Vec<usize> {
        let (first, end) = parent.map_or((0, self.facts.len()), |at| (at + 1, self.subtrees[at].0));
        let within = |at: usize| (at < end).then_some(at);
        std::iter::successors(within(first), |&at| within(self.subtrees[at].0)).collect()
    }

    /// What two nodes must share to be taken for one, from the strictest to the loosest.
    fn likeness(&self, at: usize, level: usize) -> Option<u64> {
        let Fact { key, value, .. } = &self.facts[at];
        [self.subtrees[at].1, hash((key, value)), hash(key)].get(level).copied()
    }
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

type Pair = (Option<usize>, Option<usize>);

/// Pairs siblings that are alike at this level, and those between them at the next.
fn align(trees: &[Tree; 2], siblings: [&[usize]; 2], level: usize, pairs: &mut Vec<Pair>) {
    let [old, new] = siblings;
    let likenesses = [0, 1].map(|side| {
        siblings[side].iter().map(|&at| trees[side].likeness(at, level)).collect::<Option<Vec<_>>>()
    });
    let ([Some(before), Some(after)], false) = (likenesses, old.is_empty() || new.is_empty()) else {
        pairs.extend(old.iter().map(|&at| (Some(at), None)).chain(new.iter().map(|&at| (None, Some(at)))));
        return;
    };
    let mut input = InternedInput::default();
    input.update_before(before.into_iter());
    input.update_after(after.into_iter());
    let diff = Diff::compute(Algorithm::Myers, &input);
    let wide = |range: Range<u32>| range.start as usize..range.end as usize;
    let hunks = diff.hunks().map(|hunk| (wide(hunk.before), wide(hunk.after)));
    let mut done = (0, 0);
    for (gone, come) in hunks.chain([(old.len()..old.len(), new.len()..new.len())]) {
        pairs.extend(
            old[done.0..gone.start].iter().zip(&new[done.1..]).map(|(&old, &new)| (Some(old), Some(new))),
        );
        done = (gone.end, come.end);
        align(trees, [&old[gone], &new[come]], level + 1, pairs);
    }
}

fn differences(before: &[Fact], after: &[Fact]) -> Vec<Difference> {
    let trees = [Tree::new(before), Tree::new(after)];
    let is_excused = |(old, new): Pair| {
        old.is_some_and(|at| before[at].excused) || new.is_some_and(|at| after[at].excused)
    };
    let children = |parent: Option<(usize, usize)>| {
        let ((old, new), mut pairs) = (parent.unzip(), Vec::new());
        align(&trees, [&trees[0].children(old), &trees[1].children(new)], 0, &mut pairs);
        pairs.into_iter().rev().map(move |pair| (pair, parent))
    };
    let (mut pending, mut found) = (Vec::from_iter(children(None)), Vec::new());
    while let Some((pair @ (old, new), parent)) = pending.pop() {
        match old.zip(new) {
            Some((old, new)) if trees[0].subtrees[old].1 == trees[1].subtrees[new].1 => {}
            Some(both) => {
                if before[both.0].value != after[both.1].value && !is_excused(pair) {
                    found.push(Difference { before: old, after: new, parent: None });
                }
                pending.extend(children(Some(both)));
            }
            None if is_excused(pair) || is_excused(parent.unzip()) => {}
            None => found.push(Difference { before: old, after: new, parent }),
        }
    }
    found
}

fn line(Fact { key, value, .. }: &Fact) -> String {
    match key.as_str() {
        "#text" => format!("\"{value}\""),
        _ if key.starts_with('#') => key.clone(),
        _ if value.is_empty() => format!("<{key}>"),
        _ => format!("<{key} {value}>"),
    }
}

/// A node and what is in it, as lines of a diff below their parent's.
fn subtree(sign: char, facts: &[Fact]) -> Vec<String> {
    let top = facts[0].depth;
    let mut nodes = facts[..1].iter().chain(facts[1..].iter().take_while(|it| it.depth > top));
    let indented = |it: &Fact| {
        format!("{sign}   {}{}", "  ".repeat(MOST_LINES.min((it.depth - top) as usize)), line(it))
    };
    let lines = Vec::from_iter(nodes.by_ref().take(MOST_LINES).map(indented));
    lines.into_iter().chain(nodes.next().map(|_| format!("{sign}   …"))).collect()
}

fn describe(difference: &Difference, before: &[Fact], after: &[Fact]) -> Description {
    let name = |fact: &Fact| if fact.key == "#text" { "text".into() } else { code(&fact.key) };
    let (fact, what, lines) = match difference.facts(before, after) {
        Change::Changed(old, new) => {
            (old, "changed", vec![format!("- {}", line(old)), format!("+ {}", line(new))])
        }
        Change::Went(old) => (old, "was removed", subtree('-', &before[difference.before.unwrap_or(0)..])),
        Change::Came(new) => (new, "was added", subtree('+', &after[difference.after.unwrap_or(0)..])),
    };
    let parent = difference.parent.map(|(_, at)| format!("  {}", line(&after[at])));
    Description {
        label: format!("{} {what} in the markup", name(fact)),
        sentence: format!("In the markup, {} {what}.", code(&line(fact))),
        lines: parent.into_iter().chain(lines).collect(),
        rank: 0,
    }
}
