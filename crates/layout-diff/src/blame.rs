//! Gives every changed box to the box that started the change.
//!
//! Suspects take turns. Each claims the changed boxes that it can reach through the ways in which one box
//! bears on another: down to its children, up to its parent and across to its siblings.

use crate::edges::{X, Y, overhang};
use crate::roles::{Inside, Outside};
use crate::styles::{Property, Styles};
use crate::suspects::Suspects;
use crate::tree::{Heritage, Tree};

/// How often the children of one box are searched for siblings to claim. This keeps the work linear.
const SEARCHES_PER_PARENT: u8 = 8;

/// For each node, the node that started its change or pushed it.
pub fn blame(suspects: &Suspects) -> Vec<Option<usize>> {
    let tree = &suspects.changes.tree;
    let mut blame = Blame {
        suspects,
        tree,
        origins: (0..tree.len()).map(|node| suspects.has_own_change(node).then_some(node)).collect(),
        searches: vec![Searches::default(); tree.len()],
        reached: Vec::new(),
    };
    let (tolerated, others): (Vec<_>, Vec<_>) = (0..tree.len())
        .filter(|&node| suspects.has_own_change(node))
        .partition(|&node| suspects.changes.is_excused(node));
    for node in others {
        blame.spread(node);
    }
    for node in tolerated {
        blame.spread(node);
    }
    for node in 0..tree.len() {
        let top_of_ignored = tree.nodes[node].ignored && !tree.nodes[tree.parent(node)].ignored;
        if top_of_ignored && blame.origins[node].is_none() && blame.is_disturbed(node) {
            blame.spread(node);
        }
    }
    blame.claim_detached();
    for node in suspects.by_geometry(|node| blame.origins[node].is_none()) {
        if blame.origins[node].is_none() {
            blame.spread(node);
        }
    }
    blame.claim_pushed();
    blame.origins
}

struct Blame<'a> {
    suspects: &'a Suspects<'a>,
    tree: &'a Tree<'a>,
    origins: Vec<Option<usize>>,
    searches: Vec<Searches>,
    /// Claimed boxes whose neighbours are still to be looked at.
    reached: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
struct Searches {
    count: u8,
    /// The origin and the force of the last search, which would find nothing new.
    last: Option<(u32, Force)>,
}

/// What a changed box can do to the boxes around it.
#[derive(Clone, Copy, PartialEq)]
struct Force {
    /// It takes a different amount of room on this axis.
    along: [bool; 2],
    /// It changed in a way that can pass through ancestors that keep their size, as margins and floats do.
    escapes: bool,
}

impl Blame<'_> {
    fn is_disturbed(&self, node: usize) -> bool {
        let suspects = self.suspects;
        !suspects.changes.geometry()[node].is_steady()
            || suspects.resized(node, X)
            || suspects.resized(node, Y)
    }

    fn claim(&mut self, node: usize, origin: usize) {
        if self.origins[node].is_none() {
            self.origins[node] = Some(origin);
            self.reached.push(node);
        }
    }

    fn spread(&mut self, origin: usize) {
        self.spread_from(origin, origin);
    }

    /// A positioned box takes its width from a distant ancestor, past others that may not have changed.
    fn claim_detached(&mut self) {
        let (tree, suspects) = (self.tree, self.suspects);
        let mut resizers = Heritage::new(None);
        for node in 1..tree.len() {
            let (above, resized) = (resizers.of(node), suspects.resized(node, X));
            let depends = suspects.roles[node].outside == Outside::Detached || suspects.yields[node];
            if let Some(origin) =
                above.filter(|_| depends && self.origins[node].is_none() && self.is_disturbed(node))
            {
                self.spread_from(node, origin);
            }
            resizers.leave(tree, node, self.origins[node].filter(|_| resized).or(above));
        }
    }

    fn spread_from(&mut self, start: usize, origin: usize) {
        self.origins[start] = Some(origin);
        self.reached.push(start);
        while let Some(node) = self.reached.pop() {
            self.spread_down(node, origin);
            self.spread_out(node, origin);
        }
    }

    /// Whether a style that can move boxes changed.
    fn is_relaid(&self, node: usize) -> bool {
        let content = &self.suspects.changes.content[node];
        let passive = Styles::VEILING | Styles::DECORATION | Styles::of(&[Property::Inset]);
        let inherited = content.styles & Styles::INHERITED;
        ((self.suspects.own_styles[node] | inherited) - passive).any()
            || content.font
            || content.styles.has(Property::GridTemplateColumns)
    }

    fn spread_down(&mut self, node: usize, origin: usize) {
        let (tree, suspects) = (self.tree, self.suspects);
        let reflows = self.is_relaid(node)
            || suspects.resized(node, X)
            || !tree.nodes[node].is_matched()
            || suspects.roles[node].outside == Outside::Inline;
        let taller = suspects.resized(node, Y);
        for child in tree.children(node) {
            let fills = || {
                suspects.stretches(child, Y)
                    || suspects.roles[node].inside == Inside::FlexColumn
                    || (node == origin || self.fills_height(child))
            };
            let realigns = node == origin
                || [node, child].iter().any(|&it| suspects.roles[it].outside != Outside::Block);
            let follows_height =
                || (suspects.moved(child, Y) && realigns) || (suspects.resized(child, Y) && fills());
            if suspects.inherits(child)
                || !tree.nodes[child].is_matched()
                || (self.is_disturbed(child) && (reflows || (taller && follows_height())))
                || (reflows && self.is_shell(child))
            {
                self.claim(child, origin);
            }
        }
    }

    /// Whether the box is as high as its parent on both sides, as with `height: 100%`.
    fn fills_height(&self, node: usize) -> bool {
        let changes = self.suspects.changes;
        let [own, parent] = [node, self.tree.parent(node)].map(|it| changes.geometry()[it].edges[Y]);
        changes.limit.allows(own.growth - parent.growth) && own.size > 0.6 * parent.size
    }

    /// Whether the box is an inline element, whose rectangle may stay while what is in it moves.
    fn is_shell(&self, node: usize) -> bool {
        self.suspects.roles[node].outside == Outside::Inline
            && self.tree.children(node).any(|child| self.is_disturbed(child))
    }

    fn force(&self, node: usize) -> Option<Force> {
        let suspects = self.suspects;
        let (content, role) = (&suspects.changes.content[node], suspects.roles[node]);
        let replaces = Styles::of(&[Property::Position, Property::Float, Property::Display]);
        let replaced = (content.styles & replaces).any() || content.came_or_went;
        if role.outside == Outside::Detached && !content.styles.has(Property::Position) {
            return None;
        }
        let anyhow = replaced || suspects.is_rewrapped(node) || self.is_relaid(node);
        let along = [X, Y].map(|axis| anyhow || suspects.resized(node, axis) || suspects.moved(node, axis));
        let sticks_out = || {
            let rects = self.tree.rects(node).zip(self.tree.rects(self.tree.parent(node)));
            rects.is_some_and(|(own, parent)| (0..2).any(|side| overhang(own[side], parent[side]) > 1.0))
        };
        let escapes = replaced
            || content.styles.has(Property::Margin)
            || (content.styles & Styles::OVERFLOW).any()
            || suspects.own_styles[node].has(Property::Padding)
            || suspects.own_styles[node].has(Property::BorderWidth)
            || (role.outside == Outside::Float && sticks_out());
        (along != [false; 2]).then_some(Force { along, escapes })
    }

    fn spread_out(&mut self, mut node: usize, origin: usize) {
        let (tree, suspects) = (self.tree, self.suspects);
        let Some(force) = self.force(node) else { return };
        let source = node;
        while node != 0 {
            let parent = tree.parent(node);
            if !self.may_search(parent, origin, force) {
                return;
            }
            self.spread_across(source, node, origin, force);
            let role = suspects.roles[parent];
            let inline = role.outside == Outside::Inline;
            let pulled = if suspects.yields[parent] {
                true
            } else if suspects.resized(parent, X) {
                force.along[X] && suspects.hugs[parent]
            } else {
                suspects.resized(parent, Y)
                    || (suspects.moved(parent, Y) && (force.escapes || role.outside != Outside::Block))
            };
            if pulled || (inline && self.is_disturbed(parent)) {
                self.claim(parent, origin);
            }
            // A cell's width is its column's, so it bears on the other rows.
            let passes = inline
                || (role.inside == Inside::TablePart && force.along[X])
                || (force.escapes && role.outside == Outside::Block && role.inside == Inside::Flow);
            if !passes {
                return;
            }
            node = parent;
        }
    }

    fn may_search(&mut self, parent: usize, origin: usize, force: Force) -> bool {
        let (searches, search) = (&mut self.searches[parent], Some((origin as u32, force)));
        let fresh = searches.count < SEARCHES_PER_PARENT && searches.last != search;
        if fresh {
            *searches = Searches { count: searches.count + 1, last: search };
        }
        fresh || {
            // The siblings have been searched enough, but the parent may still be unclaimed.
            let suspects = self.suspects;
            if suspects.resized(parent, Y) && !suspects.resized(parent, X) {
                self.claim(parent, origin);
            }
            false
        }
    }

    /// Claims the siblings of `node`, which is `source` or an ancestor that its force passed through.
    fn spread_across(&mut self, source: usize, node: usize, origin: usize, force: Force) {
        let (tree, suspects) = (self.tree, self.suspects);
        let floats = suspects.roles[source].outside == Outside::Float
            || suspects.changes.content[source].styles.has(Property::Float);
        let geometry = suspects.changes.geometry();
        let top = geometry[node].edges[Y].start;
        for sibling in tree.children(tree.parent(node)).filter(|&sibling| sibling != node) {
            let role = suspects.roles[sibling];
            let [moved, resized] =
                [Suspects::moved, Suspects::resized].map(|did| [X, Y].map(|it| did(suspects, sibling, it)));
            let follows = match role.outside {
                _ if role.inside == Inside::TablePart => {
                    force.along[X]
                        || resized[Y] && geometry[sibling].edges[Y].gap(geometry[node].edges[Y]) < -1.0
                }
                Outside::Inline => self.is_disturbed(sibling) || self.is_shell(sibling),
                Outside::Item => {
                    let beside = (geometry[sibling].edges[Y].start - top).abs() < 1.0;
                    let squeezed = suspects.growth(sibling, Y) * suspects.growth(node, Y) <= 0.0;
                    moved != [false; 2]
                        || (resized[X] && force.along[X])
                        || (resized[Y] && (beside || squeezed))
                }
                _ if floats && source == node => self.is_disturbed(sibling) || self.is_shell(sibling),
                Outside::Atom | Outside::Float => moved != [false; 2],
                Outside::Block | Outside::Detached if self.only_pushes(node, origin) => false,
                Outside::Block | Outside::Detached => {
                    resized == [false; 2] && [X, Y].iter().any(|&axis| moved[axis] && force.along[axis])
                }
            };
            if follows && role.inside == Inside::TablePart {
                self.claim_cells(sibling, origin);
            } else if follows {
                self.claim(sibling, origin);
            }
        }
    }

    /// Whether the origin may differ, and so must not cover up for a block that moved beside it. Margins
    /// collapse through an empty box, so one that fills or empties does move its neighbours.
    fn only_pushes(&self, node: usize, origin: usize) -> bool {
        self.suspects.changes.is_excused(origin)
            && self.tree.rects(node).is_some_and(|rects| rects.iter().all(|it| it.height > 0.0))
    }

    /// Claims what changed in a row or a group of rows.
    fn claim_cells(&mut self, part: usize, origin: usize) {
        let mut node = part;
        while self.tree.subtree(part).contains(&node) {
            if self.is_disturbed(node) {
                self.claim(node, origin);
            }
            let descend = self.suspects.roles[node].inside == Inside::TablePart
                && (node == part || self.tree.parent(node) == part);
            node = if descend { node + 1 } else { self.tree.subtree(node).end };
        }
    }

    /// Gives each box that was only carried along to the origin that last changed something before it.
    fn claim_pushed(&mut self) {
        let (tree, changes) = (self.tree, self.suspects.changes);
        for parent in 0..tree.len() {
            let mut pusher = self.origins[parent];
            for child in tree.children(parent) {
                let displaced =
                    changes.geometry()[child].edges.iter().any(|it| !changes.limit.allows(it.travel()));
                match self.origins[child] {
                    Some(origin) if self.force(child).is_some() => pusher = Some(origin),
                    None if displaced => self.origins[child] = pusher,
                    _ => {}
                }
            }
        }
    }
}
