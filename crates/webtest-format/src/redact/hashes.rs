//! Keeping `integrity` attributes and content security policies true when what they name changes.

use std::{collections::BTreeMap, io};

use aho_corasick::AhoCorasick;
use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use memchr::memmem;
use sha2::{Digest, Sha256, Sha384, Sha512};

/// The hashes that have gone stale, each with its successor.
#[derive(Default)]
pub struct StaleHashes(BTreeMap<String, String>);

pub struct HashUpdater {
    automaton: AhoCorasick,
    successors: Vec<String>,
}

impl StaleHashes {
    /// Notes that a body changed, and with it perhaps its inline scripts and styles.
    pub fn note(&mut self, old: &[u8], new: &[u8]) {
        self.note_one(old, new);
        for tag in ["script", "style"] {
            for (old, new) in
                inline(old, tag).into_iter().zip(inline(new, tag)).filter(|(old, new)| old != new)
            {
                self.note_one(old.as_bytes(), new.as_bytes());
            }
        }
    }

    fn note_one(&mut self, old: &[u8], new: &[u8]) {
        for (old, new) in hashes(old).into_iter().zip(hashes(new)) {
            for (plain, escaped) in [("/", "\\/"), ("+", "&#43;"), ("+", "&#x2B;"), ("+", "+")] {
                self.0.insert(old.replace(plain, escaped), new.clone());
            }
        }
    }

    /// `None` if nothing is stale.
    pub fn into_updater(self) -> io::Result<Option<HashUpdater>> {
        let automaton = AhoCorasick::new(self.0.keys()).map_err(io::Error::other)?;
        Ok((!self.0.is_empty())
            .then(|| HashUpdater { automaton, successors: self.0.into_values().collect() }))
    }
}

impl HashUpdater {
    /// `None` if `text` names no stale hash.
    pub fn update(&self, text: &[u8]) -> Option<Vec<u8>> {
        self.automaton.is_match(text).then(|| self.automaton.replace_all_bytes(text, &self.successors))
    }
}

fn hashes(bytes: &[u8]) -> [String; 3] {
    let spell = |name, hash: &[u8]| format!("{name}-{}", STANDARD_NO_PAD.encode(hash));
    [
        spell("sha256", &Sha256::digest(bytes)),
        spell("sha384", &Sha384::digest(bytes)),
        spell("sha512", &Sha512::digest(bytes)),
    ]
}

/// The contents of each `tag` element, with line ends as the HTML parser leaves them.
fn inline(html: &[u8], tag: &str) -> Vec<String> {
    let lower = html.to_ascii_lowercase();
    let (open, close) = (format!("<{tag}"), format!("</{tag}"));
    let after = |from: usize, needle: &str| {
        Some(from + memmem::find(&lower[from..], needle.as_bytes())? + needle.len())
    };
    let mut at = 0;
    let next = || {
        let start = after(after(at, &open)?, ">")?;
        at = after(start, &close)?;
        Some(String::from_utf8_lossy(&html[start..at - close.len()]).replace("\r\n", "\n"))
    };
    std::iter::from_fn(next).collect()
}
