//! For facts in no order, each with a key of its own.

use std::collections::{HashMap, hash_map::Entry};

use webtest_format::Fact;

use crate::Difference;

/// A key that is excused on either side makes no difference.
pub fn differences(before: &[Fact], after: &[Fact]) -> Vec<Difference> {
    let mut unpaired: HashMap<_, _> = before.iter().enumerate().map(|(at, it)| (&it.key, at)).collect();
    let mut found = Vec::new();
    for (at, new) in after.iter().enumerate() {
        let old = unpaired.remove(&new.key);
        if !new.excused && old.is_none_or(|old| !before[old].excused && before[old].value != new.value) {
            found.push(Difference { before: old, after: Some(at), parent: None });
        }
    }
    let gone = (0..before.len()).filter(|&at| !before[at].excused && unpaired.contains_key(&before[at].key));
    found.extend(gone.map(|at| Difference { before: Some(at), after: None, parent: None }));
    found
}

/// Leaves one fact for each key, into which `join` puts the later ones.
pub fn merge(facts: impl IntoIterator<Item = Fact>, join: impl Fn(&mut Fact, Fact)) -> Vec<Fact> {
    let (mut merged, mut positions) = (Vec::new(), HashMap::new());
    for fact in facts {
        match positions.entry(fact.key.clone()) {
            Entry::Occupied(first) => join(&mut merged[*first.get()], fact),
            Entry::Vacant(position) => {
                position.insert(merged.len());
                merged.push(fact);
            }
        }
    }
    merged
}
