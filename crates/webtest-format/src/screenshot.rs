//! Pictures of a page, in strips because a browser cannot capture a tall page whole.

use std::{
    collections::{HashMap, hash_map::Entry},
    io::{Cursor, Read},
};

use brotli::enc::BrotliEncoderParams;
use bytes::Bytes;
use png::{BitDepth, ColorType};

use crate::{Archive, ArchiveError, Encoding, Size, Tile};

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
        let tile = |Strip { top, height, png }| Tile {
            top,
            height,
            image: self.add_blob(png),
            encoding: Encoding::Png,
        };
        strips.into_iter().map(tile).collect()
    }

    pub fn strips<'a>(&self, tiles: impl IntoIterator<Item = &'a Tile>) -> Result<Vec<Strip>, ArchiveError> {
        let strip = |&Tile { top, height, image, encoding }| {
            let stored = self.blob(image)?;
            let png = match encoding {
                Encoding::Png => Some(stored),
                Encoding::Brotli { width } => unpack(&stored, Size { width, height }).map(Bytes::from),
            };
            Ok(Strip { top, height, png: png.ok_or_else(|| image.damaged("it is not a valid tile"))? })
        };
        tiles.into_iter().map(strip).collect()
    }

    /// Stores screenshots with Brotli where that is smaller. PNG looks back only eight rows of a page
    /// for repeats, and so misses those of text, which Brotli stores in a fifth of the space.
    pub fn pack_screenshots(&mut self) -> Result<(), ArchiveError> {
        let mut baselines = self.test.baselines.clone();
        let tiles = baselines.iter_mut().flat_map(|it| &mut it.snapshots).flat_map(|it| &mut it.screenshot);
        let mut done = HashMap::new();
        for tile in tiles.filter(|tile| tile.encoding == Encoding::Png) {
            (tile.image, tile.encoding) = *match done.entry(tile.image) {
                Entry::Occupied(earlier) => earlier.into_mut(),
                Entry::Vacant(place) => {
                    let png = self.blob(tile.image)?;
                    place.insert(
                        match pack(&png, tile.height).filter(|(packed, _)| packed.len() < png.len()) {
                            Some((packed, width)) => (self.add_blob(packed), Encoding::Brotli { width }),
                            None => (tile.image, Encoding::Png),
                        },
                    )
                }
            };
        }
        self.test.baselines = baselines;
        Ok(())
    }
}

fn is_a_strip(size: Size) -> bool {
    size.width <= MAX_STRIP_WIDTH && size.height <= STRIP_HEIGHT
}

/// The compressed pixels and their width, if the PNG is an opaque strip of this height.
fn pack(png: &[u8], height: u32) -> Option<(Vec<u8>, u32)> {
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info().ok()?;
    let size = Size { width: reader.info().width, height: reader.info().height };
    if reader.output_color_type() != (ColorType::Rgba, BitDepth::Eight)
        || size.height != height
        || !is_a_strip(size)
    {
        return None;
    }
    let mut rgb = Vec::with_capacity(3 * (size.width * height) as usize);
    while let Some(row) = reader.next_row().ok()? {
        for &[red, green, blue, alpha] in row.data().as_chunks().0 {
            if alpha != u8::MAX {
                return None;
            }
            rgb.extend([red, green, blue]);
        }
    }
    let (params, mut packed) = (
        BrotliEncoderParams { quality: 5, lgwin: 24, size_hint: rgb.len(), ..Default::default() },
        Vec::new(),
    );
    brotli::BrotliCompress(&mut rgb.as_slice(), &mut packed, &params).ok()?;
    Some((packed, size.width))
}

fn unpack(packed: &[u8], size: Size) -> Option<Vec<u8>> {
    let mut rgb = vec![0; is_a_strip(size).then(|| 3 * size.width * size.height)? as usize];
    brotli::Decompressor::new(packed, 1 << 16).read_exact(&mut rgb).ok()?;
    let mut png = Vec::new();
    let mut encoder = png::Encoder::new(&mut png, size.width, size.height);
    encoder.set_color(ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder.write_header().ok()?.write_image_data(&rgb).ok()?;
    Some(png)
}
