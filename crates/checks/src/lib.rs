//! The checks beside `layout`: the facts of two loads in, findings out. Nothing here does I/O.
//!
//! To add a check, name it in [`Check`], collect its facts in the probe's `facts` module, and say in a module
//! here what a difference means. Storage, masking and every report then know it. `docs/checks.md` describes each.

mod console;
mod css;
mod keyed;
mod markup;
mod media;
mod page;
pub mod pixels;

pub use console::is_error;
pub use page::Page;
use webtest_format::{Check, Fact, Facts};
use webtest_results::Finding;

/// A check reports no more than this many findings for one snapshot.
pub const MAX_FINDINGS: usize = 200;

/// How one check compares.
struct Unit {
    /// Takes the noise out of what the probe has collected.
    refine: fn(Vec<Fact>) -> Vec<Fact>,
    /// Pairs the facts of two loads, and gives the pairs that differ.
    differences: fn(&[Fact], &[Fact]) -> Vec<Difference>,
    describe: fn(&Difference, &[Fact], &[Fact]) -> Description,
}

/// `layout` has its own crate, and [`pixels`] needs more than facts.
fn unit(check: Check) -> Option<Unit> {
    match check {
        Check::Css => Some(css::UNIT),
        Check::Console => Some(console::UNIT),
        Check::Markup => Some(markup::UNIT),
        Check::Media => Some(media::UNIT),
        Check::Layout | Check::Pixels => None,
    }
}

/// A fact that changed, went or came, by its position on each side.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Difference {
    before: Option<usize>,
    after: Option<usize>,
    /// In a tree, the node that a fact went from or came to, on each side.
    parent: Option<(usize, usize)>,
}

impl Difference {
    fn facts<'a>(&self, before: &'a [Fact], after: &'a [Fact]) -> Change<'a> {
        match (self.before.map(|at| &before[at]), self.after.map(|at| &after[at])) {
            (Some(old), Some(new)) => Change::Changed(old, new),
            (Some(old), None) => Change::Went(old),
            (None, new) => Change::Came(new.expect("a difference has a side")),
        }
    }
}

#[derive(Clone, Copy)]
enum Change<'a> {
    Changed(&'a Fact, &'a Fact),
    Went(&'a Fact),
    Came(&'a Fact),
}

/// The parts of a [`Finding`] that a check words itself.
#[derive(Default)]
struct Description {
    label: String,
    sentence: String,
    lines: Vec<String>,
    /// Findings of a lower rank come first.
    rank: u8,
}

/// Makes what the probe has collected fit to store and to compare.
pub fn refine(check: Check, facts: Vec<Fact>) -> Vec<Fact> {
    match unit(check) {
        Some(unit) => (unit.refine)(facts),
        None => facts,
    }
}

/// How a page differs from its baseline, most telling first.
pub fn compare(
    check: Check,
    (then, before): (&Page, &[Fact]),
    (now, after): (&Page, &[Fact]),
) -> Vec<Finding> {
    let Some(unit) = unit(check) else { return Vec::new() };
    let mut described: Vec<(Description, [Option<u32>; 2])> = Vec::new();
    for it in (unit.differences)(before, after) {
        let sides = [
            (it.before.or(it.parent.map(|it| it.0)), before),
            (it.after.or(it.parent.map(|it| it.1)), after),
        ];
        let places = sides.map(|(at, facts)| at.map(|at| facts[at].place));
        if places[0].is_some_and(|it| then.ignores(it)) || places[1].is_some_and(|it| now.ignores(it)) {
            continue;
        }
        let description = (unit.describe)(&it, before, after);
        let is_repeat =
            |(it, _): &(Description, _)| it.sentence == description.sentence && it.lines == description.lines;
        if !described.iter().any(is_repeat) {
            let after_its_peers = described.partition_point(|(it, _)| it.rank <= description.rank);
            described.insert(after_its_peers, (description, places));
            described.truncate(MAX_FINDINGS);
        }
    }
    described.into_iter().map(|(it, places)| page::finding(check, it, [then, now], places)).collect()
}

/// Excuses facts of `baseline` until `other`, a replay of the same page, passes against it. Tells whether any
/// needed that.
pub fn mark_unstable(check: Check, baseline: &mut Vec<Fact>, other: &[Fact]) -> bool {
    let differences = unit(check).map_or(Vec::new(), |unit| (unit.differences)(baseline, other));
    for it in &differences {
        match (it.parent.map(|it| it.0).or(it.before), it.after) {
            (Some(at), _) => baseline[at].excused = true,
            (None, at) => baseline.extend(at.map(|at| Fact { place: 0, excused: true, ..other[at].clone() })),
        }
    }
    !differences.is_empty()
}

/// How many facts are left out of a comparison. Those that `css` excuses have no effect on the page.
pub fn count_masked(facts: &Facts) -> usize {
    let masking = facts.iter().filter(|(check, _)| **check != Check::Css);
    masking.flat_map(|(_, facts)| facts).filter(|it| it.excused).count()
}

/// A page's text as part of a sentence, in which backticks mark code.
fn code(text: &str) -> String {
    const MOST_LETTERS: usize = 160;
    let letters = text.chars().take(MOST_LETTERS).map(|it| match it {
        '`' => '\'',
        _ if it.is_control() => ' ',
        _ => it,
    });
    let more = text.chars().nth(MOST_LETTERS).map_or("", |_| "…");
    format!("`{}{more}`", String::from_iter(letters))
}
