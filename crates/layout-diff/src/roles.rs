//! The part that a box plays in layout, which limits what it can have done to its neighbours.

use crate::edges::X;
use crate::styles::Property;
use crate::tree::Tree;

/// Elements whose size comes from something other than boxes inside them.
const REPLACED: &[&str] = &[
    "img", "svg", "canvas", "video", "audio", "iframe", "embed", "object", "input", "select", "textarea",
    "button", "progress", "meter",
];

pub fn is_replaced(tag: &str) -> bool {
    REPLACED.contains(&tag)
}

/// Whether the element draws text that has no box of its own.
pub fn is_field(tag: &str) -> bool {
    matches!(tag, "input" | "textarea" | "select")
}

/// How a box lays out its children.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Inside {
    #[default]
    Flow,
    FlexRow,
    FlexColumn,
    Grid,
    Table,
    /// A table's row, or a group of rows or columns.
    TablePart,
}

/// How a box sits in its parent.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Outside {
    #[default]
    Block,
    /// Text, or an element that is only as large as the lines in it.
    Inline,
    /// An image, a control or an inline block.
    Atom,
    Float,
    /// Positioned absolutely.
    Detached,
    /// A child of a flex container, a grid or a table.
    Item,
}

#[derive(Clone, Copy, Default)]
pub struct Role {
    pub inside: Inside,
    pub outside: Outside,
}

impl Role {
    /// Whether its children take its size on this axis unless they have their own.
    pub fn stretches_children(self, axis: usize) -> bool {
        match self.inside {
            Inside::Flow | Inside::FlexColumn => axis == X,
            Inside::FlexRow => axis != X,
            Inside::Grid | Inside::Table | Inside::TablePart => true,
        }
    }
}

pub fn roles(tree: &Tree) -> Vec<Role> {
    let mut roles = vec![Role::default(); tree.len()];
    for node in 1..tree.len() {
        if tree.is_text(node) {
            roles[node].outside = Outside::Inline;
            continue;
        }
        let style = |property| tree.latest_style(node, property);
        let display = style(Property::Display);
        let inside = match display.strip_prefix("inline-").unwrap_or(display) {
            "flex" if style(Property::FlexFlow).starts_with("column") => Inside::FlexColumn,
            "flex" => Inside::FlexRow,
            "grid" => Inside::Grid,
            "table" => Inside::Table,
            "table-cell" | "table-caption" => Inside::Flow,
            other if other.starts_with("table-") => Inside::TablePart,
            _ => Inside::Flow,
        };
        let outside = if matches!(style(Property::Position), "absolute" | "fixed") {
            Outside::Detached
        } else if roles[tree.parent(node)].inside != Inside::Flow {
            Outside::Item
        } else if !matches!(style(Property::Float), "none" | "") {
            Outside::Float
        } else if display == "inline" && !is_replaced(tree.tag(node)) {
            Outside::Inline
        } else if display.starts_with("inline") {
            Outside::Atom
        } else {
            Outside::Block
        };
        roles[node] = Role { inside, outside };
    }
    roles
}
