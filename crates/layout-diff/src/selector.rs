//! Selectors that match exactly one element.

use std::fmt::Write;

use webtest_format::{DOCUMENT, Flags, LayoutBox, Snapshot, TEXT};

use crate::Scope;

/// A selector for the box at `index` that is unique in its document or shadow root, and the frames and
/// shadow roots that lead there. A text node stands for its parent, and a document for its root element.
pub fn selector(snapshot: &Snapshot, index: u32) -> (String, Vec<Scope>) {
    let mut element = &snapshot.boxes[index as usize];
    if snapshot.str(element.tag) == TEXT {
        element = &snapshot.boxes[element.dom_parent as usize];
    }
    let own = path(snapshot, element);
    let mut within = Vec::new();
    while element.dom_parent != 0 {
        let owner = &snapshot.boxes[element.dom_parent as usize];
        if is_document(snapshot, element) {
            within.push(Scope::Frame(path(snapshot, owner)));
        } else if element.flags.has(Flags::SHADOW_CHILD) {
            within.push(Scope::Shadow(path(snapshot, owner)));
        }
        element = owner;
    }
    within.reverse();
    (own, within)
}

fn is_document(snapshot: &Snapshot, of: &LayoutBox) -> bool {
    snapshot.str(of.tag) == DOCUMENT
}

/// Child steps down from the nearest ancestor that is unique by itself.
fn path<'a>(snapshot: &'a Snapshot, mut element: &'a LayoutBox) -> String {
    let mut steps = Vec::new();
    loop {
        if element.flags.has(Flags::UNIQUE_ID) {
            steps.push(format!("#{}", escape(snapshot.str(element.id))));
            break;
        }
        if element.flags.has(Flags::UNIQUE_NAME) {
            steps.push(name(snapshot, element));
            break;
        }
        let parent = &snapshot.boxes[element.dom_parent as usize];
        if element.dom_parent == 0 || is_document(snapshot, element) || is_document(snapshot, parent) {
            steps.push(":root".to_owned());
            break;
        }
        steps.push(format!("{}:nth-child({})", name(snapshot, element), element.nth));
        if element.flags.has(Flags::SHADOW_CHILD) {
            steps.push(":host".to_owned());
            break;
        }
        element = parent;
    }
    steps.reverse();
    steps.join(" > ")
}

/// The tag and the first class.
fn name(snapshot: &Snapshot, element: &LayoutBox) -> String {
    let tag = escape(snapshot.str(element.tag));
    match snapshot.str(element.class).split_ascii_whitespace().next() {
        Some(class) => format!("{tag}.{}", escape(class)),
        None => tag,
    }
}

/// Writes an identifier as `CSS.escape` does. Backticks and all control characters become code points,
/// so that a selector is safe in a sentence and on a terminal.
fn escape(identifier: &str) -> String {
    let first_significant = usize::from(identifier.starts_with('-'));
    let mut escaped = String::with_capacity(identifier.len());
    for (at, letter) in identifier.char_indices() {
        if letter.is_control() || letter == '`' || (letter.is_ascii_digit() && at == first_significant) {
            write!(escaped, "\\{:x} ", u32::from(letter)).expect("a string takes any text");
            continue;
        }
        let plain = !letter.is_ascii() || letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_');
        if !plain || identifier == "-" {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::escape;

    #[test]
    fn identifiers_are_escaped() {
        for (identifier, escaped) in [
            ("menu-item_2", "menu-item_2"),
            ("2col", "\\32 col"),
            ("-2", "-\\32 "),
            ("-", "\\-"),
            ("md:w-1/2", "md\\:w-1\\/2"),
            ("größe", "größe"),
            ("a`\u{1b}", "a\\60 \\1b "),
        ] {
            assert_eq!(escape(identifier), escaped);
        }
    }
}
