//! `pixels`: the screenshot, with the fuzziness of web-platform-tests.
//!
//! The pictures are the baseline's own. A fact is the hash of a strip as the browser gave it, which spares
//! decoding one that is the same, or else an area or a box whose pixels are excused.

use std::{collections::HashSet, fmt, str::FromStr};

use layout_diff::pixels::ExactDiff;
use webtest_format::{Check, Digest, Fact, Flags, LayoutBox, Rect, STRIP_HEIGHT, Snapshot, Strip, TEXT};
use webtest_results::Finding;

use crate::{Description, MAX_FINDINGS, Page, code, page};

const AREA: &str = "area";
/// The elements that can paint otherwise on each load while nothing else about them differs.
const PAINTERS: &[&str] =
    &["canvas", "embed", "iframe", "img", "marquee", "object", "progress", "svg", "video"];

/// Screenshots match if no more than `total_pixels` differ, and none by more than `max_difference` in a channel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fuzziness {
    pub max_difference: u8,
    pub total_pixels: u64,
}

/// Reads the `content` of a reftest's `<meta name=fuzzy>`. Of a range, the upper end counts.
impl FromStr for Fuzziness {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        fn limit<T: FromStr + Ord>(part: &str, name: &str) -> Option<T> {
            let range =
                part.split_once('=').map_or(Some(part), |(key, it)| (key.trim() == name).then_some(it))?;
            let (low, high) = range.split_once('-').unwrap_or((range, range));
            let (low, high): (T, T) = (low.trim().parse().ok()?, high.trim().parse().ok()?);
            (low <= high).then_some(high)
        }
        let parse = |first, second| {
            Some(Self {
                max_difference: limit(first, "maxDifference")?,
                total_pixels: limit(second, "totalPixels")?,
            })
        };
        (text.split_once(';').and_then(|(first, second)| match first.contains("totalPixels") {
            true => parse(second, first),
            false => parse(first, second),
        }))
        .ok_or("expected a difference up to 255 and a number of pixels, such as \"2;300\" or \"maxDifference=0-2;totalPixels=0-300\"")
    }
}

impl fmt::Display for Fuzziness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{};{}", self.max_difference, self.total_pixels)
    }
}

impl Fuzziness {
    pub fn allows(self, diff: &ExactDiff) -> bool {
        diff.count <= self.total_pixels && diff.greatest <= self.max_difference
    }
}

/// The fact by which a strip is known again.
pub fn fingerprint(strip: &Strip) -> Fact {
    Fact::new(format!("strip {}", strip.top), Digest::of(&strip.png).to_string())
}

/// The strips that a second replay should photograph: the first, and those with an element that paints by itself.
pub fn doubtful_strips(snapshot: &Snapshot) -> Vec<u32> {
    let is_doubtful =
        |it: &&LayoutBox| it.flags.has(Flags::UNSTABLE) || PAINTERS.contains(&snapshot.str(it.tag));
    let rects = Vec::from_iter(snapshot.boxes.iter().filter(is_doubtful).map(|it| it.rect));
    let holds = |top: u32, rect: &Rect| rect.bottom() > top as f32 && rect.y < (top + STRIP_HEIGHT) as f32;
    snapshot.page.strip_tops().filter(|&top| top == 0 || rects.iter().any(|it| holds(top, it))).collect()
}

/// The areas that are not compared, as one side knows them.
pub fn masks(page: &Page, facts: &[Fact]) -> Vec<Rect> {
    let excused = facts.iter().filter(|it| it.excused).filter_map(|it| match it.key.as_str() {
        AREA => match it.value.split(' ').map(str::parse).collect::<Result<Vec<f32>, _>>().ok()?[..] {
            [x, y, width, height] => Some(Rect { x, y, width, height }),
            _ => None,
        },
        _ => Some(page.at(it.place).rect),
    });
    // An unstable container may be most of the page, so only a box with nothing in it is masked.
    let boxes = (0..).zip(&page.snapshot.boxes).filter(|&(place, it)| match page.ignores(place) {
        true => !page.ignores(it.parent) || overlap(it.rect, page.at(it.parent).rect) < area(it.rect),
        false => it.flags.has(Flags::UNSTABLE) && is_leaf(page.snapshot, place),
    });
    excused.chain(boxes.map(|(_, it)| it.rect)).collect()
}

/// Excuses what differs between two replays: all of a box that paints by itself, else just the region.
pub fn mark_unstable(snapshot: &Snapshot, facts: &mut Vec<Fact>, diff: &ExactDiff) {
    let mut areas = Vec::from_iter(diff.regions.iter().take(MAX_FINDINGS).flat_map(|&region| {
        let blamed = &snapshot.boxes[blame(snapshot, region) as usize];
        let is_painter = PAINTERS.contains(&snapshot.str(blamed.tag));
        [Some(region), is_painter.then_some(blamed.rect)].into_iter().flatten()
    }));
    areas.extend(diff.regions.iter().skip(MAX_FINDINGS).copied().reduce(Rect::union));
    let mut known = HashSet::new();
    let values = areas.into_iter().map(|Rect { x, y, width, height }| format!("{x} {y} {width} {height}"));
    facts.extend(
        values.filter(|it| known.insert(it.clone())).map(|it| Fact { excused: true, ..Fact::new(AREA, it) }),
    );
}

/// A finding for each box with differing pixels, the largest first. The first tells the two numbers that
/// fuzziness limits, which are only lower bounds if the diff `is_partial`.
pub fn findings([then, now]: [&Page; 2], diff: &ExactDiff, is_partial: bool) -> Vec<Finding> {
    let mut regions = diff.regions.clone();
    regions.sort_by(|a, b| area(*b).total_cmp(&area(*a)));
    let mut blamed: Vec<(u32, Rect)> = Vec::new();
    for region in regions.into_iter().take(MAX_FINDINGS) {
        let place = blame(now.snapshot, region);
        match blamed.iter_mut().find(|it| it.0 == place) {
            Some((_, bounds)) => *bounds = bounds.union(region),
            None => blamed.push((place, region)),
        }
    }
    let finding = |(place, bounds): (u32, Rect)| {
        let (selector, _) = layout_diff::selector(now.snapshot, place);
        let Rect { x, y, width, height } = bounds;
        let said = Description {
            label: format!("{} is painted differently", code(now.snapshot.str(now.at(place).tag))),
            sentence: format!(
                "`{selector}` is painted differently, within {width} × {height} px at ({x}, {y})."
            ),
            ..Description::default()
        };
        let found = page::finding(Check::Pixels, said, [then, now], [None, Some(place)]);
        Finding { before: Some(bounds), after: Some(bounds), ..found }
    };
    let (old, new) = (then.snapshot.page, now.snapshot.page);
    let resized = (old != new).then(|| {
        let sentence = format!("The page is {new} px, and was {old}.");
        let said = Description { label: "The page's size".into(), sentence, ..Description::default() };
        page::finding(Check::Pixels, said, [then, now], [None; 2])
    });
    let mut findings = Vec::from_iter(resized.into_iter().chain(blamed.into_iter().map(finding)));
    if let Some(first) = findings.first_mut() {
        let (bound, ExactDiff { count, greatest, .. }) = (if is_partial { "at least " } else { "" }, diff);
        first.sentence += &format!(" In all {bound}{count} px differ, by up to {greatest} of 255.");
    }
    findings
}

/// The element that a region fits best: the one whose box or text shares most of their joint area with it.
fn blame(snapshot: &Snapshot, region: Rect) -> u32 {
    let shows = |it: &LayoutBox| {
        snapshot.style_of(it, "visibility") != Some("hidden") && snapshot.style_of(it, "opacity") != Some("0")
    };
    let fits = (0..).zip(&snapshot.boxes).filter_map(|(place, it)| {
        let shared = overlap(it.rect, region);
        let owner = if snapshot.str(it.tag) == TEXT { it.parent } else { place };
        (shared > 0.0 && shows(it)).then(|| (shared / (area(it.rect) + area(region) - shared), owner))
    });
    fits.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, owner)| owner)
}

fn is_leaf(snapshot: &Snapshot, place: u32) -> bool {
    snapshot.boxes.get(place as usize + 1).is_none_or(|next| next.parent != place)
}

fn area(rect: Rect) -> f32 {
    rect.width * rect.height
}

fn overlap(a: Rect, b: Rect) -> f32 {
    (a.right().min(b.right()) - a.x.max(b.x)).max(0.0) * (a.bottom().min(b.bottom()) - a.y.max(b.y)).max(0.0)
}
