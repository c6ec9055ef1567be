//! Pictures of a page, in strips because a browser cannot capture a tall page whole.

use std::{
    collections::{HashMap, hash_map::Entry},
    io::Cursor,
};

use bytes::Bytes;
use png::{BitDepth, ColorType, Transformations};

use crate::{Archive, ArchiveError, Encoding, Size, Tile, bands};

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
                Encoding::Bands { width } => unpack(&stored, Size { width, height }).map(Bytes::from),
            };
            Ok(Strip { top, height, png: png.ok_or_else(|| image.damaged("it is not a valid tile"))? })
        };
        tiles.into_iter().map(strip).collect()
    }

    /// Stores screenshots as [`Encoding::Bands`] where that is smaller than PNG, which looks back only
    /// eight rows of a page for repeats, and so misses those of text.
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
                            Some((packed, width)) => (self.add_blob(packed), Encoding::Bands { width }),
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
    (1..=MAX_STRIP_WIDTH).contains(&size.width) && (1..=STRIP_HEIGHT).contains(&size.height)
}

/// The coded pixels and their width, if the PNG is an opaque strip of this height.
fn pack(png: &[u8], height: u32) -> Option<(Vec<u8>, u32)> {
    let mut decoder = png::Decoder::new(Cursor::new(png));
    decoder.set_transformations(Transformations::ALPHA);
    let mut reader = decoder.read_info().ok()?;
    let size = Size { width: reader.info().width, height: reader.info().height };
    if reader.output_color_type() != (ColorType::Rgba, BitDepth::Eight)
        || size.height != height
        || !is_a_strip(size)
    {
        return None;
    }
    let mut pixels = vec![[0; 4]; (size.width * height) as usize];
    reader.next_frame(pixels.as_flattened_mut()).ok()?;
    let is_opaque = pixels.iter().all(|&[.., alpha]| alpha == u8::MAX);
    is_opaque.then(|| (bands::encode(&pixels, size.width as usize), size.width))
}

fn unpack(packed: &[u8], size: Size) -> Option<Vec<u8>> {
    let pixels = is_a_strip(size).then(|| bands::decode(packed, size))??;
    to_png(pixels.as_flattened(), size)
}

fn to_png(rgb: &[u8], size: Size) -> Option<Vec<u8>> {
    let mut png = Vec::new();
    let mut encoder = png::Encoder::new(&mut png, size.width, size.height);
    encoder.set_color(ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder.write_header().ok()?.write_image_data(rgb).ok()?;
    Some(png)
}
