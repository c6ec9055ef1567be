//! A pixel diff that overlooks nothing but the areas that it is told to.

use std::{collections::BTreeMap, ops::Range};

use webtest_format::{Rect, Strip};

use super::{CELL, Image, PixelError, clusters, extent};

/// How some strips differ.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ExactDiff {
    /// How many pixels differ. One that only one side has counts, as differing by the most that is possible.
    pub count: u64,
    /// The greatest difference in any channel of any pixel.
    pub greatest: u8,
    /// The bounds of each cluster of differing pixels, in page coordinates.
    pub regions: Vec<Rect>,
}

impl ExactDiff {
    /// Adds how two strips with one top differ outside `masks`.
    pub fn add(&mut self, before: &Strip, after: &Strip, masks: &[Rect]) -> Result<(), PixelError> {
        let images = [Image::decode(&before.png)?, Image::decode(&after.png)?];
        let ([old, new], [width, height], top) = (&images, extent(&images), after.top as f32);
        let span = |start: f32, end: f32, limit: usize| -> Range<usize> {
            let end = limit.min(end.ceil() as usize);
            end.min(start as usize)..end
        };
        let mut masked = vec![false; width * height];
        for mask in masks {
            for y in span(mask.y - top, mask.bottom() - top, height) {
                masked[y * width..][span(mask.x, mask.right(), width)].fill(true);
            }
        }
        let mut cells = BTreeMap::new();
        for (y, x) in (0..height).flat_map(|y| (0..width).map(move |x| (y, x))) {
            let difference = match (old.get(x, y), new.get(x, y)) {
                (old, new) if old == new || masked[y * width + x] => continue,
                (Some(old), Some(new)) => (0..3).map(|at| old[at].abs_diff(new[at])).fold(0, u8::max),
                _ => u8::MAX,
            };
            (self.count, self.greatest) = (self.count + 1, self.greatest.max(difference));
            let pixel = Rect { x: x as f32, y: top + y as f32, width: 1.0, height: 1.0 };
            let bounds = cells.entry((y / CELL, x / CELL)).or_insert(pixel);
            *bounds = bounds.union(pixel);
        }
        self.regions.extend(clusters(cells));
        Ok(())
    }
}
