//! PNG in and out.

use std::io::Cursor;

use bytes::Bytes;
use png::{BitDepth, ColorType, Compression, Decoder, Encoder, Transformations};
use webtest_format::{MAX_STRIP_WIDTH, STRIP_HEIGHT};

/// Why a strip of a screenshot could not be read.
#[derive(Debug, thiserror::Error)]
pub enum PixelError {
    #[error("a screenshot is not a valid PNG: {0}")]
    Invalid(#[from] png::DecodingError),
    #[error("a screenshot strip is {0}x{1} px, and the limit is {MAX_STRIP_WIDTH}x{STRIP_HEIGHT}")]
    TooLarge(u32, u32),
}

pub(crate) type Color = [u8; 3];

/// An opaque picture.
pub(crate) struct Image {
    pub width: usize,
    pub height: usize,
    channels: usize,
    samples: Vec<u8>,
}

impl Image {
    pub fn decode(png: &[u8]) -> Result<Self, PixelError> {
        let mut decoder = Decoder::new(Cursor::new(png));
        decoder.set_transformations(Transformations::normalize_to_color8());
        decoder.set_ignore_text_chunk(true);
        decoder.set_ignore_iccp_chunk(true);
        let (width, height) = decoder.read_header_info()?.size();
        if width > MAX_STRIP_WIDTH || height > STRIP_HEIGHT {
            return Err(PixelError::TooLarge(width, height));
        }
        let mut reader = decoder.read_info()?;
        let mut samples = vec![0; reader.output_buffer_size().ok_or(PixelError::TooLarge(width, height))?];
        let frame = reader.next_frame(&mut samples)?;
        let channels = frame.color_type.samples();
        Ok(Self { width: frame.width as usize, height: frame.height as usize, channels, samples })
    }

    /// The samples of one row, which are empty below the picture.
    pub fn row(&self, y: usize) -> &[u8] {
        let length = self.width * self.channels;
        if y < self.height { &self.samples[y * length..][..length] } else { &[] }
    }

    pub fn get(&self, x: usize, y: usize) -> Option<Color> {
        (x < self.width && y < self.height).then(|| {
            let pixel = &self.samples[(y * self.width + x) * self.channels..];
            if self.channels < 3 { [pixel[0]; 3] } else { [pixel[0], pixel[1], pixel[2]] }
        })
    }
}

/// A transparent picture that is red where `marks` is 1.
pub(super) fn overlay(marks: &[u8], width: usize, height: usize) -> Bytes {
    let mut png = Vec::new();
    let mut encoder = Encoder::new(&mut png, width as u32, height as u32);
    encoder.set_color(ColorType::Indexed);
    encoder.set_depth(BitDepth::Eight);
    encoder.set_palette(&[0, 0, 0, 255, 0, 64][..]);
    encoder.set_trns(&[0, 255][..]);
    encoder.set_compression(Compression::Fast);
    encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(marks))
        .expect("the marks fill the picture");
    png.into()
}
