//! Whether a box puts anything on the page, as far as a snapshot can tell.

use webtest_format::{DOCUMENT, Rect};

use crate::edges::{area, intersection, overhang};
use crate::roles::is_replaced;
use crate::styles::{self, Property, Styles, has_content};
use crate::tree::{Heritage, Tree};

/// SVG elements whose content is drawn only by reference.
const DEFINITIONS: &[&str] = &[
    "defs",
    "symbol",
    "clipPath",
    "mask",
    "pattern",
    "marker",
    "linearGradient",
    "radialGradient",
    "filter",
];
/// Elements that paint whatever their styles are, besides the replaced ones.
const DRAWN: &[&str] =
    &["hr", "path", "rect", "circle", "ellipse", "line", "polyline", "polygon", "use", "image", "summary"];
/// A box this high that hides its overflow may be a panel that a script scrolls.
const SMALLEST_PANEL: f32 = 200.0;
const EVERYWHERE: Rect = Rect { x: -1e9, y: -1e9, width: 2e9, height: 2e9 };

#[derive(Clone, Copy, Default)]
pub struct Paint {
    /// Nothing hides the box, and it has an area.
    pub exposed: bool,
    /// It is exposed, and has text, a picture, a background or a border.
    pub inked: bool,
    /// Some of it is scrolled out of view in a panel or a frame, where no screenshot shows it.
    pub scrolled_away: bool,
    /// An ancestor cuts some of it off for good.
    pub cut: bool,
    /// The share of it that is in view.
    pub in_view: f32,
}

/// What ancestors leave of the page for a box.
#[derive(Clone, Copy)]
struct Window {
    /// What a person can bring into view.
    reach: Rect,
    /// What is in view now.
    view: Rect,
}

#[derive(Clone, Copy)]
struct Context {
    veiled: bool,
    in_flow: Window,
    /// For absolutely positioned boxes, which escape the ancestors that are not positioned.
    positioned: Window,
}

pub fn paint(tree: &Tree, side: usize) -> Vec<Paint> {
    let open = Window { reach: EVERYWHERE, view: EVERYWHERE };
    let mut contexts = Heritage::new(Context { veiled: false, in_flow: open, positioned: open });
    let mut paints = vec![Paint::default(); tree.len()];
    for (node, paint) in paints.iter_mut().enumerate().skip(1) {
        let mut context = contexts.of(node);
        if let Some(rect) = tree.rect(node, side) {
            let (tag, text) = (tree.tag(node), tree.is_text(node));
            let style = |property| tree.style(node, side, property);
            let position = if text { "" } else { style(Property::Position) };
            let window = match position {
                "absolute" => context.positioned,
                "fixed" => open,
                _ => context.in_flow,
            };
            context.veiled |= DEFINITIONS.contains(&tag)
                || style(Property::Opacity) == "0"
                || (position == "absolute" && style(Property::Clip) == "rect(0px, 0px, 0px, 0px)");
            // A horizontal line in an SVG has no height, and generated content can hang out of an empty box.
            let ink = Rect { width: rect.width.max(0.5), height: rect.height.max(0.5), ..rect };
            let generates = !text && Styles::GENERATED.iter().any(|it| has_content(style(it)));
            let exposed = !context.veiled
                && !matches!(style(Property::Visibility), "hidden" | "collapse")
                && (area(rect) > 0.0 || generates || DRAWN.contains(&tag))
                && ink.right() > 0.0
                && ink.bottom() > 0.0
                && overlaps(ink, window.reach);
            *paint = Paint {
                exposed,
                inked: exposed && (text || generates || has_ink(tag, style)),
                scrolled_away: overhang(intersection(ink, window.reach), window.view) > 1.0,
                cut: overhang(rect, window.reach) > 2.0,
                in_view: area(intersection(ink, window.view)) / area(ink),
            };
            context.in_flow = if text { window } else { inner_window(window, rect, tag, style) };
            if !matches!(position, "static" | "") || tag == DOCUMENT {
                context.positioned = context.in_flow;
            }
        }
        contexts.leave(tree, node, context);
    }
    paints
}

fn overlaps(rect: Rect, within: Rect) -> bool {
    area(within) > 1.0 && area(intersection(rect, within)) > 0.0
}

fn has_ink<'a>(tag: &str, style: impl Fn(Property) -> &'a str) -> bool {
    let set = |property| !matches!(style(property), "none" | "");
    is_replaced(tag)
        || DRAWN.contains(&tag)
        || style(Property::BackgroundColor) != "rgba(0, 0, 0, 0)" && tag != DOCUMENT
        || set(Property::BackgroundImage)
        || set(Property::BoxShadow)
        || !matches!(style(Property::BorderWidth), "0px" | "")
            && styles::sides(style(Property::BorderWidth)) != [0.0; 4]
        || style(Property::Display) == "list-item"
        || Styles::GENERATED.iter().any(|it| style(it) == "\"\"")
}

/// What a box leaves of its window for its content.
fn inner_window<'a>(outer: Window, rect: Rect, tag: &str, style: impl Fn(Property) -> &'a str) -> Window {
    // The overflow of `html` and `body` is the viewport's, and a screenshot shows the whole page.
    let overflow = match tag {
        DOCUMENT => "auto",
        "html" | "body" => "visible",
        _ if style(Property::Display) == "inline" && tag != "svg" => "visible",
        _ if style(Property::OverflowX) == "visible" => "visible",
        _ if matches!(style(Property::OverflowX), "auto" | "scroll") => "auto",
        _ => style(Property::OverflowY),
    };
    let reach = intersection(rect, outer.reach);
    let reach = match overflow {
        "visible" | "" => return outer,
        _ if !overlaps(rect, outer.reach) => Rect::default(),
        "auto" | "scroll" => EVERYWHERE,
        "hidden" if rect.height >= SMALLEST_PANEL && tag != "svg" => {
            Rect { height: EVERYWHERE.height, ..reach }
        }
        _ => reach,
    };
    Window { reach, view: intersection(rect, outer.view) }
}
