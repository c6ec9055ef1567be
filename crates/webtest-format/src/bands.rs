//! A lossless image coding that suits pages. `docs/format.md` specifies it.
//!
//! Rows that repeat the one above cut a page into bands, which are mostly lines of text. Columns that
//! repeat cut a band into blocks, which are mostly words. A block is written column by column, so a word is
//! one string of bytes, and Brotli finds it again wherever it recurs. Row by row, it would be a dozen.

use std::{
    io::{BufReader, Read},
    iter,
    ops::Range,
};

use brotli::enc::BrotliEncoderParams;

use crate::Size;

type Rgb = [u8; 3];
type Rgba = [u8; 4];

/// `pixels` are rows of `width`, and their alpha is left out. No side is 0 or longer than 65,535.
pub fn encode(pixels: &[Rgba], width: usize) -> Vec<u8> {
    let rows: Vec<_> = pixels.chunks_exact(width).collect();
    let is_new_row: Vec<_> = iter::once(true).chain(rows.windows(2).map(|it| it[0] != it[1])).collect();
    let (mut stream, mut previous) = (Vec::new(), Rgb::default());
    for (band, repeats) in runs(&is_new_row) {
        write_run(&mut stream, band.len(), repeats);
        let band = &rows[band];
        for (block, repeats) in runs(&new_columns(band)) {
            write_run(&mut stream, block.len(), repeats);
            for x in block {
                for row in band {
                    let [red, green, blue, _] = row[x];
                    let pixel = [green, red.wrapping_sub(green), blue.wrapping_sub(green)];
                    stream.extend_from_slice(&[0, 1, 2].map(|at| pixel[at].wrapping_sub(previous[at])));
                    previous = pixel;
                }
            }
        }
    }
    let params = BrotliEncoderParams { quality: 5, lgwin: 24, size_hint: stream.len(), ..Default::default() };
    let mut packed = Vec::new();
    brotli::BrotliCompress(&mut stream.as_slice(), &mut packed, &params).expect("memory takes any write");
    packed
}

/// The rows of an image of this size, which is not empty. `None` if `packed` is no such image.
pub fn decode(packed: &[u8], size: Size) -> Option<Vec<Rgb>> {
    let (width, height) = (size.width as usize, size.height as usize);
    let mut stream = BufReader::new(brotli::Decompressor::new(packed, 1 << 16));
    let (mut pixels, mut previous) = (vec![Rgb::default(); width * height], Rgb::default());
    let mut column = Vec::new();
    let mut top = 0;
    while top < height {
        let (rows, bottom) = read_run(&mut stream, top, height)?;
        column.resize(rows.len(), Rgb::default());
        let band = &mut pixels[rows.start * width..rows.end * width];
        let mut left = 0;
        while left < width {
            let (block, right) = read_run(&mut stream, left, width)?;
            for x in block.clone() {
                stream.read_exact(column.as_flattened_mut()).ok()?;
                for (y, change) in column.iter().enumerate() {
                    previous = [0, 1, 2].map(|at| previous[at].wrapping_add(change[at]));
                    let [green, red, blue] = previous;
                    band[y * width + x] = [red.wrapping_add(green), green, blue.wrapping_add(green)];
                }
            }
            for row in band.chunks_exact_mut(width) {
                let last = row[block.end - 1];
                row[block.end..right].fill(last);
            }
            left = right;
        }
        for y in rows.end..bottom {
            pixels.copy_within((y - 1) * width..y * width, y * width);
        }
        top = bottom;
    }
    Some(pixels)
}

/// Which columns differ from the one on their left.
fn new_columns(band: &[&[Rgba]]) -> Vec<bool> {
    let mut is_new = vec![false; band[0].len()];
    is_new[0] = true;
    for row in band {
        for ((is_new, pixel), left) in is_new[1..].iter_mut().zip(&row[1..]).zip(*row) {
            *is_new |= u32::from_ne_bytes(*pixel) != u32::from_ne_bytes(*left);
        }
    }
    is_new
}

/// Each stretch of new lines, and how many lines after it repeat its last. The first line is new.
fn runs(is_new: &[bool]) -> impl Iterator<Item = (Range<usize>, usize)> {
    let mut stretches = is_new.chunk_by(bool::eq).map(<[bool]>::len);
    let mut end = 0;
    iter::from_fn(move || {
        let (new, repeats) = (end..end + stretches.next()?, stretches.next().unwrap_or(0));
        end = new.end + repeats;
        Some((new, repeats))
    })
}

fn write_run(stream: &mut Vec<u8>, new: usize, repeats: usize) {
    stream.extend([new, repeats].map(|count| (count as u16).to_le_bytes()).as_flattened());
}

/// The new lines of a run that begins at `start`, and where its repeats end.
fn read_run(stream: &mut impl Read, start: usize, limit: usize) -> Option<(Range<usize>, usize)> {
    let mut counts = [[0; 2]; 2];
    stream.read_exact(counts.as_flattened_mut()).ok()?;
    let [new, repeats] = counts.map(|count| usize::from(u16::from_le_bytes(count)));
    let end = start + new + repeats;
    (new > 0 && end <= limit).then_some((start..start + new, end))
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;

    fn compress(stream: &[u8]) -> Vec<u8> {
        let mut packed = Vec::new();
        let params = BrotliEncoderParams { quality: 0, ..Default::default() };
        brotli::BrotliCompress(&mut &*stream, &mut packed, &params).unwrap();
        packed
    }

    #[test]
    fn the_example_of_the_specification_holds() {
        let (white, red) = ([255; 4], [255, 0, 0, 255]);
        let packed = encode(&[white, red, red, white, red, red], 3);
        let mut stream = Vec::new();
        brotli::BrotliDecompress(&mut packed.as_slice(), &mut stream).unwrap();
        assert_eq!(hex::encode(stream), "01000100 02000100 ff0000 01ff00".replace(' ', ""));
    }

    proptest! {
        /// Mostly one colour, so that rows and columns repeat.
        #[test]
        fn an_image_comes_back_exactly(
            width in 1..9_usize,
            mut image in vec(prop_oneof![9 => Just([7; 3]), 1 => any::<Rgb>()], 8..80),
        ) {
            image.truncate(image.len() / width * width);
            let size = Size { width: width as u32, height: (image.len() / width) as u32 };
            let opaque: Vec<_> = image.iter().map(|&[red, green, blue]| [red, green, blue, 255]).collect();
            let packed = encode(&opaque, width);
            prop_assert_eq!(decode(&packed, size), Some(image));
            prop_assert_eq!(decode(&packed, Size { height: size.height + 1, ..size }), None);
        }

        #[test]
        fn any_stream_gives_a_whole_image_or_none(counts in vec(0..4_u16, 0..60)) {
            let stream: Vec<_> = counts.into_iter().flat_map(u16::to_le_bytes).collect();
            let image = decode(&compress(&stream), Size { width: 3, height: 3 });
            prop_assert!(image.is_none_or(|pixels| pixels.len() == 9));
        }
    }
}
