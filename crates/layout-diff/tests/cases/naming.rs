use layout_diff::{Cause, Group, Scope, group, selector};
use webtest_format::{Flags, Snapshot};

use crate::diff;
use crate::page::{el, page, tile};

fn last(snapshot: &Snapshot) -> (String, Vec<Scope>) {
    selector(snapshot, snapshot.boxes.len() as u32 - 1)
}

#[test]
fn a_path_starts_at_the_nearest_unique_ancestor() {
    let menu = el("nav.menu dark").flag(Flags::UNIQUE_NAME).with([el("a"), el("a.md:wide").text("Two")]);
    assert_eq!(last(&page([menu])), ("nav.menu > a.md\\:wide:nth-child(2)".to_owned(), vec![]));
    assert_eq!(last(&page([el("p#1st")])).0, "#\\31 st");
    assert_eq!(selector(&page([]), 1).0, ":root");
}

#[test]
fn frames_and_shadow_roots_are_scopes() {
    let host = el("my-card#card").with([el("div").flag(Flags::SHADOW_CHILD).with([el("b")])]);
    let mut snapshot = page([el("iframe#frame").with([el("document").with([el("html").with([host])])])]);
    snapshot.boxes[4].tag = snapshot.boxes[0].tag;
    let within = vec![Scope::Frame("#frame".to_owned()), Scope::Shadow("#card".to_owned())];
    assert_eq!(last(&snapshot), (":host > div:nth-child(1) > b:nth-child(1)".to_owned(), within));
}

#[test]
fn failures_that_share_a_cause_form_a_group() {
    let grown = |name| diff(&page([tile(name, 40.0)]), &page([tile(name, 60.0)])).causes;
    let tests = [grown("img"), grown("textarea#a"), vec![], grown("textarea.b")];
    assert_eq!(
        group(tests.iter().map(|causes| causes.iter().map(Cause::label).collect())),
        [
            Group { label: "`textarea` height".to_owned(), tests: vec![1, 3] },
            Group { label: "`img` height".to_owned(), tests: vec![0] },
        ]
    );
}
