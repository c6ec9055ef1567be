//! Puts a script first in a document, whose own bytes are not decoded.

use std::fmt::Write;

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

/// How far into a document a browser looks for its encoding.
const PRESCAN_BYTES: usize = 1024;

/// How a document writes an ASCII character.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Byte,
    Utf16Be,
    Utf16Le,
}

/// `html` with `script` behind the doctype and the opening tags of `html` and `head`, where it has them.
/// The script is to remove itself, and the `meta` before it if there is one: a copy of the document's
/// own declaration of its encoding, which the script pushes too far in.
pub fn with_script(html: &[u8], content_type: &str, script: &str, nonce: &str) -> Vec<u8> {
    let (mark, unit) = match html {
        [0xef, 0xbb, 0xbf, ..] => (3, Unit::Byte),
        [0xfe, 0xff, ..] => (2, Unit::Utf16Be),
        [0xff, 0xfe, ..] => (2, Unit::Utf16Le),
        _ if content_type.contains("utf-16be") => (0, Unit::Utf16Be),
        _ if content_type.contains("utf-16") => (0, Unit::Utf16Le),
        _ => (0, Unit::Byte),
    };
    let narrow = |pair: &[u8]| match (unit, pair) {
        (Unit::Utf16Be, &[0, low]) | (Unit::Utf16Le, &[low, 0]) => low,
        _ => b'?',
    };
    let narrowed = (unit != Unit::Byte).then(|| Vec::from_iter(html[mark..].chunks(2).map(narrow)));
    let markup = narrowed.as_deref().unwrap_or(&html[mark..]);

    let meta = encoding_declaration(markup).unwrap_or_default();
    // The marks make the same text a valid script in XHTML.
    let added = format!("{meta}<script nonce=\"{nonce}\">/*<![CDATA[*/{}/*]]>*/</script>", inert(script));
    let (added, width) = match unit {
        Unit::Byte => (added.into_bytes(), 1),
        Unit::Utf16Be => (added.bytes().flat_map(|byte| [0, byte]).collect(), 2),
        Unit::Utf16Le => (added.bytes().flat_map(|byte| [byte, 0]).collect(), 2),
    };
    let (before, after) = html.split_at(mark + width * prologue_length(markup));
    [before, &added, after].concat()
}

fn tokens(markup: &[u8]) -> impl Iterator<Item = Token<usize>> {
    Tokenizer::new_with_emitter(markup, DefaultEmitter::new_with_span()).flatten()
}

fn prologue_length(markup: &[u8]) -> usize {
    let mut length = 0;
    for token in tokens(markup) {
        match token {
            Token::StartTag(tag) if tag.name == b"head" && !tag.self_closing => return tag.span.end,
            Token::StartTag(tag) if tag.name == b"html" => length = tag.span.end,
            Token::Doctype(doctype) => length = doctype.span.end,
            Token::String(text) if text.trim_ascii().is_empty() => {}
            Token::Comment(_) | Token::ProcessingInstruction(_) | Token::Error(_) => {}
            _ => break,
        }
    }
    length
}

/// A `meta` tag that says what the document's own says of its encoding.
fn encoding_declaration(markup: &[u8]) -> Option<String> {
    let copy = |tag: StartTag<usize>| {
        let value = |name: &str| str::from_utf8(tag.attributes.get(name.as_bytes())?).ok();
        let pragma = value("http-equiv").filter(|it| it.eq_ignore_ascii_case("content-type"));
        let content = pragma.and(value("content")).map(str::to_ascii_lowercase);
        let label =
            value("charset").or(content.as_deref().and_then(|it| Some(it.split_once("charset")?.1)))?;
        let mut words = label.split(|c: char| !(c.is_ascii_alphanumeric() || "-_.:".contains(c)));
        Some(format!("<meta charset=\"{}\"/>", words.find(|word| !word.is_empty())?))
    };
    tokens(&markup[..markup.len().min(PRESCAN_BYTES)]).find_map(|token| match token {
        Token::StartTag(tag) if tag.name == b"meta" => copy(tag),
        _ => None,
    })
}

/// The script in ASCII, with nothing that could end its element. What is replaced is only ever in strings.
fn inert(script: &str) -> String {
    let script = script.replace("</", "<\\/").replace("<!--", "\\u003c!--").replace("]]>", "]]\\u003e");
    let mut ascii = String::with_capacity(script.len());
    for unit in script.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => ascii.push(byte.into()),
            _ => _ = write!(ascii, "\\u{unit:04x}"),
        }
    }
    ascii
}

#[cfg(test)]
mod tests {
    use super::*;

    const ADDED: &str = "<script nonce=\"n\">/*<![CDATA[*/go()/*]]>*/</script>";

    /// The document with `^` where the script went.
    fn marked(html: &str) -> String {
        String::from_utf8(with_script(html.as_bytes(), "text/html", "go()", "n")).unwrap().replace(ADDED, "^")
    }

    #[test]
    fn the_script_comes_behind_the_prologue_and_before_all_else() {
        for expected in [
            "^",
            "^Text",
            "\u{feff}<!DOCTYPE html>^\n<p>",
            "<?xml version='1.0'?>\n<!-- <head> -->\n<!doctype html>\n<HTML title='a>b'>\n<head id=h>^<title>",
            "<html lang=en>^<header><head>",
            "<!doctype html>^<script>first()</script><html><head>",
            "^<!-- never closed",
        ] {
            assert_eq!(marked(&expected.replace('^', "")), expected);
        }
    }

    #[test]
    fn the_declared_encoding_stays_in_front() {
        let pragma = "<meta http-equiv=Content-Type content='text/html; Charset = \"EUC-JP\"'>";
        assert_eq!(marked(pragma), format!("<meta charset=\"euc-jp\"/>^{pragma}"));
        let late = "<!-- <meta charset=gbk> --><meta name=a content='charset=big5'><meta charset=koi8-r>";
        assert_eq!(marked(late), format!("<meta charset=\"koi8-r\"/>^{late}"));
    }

    #[test]
    fn utf_16_stays_utf_16() {
        let wide = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
        let html = with_script(&wide("\u{feff}<!--日本--><html>語"), "text/html", "go()", "n");
        assert_eq!(html, wide(&format!("\u{feff}<!--日本--><html>{ADDED}語")));
    }

    #[test]
    fn a_string_cannot_end_the_script() {
        assert_eq!(inert("'</script><!--]]>é😀'"), r"'<\/script>\u003c!--]]\u003e\u00e9\ud83d\ude00'");
    }
}
