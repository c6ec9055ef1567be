//! The DOM with its hidden parts, shadow roots and same-origin frames.

use webtest_format::{DOCUMENT, Fact, TEXT};

use super::{brief, lasting, page};
use crate::dom::{self, Node};

/// How much of a text or an attribute is kept. The boxes have all of a text that shows.
const TEXT_BYTES: usize = 40;
const VALUE_BYTES: usize = 200;

pub fn collect(document: &Node) -> Vec<Fact> {
    let (mut facts, mut pending) = (Vec::new(), vec![(document.clone(), 0, 0, false)]);
    while let Some((node, depth, around, has_siblings)) = pending.pop() {
        if has_siblings {
            pending.extend(dom::next_sibling(&node).map(|next| (next, depth, around, true)));
        }
        let kind = dom::node_type(&node);
        let fact = match kind {
            dom::ELEMENT_NODE => element(&node),
            dom::TEXT_NODE => match dom::text(&node) {
                0 => continue,
                text => Fact::new(TEXT, brief(&dom::string(text), TEXT_BYTES)),
            },
            dom::DOCUMENT_NODE => Fact::new(DOCUMENT, ""),
            dom::FRAGMENT_NODE => Fact::new("#shadow-root", ""),
            _ => continue,
        };
        let place = page::place(&node).unwrap_or(around);
        if kind != dom::TEXT_NODE && !fact.excused {
            pending.extend(dom::first_child(&node).map(|child| (child, depth + 1, place, true)));
            let inner = match &*fact.key {
                _ if kind != dom::ELEMENT_NODE => None,
                "iframe" | "frame" | "object" => dom::frame_document(&node),
                tag if is_host(tag) => dom::shadow_root(&node),
                _ => None,
            };
            pending.extend(inner.map(|root| (root, depth + 1, place, false)));
        }
        facts.push(Fact { depth, place, ..fact });
    }
    facts
}

/// The others can have only a shadow root of the browser's own.
fn is_host(tag: &str) -> bool {
    !matches!(tag, "audio" | "details" | "input" | "marquee" | "select" | "textarea" | "use" | "video")
}

fn element(element: &Node) -> Fact {
    let (tag, attributes) = (dom::string(dom::local_name(element)), page::attributes(element));
    let attributes = Vec::from_iter(attributes.split('\0'));
    let attributes = attributes.as_chunks().0;
    // Frameworks copy what is typed into the attribute.
    let is_password =
        attributes.iter().any(|[name, value]| *name == "type" && value.eq_ignore_ascii_case("password"));
    let written = attributes.iter().map(|&[name, value]| match value {
        "" => name.into(),
        _ if is_password && name == "value" => "value=\"•\"".into(),
        _ => [name, "=\"", &brief(lasting(value), VALUE_BYTES).replace('"', "&quot;"), "\""].concat(),
    });
    Fact { excused: dom::is_ignored(element), ..Fact::new(tag, Vec::<String>::from_iter(written).join(" ")) }
}
