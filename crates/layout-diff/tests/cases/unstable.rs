use layout_diff::CauseKind::*;
use layout_diff::{Tolerance, differs, mark_unstable};
use webtest_format::Flags;

use crate::page::{el, page, tile};
use crate::{assert_causes, paragraphs};

#[test]
fn only_the_box_that_varies_is_flagged_and_the_rest_is_still_judged() {
    let with = |ad, card| page([tile("div#ad", ad), tile("div#card", card), el("div").with(paragraphs(9))]);
    let mut baseline = with(50.0, 20.0);
    assert_eq!(mark_unstable(&mut baseline, &with(90.0, 20.0)), 1);
    assert!(!differs(&baseline, &with(250.0, 20.0), Tolerance::default()));
    assert_causes(&baseline, &with(250.0, 30.0), &[("#card", Resized)]);
}

#[test]
fn a_clock_flags_one_text() {
    let with = |time| page([el("p").text(time), el("p").text("Welcome")]);
    let mut baseline = with("9:59");
    assert_eq!(mark_unstable(&mut baseline, &with("10:00")), 1);
    assert_causes(&baseline, &with("half past ten"), &[]);
}

#[test]
fn children_may_come_and_go() {
    let with = |count| page([el("ul").with(paragraphs(count)), tile("footer", 50.0)]);
    for (recorded, replayed) in [(3, 5), (4, 3)] {
        let mut baseline = with(recorded);
        assert_eq!(mark_unstable(&mut baseline, &with(replayed)), 1);
        assert!(!differs(&baseline, &with(replayed), Tolerance::default()));
        assert!(differs(&baseline, &with(1), Tolerance::default()));
    }
}

#[test]
fn an_ignored_subtree_may_change_push_and_squeeze() {
    let with = |count, width, flag| {
        let ad = el("aside").flag(flag).width(width).with(paragraphs(count));
        let row = el("div").style("display", "flex").with([ad, el("p").text(&"word ".repeat(80))]);
        page([row, tile("footer", 50.0)])
    };
    let none = Flags::default();
    assert_causes(&with(2, 100.0, Flags::IGNORED), &with(9, 300.0, none), &[]);
    assert_causes(&with(2, 100.0, none), &with(9, 300.0, Flags::IGNORED), &[]);
}

#[test]
fn an_ignored_box_hides_no_change_beside_it() {
    let with = |count, y| {
        page([el("aside").flag(Flags::IGNORED).with(paragraphs(count)), tile("div#a", 50.0).offset(0.0, y)])
    };
    assert_causes(&with(2, 0.0), &with(2, 9.0), &[("#a", Moved)]);
    assert_causes(&with(2, 0.0), &with(5, 9.0), &[("#a", Moved)]);
}
