//! Which child of one box is which child of its counterpart.

use std::cell::OnceCell;
use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use webtest_format::Snapshot;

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
    prints: OnceCell<[Vec<Print>; 2]>,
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
            let old_key = |at: usize| old_prints[old[at] as usize].key(key);
            let new_key = |at: usize| new_prints[new[at] as usize].key(key);
            // The second round matches the repeated children next to the first round's anchors.
            for _ in 0..2 {
                gaps = gaps.into_iter().flat_map(|gap| narrow(gap, &old_key, &new_key, partners)).collect();
            }
        }
        for (olds, news) in gaps {
            let mut waiting = HashMap::<u64, Vec<usize>>::default();
            for &at in news.iter().rev() {
                waiting.entry(new_prints[new[at] as usize].tag).or_default().push(at);
            }
            for at in olds {
                partners[at] = waiting.get_mut(&old_prints[old[at] as usize].tag).and_then(Vec::pop);
            }
        }
    }

    /// Whether the children match by position: they have the same shapes, and were not just reordered.
    /// This keeps cells with changing numbers from pairing up by chance.
    fn line_up(&self, old: &[u32], new: &[u32]) -> bool {
        let [old_prints, new_prints] = self.prints();
        let pairs = || old.iter().zip(new).map(|(&a, &b)| (old_prints[a as usize], new_prints[b as usize]));
        let reordered = || {
            pairs().any(|(a, b)| a.content != b.content)
                && pairs().fold(0u64, |sum, (a, b)| sum.wrapping_add(a.content).wrapping_sub(b.content)) == 0
        };
        old.len() == new.len()
            && pairs().all(|(a, b)| a.shape == b.shape || (old.len() == 1 && a.tag == b.tag))
            && !reordered()
    }

    fn prints(&self) -> &[Vec<Print>; 2] {
        self.prints.get_or_init(|| self.sides.map(prints))
    }
}

fn hash(value: impl std::hash::Hash) -> u64 {
    FixedState::default().hash_one(value)
}

fn prints(snapshot: &Snapshot) -> Vec<Print> {
    let strings: Vec<u64> = snapshot.strings.iter().map(hash).collect();
    let mut prints: Vec<Print> = (snapshot.boxes.iter())
        .map(|it| {
            let [tag, id, class, text] = [it.tag, it.id, it.class, it.text].map(|at| strings[at as usize]);
            Print { tag, id: (it.id != 0).then_some(id), class, shape: tag, content: hash((tag, text)) }
        })
        .collect();
    for (index, it) in snapshot.boxes.iter().enumerate().skip(1).rev() {
        let child = prints[index];
        let parent = &mut prints[it.parent as usize];
        parent.shape = hash((parent.shape, child.shape));
        parent.content = hash((parent.content, child.content));
    }
    prints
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

    let (unique_old, unique_new) = (unique(olds, old_key), unique(news, new_key));
    let pairs: Vec<Pair> = (olds.iter().enumerate())
        .filter_map(|(at, &old)| {
            let key = old_key(old).filter(|key| unique_old[key].is_some())?;
            Some((at, (*unique_new.get(&key)?)?))
        })
        .collect();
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

/// Where each key is in `children`, or `None` if it is there more than once.
fn unique(children: &[usize], key: impl Fn(usize) -> Option<u64>) -> HashMap<u64, Option<usize>> {
    let mut places = HashMap::default();
    for (at, key) in children.iter().enumerate().filter_map(|(at, &child)| Some((at, key(child)?))) {
        places.entry(key).and_modify(|place| *place = None).or_insert(Some(at));
    }
    places
}

/// The most pairs that ascend on the new side, given that all ascend on the old.
fn longest_in_order(pairs: &[Pair]) -> Vec<Pair> {
    let mut tails = Vec::<usize>::new();
    let mut previous = Vec::with_capacity(pairs.len());
    for (at, pair) in pairs.iter().enumerate() {
        let length = tails.partition_point(|&tail| pairs[tail].1 < pair.1);
        previous.push(length.checked_sub(1).map(|shorter| tails[shorter]));
        match tails.get_mut(length) {
            Some(tail) => *tail = at,
            None => tails.push(at),
        }
    }
    let mut longest: Vec<Pair> =
        std::iter::successors(tails.last().copied(), |&at| previous[at]).map(|at| pairs[at]).collect();
    longest.reverse();
    longest
}
