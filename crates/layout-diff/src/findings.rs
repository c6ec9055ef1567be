//! Sums up what each origin did: how much a person would notice, and where pixels could tell.

use foldhash::HashMap;
use webtest_format::Rect;

use crate::edges::{X, Y, area, outset};
use crate::paint::Paint;
use crate::styles::{Property, Styles};
use crate::suspects::Suspects;
use crate::tree::{AFTER, BEFORE, Heritage};

/// More changes of one sort than this are reported as one.
const MOST_ALIKE: usize = 10;
/// Each list of causes stops here. Its last cause stands for the rest.
const MOST_CAUSES: usize = 100;
/// A box that moves this far is as noticeable as one that appears.
const OBVIOUS_SHIFT: f32 = 16.0;
/// How far from its box a list marker or generated content is looked for.
const MARKER_REACH: f32 = 64.0;

/// An origin with all that it did.
pub struct Finding {
    pub origin: usize,
    /// How many other boxes changed or moved.
    pub affected: usize,
    /// The commonest displacement among the boxes that were only pushed, and how many had it.
    pub push: Option<([i32; 2], usize)>,
    /// How many other origins this one stands for.
    pub others: usize,
    pub evidence: Evidence,
    notice: f32,
    /// Something that it claimed exceeds the tolerance.
    real: bool,
}

/// What a change should look like in a screenshot.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Evidence {
    /// Where pixels change if the change shows.
    pub regions: Vec<Rect>,
    /// Something that paints changed.
    pub inked: bool,
    /// Some of it is where no screenshot shows it.
    pub out_of_view: bool,
    /// The change may be as slight as anti-aliasing, as with a thicker border or one other letter.
    pub subtle: bool,
    /// Pixels that differ there are not its doing: it is hidden, or what is around it changed anyway.
    pub blameless: bool,
}

impl Finding {
    fn absorb(&mut self, other: Self) {
        self.affected += other.affected + 1;
        self.push = None;
        self.notice += other.notice;
        let evidence = &mut self.evidence;
        evidence.regions.extend(other.evidence.regions);
        evidence.inked |= other.evidence.inked;
        evidence.out_of_view |= other.evidence.out_of_view;
        evidence.subtle |= other.evidence.subtle;
        evidence.blameless |= other.evidence.blameless;
    }
}

/// The findings that paint and those that do not, each most noticeable first.
pub fn findings(
    suspects: &Suspects,
    origins: &[Option<usize>],
    paints: &[Vec<Paint>; 2],
) -> [Vec<Finding>; 2] {
    let mut findings = tally(suspects, origins, paints);
    findings.retain(|it| it.real);
    for it in &mut findings {
        it.notice *= credibility(suspects, origins, it.origin);
    }
    let blank = findings.extract_if(.., |it| !it.evidence.inked).collect();
    [findings, blank].map(|findings| shorten(suspects, findings))
}

fn tally(suspects: &Suspects, origins: &[Option<usize>], paints: &[Vec<Paint>; 2]) -> Vec<Finding> {
    let changes = suspects.changes;
    let tree = &changes.tree;
    let starts = (0..tree.len()).filter(|&node| origins[node] == Some(node));
    let mut findings = Vec::with_capacity(starts.clone().count());
    let mut slots = vec![0; tree.len()];
    for origin in starts {
        slots[origin] = findings.len();
        let adrift = changes.geometry()[tree.parent(origin)].edges.iter().any(|it| it.shift.abs() > 0.5);
        let hidden = paints.iter().all(|side| !side[origin].exposed);
        let evidence = Evidence { blameless: adrift || hidden, ..Evidence::default() };
        findings.push(Finding {
            origin,
            affected: 0,
            push: None,
            others: 0,
            evidence,
            notice: 0.0,
            real: false,
        });
    }
    let mut pushes = HashMap::<(usize, [i32; 2]), usize>::default();
    for (node, repainter) in repainters(suspects, origins, paints).enumerate() {
        let paint = [BEFORE, AFTER].map(|side| paints[side][node]);
        if let Some(origin) = repainter {
            witness(suspects, &mut findings[slots[origin]], node, paint, true);
        }
        let Some(origin) = origins[node] else { continue };
        let finding = &mut findings[slots[origin]];
        let geometry = &changes.geometry()[node];
        let repaints = changes.repaints(node) || !tree.nodes[node].is_matched();
        let counts = !changes.is_excused(node) && (changes.repaints(node) || !geometry.is_steady());
        // What follows from a box that may differ is let off, unless it is a change of content.
        finding.real |= counts
            && (!changes.is_excused(origin)
                || changes.repaints(node)
                || (!tree.nodes[origin].ignored && geometry.strays()));
        let displaced = geometry.edges.iter().any(|it| !changes.limit.allows(it.travel()));
        if !(repaints || displaced || !geometry.is_steady()) {
            continue;
        }
        witness(suspects, finding, node, paint, repaints || geometry.lines_differ);
        if node != origin {
            finding.affected += 1;
            if displaced
                && !suspects.resized(node, X)
                && !suspects.resized(node, Y)
                && !tree.subtree(origin).contains(&node)
            {
                let shift = geometry.edges.map(|it| it.shift.round() as i32);
                let count = pushes.entry((origin, shift)).or_default();
                *count += 1;
                if finding.push.is_none_or(|(_, most)| *count > most) {
                    finding.push = Some((shift, *count));
                }
            }
        }
    }
    findings
}

/// For each box that looks different because of an ancestor, the origin that answers for it. The ancestor
/// changed how all of its subtree is painted, or how much of the box is in view.
fn repainters(
    suspects: &Suspects,
    origins: &[Option<usize>],
    paints: &[Vec<Paint>; 2],
) -> impl Iterator<Item = Option<usize>> {
    let changes = suspects.changes;
    let tree = &changes.tree;
    let mut heritage = Heritage::new((None, None));
    (0..tree.len()).map(move |node| {
        let (outer_veil, outer_holder) = heritage.of(node);
        let veiling = (changes.deciding_styles(node) & (Styles::VEILING | Styles::OVERFLOW)).any();
        let veil = if veiling && !changes.is_excused(node) { origins[node] } else { outer_veil };
        let holder = origins[node].or(outer_holder);
        heritage.leave(tree, node, (veil, holder));
        let uncovered = (paints[BEFORE][node].in_view - paints[AFTER][node].in_view).abs() > 0.01;
        // The root is its own parent.
        let above = if node == 0 { veil } else { outer_veil };
        above.or(holder.filter(|_| uncovered && tree.nodes[node].is_matched()))
    })
}

/// Adds what a changed box shows to a finding.
fn witness(suspects: &Suspects, finding: &mut Finding, node: usize, paint: [Paint; 2], repaints: bool) {
    let changes = suspects.changes;
    let evidence = &mut finding.evidence;
    let inked = paint.iter().any(|it| it.inked);
    let rects = [BEFORE, AFTER].map(|side| changes.tree.rect(node, side));
    if changes.tree.nodes[node].ignored || !(inked || node == finding.origin) {
        return;
    }
    let edges = changes.geometry()[node].edges;
    match rects {
        // An ancestor that only got longer looks the same above its old end.
        [Some(old), Some(_)]
            if !repaints && node != finding.origin && edges[X].travel() == 0.0 && edges[Y].shift == 0.0 =>
        {
            let y = old.bottom() + edges[Y].growth.min(0.0);
            evidence.regions.push(Rect { y, height: edges[Y].growth.abs(), ..old });
        }
        [old, new] => {
            let has_marker = |side| changes.tree.style(node, side, Property::Display) == "list-item";
            let paints_outside = (changes.content[node].styles & Styles::GENERATED).any()
                || has_marker(BEFORE) != has_marker(AFTER);
            let reach = if paints_outside { MARKER_REACH } else { 0.0 };
            if evidence.regions.is_empty() {
                // Most findings never get more, and there may be one for every box.
                evidence.regions.reserve_exact(2);
            }
            evidence
                .regions
                .extend(old.into_iter().chain(new.filter(|_| new != old)).map(|it| outset(it, reach)));
            // What a sliver pushes moves too little to count, yet may be all that shows of its coming or going.
            if inked && old.xor(new).is_some_and(|it| changes.limit.allows(it.width.min(it.height))) {
                let tree = &changes.tree;
                evidence.regions.extend(tree.rect(tree.parent(node), tree.latest(node)));
            }
        }
    }
    if inked {
        evidence.inked = true;
        evidence.out_of_view |= paint.iter().any(|it| it.inked && it.scrolled_away);
        let coarse = Styles::of(&[Property::Padding, Property::FontFamily, Property::FontSize]);
        evidence.subtle |= changes.content[node].text || (changes.deciding_styles(node) - coarse).any();
        let size = rects.into_iter().flatten().map(area).fold(0.0, f32::max).sqrt();
        let travel = edges[X].travel().max(edges[Y].travel());
        finding.notice += size * if repaints { 1.0 } else { (travel / OBVIOUS_SHIFT).min(1.0) };
    }
}

/// A change of style or content is more surely a cause than a new rectangle is. One inside a box that
/// something else resized may be no more than a script's answer to that.
fn credibility(suspects: &Suspects, origins: &[Option<usize>], origin: usize) -> f32 {
    let parent = suspects.changes.tree.parent(origin);
    let answers = origins[parent].is_some_and(|other| other != origin)
        && suspects.resized(parent, X)
        && !suspects.yields[parent];
    (if suspects.has_own_change(origin) { 16.0 } else { 1.0 }) * if answers { 0.02 } else { 1.0 }
}

/// Ranks findings, and folds those on one element, those that are many and alike, and those past the limit.
fn shorten(suspects: &Suspects, mut findings: Vec<Finding>) -> Vec<Finding> {
    let tree = &suspects.changes.tree;
    let rank = |findings: &mut Vec<Finding>| findings.sort_by(|a, b| b.notice.total_cmp(&a.notice));
    let element = |node| if tree.is_text(node) { tree.parent(node) } else { node };
    let sort = |node: usize| {
        let (owner, side) = (element(node), tree.latest(node));
        // Comparing two empty strings is slow on some processors, since their pointers dangle.
        let class =
            tree.entry(owner, side).filter(|it| it.class != 0).map(|it| tree.sides[side].str(it.class));
        let content = &suspects.changes.content[node];
        (
            tree.tag(owner),
            class,
            tree.nodes[node].boxed,
            suspects.own_styles[node],
            content.text,
            content.image,
        )
    };
    rank(&mut findings);
    let mut numbers = HashMap::default();
    let number = |finding: &Finding| {
        let next = numbers.len();
        *numbers.entry(sort(finding.origin)).or_insert(next)
    };
    let sorts: Vec<_> = findings.iter().map(number).collect();
    let mut alike = vec![0; numbers.len()];
    sorts.iter().for_each(|&sort| alike[sort] += 1);
    let (mut by_element, mut by_sort) = (HashMap::<_, usize>::default(), vec![None::<usize>; numbers.len()]);
    let mut kept = Vec::<Finding>::new();
    for (finding, sort) in findings.into_iter().zip(sorts) {
        let element = element(finding.origin);
        if let Some(&at) = by_element.get(&element) {
            kept[at].absorb(finding);
        } else if let Some(at) = by_sort[sort].filter(|_| alike[sort] > MOST_ALIKE) {
            kept[at].absorb(finding);
            kept[at].others += 1;
        } else {
            by_element.insert(element, kept.len());
            by_sort[sort] = Some(kept.len());
            kept.push(finding);
        }
    }
    rank(&mut kept);
    for finding in kept.split_off(kept.len().min(MOST_CAUSES)) {
        kept[MOST_CAUSES - 1].others += finding.others + 1;
        kept[MOST_CAUSES - 1].absorb(finding);
    }
    kept
}
