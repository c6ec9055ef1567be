//! Putting code before a worker's script.

use memchr::{memchr2, memmem};

/// Puts the JavaScript `prelude` before `script`, which stays strict if it began with `"use strict"`.
///
/// The script's own bytes are not decoded. A byte order mark stays first, and a hashbang, which is
/// only valid at the very start, becomes a comment.
pub fn with_prelude(script: &[u8], prelude: &str) -> Vec<u8> {
    let (mark, script) = script.split_at(if script.starts_with(b"\xEF\xBB\xBF") { 3 } else { 0 });
    let script = match script.strip_prefix(b"#!") {
        Some(rest) => &[b"//", rest].concat(),
        None => script,
    };
    let directive: &[u8] = if is_strict(script) { b"\"use strict\";" } else { b"" };
    [mark, directive, prelude.as_bytes(), b"\n;", script].concat()
}

/// Whether one of the string statements that open `script` is `"use strict"`.
fn is_strict(script: &[u8]) -> bool {
    let mut rest = skip_blanks(script);
    while let Some((text, after)) = string_literal(rest) {
        rest = skip_blanks(after);
        let on_a_new_line = memchr2(b'\n', b'\r', &after[..after.len() - rest.len()]).is_some();
        match rest {
            [b';', next @ ..] => rest = skip_blanks(next),
            [] => {}
            [b'+', b'+', ..] | [b'-', b'-', ..] if on_a_new_line => {}
            [next, ..] if on_a_new_line && !b"([`.,?+-*/%<>=&|^".contains(next) => {}
            // The string is only the start of an expression.
            _ => return false,
        }
        if text == b"use strict" {
            return true;
        }
    }
    false
}

/// Splits a leading string literal into its contents and what follows it.
fn string_literal(code: &[u8]) -> Option<(&[u8], &[u8])> {
    let (&quote, code) = code.split_first().filter(|(quote, _)| b"\"'".contains(quote))?;
    let mut end = 0;
    loop {
        end += memchr2(quote, b'\\', code.get(end..)?)?;
        if code[end] == quote {
            return Some((&code[..end], &code[end + 1..]));
        }
        end += 2;
    }
}

/// Skips white space and comments.
fn skip_blanks(mut code: &[u8]) -> &[u8] {
    loop {
        code = match code.trim_ascii_start() {
            [b'/', b'/', rest @ ..] => memchr2(b'\n', b'\r', rest).map_or(&[], |end| &rest[end..]),
            [b'/', b'*', rest @ ..] => memmem::find(rest, b"*/").map_or(&[], |end| &rest[end + 2..]),
            rest => return rest,
        };
    }
}
