use layout_diff::pixels::{self, PixelError};
use webtest_format::{Rect, Screenshot, Size, Snapshot, Strip};

use crate::diff;
use crate::page::{Node, el, page, tile};

const SIZE: Size = Size { width: 300, height: 200 };

fn png(size: Size, shade: impl Fn(u32, u32) -> u8) -> Vec<u8> {
    let shades: Vec<_> =
        (0..size.width * size.height).map(|at| shade(at % size.width, at / size.width)).collect();
    let mut png = Vec::new();
    let encoder = png::Encoder::new(&mut png, size.width, size.height);
    encoder.write_header().unwrap().write_image_data(&shades).unwrap();
    png
}

fn shot(shade: impl Fn(u32, u32) -> u8) -> Screenshot {
    Screenshot {
        page: SIZE,
        strips: vec![Strip { top: 0, height: SIZE.height, png: png(SIZE, shade).into() }],
    }
}

fn blank() -> Screenshot {
    shot(|_, _| 255)
}

/// A black square in the corner.
fn square(size: u32) -> Screenshot {
    shot(|x, y| if x < size && y < size { 0 } else { 255 })
}

/// Upright strokes all over the page, with edges of some shade.
fn strokes(edge: u8) -> Screenshot {
    shot(|x, _| [0, edge, 255, 255, 255][x as usize % 5])
}

fn widened(node: Node) -> [Snapshot; 2] {
    [20.0, 40.0].map(|width| page([node.clone().width(width)]))
}

/// How many causes and invisible changes are left.
fn confirmed([before, after]: &[Snapshot; 2], shots: [Screenshot; 2]) -> (usize, usize) {
    let mut diff = diff(before, after);
    assert!(!diff.regions().is_empty());
    diff.confirm(&shots[0], &shots[1]);
    (diff.causes.len(), diff.invisible.len())
}

#[test]
fn pixels_decide_whether_a_change_shows() {
    for pages in [widened(tile("div", 20.0)), widened(el("div").height(20.0))] {
        assert_eq!(confirmed(&pages, [square(20), square(40)]), (1, 0));
        assert_eq!(confirmed(&pages, [blank(), blank()]), (0, 1));
    }
}

#[test]
fn a_hairline_that_goes_may_show_only_in_what_it_pushed() {
    let list = |lines: Vec<Node>| page([el("div").height(100.0).with(lines)]);
    let [gap, rest] = [tile("p", 50.0), tile("ul", 40.0)];
    let pages = [list(vec![tile("hr", 1.0), gap.clone(), rest.clone()]), list(vec![gap, rest])];
    let black_from = |top| shot(|_, y| if y < top { 255 } else { 0 });
    assert_eq!(confirmed(&pages, [black_from(51), black_from(50)]), (1, 0));
    assert_eq!(confirmed(&pages, [blank(), blank()]), (0, 1));
}

#[test]
fn differences_elsewhere_and_anti_aliasing_confirm_nothing() {
    let pages = widened(tile("div", 20.0));
    assert_eq!(confirmed(&pages, [blank(), shot(|_, y| if y > 100 { 0 } else { 255 })]), (0, 1));
    assert_eq!(confirmed(&pages, [strokes(100), strokes(160)]), (0, 1));
}

#[test]
fn pixels_do_not_make_a_hidden_box_visible() {
    let pages = widened(tile("div", 20.0).style("visibility", "hidden"));
    assert_eq!(confirmed(&pages, [square(20), square(40)]), (0, 1));
}

#[test]
fn a_border_one_pixel_thicker_is_not_taken_for_anti_aliasing() {
    let pages =
        ["1px", "2px"].map(|width| page([tile("div", 20.0).width(20.0).style("border-width", width)]));
    assert_eq!(confirmed(&pages, [square(19), square(20)]), (1, 0));
}

#[test]
fn missing_and_unreadable_strips_prove_nothing() {
    let pages = widened(tile("div", 20.0));
    let mut corrupt = blank();
    corrupt.strips[0].png = "not a picture".into();
    assert_eq!(confirmed(&pages, [blank(), Screenshot::default()]), (1, 0));
    assert_eq!(confirmed(&pages, [corrupt.clone(), corrupt]), (1, 0));
    let below = widened(tile("div", 20.0).gap(190.0));
    let tall = || Screenshot { page: Size { height: 9000, ..SIZE }, ..blank() };
    assert_eq!(confirmed(&below, [tall(), tall()]), (1, 0));
}

#[test]
fn a_box_down_a_scrolling_panel_is_never_filtered() {
    let pages = [20.0, 40.0].map(|width| {
        let panel = el("div").height(50.0).style("overflow-x", "auto").style("overflow-y", "auto");
        page([panel.with([tile("div", 20.0).gap(100.0).width(width)])])
    });
    assert_eq!(confirmed(&pages, [blank(), blank()]), (1, 0));
}

#[test]
fn the_pixel_diff_counts_bounds_and_marks_differences() {
    let mut shots = [blank(), shot(|x, y| if !(10..280).contains(&x) && y < 5 { 0 } else { 255 })];
    shots.iter_mut().for_each(|it| it.strips[0].top = 4096);
    let diff = pixels::diff(&shots[0], &shots[1]).unwrap();
    assert_eq!(diff.count, 150);
    let region = |x, width| Rect { x, y: 4096.0, width, height: 5.0 };
    assert_eq!(diff.regions, [region(0.0, 10.0), region(280.0, 20.0)]);

    let mut decoder = png::Decoder::new(std::io::Cursor::new(&diff.overlays[0].png));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut rgba = vec![0; 300 * 200 * 4];
    decoder.read_info().unwrap().next_frame(&mut rgba).unwrap();
    assert_eq!(rgba.chunks(4).filter(|pixel| pixel[3] != 0).count(), 150);
}

#[test]
fn the_pixel_diff_overlooks_anti_aliasing_but_not_a_pale_fill() {
    assert_eq!(pixels::diff(&strokes(100), &strokes(160)).unwrap(), Default::default());
    assert_eq!(pixels::diff(&blank(), &shot(|_, _| 245)).unwrap().count, 300 * 200);
}

#[test]
fn an_oversized_picture_is_refused() {
    let mut wide = blank();
    wide.strips[0].png = png(Size { width: 9000, height: 1 }, |_, _| 0).into();
    assert!(matches!(pixels::diff(&blank(), &wide), Err(PixelError::TooLarge(9000, 1))));
}
