//! Pictures of a page, in strips because a browser cannot capture a tall page whole.

use bytes::Bytes;

use crate::{Archive, ArchiveError, Size, Tile};

/// The height of every strip but a page's last. Strips start at multiples of it.
pub const STRIP_HEIGHT: u32 = 4096;
/// Screenshots stop at this width.
pub const MAX_STRIP_WIDTH: u32 = 8192;
/// Screenshots stop at this height. Boxes below it are still compared.
pub const MAX_SCREENSHOT_HEIGHT: u32 = 128 * STRIP_HEIGHT;

/// Strips of a page at one pixel for each CSS pixel, top to bottom. On a tall page they may cover
/// only the parts around a change.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Screenshot {
    pub page: Size,
    pub strips: Vec<Strip>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Strip {
    pub top: u32,
    pub height: u32,
    pub png: Bytes,
}

impl Size {
    /// Where each strip of a page of this size starts.
    pub fn strip_tops(self) -> impl Iterator<Item = u32> {
        (0..self.height.min(MAX_SCREENSHOT_HEIGHT)).step_by(STRIP_HEIGHT as usize)
    }
}

impl Archive {
    pub fn add_strips(&mut self, strips: Vec<Strip>) -> Vec<Tile> {
        strips
            .into_iter()
            .map(|Strip { top, height, png }| Tile { top, height, png: self.add_blob(png) })
            .collect()
    }

    pub fn strips<'a>(&self, tiles: impl IntoIterator<Item = &'a Tile>) -> Result<Vec<Strip>, ArchiveError> {
        tiles
            .into_iter()
            .map(|&Tile { top, height, png }| Ok(Strip { top, height, png: self.blob(png)? }))
            .collect()
    }
}
