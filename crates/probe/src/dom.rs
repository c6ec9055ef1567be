//! The browser's own DOM functions, which `extension/loaders/dom.js` saves from a page that may replace them.
//!
//! Strings are costly to bring into WASM, so they come as indexes into a table that is fetched once.

use wasm_bindgen::prelude::*;
use webtest_format::{Rect, Str};

pub const ELEMENT_NODE: u32 = 1;
pub const TEXT_NODE: u32 = 3;
pub const DOCUMENT_NODE: u32 = 9;
pub const FRAGMENT_NODE: u32 = 11;

/// What [`remember`] keeps for a node: this bit, and below it a slotted element's position.
pub const IGNORED: u32 = 1 << 31;

#[wasm_bindgen(js_namespace = dom)]
extern "C" {
    #[derive(Clone)]
    pub type Node;
    pub type Style;
    type List;
    type DomRect;

    /// Empties the tables, and gives the document.
    pub fn begin() -> Node;
    pub fn intern(text: &str) -> Str;
    pub fn string(index: Str) -> String;
    pub fn string_count() -> u32;
    /// Attaches a number to a node. [`recall`] gives it back, or 0.
    pub fn remember(node: &Node, value: u32);
    pub fn recall(node: &Node) -> u32;

    pub fn node_type(node: &Node) -> u32;
    pub fn first_child(node: &Node) -> Option<Node>;
    pub fn next_sibling(node: &Node) -> Option<Node>;
    pub fn local_name(element: &Node) -> Str;
    pub fn id(element: &Node) -> Str;
    pub fn class(element: &Node) -> Str;
    /// With white space collapsed and trimmed.
    pub fn text(text: &Node) -> Str;
    pub fn shadow_root(element: &Node) -> Option<Node>;
    fn assigned_nodes(slot: &Node) -> List;
    #[wasm_bindgen(catch)]
    fn query_all(root: &Node, selector: &str) -> Result<List, JsValue>;
    fn node_count(nodes: &List) -> u32;
    fn node_at(nodes: &List, index: u32) -> Node;

    fn element_rects(element: &Node) -> List;
    fn text_rects(text: &Node) -> List;
    fn rect_count(rects: &List) -> u32;
    fn rect_at(rects: &List, index: u32) -> DomRect;
    fn x(rect: &DomRect) -> f64;
    fn y(rect: &DomRect) -> f64;
    fn width(rect: &DomRect) -> f64;
    fn height(rect: &DomRect) -> f64;

    pub fn style(element: &Node) -> Style;
    pub fn style_value(style: &Style, property: Str) -> Str;
    /// The `content` of the pseudo-element with this name.
    pub fn generated(element: &Node, pseudo: Str) -> Str;

    /// What an `input`, `textarea` or `select` shows.
    pub fn shown_value(control: &Node, tag: Str) -> Str;
    pub fn is_broken_image(image: &Node) -> bool;
    pub fn frame_document(frame: &Node) -> Option<Node>;
    pub fn frame_id(frame: &Node) -> Option<f64>;
    /// The viewport's width and height, the scroll position, and the scrollable width and height.
    pub fn metrics(document: &Node) -> Vec<f64>;
    /// Pairs of a family and a status.
    pub fn font_faces(document: &Node) -> Vec<Str>;
}

fn nodes(list: &List) -> Vec<Node> {
    (0..node_count(list)).map(|index| node_at(list, index)).collect()
}

pub fn assigned(slot: &Node) -> Vec<Node> {
    nodes(&assigned_nodes(slot))
}

/// `None` if the selector is not valid.
pub fn select(root: &Node, selector: &str) -> Option<Vec<Node>> {
    query_all(root, selector).ok().map(|list| nodes(&list))
}

pub fn count(root: &Node, selector: &str) -> usize {
    query_all(root, selector).map_or(0, |list| node_count(&list) as usize)
}

pub fn is_ignored(node: &Node) -> bool {
    recall(node) & IGNORED != 0
}

/// Appends the rectangles of an element or a text node, moved by `origin`.
pub fn push_rects(node: &Node, is_text: bool, origin: (f64, f64), out: &mut Vec<Rect>) {
    let rects = if is_text { text_rects(node) } else { element_rects(node) };
    let finite = |number: f64| Some(number as f32).filter(|it| it.is_finite()).unwrap_or_default();
    out.extend((0..rect_count(&rects)).map(|index| {
        let rect = rect_at(&rects, index);
        Rect {
            x: finite(x(&rect) + origin.0),
            y: finite(y(&rect) + origin.1),
            width: finite(width(&rect)),
            height: finite(height(&rect)),
        }
    }));
}
