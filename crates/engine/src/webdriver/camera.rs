//! WebDriver photographs only the viewport, so a strip is pieced together while scrolling.

use std::{io::Cursor, ops::Range};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use png::{ColorType, Compression, Transformations};
use serde::Deserialize;
use serde_json::{Value, json};
use webtest_format::{MAX_STRIP_WIDTH, STRIP_HEIGHT, Size, Strip};

use super::WebDriver;
use crate::Error;

const RGBA: usize = 4;
const SCREENSHOT_TRIES: usize = 4;

/// The part of the page that the viewport shows, without scrollbars.
#[derive(Clone, Copy, Deserialize)]
struct View {
    x: i32,
    y: i32,
    width: u16,
    height: u16,
    /// With scrollbars, as a screenshot has it.
    outer_width: u16,
}

impl View {
    fn columns(self) -> Range<i64> {
        self.x.into()..i64::from(self.x) + i64::from(self.width.min(self.outer_width))
    }

    fn rows(self) -> Range<i64> {
        self.y.into()..i64::from(self.y) + i64::from(self.height)
    }
}

/// Pixels in RGBA.
struct Picture {
    size: Size,
    pixels: Vec<u8>,
}

impl WebDriver {
    pub(super) async fn photograph(&mut self, page: Size, tops: Vec<u32>) -> Result<Vec<Strip>, Error> {
        let strips = self.strips(page, tops).await;
        if let Ok(_) | Err(Error::NoScreenshot(_)) = strips {
            self.call::<Value>("endPhotos", Value::Null).await?;
        }
        strips
    }

    async fn strips(&mut self, page: Size, tops: Vec<u32>) -> Result<Vec<Strip>, Error> {
        let mut strips = Vec::new();
        for top in tops {
            let size =
                Size { width: page.width.min(MAX_STRIP_WIDTH), height: STRIP_HEIGHT.min(page.height - top) };
            let png = self.piece_together(size, top.into()).await?.encode().into();
            strips.push(Strip { top, height: size.height, png });
        }
        Ok(strips)
    }

    /// Servo gives up after ten seconds, which a busy machine can need.
    async fn screenshot(&mut self) -> Result<Value, Error> {
        let mut refusal = String::new();
        for _ in 0..SCREENSHOT_TRIES {
            match self.session.get("screenshot").await {
                Err(Error::Browser(why)) => refusal = why,
                outcome => return outcome,
            }
        }
        self.note(format!("The browser gave no screenshot, so every change counts as visible: {refusal}"));
        Err(Error::NoScreenshot(refusal))
    }

    /// What scrolling cannot reach stays white.
    async fn piece_together(&mut self, size: Size, top: i64) -> Result<Picture, Error> {
        let mut strip = Picture { size, pixels: vec![u8::MAX; RGBA * (size.width * size.height) as usize] };
        let (mut x, mut y) = (0, top);
        while y < top + i64::from(size.height) {
            let view: View = self.call("pose", json!({"x": x, "y": y})).await?;
            if view.rows().end <= y {
                break;
            }
            let shot = self.screenshot().await?;
            let shot = shot.as_str().and_then(|text| Picture::decode(&BASE64_STANDARD.decode(text).ok()?));
            strip.paste(
                &shot.ok_or_else(|| Error::Browser("the screenshot is malformed".into()))?,
                view,
                (x, y),
                top,
            );
            let has_more = view.columns().end > x
                && view.columns().start + i64::from(view.outer_width) < size.width.into();
            (x, y) = if has_more { (view.columns().end, y) } else { (0, view.rows().end) };
        }
        Ok(strip)
    }
}

impl Picture {
    fn decode(png: &[u8]) -> Option<Self> {
        let mut decoder = png::Decoder::new(Cursor::new(png));
        decoder.set_transformations(Transformations::ALPHA | Transformations::STRIP_16);
        let mut reader = decoder.read_info().ok()?;
        let mut pixels = vec![0; reader.output_buffer_size().filter(|&bytes| bytes <= 1 << 30)?];
        let frame = reader.next_frame(&mut pixels).ok().filter(|it| it.color_type == ColorType::Rgba)?;
        Some(Self { size: Size { width: frame.width, height: frame.height }, pixels })
    }

    fn encode(&self) -> Vec<u8> {
        let mut png = Vec::new();
        let mut encoder = png::Encoder::new(&mut png, self.size.width, self.size.height);
        encoder.set_color(ColorType::Rgba);
        encoder.set_compression(Compression::Fast);
        let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(&self.pixels));
        written.expect("the pixels fill the picture");
        png
    }

    /// Copies what `shot` shows of the page from `corner` on into this strip, which starts at `top`.
    /// A shot with several pixels for each CSS pixel gives one of them.
    fn paste(&mut self, shot: &Self, view: View, corner: (i64, i64), top: i64) {
        let scale = f64::from(shot.size.width) / f64::from(view.outer_width.max(1));
        let sample =
            |offset: i64, length: u32| (((offset as f64 + 0.5) * scale) as usize).min(length as usize - 1);
        let columns = corner.0.max(view.columns().start)..view.columns().end.min(self.size.width.into());
        if columns.is_empty() {
            return;
        }
        for y in corner.1.max(view.rows().start)..view.rows().end.min(top + i64::from(self.size.height)) {
            let from = &shot.pixels
                [RGBA * shot.size.width as usize * sample(y - view.rows().start, shot.size.height)..];
            let to = &mut self.pixels[RGBA * self.size.width as usize * (y - top) as usize..];
            let to = &mut to[RGBA * columns.start as usize..RGBA * columns.end as usize];
            if scale == 1.0 {
                to.copy_from_slice(
                    &from[RGBA * (columns.start - view.columns().start) as usize..][..to.len()],
                );
                continue;
            }
            for (x, pixel) in columns.clone().zip(to.chunks_exact_mut(RGBA)) {
                pixel.copy_from_slice(
                    &from[RGBA * sample(x - view.columns().start, shot.size.width)..][..RGBA],
                );
            }
        }
    }
}
