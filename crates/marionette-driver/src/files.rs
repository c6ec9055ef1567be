//! Reading what people write, and naming what we write.

use std::{borrow::Cow, fs, path::Path};

use webtest_format::{Archive, Digest};

use crate::exit::{About, Failure};

/// The longest file name that [`slug`] gives, well within what every file system takes.
const MAX_SLUG_BYTES: usize = 100;

/// Text in UTF-8, or in what its byte-order mark says.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Failure> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        _ => Err(Failure::new("this is not UTF-8 text: save it as UTF-8")),
    }
}

pub fn read_text(path: &Path) -> Result<String, Failure> {
    let bytes = fs::read(path).about(path.display())?;
    decode(&bytes).map(Cow::into_owned).about(path.display())
}

/// A file name that reads like `label`, is safe on every platform, and differs for each `identity`.
pub fn slug(label: &str, identity: &str) -> String {
    let words = label.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let mut slug: String = words.flat_map(|word| [word, "-"]).collect();
    slug.truncate(slug.floor_char_boundary(MAX_SLUG_BYTES - 8));
    slug + &Digest::of(identity.as_bytes()).to_string()[..8]
}

pub fn has_extension(path: impl AsRef<Path>, extension: &str) -> bool {
    path.as_ref().extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// Refuses to write anything else over a test, under a test's name, or over a folder or a device.
pub fn check_not_a_test(output: &Path) -> Result<(), Failure> {
    if output.exists() && !output.is_file() {
        return Err("this is not a regular file").about(output.display());
    }
    match has_extension(output, "webtest") || Archive::open(output).is_ok() {
        true => Err("this is a test, or a test's name: choose another").about(output.display()),
        false => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_byte_order_mark_is_honoured() {
        assert_eq!(decode(b"\xEF\xBB\xBF\xC3\xA9").unwrap(), "é");
        assert_eq!(decode(b"\xFF\xFE\xE9\x00").unwrap(), "é");
        assert!(decode(b"caf\xE9").is_err());
    }

    proptest! {
        #[test]
        fn a_slug_is_one_short_file_name(label in "(\\PC|[./\\\\]){0,200}") {
            let slug = slug(&label, &label);
            prop_assert!(slug.len() <= MAX_SLUG_BYTES);
            prop_assert!(slug.chars().all(|c| c.is_alphanumeric() || c == '-'));
        }
    }
}
