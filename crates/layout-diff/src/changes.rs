//! What differs about each box, and which of those differences fail a test.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use webtest_format::{Flags, Snapshot};

use crate::geometry::{self, Geometry, Limit};
use crate::roles::is_field;
use crate::styles::{self, Property, Styles};
use crate::tree::{AFTER, BEFORE, Tree};

pub struct Changes<'a> {
    pub tree: Tree<'a>,
    pub limit: Limit,
    /// No box moved, as in a test that passes, so the verdict needs no geometry.
    is_still: bool,
    geometry: OnceCell<Vec<Geometry>>,
    pub content: Vec<Content>,
    /// The web fonts that loaded before and fail now, in lower case.
    pub lost_fonts: HashSet<String>,
}

/// The differences that are not geometry.
#[derive(Clone, Copy, Default)]
pub struct Content {
    /// Every style that differs.
    pub styles: Styles,
    /// The box is the top of a subtree that appeared or disappeared.
    pub came_or_went: bool,
    pub text: bool,
    /// An image broke, or now loads.
    pub image: bool,
    /// The box names a web font that no longer loads.
    pub font: bool,
}

impl<'a> Changes<'a> {
    /// Only the `wanted` styles are compared.
    pub fn new(before: &'a Snapshot, after: &'a Snapshot, distance: f32, wanted: Styles) -> Self {
        let tree = Tree::new(before, after);
        let limit = Limit::new(&tree, distance);
        let lost_fonts = lost_fonts(before, after);
        let mut rows = HashMap::default();
        let content = (0..tree.len())
            .map(|node| {
                let own = tree.nodes[node];
                let parent = tree.nodes[tree.parent(node)];
                let came_or_went = !own.is_matched() && (node == 0 || parent.boxed != own.boxed);
                let (Some(old), Some(new)) = (tree.entry(node, BEFORE), tree.entry(node, AFTER)) else {
                    return Content { came_or_went, ..Content::default() };
                };
                let (styles, font) = *rows.entry((old.style, new.style)).or_insert_with(|| {
                    let value = |side, property| tree.style(node, side, property);
                    let styles = wanted.filter(|it| {
                        let (old, new) = (value(BEFORE, it), value(AFTER, it));
                        // A quick snapshot has no direction.
                        styles::differ(it, old, new)
                            && !(it == Property::TextAlign
                                && styles::align_alike(old, new, value(AFTER, Property::Direction)))
                    });
                    let font = !lost_fonts.is_empty()
                        && styles::families(value(BEFORE, Property::FontFamily))
                            .any(|it| lost_fonts.contains(&it));
                    (styles, font)
                });
                if !own.is_matched() {
                    let styles = styles & Styles::of(&[Property::Display]);
                    return Content { styles, came_or_went, ..Content::default() };
                }
                // Servo makes its line breaks of generated content.
                let is_break = styles.has(Property::Before) && tree.tag(node) == "br";
                let styles = if is_break { styles - Styles::GENERATED } else { styles };
                let text = (old.text, new.text) != (0, 0) && before.str(old.text) != after.str(new.text);
                let image = old.flags.has(Flags::BROKEN_IMAGE) != new.flags.has(Flags::BROKEN_IMAGE);
                Content { styles, came_or_went, text, image, font }
            })
            .collect();
        Self {
            is_still: geometry::is_still(&tree),
            geometry: OnceCell::new(),
            tree,
            limit,
            content,
            lost_fonts,
        }
    }

    #[inline]
    pub fn geometry(&self) -> &[Geometry] {
        self.geometry.get_or_init(|| geometry::judge(&self.tree, self.limit, self.is_still))
    }

    /// Whether the box exceeds the tolerance, and is not allowed to.
    pub fn fails(&self, node: usize) -> bool {
        !self.is_excused(node) && ((!self.is_still && self.geometry()[node].strays()) || self.repaints(node))
    }

    pub fn failing(&self) -> impl Iterator<Item = usize> {
        (0..self.tree.len()).filter(|&node| self.fails(node))
    }

    pub fn is_excused(&self, node: usize) -> bool {
        self.tree.nodes[node].ignored || self.tree.nodes[self.flag_bearer(node)].unstable
    }

    /// The node whose being unstable excuses this one. A new box is not in the baseline, so its parent is.
    pub fn flag_bearer(&self, node: usize) -> usize {
        if self.tree.nodes[node].index[BEFORE].is_some() { node } else { self.tree.parent(node) }
    }

    /// Whether the box would look different even if it kept its rectangle.
    pub fn repaints(&self, node: usize) -> bool {
        let content = &self.content[node];
        content.came_or_went
            || content.text
            || content.image
            || (content.font && self.shows_glyphs(node))
            || self.deciding_styles(node).any()
    }

    /// An empty field may show a placeholder.
    pub fn shows_glyphs(&self, node: usize) -> bool {
        !self.tree.text(node, BEFORE).is_empty()
            || is_field(self.tree.tag(node))
            || Styles::GENERATED.iter().any(|it| self.tree.style(node, BEFORE, it).starts_with('"'))
    }

    /// The changed styles that fail this box: those that can show on it while no box moves.
    pub fn deciding_styles(&self, node: usize) -> Styles {
        let tree = &self.tree;
        let changed = self.content[node].styles & *styles::DECIDING;
        changed.filter(|property| {
            let distance = || {
                styles::side_distance(tree.style(node, BEFORE, property), tree.style(node, AFTER, property))
            };
            match property {
                _ if Styles::FONT.has(property) && tree.is_leaf(node) => self.shows_glyphs(node),
                // Its children answer for their own text, but an icon or a label has no box.
                _ if Styles::FONT.has(property) => {
                    Styles::GENERATED.iter().any(|it| styles::has_content(tree.style(node, BEFORE, it)))
                }
                _ if tree.is_text(node) => false,
                _ if Styles::OVERFLOW.has(property) => !tree.is_leaf(node),
                // Any other `display` shows in the boxes, but a list item's marker has none.
                Property::Display => {
                    [BEFORE, AFTER].iter().any(|&side| tree.style(node, side, property) == "list-item")
                }
                Property::TextAlign => is_field(tree.tag(node)),
                Property::Padding => tree.is_leaf(node) && !self.limit.allows(distance()),
                // A line that is one pixel thicker is twice as thick.
                Property::BorderWidth => distance() > 0.5 && !self.limit.allows(2.0 * distance()),
                _ => true,
            }
        })
    }
}

fn lost_fonts(before: &Snapshot, after: &Snapshot) -> HashSet<String> {
    let families = |snapshot: &Snapshot, loaded: bool| -> HashSet<String> {
        snapshot
            .web_fonts
            .iter()
            .filter(|it| it.loaded == loaded)
            .map(|it| it.family.to_lowercase())
            .collect()
    };
    &families(before, true) & &families(after, false)
}
