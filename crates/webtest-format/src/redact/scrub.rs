//! Replacing every spelling of every secret in a text, with one search.

use std::{cmp::Reverse, collections::BTreeSet, io, ops::Range};

use aho_corasick::AhoCorasick;
use base64::{Engine, alphabet::STANDARD, engine::general_purpose::STANDARD_NO_PAD};
use percent_encoding::percent_decode_str;

use super::{
    find::Secret,
    skeleton::{Letter, letters, respell, skeleton},
    stand_in::stand_in,
};

/// This many letters in a row do not come up by chance, whatever lies between them.
const UNMISTAKABLE: usize = 16;
/// With fewer letters, a secret must stand as a word of its own.
const WORD: usize = 10;
/// An encoded form with fewer letters is not looked for.
const MIN_ENCODED: usize = 7;

/// What kind of text is scrubbed, from the one that takes most care to the one that takes least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Setting {
    /// An image, font or video.
    Binary,
    /// Markup, code and what the page shows.
    Page,
    /// Requests, headers and storage, where a name and a value mean just that.
    Data,
}

pub struct Scrubber {
    automaton: AhoCorasick,
    patterns: Vec<Pattern>,
}

/// One form of one secret.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Pattern {
    old: Vec<u8>,
    new: Vec<u8>,
    /// The widest gap that may come before each letter.
    gaps: Vec<Gap>,
    is_word: bool,
    least_setting: Setting,
    /// In base64, the digits before and after, which the secret shares with its neighbours.
    edges: [Option<Edge>; 2],
}

/// What lies between two letters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    None,
    Punctuation,
    /// Punctuation that may end one field and start the next.
    Separator,
}

/// Some of the six bits of a base64 digit.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    mask: u8,
    bits: u8,
}

impl Scrubber {
    pub fn new<'a>(secrets: impl IntoIterator<Item = &'a Secret>, entropy: &[u8; 32]) -> io::Result<Self> {
        let patterns: BTreeSet<_> = secrets.into_iter().flat_map(|secret| forms(secret, entropy)).collect();
        let patterns = Vec::from_iter(patterns);
        let automaton = AhoCorasick::new(patterns.iter().map(|it| &it.old)).map_err(io::Error::other)?;
        Ok(Self { automaton, patterns })
    }

    /// `None` if there is nothing to replace.
    pub fn scrub(&self, text: &[u8], setting: Setting) -> Option<Vec<u8>> {
        let mut symbols = skeleton(text);
        let mut hits: Vec<_> = (self.automaton.find_overlapping_iter(&symbols))
            .map(|hit| (&self.patterns[hit.pattern()], hit.range()))
            .filter(|(pattern, _)| setting >= pattern.least_setting)
            .collect();
        if hits.is_empty() {
            return None;
        }
        let gaps = gaps(text);
        hits.retain(|(pattern, at)| pattern.fits(&gaps, at));
        // A secret inside another gets its own stand-in there too.
        hits.sort_by_key(|(_, at)| Reverse(at.len()));
        for (pattern, at) in &hits {
            symbols[at.clone()].copy_from_slice(&pattern.new);
            for (edge, neighbour) in pattern.edges.iter().zip([at.start.wrapping_sub(1), at.end]) {
                if let (Some(edge), Some(digit)) = (edge, symbols.get_mut(neighbour)) {
                    *digit = edge.apply(*digit);
                }
            }
        }
        (!hits.is_empty()).then(|| respell(text, &symbols))
    }

    pub fn scrub_string(&self, text: &mut String, setting: Setting) {
        if let Some(bytes) = self.scrub(text.as_bytes(), setting) {
            *text = String::from_utf8_lossy(&bytes).into_owned();
        }
    }
}

impl Pattern {
    fn new(old: &[u8], new: &[u8], entropy: &[u8; 32]) -> Self {
        let (letters, mut new) = (skeleton(old), skeleton(new));
        // Escaping can turn any punctuation into an entity, which looks like a separator.
        let gaps =
            gaps(old).into_iter().map(|gap| if gap == Gap::None { gap } else { Gap::Separator }).collect();
        if new.len() != letters.len() {
            // Beyond ASCII, a stand-in is shorter in bytes, so its encoding cannot be laid over the secret's.
            new = skeleton(&stand_in(old, entropy));
        }
        new.resize(letters.len(), b'x');
        let least_setting = if letters.len() >= UNMISTAKABLE { Setting::Binary } else { Setting::Page };
        Self { old: letters, new, gaps, is_word: false, least_setting, edges: [None; 2] }
    }

    /// Whether the letters at `at` are the secret, and not `[1,2,3]` for `123` or the middle of a word.
    fn fits(&self, gaps: &[Gap], at: &Range<usize>) -> bool {
        let stands_alone = gaps[at.start] > Gap::None && gaps.get(at.end) != Some(&Gap::None);
        let is_unbroken = || gaps[at.clone()].iter().zip(&self.gaps).all(|(found, widest)| found <= widest);
        let may_be_wrapped = self.old.len() >= 2 * UNMISTAKABLE;
        (stands_alone || !self.is_word) && (may_be_wrapped || is_unbroken())
    }
}

impl Edge {
    fn apply(self, digit: u8) -> u8 {
        let alphabet = STANDARD.as_str().as_bytes();
        let value = alphabet.iter().position(|&it| it == digit);
        value.map_or(digit, |value| alphabet[usize::from(value as u8 & !self.mask | self.bits)])
    }
}

/// The gap before each letter.
fn gaps(text: &[u8]) -> Vec<Gap> {
    let mut previous = None;
    let gap = |letter: Letter| {
        let Some((end, was_ascii)) = previous.replace((letter.span.end, letter.symbol.is_ascii())) else {
            return Gap::Separator;
        };
        match &text[end..letter.span.start] {
            // Some scripts put no space around a Latin word.
            [] if was_ascii == letter.symbol.is_ascii() => Gap::None,
            between if between.iter().any(|byte| b"&,;".contains(byte)) => Gap::Separator,
            _ => Gap::Punctuation,
        }
    };
    letters(text).map(gap).collect()
}

/// The secret as it is, in hexadecimal, and in base64 at each alignment.
fn forms(secret: &Secret, entropy: &[u8; 32]) -> Vec<Pattern> {
    let context = secret.context.as_bytes();
    let with_stand_in =
        |value: &[u8]| ([context, value].concat(), [context, &stand_in(value, entropy)].concat());
    let (old, new) = with_stand_in(secret.value.as_bytes());
    let mut plain = Pattern::new(&old, &new, entropy);
    plain.is_word = plain.old.len() < WORD || !context.is_empty() || plain.old.iter().all(u8::is_ascii_digit);
    // `ann:password` is not `user=ann&password=…`.
    let joint = skeleton(context).len();
    if let Some(widest) = plain.gaps.get_mut(joint) {
        *widest = gaps(&old)[joint];
    }
    if secret.is_common {
        plain.least_setting = Setting::Data;
    }
    let mut encoded = Vec::new();
    for (old, new) in [(old, new), with_stand_in(&Vec::from_iter(percent_decode_str(&secret.value)))] {
        for encode in [hex::encode::<&[u8]>, hex::encode_upper] {
            encoded.push(Pattern::new(encode(&old).as_bytes(), encode(&new).as_bytes(), entropy));
        }
        encoded.extend((0..3).map(|offset| in_base64(&old, &new, offset, entropy)));
    }
    encoded.retain(|pattern| pattern.old.len() >= MIN_ENCODED);
    encoded.extend(Some(plain).filter(|pattern| !pattern.old.is_empty()));
    encoded
}

/// The secret in the base64 of a text in which it starts `offset` bytes into a group of three.
///
/// In the base64 of ASCII, only punctuation makes a `+` or `/`. So a stand-in has them in the same
/// places, and the pattern serves for base64url as well.
fn in_base64(old: &[u8], new: &[u8], offset: usize, entropy: &[u8; 32]) -> Pattern {
    let inner = |bytes: &[u8]| {
        let digits = STANDARD_NO_PAD.encode([&[0; 2][..offset], bytes].concat()).into_bytes();
        digits.get((offset * 8).div_ceil(6)..(offset + bytes.len()) * 8 / 6).unwrap_or_default().to_vec()
    };
    let mut pattern = Pattern::new(&inner(old), &inner(new), entropy);
    if let (Some(first), Some(last)) = (new.first(), new.last()) {
        let (leading, trailing) = ([0, 4, 2][offset], (offset + old.len()) * 8 % 6);
        pattern.edges = [
            (leading > 0).then(|| Edge { mask: (1 << leading) - 1, bits: first >> (8 - leading) }),
            (trailing > 0)
                .then(|| Edge { mask: 63 << (6 - trailing) & 63, bits: last << (6 - trailing) & 63 }),
        ];
    }
    pattern
}
