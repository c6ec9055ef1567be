//! Puts a finding into words.

use webtest_format::{Flags, Rect};

use crate::edges::{X, Y, area, intersection, overhang};
use crate::findings::Finding;
use crate::paint::Paint;
use crate::styles::{self, Property, Styles};
use crate::suspects::Suspects;
use crate::tree::{AFTER, BEFORE};
use crate::{BoxState, Cause, CauseKind, StyleChange, selector};

/// How many characters of a page's text or of a style a sentence quotes.
const LONGEST_QUOTE: usize = 40;
/// How many boxes in and after a box are looked at to see whether it cuts off, spills or covers something.
const NEIGHBOURS: usize = 200;

pub fn describe(suspects: &Suspects, paints: &[Vec<Paint>; 2], finding: &Finding) -> Cause {
    let tree = &suspects.changes.tree;
    let origin = finding.origin;
    let subject = Subject { suspects, paints, origin };
    let sides = [BEFORE, AFTER];
    let elements = sides.map(|side| subject.element(side));
    let side = if elements[AFTER].is_some() { AFTER } else { BEFORE };
    let (snapshot, index) = (tree.sides[side], elements[side].unwrap_or(0));
    let (selector, within) = selector(snapshot, index);

    let own = suspects.own_styles[origin];
    let changed = if tree.is_text(origin) { own } else { suspects.changes.content[origin].styles };
    let styles: Vec<_> = (own.iter().chain((changed - own).iter()))
        .map(|property| {
            let [before, after] = sides.map(|side| tree.style(origin, side, property).to_owned());
            StyleChange { property: property.name().to_owned(), before, after }
        })
        .collect();

    let (kind, event) = subject.event();
    let mut sentence = format!("`{selector}` {event}");
    if let Some(StyleChange { property, before, after }) = styles.first().filter(|_| own.any()) {
        sentence += &format!(" (`{property}` {} to {})", quote(before), quote(after));
    }
    sentence += &match (finding.others, finding.push, finding.affected) {
        (others @ 1.., ..) => {
            format!(", and {} changed too", count(others, "other element", "other elements"))
        }
        (_, Some((shift, pushed)), _) => {
            format!(" and pushed {} {}", count(pushed, "box", "boxes"), direction(shift.map(|it| it as f32)))
        }
        _ => String::new(),
    };
    sentence.push('.');

    let [before, after] = sides.map(|side| subject.state(side, elements[side]?));
    let tag = snapshot.str(snapshot.boxes[index as usize].tag).to_owned();
    Cause { selector, within, tag, kind, before, after, styles, affected: finding.affected, sentence }
}

struct Subject<'a> {
    suspects: &'a Suspects<'a>,
    paints: &'a [Vec<Paint>; 2],
    origin: usize,
}

impl Subject<'_> {
    /// The index of the element to report, which for text is its parent.
    fn element(&self, side: usize) -> Option<u32> {
        let tree = &self.suspects.changes.tree;
        if !tree.is_text(self.origin) {
            return tree.nodes[self.origin].index[side];
        }
        (tree.entry(self.origin, side).map(|text| text.dom_parent))
            .or(tree.nodes[tree.parent(self.origin)].index[side])
    }

    fn state(&self, side: usize, index: u32) -> Option<BoxState> {
        let tree = &self.suspects.changes.tree;
        let snapshot = tree.sides[side];
        let element = &snapshot.boxes[index as usize];
        let rect =
            if element.flags.has(Flags::BOXLESS) { tree.rect(self.origin, side)? } else { element.rect };
        let [margin, border, padding] = [Property::Margin, Property::BorderWidth, Property::Padding]
            .map(|property| styles::sides(tree.columns[side].value(snapshot, element.style, property)));
        Some(BoxState { index, rect, margin, border, padding })
    }

    /// The kind of change, and a predicate that tells it.
    fn event(&self) -> (CauseKind, String) {
        let (changes, origin) = (self.suspects.changes, self.origin);
        let tree = &changes.tree;
        let (content, own) = (&changes.content[origin], self.suspects.own_styles[origin]);
        let [old, new] = [BEFORE, AFTER].map(|side| quote(tree.text(origin, side)));
        let plain = |kind, words: &str| (kind, words.to_owned());
        match tree.nodes[origin].boxed {
            [true, false] if tree.is_text(origin) => {
                (CauseKind::TextChanged, format!("lost the text “{old}”"))
            }
            [false, true] if tree.is_text(origin) => {
                (CauseKind::TextChanged, format!("gained the text “{new}”"))
            }
            [true, false] => plain(CauseKind::Disappeared, "disappeared"),
            [false, _] => plain(CauseKind::Appeared, "appeared"),
            _ if content.text => {
                let [old, new] = first_difference(tree.text(origin, BEFORE), tree.text(origin, AFTER));
                (CauseKind::TextChanged, format!("changed its text from “{old}” to “{new}”"))
            }
            _ if content.image => match tree.entry(origin, AFTER) {
                Some(it) if it.flags.has(Flags::BROKEN_IMAGE) => {
                    plain(CauseKind::ImageNotLoaded, "no longer loads its image")
                }
                _ => plain(CauseKind::Appeared, "now loads its image"),
            },
            _ if content.font && !own.any() => {
                let mut families = styles::families(tree.style(origin, BEFORE, Property::FontFamily));
                let family = families.find(|it| changes.lost_fonts.contains(it)).unwrap_or_default();
                (CauseKind::FontNotLoaded, format!("no longer loads the font “{}”", quote(&family)))
            }
            _ if (own & Styles::VEILING).any() && self.is_veiled() => {
                plain(CauseKind::MadeInvisible, "became invisible")
            }
            _ if (own & Styles::GENERATED).any() => {
                plain(CauseKind::GeneratedContentChanged, "has different generated content")
            }
            _ => {
                let (kind, words) = self.motion();
                match self.harm(kind) {
                    Some((harm, how)) if kind == CauseKind::Restyled => plain(harm, how),
                    Some((harm, how)) => (harm, format!("{words}, so that it {how}")),
                    None => (kind, words),
                }
            }
        }
    }

    fn is_veiled(&self) -> bool {
        let style = |property| self.suspects.changes.tree.style(self.origin, AFTER, property);
        style(Property::Opacity) == "0" || matches!(style(Property::Visibility), "hidden" | "collapse")
    }

    fn motion(&self) -> (CauseKind, String) {
        let (suspects, origin) = (self.suspects, self.origin);
        let (tree, geometry) = (&suspects.changes.tree, &suspects.changes.geometry());
        let edges = geometry[origin].edges;
        let text = if tree.is_text(origin) { "has text that " } else { "" };
        let resize = |axis: usize, how: &str| {
            let (old, growth) = (edges[axis].size, edges[axis].growth);
            let verb = if growth > 0.0 { "grew" } else { "shrank" };
            format!("{verb} from {} to {} px {how}", number(old), number(old + growth))
        };
        let rewrapped = tree.subtree(origin).take(NEIGHBOURS).find(|&node| suspects.is_rewrapped(node));
        let lines = rewrapped.map(|node| [BEFORE, AFTER].map(|side| tree.fragments(node, side).len()));
        let resized = [X, Y].map(|axis| suspects.resized(origin, axis));
        let moved = suspects.moved(origin, X) || suspects.moved(origin, Y);
        let (kind, words) = match (resized, lines) {
            (_, Some([old, new])) if !text.is_empty() || (resized == [false; 2] && !moved) => {
                let words = if old == new {
                    "has lines of text that changed".to_owned()
                } else {
                    format!("rewrapped from {old} to {}", count(new, "line", "lines"))
                };
                return (CauseKind::Rewrapped, words);
            }
            ([true, true], _) => {
                let size = |new: f32| edges.map(|it| number(it.size + it.growth * new)).join(" × ");
                (CauseKind::Resized, format!("changed size from {} to {} px", size(0.0), size(1.0)))
            }
            ([true, false], _) => (CauseKind::Resized, resize(X, "wide")),
            ([false, true], _) => (CauseKind::Resized, resize(Y, "high")),
            _ if moved || edges.iter().any(|it| !suspects.changes.limit.allows(it.shift)) => {
                (CauseKind::Moved, format!("moved {}", direction(edges.map(|it| it.shift))))
            }
            _ if suspects.own_styles[origin] == Styles::of(&[Property::Margin]) => {
                (CauseKind::Moved, "changed its spacing".to_owned())
            }
            _ if tree.children(origin).any(|it| suspects.moved(it, X) || suspects.moved(it, Y)) => {
                (CauseKind::Moved, "moved its content".to_owned())
            }
            _ if tree.children(origin).any(|it| !geometry[it].is_steady()) => {
                (CauseKind::Resized, "resized its content".to_owned())
            }
            _ => (CauseKind::Restyled, "looks different".to_owned()),
        };
        (kind, format!("{text}{words}"))
    }

    /// What the change newly does to content, if that is worse than the change itself.
    fn harm(&self, motion: CauseKind) -> Option<(CauseKind, &'static str)> {
        let (tree, origin) = (&self.suspects.changes.tree, self.origin);
        let [was, is] = self.paints.each_ref();
        let mut content = tree.subtree(origin).take(NEIGHBOURS).filter(|&node| was[node].inked);
        let own = tree.rects(origin)?;
        let newly = |test: &dyn Fn(Rect, Rect) -> bool, other: usize| {
            tree.rects(other).is_some_and(|it| !test(it[BEFORE], own[BEFORE]) && test(it[AFTER], own[AFTER]))
        };
        let spills = |text: Rect, own: Rect| overhang(text, own) > text.height.min(16.0) / 2.0;
        let covers =
            |other: Rect, own: Rect| area(intersection(other, own)) > area(other).min(area(own)) / 2.0;
        let mut siblings = tree.children(tree.parent(origin)).filter(|&node| node != origin).take(NEIGHBOURS);
        if content.clone().any(|node| tree.is_text(node) && is[node].cut && !was[node].cut) {
            Some((CauseKind::Clipped, "has its text cut off"))
        } else if content.any(|node| tree.is_text(node) && !is[node].scrolled_away && newly(&spills, node)) {
            Some((CauseKind::Overflowing, "no longer holds its text"))
        } else if motion != CauseKind::Restyled
            && is[origin].exposed
            && siblings.any(|node| is[node].inked && !tree.is_text(node) && newly(&covers, node))
        {
            Some((CauseKind::Overlapping, "overlaps a neighbour"))
        } else {
            None
        }
    }
}

fn count(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

fn number(pixels: f32) -> String {
    format!("{}", (pixels * 100.0).round() / 100.0)
}

/// Such as "right 4 px and down 16 px".
fn direction(shift: [f32; 2]) -> String {
    let largest = shift[X].abs().max(shift[Y].abs());
    let parts =
        shift.iter().zip([["left", "right"], ["up", "down"]]).filter(|(by, _)| by.abs() >= largest.min(1.0));
    let parts: Vec<_> =
        parts.map(|(&by, ways)| format!("{} {} px", ways[usize::from(by > 0.0)], number(by.abs()))).collect();
    parts.join(" and ")
}

/// The start of a page's text, with nothing in it that could pass for markup or steer a terminal.
fn quote(text: &str) -> String {
    let mut letters = text.chars().map(|letter| match letter {
        '`' => '\'',
        _ if letter.is_control() => ' ',
        _ => letter,
    });
    let mut quote: String = letters.by_ref().take(LONGEST_QUOTE).collect();
    quote.extend(letters.next().map(|_| '…'));
    quote
}

/// Quotes two texts from shortly before where they part.
fn first_difference(old: &str, new: &str) -> [String; 2] {
    let shared = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
    let skipped = if shared < LONGEST_QUOTE / 2 { 0 } else { shared - LONGEST_QUOTE / 4 };
    [old, new].map(|text| {
        let rest: String = text.chars().skip(skipped).take(LONGEST_QUOTE + 1).collect();
        format!("{}{}", if skipped > 0 { "…" } else { "" }, quote(&rest))
    })
}
