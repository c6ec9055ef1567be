//! Which child of one box is which child of its counterpart.

use std::cell::OnceCell;
use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use webtest_format::{LayoutBox, Snapshot};

/// What two boxes must share to match, strictest first. Generated ids and class names defeat some keys
/// and changed text defeats others, so each key only sees what the ones before it left over.
#[derive(Clone, Copy)]
enum Key {
    NamesAndContent,
    Content,
    Id,
    ClassAndShape,
    Class,
    Shape,
    Tag,
}

const KEYS: [Key; 7] =
    [Key::NamesAndContent, Key::Content, Key::Id, Key::ClassAndShape, Key::Class, Key::Shape, Key::Tag];

/// Positions in the old and the new list of children.
type Pair = (usize, usize);
/// Children on both sides that lie between the same two matches.
type Gap = (Vec<usize>, Vec<usize>);

pub struct Matcher<'a> {
    sides: [&'a Snapshot; 2],
    /// The trees have the same tags and text in the same places, as they do in nearly every run.
    congruent: bool,
    prints: OnceCell<[Prints<'a>; 2]>,
}

/// Hashes of a snapshot.
struct Prints<'a> {
    boxes: &'a [LayoutBox],
    strings: Vec<u64>,
    /// The shape and the content of each box's subtree.
    subtrees: Vec<(u64, u64)>,
}

/// Hashes of a box.
#[derive(Clone, Copy)]
struct Print {
    tag: u64,
    id: Option<u64>,
    class: u64,
    /// The tags of the subtree.
    shape: u64,
    /// The tags and text of the subtree.
    content: u64,
}

impl<'a> Matcher<'a> {
    pub fn new(before: &'a Snapshot, after: &'a Snapshot) -> Self {
        let same = |old, new| (old, new) == (0, 0) || before.str(old) == after.str(new);
        let congruent = before.boxes.len() == after.boxes.len()
            && before.boxes.iter().zip(&after.boxes).all(|(old, new)| {
                old.parent == new.parent && same(old.tag, new.tag) && same(old.text, new.text)
            });
        Self { sides: [before, after], congruent, prints: OnceCell::new() }
    }

    /// Sets `partners[i]` to the position in `new` of the match for `old[i]`. Takes O(n log n) time.
    pub fn match_children(&self, old: &[u32], new: &[u32], partners: &mut Vec<Option<usize>>) {
        partners.clear();
        if self.congruent || self.line_up(old, new) {
            partners.extend((0..old.len()).map(Some));
            return;
        }
        partners.resize(old.len(), None);
        let [old_prints, new_prints] = self.prints();
        let mut gaps = vec![((0..old.len()).collect(), (0..new.len()).collect())];
        for key in KEYS {
            let old_key = |at: usize| old_prints.of(old[at]).key(key);
            let new_key = |at: usize| new_prints.of(new[at]).key(key);
            // The second round matches the repeated children next to the first round's anchors.
            for _ in 0..2 {
                gaps = gaps.into_iter().flat_map(|gap| narrow(gap, &old_key, &new_key, partners)).collect();
            }
        }
        for (olds, news) in gaps {
            let mut waiting = HashMap::<u64, Vec<usize>>::default();
            for &at in news.iter().rev() {
                waiting.entry(new_prints.of(new[at]).tag).or_default().push(at);
            }
            for at in olds {
                partners[at] = waiting.get_mut(&old_prints.of(old[at]).tag).and_then(Vec::pop);
            }
        }
    }

    /// Whether the children match by position: they have the same shapes, and were not just reordered.
    /// This keeps cells with changing numbers from pairing up by chance.
    fn line_up(&self, old: &[u32], new: &[u32]) -> bool {
        let [old_prints, new_prints] = self.prints();
        let pairs = || old.iter().zip(new).map(|(&a, &b)| (old_prints.of(a), new_prints.of(b)));
        let reordered = || {
            pairs().any(|(a, b)| a.content != b.content)
                && pairs().fold(0u64, |sum, (a, b)| sum.wrapping_add(a.content).wrapping_sub(b.content)) == 0
        };
        old.len() == new.len()
            && pairs().all(|(a, b)| a.shape == b.shape || (old.len() == 1 && a.tag == b.tag))
            && !reordered()
    }

    fn prints(&self) -> &[Prints<'a>; 2] {
        self.prints.get_or_init(|| self.sides.map(Prints::new))
    }
}

fn hash(value: impl std::hash::Hash) -> u64 {
    FixedState::default().hash_one(value)
}

impl<'a> Prints<'a> {
    fn new(Snapshot { boxes, strings, .. }: &'a Snapshot) -> Self {
        let strings: Vec<u64> = strings.iter().map(hash).collect();
        let own = |it: &LayoutBox| {
            let [tag, text] = [it.tag, it.text].map(|at| strings[at as usize]);
            (tag, hash((tag, text)))
        };
        let mut subtrees: Vec<_> = boxes.iter().map(own).collect();
        for (index, it) in boxes.iter().enumerate().skip(1).rev() {
            let (shape, content) = subtrees[index];
            let parent = &mut subtrees[it.parent as usize];
            *parent = (hash((parent.0, shape)), hash((parent.1, content)));
        }
        Self { boxes, strings, subtrees }
    }

    #[inline]
    fn of(&self, index: u32) -> Print {
        let (it, (shape, content)) = (&self.boxes[index as usize], self.subtrees[index as usize]);
        let [tag, id, class] = [it.tag, it.id, it.class].map(|at| self.strings[at as usize]);
        Print { tag, id: (it.id != 0).then_some(id), class, shape, content }
    }
}

impl Print {
    fn key(self, key: Key) -> Option<u64> {
        let detail = match key {
            Key::NamesAndContent => hash((self.id, self.class, self.content)),
            Key::Id => self.id?,
            Key::Content => self.content,
            Key::ClassAndShape => hash((self.class, self.shape)),
            Key::Class => self.class,
            Key::Shape => self.shape,
            Key::Tag => 0,
        };
        Some(hash((self.tag, detail)))
    }
}

/// Matches a gap's common start and end, then the children whose key is unique on both sides. Returns the
/// smaller gaps between those.
fn narrow(
    (olds, news): Gap,
    old_key: &impl Fn(usize) -> Option<u64>,
    new_key: &impl Fn(usize) -> Option<u64>,
    partners: &mut [Option<usize>],
) -> Vec<Gap> {
    let mut join = |&(&old, &new): &(&usize, &usize)| {
        let same = old_key(old).is_some_and(|key| Some(key) == new_key(new));
        partners[old] = same.then_some(new);
        same
    };
    let start = olds.iter().zip(&news).take_while(&mut join).count();
    let (olds, news) = (&olds[start..], &news[start..]);
    let end = olds.iter().rev().zip(news.iter().rev()).take_while(&mut join).count();
    let (olds, news) = (&olds[..olds.len() - end], &news[..news.len() - end]);
    if olds.is_empty() || news.is_empty() {
        return Vec::new();
    }

    let pairs = unique_pairs(olds.iter().map(|&old| old_key(old)), news.iter().map(|&new| new_key(new)));
    let mut taken = vec![false; news.len()];
    for &(old, new) in &pairs {
        partners[olds[old]] = Some(news[new]);
        taken[new] = true;
    }
    let mut from = (0, 0);
    let mut gaps = Vec::new();
    for to in longest_in_order(&pairs).into_iter().chain([(olds.len(), news.len())]) {
        let gap: Gap = (
            olds[from.0..to.0].iter().copied().filter(|&old| partners[old].is_none()).collect(),
            (from.1..to.1).filter(|&at| !taken[at]).map(|at| news[at]).collect(),
        );
        if !gap.0.is_empty() && !gap.1.is_empty() {
            gaps.push(gap);
        }
        from = to;
    }
    gaps
}

/// The positions of each key that is on both sides exactly once, in the old order.
fn unique_pairs(
    olds: impl ExactSizeIterator<Item = Option<u64>>,
    news: impl Iterator<Item = Option<u64>>,
) -> Vec<Pair> {
    #[derive(Clone, Copy)]
    enum Partner {
        Wanted,
        At(u32),
        Ambiguous,
    }
    let mut partners = vec![Partner::Wanted; olds.len()];
    let mut firsts = HashMap::with_capacity_and_hasher(olds.len(), Default::default());
    for (at, key) in olds.enumerate().filter_map(|(at, key)| Some((at, key?))) {
        firsts
            .entry(key)
            .and_modify(|&mut first: &mut usize| partners[first] = Partner::Ambiguous)
            .or_insert(at);
    }
    for (at, &first) in (0..).zip(news).filter_map(|(at, key)| Some((at, firsts.get(&key?)?))) {
        let partner = &mut partners[first];
        *partner = if let Partner::Wanted = partner { Partner::At(at) } else { Partner::Ambiguous };
    }
    let pair = |(old, partner)| if let Partner::At(new) = partner { Some((old, new as usize)) } else { None };
    partners.into_iter().enumerate().filter_map(pair).collect()
}

/// The most pairs that ascend on the new side, given that all ascend on the old.
fn longest_in_order(pairs: &[Pair]) -> Vec<Pair> {
    // For each length, the run that ends lowest: its last pair, and that pair's new position.
    let mut tails = Vec::<(usize, usize)>::new();
    let mut previous = Vec::with_capacity(pairs.len());
    for (at, &(_, new)) in pairs.iter().enumerate() {
        let length = tails.partition_point(|&(_, end)| end < new);
        previous.push(length.checked_sub(1).map(|shorter| tails[shorter].0));
        match tails.get_mut(length) {
            Some(tail) => *tail = (at, new),
            None => tails.push((at, new)),
        }
    }
    let mut longest: Vec<Pair> = std::iter::successors(tails.last().map(|tail| tail.0), |&at| previous[at])
        .map(|at| pairs[at])
        .collect();
    longest.reverse();
    longest
}
