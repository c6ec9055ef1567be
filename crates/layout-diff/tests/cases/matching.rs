use layout_diff::CauseKind::*;
use layout_diff::agreement;
use webtest_format::Snapshot;

use crate::page::{el, page, tile};
use crate::{assert_causes, diff, paragraphs};

fn list(items: &str) -> Snapshot {
    page([el("ul#list").with(items.split(' ').map(|item| el("li").text(item)))])
}

#[test]
fn an_inserted_or_removed_item_is_the_only_cause() {
    let item = "#list > li:nth-child(2)";
    assert_causes(&list("a b c"), &list("a new b c"), &[(item, Appeared)]);
    assert_causes(&list("a old b c"), &list("a b c"), &[(item, Disappeared)]);
}

#[test]
fn repeated_items_between_several_edits_keep_their_partners() {
    let causes = diff(&list("a - - b - - c - - d"), &list("x a - - b y - - c - - d z")).causes;
    assert_eq!(causes.iter().map(|it| it.kind).collect::<Vec<_>>(), [Appeared; 3]);
}

#[test]
fn reordered_items_moved_and_did_not_change_their_text() {
    let causes = diff(&list("a b c d"), &list("d a b c")).causes;
    assert_eq!(causes.iter().map(|it| it.kind).collect::<Vec<_>>(), [Moved]);
}

#[test]
fn generated_ids_and_classes_are_no_change() {
    let before = page([el("div.css-1a#r1").text("One"), el("div.css-2b#r2").text("Two")]);
    let after = page([el("div.css-9z#r2").text("One"), el("div.css-8y#r3").text("Two"), tile("hr#new", 2.0)]);
    assert_causes(&before, &after, &[("#new", Appeared)]);
}

#[test]
fn elements_without_boxes_come_and_go_freely() {
    let after = page([el("script").style("display", "none")].into_iter().chain(paragraphs(2)));
    assert_eq!(diff(&page(paragraphs(2)), &after), Default::default());
}

#[test]
fn agreement_is_local() {
    let with = |height| page([tile("div", height)].into_iter().chain(paragraphs(48)));
    assert_eq!(agreement(&with(10.0), &with(10.0)), 1.0);
    assert_eq!(agreement(&with(10.0), &with(90.0)), 0.99);
    assert_eq!(agreement(&page(paragraphs(1)), &page(paragraphs(11))), 0.2);
}

#[test]
fn a_very_deep_tree_does_not_overflow_the_stack() {
    let mut before = page([tile("div", 10.0)]);
    for parent in 3..100_000 {
        before.boxes.push(webtest_format::LayoutBox { parent, dom_parent: parent, ..before.boxes[3] });
    }
    let mut after = before.clone();
    after.boxes.pop();
    assert_eq!(diff(&before, &after).causes[0].kind, Disappeared);
}
