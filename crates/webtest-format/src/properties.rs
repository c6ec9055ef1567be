//! The computed styles that the probe reads.

/// Styles that can change what a person sees while no box moves, so every run reads them.
/// `::before` and `::after` stand for the `content` of those pseudo-elements.
pub const DECIDING_PROPERTIES: &[&str] = &[
    "display",
    "opacity",
    "visibility",
    "overflow-x",
    "overflow-y",
    "clip-path",
    "border-width",
    "padding",
    "text-align",
    "font-family",
    "font-size",
    "font-weight",
    "font-style",
    "::before",
    "::after",
];

/// Styles that explain a change, or tell whether a box paints. They are read for baselines and failures.
///
/// `width` and `height` are not here: their computed values only repeat the box's rectangle.
pub const EXPLAINING_PROPERTIES: &[&str] = &[
    "position",
    "float",
    "clear",
    "box-sizing",
    "margin",
    "inset",
    "min-width",
    "min-height",
    "max-width",
    "max-height",
    "aspect-ratio",
    "field-sizing",
    "transform",
    "translate",
    "rotate",
    "scale",
    "zoom",
    "clip",
    "contain",
    "content-visibility",
    "flex",
    "flex-flow",
    "order",
    "align-items",
    "align-self",
    "align-content",
    "justify-content",
    "justify-items",
    "justify-self",
    "gap",
    "grid-template-columns",
    "grid-template-rows",
    "grid-auto-flow",
    "grid-area",
    "columns",
    "table-layout",
    "border-collapse",
    "border-spacing",
    "list-style-position",
    "line-height",
    "letter-spacing",
    "word-spacing",
    "white-space",
    "word-break",
    "overflow-wrap",
    "text-indent",
    "text-transform",
    "vertical-align",
    "direction",
    "writing-mode",
    "background-color",
    "background-image",
    "box-shadow",
];

/// Every property that a new baseline holds.
pub fn all_properties() -> Vec<String> {
    DECIDING_PROPERTIES.iter().chain(EXPLAINING_PROPERTIES).map(|&name| name.to_owned()).collect()
}
