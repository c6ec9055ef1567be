//! What each check makes of two lists of facts.

use proptest::prelude::*;
use webtest_checks::{Page, compare, mark_unstable, pixels::Fuzziness, refine};
use webtest_format::{Archive, Check, Fact, Flags, LayoutBox, Snapshot};

/// A document with two elements, of which the second may be ignored.
fn snapshot(ignoring: bool) -> Snapshot {
    let element = |nth, flags| LayoutBox { tag: 2, nth, flags, ..LayoutBox::default() };
    let second = element(2, if ignoring { Flags::IGNORED } else { Flags::default() });
    Snapshot {
        boxes: vec![LayoutBox { tag: 1, ..LayoutBox::default() }, element(1, Flags::default()), second],
        strings: ["", "#document", "div"].map(String::from).into(),
        styles: vec![vec![]],
        ..Snapshot::default()
    }
}

/// The sentences of a run that ignores more than its baseline did.
fn sentences(check: Check, before: &[Fact], after: &[Fact]) -> Vec<String> {
    let (then, now) = (snapshot(false), snapshot(true));
    let [then, now] = &Page::pair(&then, &now);
    compare(check, (then, before), (now, after)).into_iter().map(|it| it.sentence).collect()
}

/// From lines of a name and attributes, indented by a space for each ancestor.
fn tree(outline: &str) -> Vec<Fact> {
    let node = |line: &str| {
        let (key, value) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
        Fact { depth: (line.len() - line.trim_start().len()) as u32, ..Fact::new(key, value) }
    };
    outline.split('|').map(node).collect()
}

fn console(messages: &[(&str, &str)]) -> Vec<Fact> {
    let facts = messages.iter().map(|&(key, remark)| Fact { remark: remark.into(), ..Fact::new(key, "") });
    refine(Check::Console, facts.collect())
}

#[test]
fn an_insertion_among_like_siblings_is_one_finding() {
    let before = tree("ul| li|  #text a| li|  #text b| li hidden|  #text c");
    let after = tree("ul| li|  #text a| li|  #text new| li|  #text b| li|  #text c");
    assert_eq!(
        sentences(Check::Markup, &before, &after),
        ["In the markup, `<li>` was added.", "In the markup, `<li hidden>` changed."]
    );
}

#[test]
fn an_unstable_node_excuses_itself_and_not_its_children() {
    let mut baseline = tree("div id=1| p| b");
    assert!(mark_unstable(Check::Markup, &mut baseline, &tree("div id=2| p| b")));
    let found = sentences(Check::Markup, &baseline, &tree("div id=3| p| b lang"));
    assert_eq!(found, ["In the markup, `<b>` changed."]);
}

#[test]
fn a_deep_tree_needs_no_deep_stack() {
    let deep = |leaf| {
        Vec::from_iter(
            (0..100_000)
                .map(|depth| Fact { depth, ..Fact::new("b", if depth == 99_999 { leaf } else { "" }) }),
        )
    };
    assert_eq!(sentences(Check::Markup, &deep("x"), &deep("y")), ["In the markup, `<b x>` changed."]);
}

#[test]
fn an_engines_wording_and_positions_are_no_difference_but_another_error_is() {
    let key = "uncaught: TypeError in https://a.test/a.js?v=1";
    let before = console(&[(key, "x is null"), ("log: oops\nf@https://a.test/a.js:1:2", "oops")]);
    let logged = ("log: oops\n    at f (https://a.test/a.js:3:4)", "oops");
    let reworded = (&*key.replace("v=1", "v=2"), "can't access property \"y\", x is null");
    assert_eq!(sentences(Check::Console, &before, &console(&[reworded, reworded, logged])), [""; 0]);
    assert_eq!(
        sentences(Check::Console, &before, &console(&[(key, "x is null"), (key, "`z`\u{1b}"), logged])),
        ["A new uncaught error: `'z' `."]
    );
}

#[test]
fn a_drop_counts_only_if_it_is_new_and_its_rule_matches() {
    let dropped = |text: &str, excused| Fact { excused, ..Fact::new(format!("drop {text}"), "") };
    let unknown = |text| Fact { remark: "inset-area".into(), ..dropped(text, false) };
    let before = [dropped("-webkit-x: 1", true), Fact::new("rule a", "")];
    let after = [
        dropped("-webkit-x: 1", false),
        dropped("unused: 1", true),
        unknown("inset-area: top"),
        unknown("inset-area: left"),
    ];
    assert_eq!(
        sentences(Check::Css, &before, &after),
        ["This build no longer accepts `inset-area`.", "The rule `a` no longer matches anything."]
    );
}

#[test]
fn what_the_run_ignores_is_ignored_in_the_baseline_too() {
    let canvas = |place| Fact { place, ..Fact::new("canvas: canvas", "blank") };
    let before = refine(Check::Media, vec![canvas(1), canvas(2)]);
    assert_eq!(sentences(Check::Media, &before, &[]), ["The canvas `canvas` is gone."]);
}

#[test]
fn fuzziness_is_read_as_a_reftest_writes_it() {
    for text in
        ["2;300", "0-2; 10-300", "maxDifference=2;totalPixels=0-300", "totalPixels=300;maxDifference=2"]
    {
        assert_eq!(text.parse(), Ok(Fuzziness { max_difference: 2, total_pixels: 300 }), "{text}");
    }
    for text in ["", "2", "256;1", "-1;1", "3-2;1", "1;2;3", "max=1;2"] {
        assert!(text.parse::<Fuzziness>().is_err(), "{text}");
    }
}

fn any_facts() -> impl Strategy<Value = Vec<Fact>> {
    let fact = ("[abc]", "[xy]?", 0..4_u32, 0..2_u32);
    let fact = fact.prop_map(|(key, value, depth, place)| Fact { depth, place, ..Fact::new(key, value) });
    let rooted = |facts: Vec<Fact>| {
        let below = facts.into_iter().map(|it| Fact { depth: it.depth + 1, ..it });
        [Fact::new("#document", "")].into_iter().chain(below).collect()
    };
    prop::collection::vec(fact, 0..12).prop_map(rooted)
}

proptest! {
    #[test]
    fn a_replay_passes_once_it_has_been_marked(before in any_facts(), after in any_facts()) {
        for check in Check::ALL {
            let [mut before, after] = [&before, &after].map(|it| refine(check, it.clone()));
            prop_assert!(sentences(check, &before, &before).is_empty());
            let failed = !sentences(check, &before, &after).is_empty();
            prop_assert_eq!(mark_unstable(check, &mut before, &after), failed);
            prop_assert!(sentences(check, &before, &after).is_empty());
        }
    }

    #[test]
    fn facts_are_read_back_if_their_boxes_exist(facts in any_facts()) {
        let mut archive = Archive::default();
        let digest = archive.add_facts(&facts);
        prop_assert_eq!(archive.facts(digest, 2).unwrap(), facts);
        prop_assert!(archive.facts(digest, 0).is_err());
    }
}
