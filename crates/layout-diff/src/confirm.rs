//! Asks two screenshots whether a change shows.

use std::ops::Range;

use webtest_format::{Rect, Screenshot};

use crate::findings::Evidence;
use crate::pixels::{self, Image};

/// Pixels are counted in squares of this size.
const CELL: usize = 4;
/// Shadows, outlines and overhanging glyphs paint this far outside a box.
const HALO: f32 = 2.0;
/// With this many cells that differ faintly, away from every change, the two browsers draw differently.
const NOISY_CELLS: u32 = 24;

#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    Shows,
    DoesNotShow,
    /// The screenshots do not cover it.
    Unknown,
}

/// What the pixels say of each change.
pub fn look(evidence: &[&Evidence], before: &Screenshot, after: &Screenshot) -> Vec<Sight> {
    let mut shows = vec![false; evidence.len()];
    let mut seen = Vec::new();
    let bounds: Vec<_> = evidence.iter().map(|it| it.bounds()).collect();
    for (old, new) in pixels::shared_strips(before, after) {
        let top = old.top as f32;
        let rows = top..top + old.height.max(new.height) as f32;
        let touches = |it: &Rect| it.y - HALO < rows.end && it.bottom() + HALO > rows.start;
        let open: Vec<_> =
            (0..shows.len()).filter(|&at| !shows[at] && bounds[at].as_ref().is_some_and(touches)).collect();
        if open.is_empty() {
            continue;
        }
        let (Ok(old), Ok(new)) = (Image::decode(&old.png), Image::decode(&new.png)) else { continue };
        let images = [old, new];
        let map = Map::new(&images, top);
        seen.push(Rect { x: 0.0, y: top, width: map.width as f32, height: map.height as f32 });
        let near_changes: u32 = bounds.iter().flatten().map(|&it| map.faint.count(map.cells(it))).sum();
        let noisy = map.faint.total().saturating_sub(near_changes) >= NOISY_CELLS;
        for at in open {
            let strict = !noisy || evidence[at].subtle;
            shows[at] = evidence[at].regions.iter().any(|&region| {
                map.plain.count(map.cells(region)) > 0 || (strict && map.faint.count(map.cells(region)) > 0)
            });
        }
    }
    seen.sort_by(|a, b| a.y.total_cmp(&b.y));
    let page = [before.page.width.max(after.page.width), before.page.height.max(after.page.height)];
    let sight = |(shows, bounds): (bool, Option<Rect>)| match bounds {
        _ if shows => Sight::Shows,
        Some(bounds) if is_covered(bounds, &seen, page.map(|it| it as f32)) => Sight::DoesNotShow,
        _ => Sight::Unknown,
    };
    shows.into_iter().zip(bounds).map(sight).collect()
}

impl Evidence {
    pub fn bounds(&self) -> Option<Rect> {
        self.regions.iter().copied().reduce(Rect::union)
    }
}

/// Whether the strips, sorted from the top, hold all of `bounds` that is on the page.
fn is_covered(bounds: Rect, strips: &[Rect], [width, height]: [f32; 2]) -> bool {
    let (top, right) = (bounds.y.max(0.0), bounds.right().min(width));
    let reached = strips.iter().fold(top, |reached, strip| {
        if strip.y <= reached && strip.width >= right { reached.max(strip.bottom()) } else { reached }
    });
    reached > top && reached >= bounds.bottom().min(height) && bounds.x < width
}

/// Where two strips differ.
struct Map {
    top: f32,
    width: usize,
    height: usize,
    /// Cells that differ by more than anti-aliasing.
    plain: Counts,
    /// Cells that differ by no more than that.
    faint: Counts,
}

impl Map {
    fn new(images: &[Image; 2], top: f32) -> Self {
        let [width, height] = pixels::extent(images);
        let (columns, rows) = (width.div_ceil(CELL), height.div_ceil(CELL));
        let mut cells = vec![None; columns * rows];
        for (x, y, difference) in pixels::differences(images) {
            let cell = &mut cells[y / CELL * columns + x / CELL];
            *cell = Some(difference).max(*cell);
        }
        let [plain, faint] = [pixels::Difference::Plain, pixels::Difference::Faint]
            .map(|wanted| Counts::new(columns, cells.iter().map(|&cell| cell == Some(wanted))));
        Self { top, width, height, plain, faint }
    }

    /// The columns and rows of the cells under a region.
    fn cells(&self, region: Rect) -> [Range<usize>; 2] {
        let span = |start: f32, end: f32, length: usize| {
            let cell = |at: f32| at.clamp(0.0, length as f32) / CELL as f32;
            let first = cell(start - HALO).floor() as usize;
            if start - HALO >= length as f32 {
                0..0
            } else {
                first..first.max(cell(end + HALO).ceil() as usize)
            }
        };
        [
            span(region.x, region.right(), self.width),
            span(region.y - self.top, region.bottom() - self.top, self.height),
        ]
    }
}

/// A summed-area table, which counts the marked cells of any rectangle in constant time.
struct Counts {
    stride: usize,
    sums: Vec<u32>,
}

impl Counts {
    fn new(columns: usize, marks: impl Iterator<Item = bool>) -> Self {
        let stride = columns + 1;
        let mut sums = vec![0; stride];
        let mut in_row = 0;
        for (at, marked) in marks.enumerate() {
            if at % columns == 0 {
                in_row = 0;
                sums.push(0);
            }
            in_row += u32::from(marked);
            sums.push(sums[sums.len() - stride] + in_row);
        }
        Self { stride, sums }
    }

    fn count(&self, [columns, rows]: [Range<usize>; 2]) -> u32 {
        let sum = |column: usize, row: usize| self.sums[row * self.stride + column];
        sum(columns.end, rows.end) + sum(columns.start, rows.start)
            - sum(columns.start, rows.end)
            - sum(columns.end, rows.start)
    }

    fn total(&self) -> u32 {
        self.sums[self.sums.len() - 1]
    }
}
