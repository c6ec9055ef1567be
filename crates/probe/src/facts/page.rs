//! The DOM functions that only facts need. Most are in `extension/loaders/facts.js`.

use wasm_bindgen::prelude::*;

use crate::dom::Node;

#[wasm_bindgen(js_namespace = dom)]
extern "C" {
    /// Notes the index of a node's box, for [`place`].
    pub fn set_place(node: &Node, index: u32);
    pub fn place(node: &Node) -> Option<u32>;
    /// The key, value and remark of each fact that the shim has for a check.
    pub fn ask_shim(check: &str) -> Vec<String>;

    /// A property that is an object.
    pub fn object(of: &Node, name: &str) -> Option<Node>;
    /// Any other property, as text. Empty if it is null or missing.
    pub fn property(of: &Node, name: &str) -> String;
    /// Each name, followed by its value, with a NUL after each.
    pub fn attributes(element: &Node) -> String;
    pub fn attribute(element: &Node, name: &str) -> String;

    /// The enabled stylesheets of a document or shadow root, adopted ones too.
    pub fn sheets(root: &Node) -> Vec<Node>;
    /// What the engine has kept of a sheet. Empty if its origin forbids reading.
    pub fn serialize(sheet: &Node) -> String;
    pub fn resolve(address: &str, base: &str) -> String;
    #[wasm_bindgen(catch)]
    pub fn query(root: &Node, selector: &str) -> Result<Option<Node>, JsValue>;
    pub fn is_selector(text: &str) -> bool;
    pub fn supports(property: &str, value: &str) -> bool;
    pub fn supports_condition(condition: &str) -> bool;
    pub fn matches_media(root: &Node, query: &str) -> bool;

    /// The RGBA pixels of a canvas, or of a video's frame, unless its origin forbids reading them.
    #[wasm_bindgen(catch)]
    pub fn pixels(source: &Node, width: u32, height: u32) -> Result<Vec<u8>, JsValue>;
    pub fn animations(root: &Node) -> Vec<Node>;
    pub fn computed_timing(effect: &Node) -> Node;
}

pub fn is(node: &Node, name: &str) -> bool {
    property(node, name) == "true"
}
