//! Cuts CSS into its parts, and leaves their meaning to the browser. Every test compiles the probe, so this
//! does without a whole parser.

/// Texts have no comments, and single spaces.
#[derive(Debug, PartialEq)]
pub enum Part {
    /// What stands before a block.
    Open(String),
    /// A declaration, or an at-rule with no block.
    Statement(String),
    Close,
}

/// The characters of CSS, each with whether it is plain: not escaped, in a string or in brackets.
/// A comment is a space.
pub fn scan(css: &str) -> impl Iterator<Item = (char, bool)> {
    let (mut rest, mut depth, mut closer, mut escaped) = (css.chars(), 0_u32, None, false);
    std::iter::from_fn(move || {
        let letter = rest.next()?;
        let was_plain = depth == 0 && closer.is_none() && !escaped;
        match (letter, closer) {
            _ if std::mem::take(&mut escaped) => {}
            ('\\', _) => escaped = true,
            (_, Some(end)) => closer = Some(end).filter(|_| letter != end && (letter != '\n' || end == ')')),
            ('/', _) if rest.as_str().starts_with('*') => {
                rest = rest.as_str()[1..].split_once("*/").unwrap_or_default().1.chars();
                return Some((' ', was_plain));
            }
            ('"' | '\'', _) => closer = Some(letter),
            ('(', _) if opens_bare_url(&css[..css.len() - rest.as_str().len()], rest.as_str()) => {
                closer = Some(')')
            }
            ('(' | '[', _) => depth += 1,
            (')' | ']', _) => depth = depth.saturating_sub(1),
            _ => return Some((letter, was_plain)),
        }
        Some((letter, false))
    })
}

fn opens_bare_url(before: &str, after: &str) -> bool {
    let name = before.len().checked_sub(4).and_then(|start| before.get(start..));
    name.is_some_and(|it| it.eq_ignore_ascii_case("url(")) && !after.trim_start().starts_with(['"', '\''])
}

pub fn parts(css: &str) -> Vec<Part> {
    let (mut parts, mut text) = (Vec::new(), String::new());
    for (letter, is_plain) in scan(css.trim_start_matches('\u{feff}')).chain([(';', true)]) {
        match letter {
            '{' | ';' | '}' if is_plain => {
                let whole = String::from(std::mem::take(&mut text).trim_end());
                match letter {
                    '{' => parts.push(Part::Open(whole)),
                    _ => parts.extend((!whole.is_empty()).then_some(Part::Statement(whole))),
                }
                parts.extend((letter == '}').then_some(Part::Close));
            }
            _ if !letter.is_ascii_whitespace() => text.push(letter),
            _ if !text.is_empty() && !text.ends_with(' ') => text.push(' '),
            _ => {}
        }
    }
    parts
}

/// One selector of a list.
#[derive(Debug, Default, PartialEq)]
pub struct Complex {
    /// Without its pseudo-element, so that it matches the element that would have it.
    pub query: String,
    /// Each `.class` and `#id` that some element must have, in lower case.
    pub needs: Vec<String>,
}

pub fn selectors(list: &str) -> Vec<Complex> {
    let letters = Vec::from_iter(scan(list));
    let is_name = |&&(letter, is_plain): &&(char, bool)| {
        is_plain && (letter.is_alphanumeric() || matches!(letter, '-' | '_') || !letter.is_ascii())
    };
    let complex = |letters: &[(char, bool)]| {
        let mut it = Complex::default();
        for (at, &(letter, is_plain)) in letters.iter().enumerate() {
            if is_plain && matches!(letter, '.' | '#' | ':') {
                let rest = &letters[at + 1..];
                let name =
                    Vec::from_iter(rest.iter().take_while(is_name).map(|it| it.0.to_ascii_lowercase()));
                let (next, name) = (rest.get(name.len()).map(|it| it.0), String::from_iter(name));
                match (letter, name.as_str(), next) {
                    (':', "", Some(':')) | (':', "before" | "after" | "first-line" | "first-letter", _) => {
                        break;
                    }
                    (':', ..) | (.., Some('\\')) => {}
                    _ => it.needs.push(format!("{letter}{name}")),
                }
            }
            it.query.push(letter);
        }
        let is_cut = it.query.chars().count() < letters.len();
        if is_cut && (it.query.is_empty() || it.query.ends_with([' ', '>', '+', '~'])) {
            it.query.push('*');
        }
        it
    };
    letters.split(|it| *it == (',', true)).map(complex).collect()
}

#[cfg(test)]
mod tests {
    use super::{Part::*, *};

    #[test]
    fn only_plain_punctuation_cuts() {
        let css = "@import 'a;b';\n/* { */ a[b='{']\n{ c : url(d;/*') ; e: \"\\\"}\" }f{g";
        let [import, a, c, e, f, g] =
            ["@import 'a;b'", "a[b='{']", "c : url(d;/*')", "e: \"\\\"}\"", "f", "g"].map(String::from);
        assert_eq!(
            parts(css),
            [Statement(import), Open(a), Statement(c), Statement(e), Close, Open(f), Statement(g)]
        );
    }

    #[test]
    fn a_selector_needs_only_the_names_outside_brackets() {
        let found = selectors(r"#A > .b:not(.c, .d):before, ::selection,.md\:e [f='.g']");
        let queries = Vec::from_iter(found.iter().map(|it| (it.query.trim(), it.needs.join(""))));
        assert_eq!(
            queries,
            [("#A > .b:not(.c, .d)", "#a.b".into()), ("*", "".into()), (r".md\:e [f='.g']", "".into())]
        );
    }
}
