//! `css`: the rules that match an element, and what the engine drops of the page's stylesheets.
//!
//! A key is `rule` and a selector that matches, or `drop` and a declaration or a selector.
//! A drop is excused where its rule matches nothing. Its remark is the property, if that is unknown altogether.

use webtest_format::Fact;

use crate::{Change, Description, Difference, Unit, code, keyed};

pub const UNIT: Unit = Unit { refine, differences: keyed::differences, describe };

fn refine(facts: Vec<Fact>) -> Vec<Fact> {
    keyed::merge(facts, |first, other| {
        if first.excused && !other.excused {
            *first = other;
        }
    })
}

fn describe(difference: &Difference, before: &[Fact], after: &[Fact]) -> Description {
    let (fact, is_new) = match difference.facts(before, after) {
        Change::Went(fact) => (fact, false),
        Change::Came(fact) | Change::Changed(_, fact) => (fact, true),
    };
    let (kind, text) = fact.key.split_once(' ').unwrap_or_default();
    let what = code(if fact.remark.is_empty() { text } else { &fact.remark });
    let (rank, label, sentence) = match (kind, is_new) {
        ("drop", true) => (0, format!("{what} is dropped"), format!("This build no longer accepts {what}.")),
        ("drop", false) => (
            1,
            format!("{what} is accepted"),
            format!("This build accepts {what}, which the baseline's dropped."),
        ),
        (_, false) => {
            (2, format!("{what} does not match"), format!("The rule {what} no longer matches anything."))
        }
        (_, true) => {
            (3, format!("{what} matches"), format!("The rule {what} now matches, and did not before."))
        }
    };
    Description { label, sentence, lines: Vec::new(), rank }
}
