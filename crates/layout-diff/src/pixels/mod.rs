//! A pixel diff that overlooks anti-aliasing. It holds one strip of each screenshot at a time.

mod exact;
mod image;

use std::collections::BTreeMap;

use webtest_format::{Rect, Screenshot, Strip};

pub use exact::ExactDiff;
pub(crate) use image::Image;
pub use image::PixelError;

/// Colours whose channels are all this close look the same.
const SAME_COLOR: u8 = 3;
/// Browser versions round shadows and gradients differently, by up to this much.
const ROUNDED_COLOR: u8 = 8;
/// Differences in touching squares of this many pixels form one region.
const CELL: usize = 16;

/// How two screenshots differ.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PixelDiff {
    /// How many pixels differ. One that only one side has counts.
    pub count: u64,
    /// The bounds of each cluster of differing pixels, in page coordinates, strip by strip.
    pub regions: Vec<Rect>,
    /// For each strip with a difference, a transparent PNG on which the differing pixels are red.
    pub overlays: Vec<Strip>,
}

/// Compares the strips that both screenshots have.
pub fn diff(before: &Screenshot, after: &Screenshot) -> Result<PixelDiff, PixelError> {
    let mut diff = PixelDiff::default();
    for (old, new) in shared_strips(before, after).filter(|(old, new)| old.png != new.png) {
        let images = [Image::decode(&old.png)?, Image::decode(&new.png)?];
        let [width, height] = extent(&images);
        let mut marks = vec![0; width * height];
        let mut cells = BTreeMap::new();
        for (x, y, _) in differences(&images).filter(|it| it.2 == Difference::Plain) {
            marks[y * width + x] = 1;
            diff.count += 1;
            let pixel = Rect { x: x as f32, y: old.top as f32 + y as f32, width: 1.0, height: 1.0 };
            let bounds = cells.entry((y / CELL, x / CELL)).or_insert(pixel);
            *bounds = bounds.union(pixel);
        }
        if !cells.is_empty() {
            diff.regions.extend(clusters(cells));
            let png = image::overlay(&marks, width, height);
            diff.overlays.push(Strip { top: old.top, height: height as u32, png });
        }
    }
    Ok(diff)
}

pub(crate) fn shared_strips<'a>(
    before: &'a Screenshot,
    after: &'a Screenshot,
) -> impl Iterator<Item = (&'a Strip, &'a Strip)> {
    let by_top: BTreeMap<_, _> = after.strips.iter().map(|strip| (strip.top, strip)).collect();
    before.strips.iter().filter_map(move |old| Some((old, *by_top.get(&old.top)?)))
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Difference {
    /// Anti-aliasing could explain it. An edge that is smoothed differently, or lies a fraction of a pixel
    /// away, only blends colours that the other picture has next to that pixel.
    Faint,
    Plain,
}

/// The width and height that hold both pictures.
pub(crate) fn extent([before, after]: &[Image; 2]) -> [usize; 2] {
    [before.width.max(after.width), before.height.max(after.height)]
}

/// The column and row of each pixel that differs.
pub(crate) fn differences(images: &[Image; 2]) -> impl Iterator<Item = (usize, usize, Difference)> {
    let ([before, after], [width, height]) = (images, extent(images));
    let difference = move |x, y| match (before.get(x, y), after.get(x, y)) {
        (Some(old), Some(new)) if (0..3).all(|at| old[at].abs_diff(new[at]) <= SAME_COLOR) => None,
        (Some(old), Some(new)) if is_blend(new, before, x, y) && is_blend(old, after, x, y) => {
            Some(Difference::Faint)
        }
        (None, None) => None,
        _ => Some(Difference::Plain),
    };
    (0..height)
        .filter(move |&y| before.row(y) != after.row(y))
        .flat_map(move |y| (0..width).filter_map(move |x| Some((x, y, difference(x, y)?))))
}

/// Whether `color` lies between the colours of `image` around a pixel.
fn is_blend(color: image::Color, image: &Image, x: usize, y: usize) -> bool {
    let (mut low, mut high) = ([u8::MAX; 3], [0; 3]);
    for near_y in y.saturating_sub(1)..=y + 1 {
        for near in (x.saturating_sub(1)..=x + 1).filter_map(|near_x| image.get(near_x, near_y)) {
            for channel in 0..3 {
                low[channel] = low[channel].min(near[channel]);
                high[channel] = high[channel].max(near[channel]);
            }
        }
    }
    (0..3).all(|channel| {
        // A thin stroke that straddles two pixels is paler than the same stroke on one.
        let slack = ROUNDED_COLOR.max((high[channel] - low[channel]) / 2);
        (low[channel].saturating_sub(slack)..=high[channel].saturating_add(slack)).contains(&color[channel])
    })
}

/// Joins the bounds of cells that touch.
fn clusters(mut cells: BTreeMap<(usize, usize), Rect>) -> Vec<Rect> {
    let mut clusters = Vec::new();
    while let Some((first, mut bounds)) = cells.pop_first() {
        let mut frontier = vec![first];
        while let Some((row, column)) = frontier.pop() {
            for row in row.saturating_sub(1)..=row + 1 {
                for column in column.saturating_sub(1)..=column + 1 {
                    if let Some(rect) = cells.remove(&(row, column)) {
                        bounds = bounds.union(rect);
                        frontier.push((row, column));
                    }
                }
            }
        }
        clusters.push(bounds);
    }
    clusters
}
