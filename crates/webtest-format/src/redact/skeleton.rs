//! The letters and digits of a text, which every kind of escaping leaves in the same order.
//!
//! `a+b/c`, `a%2Bb%2Fc`, `a\u002bb\/c` and `a&#43;b&#x2F;c` all have the skeleton `abc`. A stand-in
//! changes only these characters, so one search finds a secret however it was escaped.

use std::ops::Range;

/// How many times over a character may be escaped, as `%25252B` is three.
const MAX_LAYERS: usize = 4;

/// A letter or digit, and the bytes that spell it. Beyond ASCII, `symbol` is a hash with its top bit set.
pub struct Letter {
    pub symbol: u8,
    pub span: Range<usize>,
}

pub fn skeleton(text: &[u8]) -> Vec<u8> {
    letters(text).map(|letter| letter.symbol).collect()
}

pub fn letters(text: &[u8]) -> impl Iterator<Item = Letter> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let (start, &byte) = (at, text.get(at)?);
            let (c, end) = match byte {
                b'%' | b'\\' | b'&' | 0x80.. => character(text, at),
                _ => (char::from(byte), at + 1),
            };
            at = end;
            if c.is_alphanumeric() {
                let symbol = if c.is_ascii() { c as u8 } else { c as u8 | 0x80 };
                return Some(Letter { symbol, span: start..end });
            }
        }
    })
}

/// Writes `symbols` over the letters of `text`. A letter that stays the same keeps its spelling.
pub fn respell(text: &[u8], symbols: &[u8]) -> Vec<u8> {
    let (mut out, mut copied) = (Vec::with_capacity(text.len()), 0);
    for (letter, &symbol) in letters(text).zip(symbols).filter(|(letter, new)| letter.symbol != **new) {
        out.extend(&text[copied..letter.span.start]);
        out.push(symbol);
        copied = letter.span.end;
    }
    out.extend(&text[copied..]);
    out
}

/// The character at `start`, and where it ends. A byte that starts none is a space.
fn character(text: &[u8], start: usize) -> (char, usize) {
    let (first, mut end) = unescape(text, start);
    let Unit::Byte(lead @ 0x80..) = first else { return (first.into(), end) };
    let (mut bytes, after_lead) = ([lead, 0, 0, 0], end);
    let length = (lead.leading_ones() as usize).min(4);
    for byte in &mut bytes[1..length] {
        if end < text.len()
            && let (Unit::Byte(next), after) = unescape(text, end)
        {
            (*byte, end) = (next, after);
        }
    }
    str::from_utf8(&bytes[..length])
        .ok()
        .and_then(|it| it.chars().next())
        .map_or((' ', after_lead), |c| (c, end))
}

#[derive(Clone, Copy)]
enum Unit {
    Byte(u8),
    Char(char),
}

impl From<Unit> for char {
    fn from(unit: Unit) -> Self {
        match unit {
            Unit::Byte(byte) => byte.into(),
            Unit::Char(c) => c,
        }
    }
}

/// Undoes the escapes at `start`. One that yields `%`, `&` or `\` may open another.
fn unescape(text: &[u8], start: usize) -> (Unit, usize) {
    let (mut unit, mut end) = (Unit::Byte(text[start]), start + 1);
    for _ in 0..MAX_LAYERS {
        let Some((inner, length)) = escape(unit.into(), &text[end..]) else { break };
        (unit, end) = (inner, end + length);
    }
    (unit, end)
}

/// Reads what follows `opener`, giving its meaning and its length.
fn escape(opener: char, rest: &[u8]) -> Option<(Unit, usize)> {
    let number = |digits: &[u8], radix| {
        digits.iter().try_fold(0, |sum, &digit| Some(sum * radix + char::from(digit).to_digit(radix)?))
    };
    let code = |digits, radix| Some(Unit::Char(char::from_u32(number(digits, radix)?).unwrap_or(' ')));
    match (opener, rest) {
        ('%', _) => Some((Unit::Byte(number(rest.get(..2)?, 16)? as u8), 2)),
        ('\\', [b'u', ..]) => Some((code(rest.get(1..5)?, 16)?, 5)),
        ('\\', [b'x', ..]) => Some((code(rest.get(1..3)?, 16)?, 3)),
        ('\\', [b'n' | b'r' | b't', ..]) => Some((Unit::Char(' '), 1)),
        ('\\', [b'\\', ..]) => Some((Unit::Char('\\'), 1)),
        ('&', _) => {
            let length = rest.iter().take(9).position(|&byte| byte == b';')?;
            let unit = match &rest[..length] {
                [b'#', b'x' | b'X', digits @ ..] => code(digits, 16)?,
                [b'#', digits @ ..] => code(digits, 10)?,
                b"amp" => Unit::Char('&'),
                b"lt" | b"gt" | b"quot" | b"apos" | b"nbsp" | b"plus" | b"sol" | b"equals" | b"colon"
                | b"period" | b"lowbar" | b"excl" | b"commat" | b"num" | b"dollar" => Unit::Char(' '),
                _ => return None,
            };
            Some((unit, length + 1))
        }
        _ => None,
    }
}
