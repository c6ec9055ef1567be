//! Cuts an animated image down to its first frame. Images play in real time, which no shim can stop.

use bytes::Bytes;

const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

/// The image as it is, unless it is a well-formed animation.
pub fn first_frame(image: Bytes) -> Bytes {
    let still = match &image[..] {
        [b'G', b'I', b'F', ..] => gif(&image),
        [b'R', b'I', b'F', b'F', ..] => webp(&image),
        _ if image.starts_with(PNG_SIGNATURE) => png(&image),
        _ => svg(&image),
    };
    still.map_or(image, Bytes::from)
}

fn gif(image: &[u8]) -> Option<Vec<u8>> {
    const EXTENSION: u8 = b'!';
    const FRAME: u8 = b',';
    let byte = |at: usize| image.get(at).copied();
    let palette = |flags: u8| if flags & 0x80 == 0 { 0 } else { 6 << (flags & 7) };
    let mut at = 13 + palette(byte(10)?);
    loop {
        let block = byte(at)?;
        at += match block {
            EXTENSION => 2,
            FRAME => 11 + palette(byte(at + 9)?),
            _ => return None,
        };
        while byte(at)? > 0 {
            at += 1 + usize::from(byte(at)?);
        }
        at += 1;
        if block == FRAME {
            return (at < image.len()).then(|| [&image[..at], b";"].concat());
        }
    }
}

fn webp(image: &[u8]) -> Option<Vec<u8>> {
    let mut rest = image.get(12..)?;
    loop {
        let (name, size) = (rest.get(..4)?, u32::from_le_bytes(*rest.get(4..)?.first_chunk()?));
        rest = rest.get(8..)?.get(size.checked_next_multiple_of(2)? as usize..)?;
        if name == b"ANMF" {
            let kept = &image[8..image.len() - rest.len()];
            return Some([b"RIFF", &(kept.len() as u32).to_le_bytes(), kept].concat());
        }
    }
}

fn png(image: &[u8]) -> Option<Vec<u8>> {
    let (mut still, mut rest) = (PNG_SIGNATURE.to_vec(), &image[PNG_SIGNATURE.len()..]);
    loop {
        let size = u32::from_be_bytes(*rest.first_chunk()?).checked_add(12)?;
        let (chunk, after) = rest.split_at_checked(size as usize)?;
        match &chunk[4..8] {
            b"acTL" | b"fcTL" | b"fdAT" => {}
            b"IEND" => return Some([&still, chunk].concat()),
            _ => still.extend(chunk),
        }
        rest = after;
    }
}

/// SMIL loses the names that it works by, and CSS animations are paused.
fn svg(image: &[u8]) -> Option<Vec<u8>> {
    let (body, end) = str::from_utf8(image).ok()?.rsplit_once("</svg>")?;
    let pause = match body.contains("keyframes") {
        true => "<style>* { animation-play-state: paused !important }</style>",
        false => "",
    };
    let body = body.replace("attributeName=", "stillName=");
    let body = body.replace("<animateMotion", "<stillMotion").replace("</animateMotion", "</stillMotion");
    Some(format!("{body}{pause}</svg>{end}").into())
}

#[cfg(test)]
mod tests {
    use super::*;

    const GIF: &[u8] = b"GIF89a\x01\0\x01\0\x80\0\0\xff\0\0\0\0\xff!\xf9\x04\0\x02\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02\x44\x01\0;";

    #[test]
    fn an_image_that_does_not_move_is_left_as_it_is() {
        let mut png = Vec::new();
        png::Encoder::new(&mut png, 1, 1).write_header().unwrap().write_image_data(&[7]).unwrap();
        let webp = b"RIFF\x0e\0\0\0WEBPVP8L\x01\0\0\0/\0";
        for image in [GIF, &png, webp, b"<svg><text>attributeName</text></svg>\n", b"\xff\xd8\xff"] {
            for length in 0..=image.len() {
                assert_eq!(first_frame(image[..length].to_vec().into()), image[..length]);
            }
        }
    }

    #[test]
    fn a_size_that_is_too_large_is_not_followed() {
        for image in [&b"RIFF\0\0\0\0WEBPANMF\xff\xff\xff\xff"[..], b"\x89PNG\r\n\x1a\n\xff\xff\xff\xffacTL"]
        {
            assert_eq!(first_frame(image.into()), image);
        }
    }
}
