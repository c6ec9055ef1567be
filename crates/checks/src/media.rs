//! `media`: canvases, video, audio, Web Audio and animations.
//!
//! A key is a kind, a colon and a name. The value is a list of traits, such as `paused, at 2 s`.

use std::collections::HashMap;

use webtest_format::Fact;

use crate::{Change, Description, Difference, Unit, code, keyed};

pub const UNIT: Unit = Unit { refine, differences: keyed::differences, describe };

/// Numbers the facts that share a name.
fn refine(mut facts: Vec<Fact>) -> Vec<Fact> {
    let mut counts = HashMap::<String, usize>::new();
    for fact in &mut facts {
        let count = counts.entry(fact.key.clone()).or_default();
        *count += 1;
        if *count > 1 {
            fact.key = format!("{} ({count})", fact.key);
        }
    }
    facts
}

fn describe(difference: &Difference, before: &[Fact], after: &[Fact]) -> Description {
    let (fact, old, new, what) = match difference.facts(before, after) {
        Change::Changed(old, new) => (new, &*old.value, &*new.value, "changed"),
        Change::Went(old) => (old, &*old.value, "", "is gone"),
        Change::Came(new) => (new, "", &*new.value, "is new"),
    };
    let (kind, name) = fact.key.split_once(": ").unwrap_or_default();
    let [old, new] = [old, new].map(|value| Vec::from_iter(value.split(", ").filter(|it| !it.is_empty())));
    let signed = |sign, own: &[&str], other: &[&str]| {
        Vec::from_iter(own.iter().filter(|it| !other.contains(it)).map(|it| format!("{sign} {it}")))
    };
    Description {
        label: format!("{kind} {what}"),
        sentence: format!("The {kind} {} {what}.", code(name)),
        lines: [signed('-', &old, &new), signed('+', &new, &old)].concat(),
        rank: 0,
    }
}
