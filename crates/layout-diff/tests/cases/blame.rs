use layout_diff::CauseKind::*;

use crate::page::{el, page, tile};
use crate::{assert_causes, diff, paragraphs};

#[test]
fn a_box_that_grows_is_blamed_for_its_ancestors_and_for_all_that_it_pushes() {
    let with = |leading| {
        let link = el("a#link").style("line-height", leading).text("Home");
        page([el("nav").with([link]), el("main").with(paragraphs(3))])
    };
    let causes = diff(&with("20px"), &with("36px")).causes;
    assert_eq!(causes.len(), 1);
    assert_eq!(
        causes[0].sentence,
        "`#link` grew from 20 to 36 px high (`line-height` 20px to 36px) and pushed 7 boxes down 16 px."
    );
    assert_eq!(causes[0].affected, 11);
}

#[test]
fn a_height_that_shows_in_no_style_is_blamed_on_the_innermost_box() {
    let with = |height| page([el("div").with([el("div").with([tile("div#a", height)])]), tile("div", 9.0)]);
    assert_causes(&with(50.0), &with(80.0), &[("#a", Resized)]);
}

#[test]
fn a_width_is_blamed_on_the_outermost_box_and_not_on_the_text_that_rewraps() {
    let with = |width| {
        let column = el("div#a").width(width).with([el("div").with([el("p").text(&"word ".repeat(60))])]);
        page([column, tile("div", 9.0)])
    };
    assert_causes(&with(800.0), &with(400.0), &[("#a", Resized)]);
}

#[test]
fn a_flex_item_that_grows_is_blamed_for_the_siblings_that_it_squeezes() {
    let flexible = || el("div").style("flex", "1 1 0%").text("Text");
    let with = |width| {
        page([el("div").style("display", "flex").with([
            flexible(),
            tile("div#a", 20.0).width(width),
            flexible(),
        ])])
    };
    assert_causes(&with(100.0), &with(300.0), &[("#a", Resized)]);
}

#[test]
fn a_row_that_stretches_is_blamed_on_what_grew_inside_one_cell() {
    let with = |height| {
        let cells = [el("div").text("One"), el("div").with([tile("img#a", height)]), el("div").text("Three")];
        page([el("div").style("display", "flex").with(cells)])
    };
    assert_causes(&with(40.0), &with(90.0), &[("#a", Resized)]);
}

#[test]
fn a_container_property_is_blamed_on_the_container() {
    let with = |justify| {
        let row = el("div#row").style("display", "flex").style("justify-content", justify);
        page([row.with([tile("div", 20.0).width(100.0), tile("div", 20.0).width(100.0)])])
    };
    assert_causes(&with("normal"), &with("center"), &[("#row", Moved)]);
}

#[test]
fn centred_siblings_are_not_blamed_for_making_room() {
    let with = |width| {
        let row = el("div").style("display", "flex").style("justify-content", "center");
        page([row.with([tile("div", 20.0).width(100.0), tile("div#a", 20.0).width(width)])])
    };
    assert_causes(&with(100.0), &with(200.0), &[("#a", Resized)]);
}

#[test]
fn a_margin_that_collapses_through_its_parent_is_blamed_on_its_owner() {
    let with = |margin: f32| {
        // The child is drawn back by as much as its margin moves the parent.
        let heading = el("h1#a").style("margin", format!("{margin}px 0px 0px")).gap(-margin).text("Title");
        page([tile("div", 9.0), el("section").gap(margin).with([heading]), tile("div", 9.0)])
    };
    assert_causes(&with(10.0), &with(30.0), &[("#a", Moved)]);
}

#[test]
fn auto_margins_follow_from_the_container() {
    let with = |width: f32| {
        let margin = (width - 200.0) / 2.0;
        let centred = tile("div", 20.0).width(200.0).style("margin", format!("0px {margin}px"));
        page([el("div#a").width(width).with([centred.offset(margin, 0.0)])])
    };
    assert_causes(&with(800.0), &with(600.0), &[("#a", Resized)]);
}

#[test]
fn a_box_that_brings_on_a_scrollbar_is_blamed_for_the_narrower_page() {
    let before = page([tile("div#a", 100.0), el("p").text("Text")]);
    let mut after = page([tile("div#a", 900.0), el("p").text("Text")]);
    after.boxes[1..5].iter_mut().for_each(|it| it.rect.width -= 12.0);
    assert_causes(&before, &after, &[("#a", Resized)]);
}

#[test]
fn an_inherited_style_is_blamed_on_the_topmost_element() {
    let with = |size| page([el("main#a").style("font-size", size).with([el("div").with(paragraphs(5))])]);
    let causes = diff(&with("16px"), &with("18px")).causes;
    assert_eq!(causes.len(), 1);
    assert_eq!((causes[0].selector.as_str(), causes[0].styles[0].property.as_str()), ("#a", "font-size"));
}

#[test]
fn two_changes_are_two_causes_with_the_larger_first() {
    let with = |a, b| page([tile("div#a", a).width(20.0), tile("div#b", b), el("div").with(paragraphs(3))]);
    assert_causes(&with(20.0, 100.0), &with(23.0, 200.0), &[("#b", Resized), ("#a", Resized)]);
}

#[test]
fn a_box_that_moves_alone_is_not_confused_with_its_neighbours() {
    let with = |y| page([tile("div", 50.0), tile("div#a", 50.0).offset(0.0, y), tile("div", 50.0)]);
    assert_causes(&with(0.0), &with(5.0), &[("#a", Moved)]);
}

#[test]
fn a_great_many_different_changes_make_a_short_list_that_counts_the_rest() {
    let names: Vec<&str> = (0..300).map(|at| &*format!("div.c{at}").leak()).collect();
    let with = |height| page(names.iter().map(|name| tile(name, height)));
    let causes = diff(&with(10.0), &with(20.0)).causes;
    assert_eq!(causes.len(), 100);
    assert!(causes[99].sentence.ends_with("and 200 other elements changed too."), "{}", causes[99].sentence);
}

#[test]
fn a_font_that_no_text_is_set_in_takes_no_blame() {
    let with = |family, width| {
        let words = el("p").style("font-family", "Arial").text("Words");
        page([el("main").style("font-family", family).with([words, tile("div#a", 20.0).width(width)])])
    };
    assert_causes(&with("serif", 100.0), &with("Times", 150.0), &[("#a", Resized)]);
}

#[test]
fn left_is_the_start_only_of_text_that_runs_from_the_left() {
    let styles_cited = |direction| {
        let with = |align, width| {
            page([tile("div#a", 20.0).width(width).style("text-align", align).style("direction", direction)])
        };
        diff(&with("left", 100.0), &with("start", 150.0)).causes[0].styles.len()
    };
    assert_eq!(["ltr", "rtl"].map(styles_cited), [0, 1]);
}
