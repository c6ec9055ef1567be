//! Whether two requests differ only in what changes from load to load.

use std::{cmp::Ordering, ops::Add};

use crate::signature::{Part, Place};

/// What a field's name says about its value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// It never selects what is sent.
    Buster,
    /// A buster if it holds a number: `t=12`, but not `t=news`.
    Stamp,
    /// The JSONP callback.
    Callback,
    /// Redaction may have replaced it in the recording alone.
    Password,
    /// The contents of an uploaded file. A recorder may have been told its name alone.
    File,
    /// A number in it names a thing, however long it is.
    Selector,
    Unknown,
}

impl Role {
    pub fn of(name: &str) -> Self {
        match name.to_ascii_lowercase().replace(['_', '-'], "").as_str() {
            "" if !name.is_empty() => Self::Buster,
            "bust" | "buster" | "cachebust" | "cachebuster" | "nocache" | "rand" | "random" | "rnd"
            | "nonce" | "correlator" | "ord" => Self::Buster,
            "t" | "ts" | "time" | "timestamp" | "now" | "r" | "v" | "cache" | "elapsed" | "duration" => {
                Self::Stamp
            }
            "callback" | "jsonp" | "jsoncallback" | "cb" => Self::Callback,
            "password" | "passwd" | "pass" | "pwd" => Self::Password,
            "id" | "page" | "offset" | "sku" | "item" | "product" | "q" | "query" => Self::Selector,
            _ => Self::Unknown,
        }
    }
}

/// How many values differ. Less is closer.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Distance {
    /// Values that look random. They could also be the names of different things.
    pub ids: u32,
    /// How many of those are in the path.
    pub path_ids: u32,
    /// Cache busters and readings of the clock.
    pub noise: u32,
}

impl Distance {
    const NOISE: Self = Self { ids: 0, path_ids: 0, noise: 1 };
    pub const ID: Self = Self { ids: 1, path_ids: 0, noise: 0 };
}

impl Add for Distance {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            ids: self.ids + other.ids,
            path_ids: self.path_ids + other.path_ids,
            noise: self.noise + other.noise,
        }
    }
}

/// The two moments at which a page can have read the time, in milliseconds since 1970.
#[derive(Clone, Copy)]
pub struct Clock {
    pub frozen_at: u64,
    pub now: u64,
}

impl Clock {
    /// The distance between two lists of parts, each sorted by key; `None` if they ask for different things.
    pub fn distance(self, mut left: &[Part], mut right: &[Part]) -> Option<Distance> {
        let mut total = Distance::default();
        loop {
            let order = match (left.first(), right.first()) {
                (None, None) => return Some(total),
                (Some(a), Some(b)) => a.key.cmp(&b.key),
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
            };
            total = total
                + match order {
                    Ordering::Equal => self.between(left.split_off_first()?, right.split_off_first()?)?,
                    Ordering::Less => self.absent(left.split_off_first()?)?,
                    Ordering::Greater => self.absent(right.split_off_first()?)?,
                };
        }
    }

    /// Only a cache buster or a file's contents may be in one request and not in the other.
    fn absent(self, part: &Part) -> Option<Distance> {
        let is_optional = matches!(part.role, Role::Buster | Role::File)
            || part.role == Role::Stamp && self.is_noise(&part.value);
        is_optional.then_some(Distance::NOISE)
    }

    fn between(self, left: &Part, right: &Part) -> Option<Distance> {
        let (a, b) = (left.value.as_str(), right.value.as_str());
        let both = |test: fn(&str) -> bool| test(a) && test(b);
        let distance = match left.role {
            _ if a == b => Distance::default(),
            Role::Buster => Distance::NOISE,
            Role::Callback if both(is_callback) => Distance::NOISE,
            Role::Selector if both(is_number) => return None,
            Role::Password => Distance::ID,
            Role::Stamp if both(is_number) && !self.is_noise(a) => Distance::ID,
            _ if both(is_date_and_time) && a[..10] == b[..10] => Distance::NOISE,
            _ => self.between_texts(a, b, &[|c| !is_word_char(c), |c| !c.is_ascii_alphanumeric()])?,
        };
        match left.place {
            Place::FileName if distance.ids > 0 => None,
            Place::Path => Some(Distance { path_ids: distance.ids, ..distance }),
            _ => Some(distance),
        }
    }

    /// Compares two texts whole, and failing that piece by piece, cut at each of `separators` in turn.
    fn between_texts(self, a: &str, b: &str, separators: &[fn(char) -> bool]) -> Option<Distance> {
        if a == b {
            return Some(Distance::default());
        } else if self.is_noise(a) && self.is_noise(b) {
            return Some(Distance::NOISE);
        } else if are_random_twins(a, b) {
            return Some(Distance::ID);
        }
        let (&cut, finer) = separators.split_first()?;
        a.matches(cut).eq(b.matches(cut)).then_some(())?;
        let mut pieces = a.split(cut).zip(b.split(cut));
        pieces.try_fold(Distance::default(), |sum, (a, b)| Some(sum + self.between_texts(a, b, finer)?))
    }

    /// Whether `text` came from `Math.random`, or is the time in seconds, milliseconds or microseconds.
    fn is_noise(self, text: &str) -> bool {
        const DAY_MS: f64 = 86_400_000.0;
        let Some(number) = text.parse::<f64>().ok().filter(|_| is_number(text)) else { return false };
        let is_near =
            |moment: u64| [1e3, 1.0, 1e-3].iter().any(|unit| (number * unit - moment as f64).abs() < DAY_MS);
        text.len() >= 10 && (text.starts_with("0.") || is_near(self.frozen_at) || is_near(self.now))
    }
}

/// A guess from one side alone, good enough to index by.
pub fn may_vary(part: &Part) -> bool {
    !matches!(part.role, Role::Selector | Role::Unknown)
        || is_date_and_time(&part.value)
        || part.value.split(|c: char| !c.is_ascii_alphanumeric()).any(looks_random)
}

/// Whether `text` can stand in a script as the name of a function.
pub fn is_callback(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_$.".contains(c))
}

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_.".contains(c)
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

fn is_date_and_time(text: &str) -> bool {
    let fits = |(byte, model): (u8, &u8)| if *model == b'0' { byte.is_ascii_digit() } else { byte == *model };
    (19..=35).contains(&text.len()) && text.bytes().zip(b"0000-00-00T00:00:00").all(fits)
}

/// Whether one generator could have made both. Serial numbers and names have most characters in common.
fn are_random_twins(a: &str, b: &str) -> bool {
    let differing = a.bytes().zip(b.bytes()).filter(|(a, b)| a != b).count();
    let is_like = |random, other: &str| {
        looks_random(random) && other.bytes().all(is_token_byte) && !is_pronounceable(other)
    };
    a.len().abs_diff(b.len()) <= 2 + a.len() / 8
        && differing * 2 >= a.len()
        && (is_like(a, b) || is_like(b, a))
}

fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_+/=".contains(&byte)
}

fn looks_random(text: &str) -> bool {
    let bytes = text.as_bytes();
    let is_switch = |pair: &&[u8]| {
        pair.iter().all(u8::is_ascii_alphanumeric)
            && (pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
                || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    };
    let is_size = text.split_once('x').is_some_and(|(width, height)| is_number(width) && is_number(height));
    let is_date = text.len() == 8 && text.starts_with("20") && is_number(text);
    let is_hex = text.len() >= 8 && bytes.iter().all(u8::is_ascii_hexdigit);
    let is_uuid = text.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    let is_mixed = text.len() >= 6 && bytes.windows(2).filter(is_switch).count() >= (text.len() / 6).max(2);
    bytes.iter().copied().all(is_token_byte)
        && !is_size
        && !is_date
        && (is_hex
            || is_uuid
            || is_mixed && (text.contains(|c: char| c.is_ascii_digit()) || !is_pronounceable(text)))
}

/// Words have about two vowels in five letters, evenly spread. Random letters have one.
fn is_pronounceable(text: &str) -> bool {
    let is_vowel = |c: char| "aeiouy".contains(c.to_ascii_lowercase());
    let mut clusters = text.split(|c: char| is_vowel(c) || !c.is_ascii_lowercase() && !c.is_ascii_digit());
    !text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
        && text.bytes().filter(u8::is_ascii_digit).count() < 2
        && text.matches(is_vowel).count() * 10 >= text.len() * 3
        && clusters.all(|consonants| consonants.len() < 4)
}
