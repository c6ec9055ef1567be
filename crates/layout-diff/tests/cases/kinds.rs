use layout_diff::CauseKind::*;
use webtest_format::{Flags, WebFont};

use crate::page::{Node, el, page, tile};
use crate::{assert_causes, diff, paragraphs};

fn note() -> Node {
    el("div#a").with(paragraphs(3))
}

#[test]
fn styles_that_move_nothing_are_still_causes() {
    for (property, value, kind) in [
        ("opacity", "0.5", Restyled),
        ("font-style", "italic", Restyled),
        ("border-width", "1px", Restyled),
        ("opacity", "0", MadeInvisible),
        ("visibility", "hidden", MadeInvisible),
        ("display", "none", Disappeared),
        ("::before", "\"New\"", GeneratedContentChanged),
    ] {
        assert_causes(&page([note()]), &page([note().style(property, value)]), &[("#a", kind)]);
    }
}

#[test]
fn the_font_of_an_empty_field_shows_in_its_placeholder() {
    let with = |family| page([el("form#a").style("font-family", family).with([el("input").height(20.0)])]);
    assert_causes(&with("serif"), &with("monospace"), &[("#a", Restyled)]);
}

#[test]
fn the_font_of_generated_content_counts_beside_children_that_keep_theirs() {
    let with = |content, weight| {
        let icon = el("a#a").style("::before", content).style("font-weight", weight);
        page([icon.with([el("span").style("font-weight", "400").text("Home")])])
    };
    assert_causes(&with("\"★\"", "900"), &with("\"★\"", "400"), &[("#a", Restyled)]);
    assert_causes(&with("\"\"", "900"), &with("\"\"", "400"), &[]);
}

#[test]
fn text_is_reported_on_its_element_and_quoted_safely() {
    let with = |text| page([el("p#a").text(text)]);
    let causes = diff(&with("10 items"), &with("`1\u{1b}[0m")).causes;
    assert_eq!(causes[0].kind, TextChanged);
    assert_eq!(causes[0].sentence, "`#a` changed its text from “10 items” to “'1 [0m”.");
}

#[test]
fn text_that_breaks_elsewhere_is_rewrapped() {
    let before = page([el("p#a").text(&"word ".repeat(40))]);
    let mut after = before.clone();
    after.fragments[0].width -= 40.0;
    after.fragments[1].width += 40.0;
    assert_causes(&before, &after, &[("#a", Rewrapped)]);
}

#[test]
fn a_box_that_gets_too_small_clips_or_overflows() {
    let hiding = || note().style("overflow-x", "hidden").style("overflow-y", "hidden");
    assert_causes(&page([hiding()]), &page([hiding().height(30.0)]), &[("#a", Clipped)]);
    let framed = || note().style("border-width", "1px");
    assert_causes(&page([framed()]), &page([framed().height(30.0)]), &[("#a", Overflowing)]);
    assert_causes(&page([note().height(30.0)]), &page([hiding().height(30.0)]), &[("#a", Clipped)]);
}

#[test]
fn a_box_that_lands_on_its_neighbour_overlaps() {
    let with = |y| page([tile("div", 50.0), tile("div#a", 50.0).offset(0.0, y)]);
    assert_causes(&with(0.0), &with(-40.0), &[("#a", Overlapping)]);
}

#[test]
fn a_broken_image_is_a_cause_even_if_it_keeps_its_size() {
    let image = || el("img#a").height(50.0);
    assert_causes(&page([image()]), &page([image().flag(Flags::BROKEN_IMAGE)]), &[("#a", ImageNotLoaded)]);
}

#[test]
fn a_lost_font_is_one_cause() {
    let with = |loaded| {
        let mut snapshot = page([note().style("font-family", "\"Brand Sans\", serif")]);
        snapshot.web_fonts.push(WebFont { family: "Brand Sans".to_owned(), loaded });
        snapshot
    };
    assert_causes(&with(true), &with(false), &[("#a", FontNotLoaded)]);
}

#[test]
fn changes_that_paint_nothing_are_listed_apart() {
    let wrappers: [fn(f32) -> Node; 4] = [
        |width| el("div#a").width(width).height(20.0),
        |width| tile("div#a", 20.0).width(width).style("visibility", "hidden"),
        |width| el("div").style("opacity", 0).with([tile("div#a", 20.0).width(width)]),
        |width| el("defs").with([tile("path#a", 20.0).width(width)]),
    ];
    for wrapper in wrappers {
        let diff = diff(&page([wrapper(100.0), note().id("")]), &page([wrapper(200.0), note().id("")]));
        assert_eq!((diff.causes.len(), diff.invisible.len()), (0, 1));
        assert_eq!(diff.invisible[0].selector, "#a");
    }
}

#[test]
fn an_empty_box_that_pushes_something_is_visible() {
    let with = |height| page([el("div#spacer").height(height), note()]);
    assert_causes(&with(0.0), &with(10.0), &[("#spacer", Resized)]);
}
