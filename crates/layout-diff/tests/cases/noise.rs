use layout_diff::CauseKind::*;
use layout_diff::{Tolerance, compare, differs};
use webtest_format::Snapshot;

use crate::page::{Node, el, page, tile};
use crate::{assert_causes, diff};

fn rows(count: usize, row: impl Fn(usize) -> Node) -> Snapshot {
    page([el("ul#list").with((0..count).map(row)), tile("footer", 50.0)])
}

#[test]
fn rounding_never_adds_up() {
    let (before, after) = (rows(1000, |_| tile("li", 30.0)), rows(1000, |_| tile("li", 30.4)));
    assert!(!differs(&before, &after, Tolerance::default()));
}

#[test]
fn two_pixels_are_found_at_the_end_of_a_very_tall_and_noisy_page() {
    let before = rows(3000, |_| tile("li", 100.0));
    let item = "#list > li:nth-child(2991)";
    let taller = rows(3000, |at| tile("li", if at == 2990 { 102.0 } else { 100.3 }));
    assert_causes(&before, &taller, &[(item, Resized)]);
    let lower = rows(3000, |at| tile("li", 100.3).gap(if at == 2990 { 2.0 } else { 0.0 }));
    assert_causes(&before, &lower, &[(item, Moved)]);
}

#[test]
fn one_row_may_grow_by_a_pixel_but_a_thousand_may_not() {
    let before = rows(1000, |_| tile("li", 30.0));
    assert_causes(&before, &rows(1000, |at| tile("li", if at == 5 { 31.0 } else { 30.0 })), &[]);
    for after in [rows(1000, |_| tile("li", 31.0)), rows(1000, |_| tile("li", 30.0).gap(1.0))] {
        let causes = diff(&before, &after).causes;
        assert_eq!((causes.len(), causes[0].tag.as_str()), (1, "li"));
    }
}

#[test]
fn a_thousand_lines_of_one_text_may_not_grow_by_a_pixel_either() {
    let with =
        |leading| page([el("pre#a").width(80.0).style("line-height", leading).text(&"x".repeat(10_000))]);
    assert_causes(&with("20px"), &with("20.2px"), &[]);
    assert_causes(&with("20px"), &with("21px"), &[("#a", Resized)]);
}

#[test]
fn a_cell_may_stretch_with_the_noise_in_its_neighbour() {
    let with = |height| {
        let cells = [el("div").text("Menu"), el("div").with((0..100).map(|_| tile("p", height)))];
        page([el("div").style("display", "flex").with(cells), tile("footer", 50.0)])
    };
    assert!(!differs(&with(20.0), &with(20.3), Tolerance::default()));
}

#[test]
fn noise_may_widen_a_centred_row() {
    let with = |width| {
        let row = el("div").style("display", "flex").style("justify-content", "center");
        page([row.with((0..30).map(|_| tile("a", 20.0).width(width)))])
    };
    assert!(!differs(&with(20.0), &with(20.3), Tolerance::default()));
}

#[test]
fn a_distance_of_zero_fails_any_difference() {
    let with = |height| page([el("div").height(height)]);
    let exact = Tolerance { distance: 0.0, boxes: 0 };
    assert!(!differs(&with(20.0), &with(20.0), exact));
    assert_eq!(compare(&with(20.0), &with(20.02), exact).causes.len(), 1);
}

#[test]
fn a_tolerance_counts_the_boxes_that_stray_and_not_those_that_they_push() {
    let with = |height| rows(50, |at| tile("li", if at % 25 == 3 { height } else { 30.0 }));
    let fails =
        |distance, boxes| !compare(&with(30.0), &with(35.0), Tolerance { distance, boxes }).causes.is_empty();
    assert_eq!([fails(1.0, 1), fails(1.0, 2), fails(4.0, 0), fails(6.0, 0)], [true, false, true, false]);
}

#[test]
fn only_a_line_break_may_be_made_of_generated_content() {
    let differs_for = |tag| {
        let [before, after] =
            ["none", r#""\a ""#].map(|it| page([el(tag).height(20.0).style("::before", it)]));
        differs(&before, &after, Tolerance::default())
    };
    assert_eq!(["br", "span"].map(differs_for), [false, true]);
}
