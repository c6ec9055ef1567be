//! Which boxes may have started a change, likeliest first.

use webtest_format::DOCUMENT;

use crate::changes::Changes;
use crate::edges::{X, Y};
use crate::geometry::Fit;
use crate::roles::{Inside, Outside, Role, is_replaced, roles};
use crate::styles::{self, Property, Styles};
use crate::tree::{AFTER, BEFORE};

/// A margin narrower than this is more likely a length than `auto`.
const NARROWEST_AUTO_MARGIN: f32 = 48.0;

const WIDEST_SCROLLBAR: f32 = 20.0;

pub struct Suspects<'a> {
    pub changes: &'a Changes<'a>,
    pub roles: Vec<Role>,
    /// The changed styles of each box that do not follow from another change.
    pub own_styles: Vec<Styles>,
    /// The box's width depends on its content.
    pub hugs: Vec<bool>,
    /// The box's width changed because a scrollbar came or went.
    pub yields: Vec<bool>,
}

impl<'a> Suspects<'a> {
    pub fn new(changes: &'a Changes<'a>) -> Self {
        let tree = &changes.tree;
        let mut it = Self {
            changes,
            roles: roles(tree),
            own_styles: Vec::new(),
            hugs: vec![false; tree.len()],
            yields: vec![false; tree.len()],
        };
        it.own_styles = (0..tree.len()).map(|node| it.find_own_styles(node)).collect();
        it.clear_unused_families();
        for node in 1..tree.len() {
            let parent = tree.parent(node);
            it.hugs[node] = match it.roles[node].outside {
                Outside::Item if it.roles[parent].inside != Inside::FlexColumn => true,
                Outside::Item => {
                    it.hugs[parent]
                        || !matches!(tree.latest_style(parent, Property::AlignItems), "normal" | "stretch")
                }
                Outside::Block => {
                    it.roles[node].inside == Inside::Table
                        || is_replaced(tree.tag(node))
                        || (it.hugs[parent] && it.resized(parent, X))
                }
                _ => true,
            };
            it.yields[node] = it.resized(node, X)
                && it.growth(node, X).abs() <= WIDEST_SCROLLBAR
                && (it.yields[parent] || it.toggles_scrollbar(node));
        }
        it
    }

    /// A `font-family` that no line is set in has moved nothing, as when engines differ in their default font.
    fn clear_unused_families(&mut self) {
        let (changes, family) = (self.changes, Styles::of(&[Property::FontFamily]));
        let mut is_used = vec![false; changes.tree.len()];
        for node in (1..changes.tree.len()).rev() {
            let has_changed = changes.content[node].styles.has(Property::FontFamily);
            let bears = has_changed && (is_used[node] || changes.shows_glyphs(node));
            if !bears {
                self.own_styles[node] = self.own_styles[node] - family;
            }
            is_used[changes.tree.parent(node)] |=
                bears || matches!(self.roles[node].outside, Outside::Inline | Outside::Atom);
        }
    }

    /// Whether the box, in a parent that scrolls, got narrower as it got taller or the other way round.
    fn toggles_scrollbar(&self, node: usize) -> bool {
        let tree = &self.changes.tree;
        let parent = tree.parent(node);
        (tree.tag(parent) == DOCUMENT || tree.latest_style(parent, Property::OverflowY) == "auto")
            && !self.resized(parent, X)
            && (self.growth(node, X) * self.growth(node, Y) < 0.0 || tree.tag(parent) == DOCUMENT)
    }

    pub fn growth(&self, node: usize, axis: usize) -> f32 {
        self.changes.geometry()[node].edges[axis].growth
    }

    pub fn resized(&self, node: usize, axis: usize) -> bool {
        self.changes.geometry()[node].size[axis] != Fit::Steady
            || !self.changes.limit.allows(self.growth(node, axis))
    }

    /// Whether the box moved against its neighbours, as opposed to being pushed along with them.
    pub fn moved(&self, node: usize, axis: usize) -> bool {
        self.changes.geometry()[node].place[axis] != Fit::Steady
    }

    /// Whether the box's style or font changed because its parent's did.
    pub fn inherits(&self, node: usize) -> bool {
        let content = &self.changes.content;
        let (own, parent) = (&content[node], &content[self.changes.tree.parent(node)]);
        node != 0 && ((own.styles & parent.styles & Styles::INHERITED).any() || (own.font && parent.font))
    }

    /// Whether something changed about the box itself, other than its rectangle.
    pub fn has_own_change(&self, node: usize) -> bool {
        let content = &self.changes.content[node];
        self.own_styles[node].any()
            || content.came_or_went
            || content.text
            || content.image
            || (content.font && !self.inherits(node))
    }

    fn find_own_styles(&self, node: usize) -> Styles {
        let (tree, content) = (&self.changes.tree, &self.changes.content);
        let changed = content[node].styles - Styles::DECORATION;
        if !changed.any() {
            return changed;
        }
        let parent = tree.parent(node);
        let inherited = changed & content[parent].styles & Styles::INHERITED;
        if tree.is_text(node) {
            return (changed & Styles::INHERITED) - inherited;
        }
        (changed - inherited).filter(|property| {
            let [old, new] = [BEFORE, AFTER].map(|side| tree.style(node, side, property));
            let lengths = old.contains("px") && new.contains("px");
            !(lengths && (inherited.has(Property::FontSize) || self.is_used_value(node, property, old, new)))
                && !match property {
                    // Flex and grid containers turn their children into blocks.
                    Property::Display => {
                        content[parent].styles.has(Property::Display) && !content[node].came_or_went
                    }
                    Property::Transform => self.is_relative_translation(node, old, new),
                    Property::Inset => old == "auto" || new == "auto",
                    _ => false,
                }
        })
    }

    /// Whether a list of lengths may have changed only because `auto` or a percentage resolves differently.
    fn is_used_value(&self, node: usize, property: Property, old: &str, new: &str) -> bool {
        let tree = &self.changes.tree;
        let (parent, role) = (tree.parent(node), self.roles[node]);
        match property {
            Property::Inset => {
                tree.latest_style(node, Property::Position) != "relative" || {
                    styles::numbers(old).any(|it| it != 0.0)
                        && (self.resized(parent, X) || self.resized(parent, Y))
                }
            }
            Property::GridTemplateRows => true,
            Property::GridTemplateColumns => styles::numbers(old).count() == styles::numbers(new).count(),
            // Collapsed borders are shared with the neighbouring cells.
            Property::BorderWidth => role.inside == Inside::Table && !self.changes.geometry()[node].strays(),
            Property::Margin | Property::Padding => {
                let (old, new) = (styles::sides(old), styles::sides(new));
                let frame = self.changes.geometry()[parent].edges[X];
                (0..4).filter(|&side| (new[side] - old[side]).abs() > 0.05).all(|side| {
                    let axis = if side % 2 == 0 { Y } else { X };
                    let ratio = (new[side] / old[side] - 1.0) / (frame.growth / frame.size);
                    let percentage = self.resized(parent, X) && (0.7..1.5).contains(&ratio);
                    let may_be_auto = property == Property::Margin
                        && new != [new[0]; 4]
                        && match role.outside {
                            Outside::Block => axis == X,
                            outside => matches!(outside, Outside::Item | Outside::Detached),
                        };
                    let centred = [old, new].iter().all(|it| (it[side] - it[(side + 2) % 4]).abs() < 1.0);
                    let centred = centred && (self.resized(parent, axis) || old[side] > 0.0);
                    percentage
                        || (may_be_auto && (centred || old[side].min(new[side]) > NARROWEST_AUTO_MARGIN))
                })
            }
            _ => false,
        }
    }

    /// Whether a matrix changed as `translate(-50%)` does when the box is resized.
    fn is_relative_translation(&self, node: usize, old: &str, new: &str) -> bool {
        (self.resized(node, X) || self.resized(node, Y))
            && old.starts_with("matrix(")
            && styles::numbers(old).take(4).eq(styles::numbers(new).take(4))
    }

    /// Whether the box may simply take its size from its parent.
    pub fn stretches(&self, node: usize, axis: usize) -> bool {
        let tree = &self.changes.tree;
        let parent = self.roles[tree.parent(node)];
        match self.roles[node].outside {
            Outside::Inline => false,
            Outside::Detached => true,
            Outside::Item if axis == Y && parent.inside == Inside::FlexRow => {
                let alignment = match tree.latest_style(node, Property::AlignSelf) {
                    "auto" => tree.latest_style(tree.parent(node), Property::AlignItems),
                    own => own,
                };
                matches!(alignment, "normal" | "stretch")
            }
            Outside::Item => parent.stretches_children(axis) || self.flexes(node),
            Outside::Block => axis == X,
            // An image or a control with `width: 100%`.
            Outside::Atom | Outside::Float => axis == X && !self.hugs[tree.parent(node)],
        }
    }

    fn flexes(&self, node: usize) -> bool {
        styles::numbers(self.changes.tree.latest_style(node, Property::Flex))
            .next()
            .is_some_and(|it| it > 0.0)
    }

    /// For each box, whether its change of size accounts for its parent's, and whether a child's accounts
    /// for its own.
    fn drivers(&self, axis: usize) -> (Vec<bool>, Vec<bool>) {
        let (tree, limit) = (&self.changes.tree, self.changes.limit);
        let (mut drives, mut driven) = (vec![false; tree.len()], vec![false; tree.len()]);
        for node in (1..tree.len()).rev() {
            let parent = tree.parent(node);
            driven[parent] |= axis == Y
                && self.roles[node].outside == Outside::Block
                && self.changes.geometry()[node].place[Y] == Fit::Strays
                && self.changes.geometry()[parent].size[Y] == Fit::Follows;
            if !self.resized(node, axis) || !self.resized(parent, axis) {
                continue;
            }
            let (own, outer) = (self.growth(node, axis), self.growth(parent, axis));
            let in_step = limit.allows(own - outer);
            let outgrows = own.abs() > outer.abs() && !in_step;
            let wraps = self.roles[parent].outside == Outside::Inline;
            drives[node] = own * outer > 0.0
                && self.roles[node].outside != Outside::Detached
                && (axis == Y || (self.hugs[parent] && !self.is_rewrapped(node)))
                && (driven[node]
                    || wraps
                    || outgrows
                    || (!self.stretches(node, axis) && (axis == Y || in_step)));
            driven[parent] |= drives[node];
        }
        (drives, driven)
    }

    pub fn is_rewrapped(&self, node: usize) -> bool {
        let lines = [BEFORE, AFTER].map(|side| self.changes.tree.fragments(node, side).len());
        self.changes.geometry()[node].lines_differ && lines != [1, 1]
    }

    /// Boxes with nothing to show but a new rectangle. Widths flow down the tree and heights flow up, so
    /// the best suspect is a box whose size neither its parent nor a child accounts for.
    pub fn by_geometry(&self, unclaimed: impl Fn(usize) -> bool) -> Vec<usize> {
        let (tree, geometry) = (&self.changes.tree, self.changes.geometry());
        let drivers = [X, Y].map(|axis| self.drivers(axis));
        let starts_resize = |node: usize, axis: usize| {
            let (drives, driven) = &drivers[axis];
            let imposed = node != 0
                && self.resized(tree.parent(node), axis)
                && !drives[node]
                && (axis == X || self.stretches(node, Y));
            self.resized(node, axis) && !imposed && !driven[node] && !self.is_rewrapped(node)
        };
        let mut suspects: Vec<_> = (0..tree.len())
            .filter(|&node| unclaimed(node))
            .filter_map(|node| {
                let steady = geometry[node].is_steady();
                let tracks = self.changes.content[node].styles.has(Property::GridTemplateColumns);
                let (tier, weight) = if tracks && !self.resized(node, X) {
                    (0, 0.0)
                } else if !steady && starts_resize(node, X) && !self.yields[node] && !tree.is_text(node) {
                    (1, self.suspicion(node, X))
                } else if !steady
                    && starts_resize(node, Y)
                    && (!self.resized(node, X) || self.yields[node])
                    && !tree.is_text(node)
                {
                    (2, self.suspicion(node, Y))
                } else if self.moved(node, X) || self.moved(node, Y) {
                    (if self.changes.content[node].styles.any() { 3 } else { 5 }, 0.0)
                } else if geometry[node].lines_differ || (!steady && tree.is_leaf(node)) {
                    (4, 0.0)
                } else {
                    (self.changes.fails(node).then_some(6)?, 0.0)
                };
                Some((tier, weight, node))
            })
            .collect();
        suspects.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        suspects.into_iter().map(|(.., node)| node).collect()
    }

    /// A box that squeezes its siblings changes as much as all of them together. Between two, the one that
    /// cannot flex is likelier, and so is one whose new size is a whole number that someone may have typed.
    fn suspicion(&self, node: usize, axis: usize) -> f32 {
        let edges = self.changes.geometry()[node].edges[axis];
        let size = edges.size + edges.growth;
        let whole = (size - size.round()).abs() < 0.01;
        edges.growth.abs() * if self.flexes(node) { 0.8 } else { 1.0 } * if whole { 1.1 } else { 1.0 }
    }
}
