//! Collects what the checks beside `layout` compare. `crates/checks` says what each one's facts mean.

mod css;
mod markup;
mod media;
mod page;
mod sheet;

use std::hash::Hasher;

use fnv::FnvHasher;
use webtest_format::{Check, Fact};
use webtest_protocol::{ProbeRequest, Reading};

pub use self::page::set_place;
use crate::dom::{self, Node};

/// Adds to the reading of a walk that has met these documents and shadow roots, the top document first.
pub fn collect(request: &ProbeRequest, roots: &[Node], reading: &mut Reading) {
    for &check in &request.checks {
        let facts = match check {
            Check::Layout => continue,
            Check::Css => css::collect(roots, &request.sheets),
            Check::Console => witnessed(check),
            Check::Markup => markup::collect(&roots[0]),
            Check::Media => media::collect(roots).into_iter().chain(witnessed(check)).collect(),
            Check::Pixels => media::moving_pictures(roots),
        };
        reading.facts.insert(check, facts);
        reading.loading |= matches!(check, Check::Media | Check::Pixels) && media::is_loading(roots);
    }
}

/// What only the page's own world can see, and the shim has noted.
fn witnessed(check: Check) -> Vec<Fact> {
    let texts = page::ask_shim(check.name());
    let fact = |[key, value, remark]: &[String; 3]| Fact { remark: remark.clone(), ..Fact::new(key, value) };
    texts.as_chunks().0.iter().map(fact).collect()
}

/// Places a fact in the box of a node, or of its nearest ancestor that has one.
fn placed(fact: Fact, node: &Node) -> Fact {
    let (mut node, mut excused) = (Some(node.clone()), fact.excused);
    while let Some(it) = node {
        excused |= dom::is_ignored(&it);
        if let Some(place) = page::place(&it) {
            return Fact { place, excused, ..fact };
        }
        node =
            page::object(&it, if dom::node_type(&it) == dom::FRAGMENT_NODE { "host" } else { "parentNode" });
    }
    Fact { excused, ..fact }
}

/// A short name for some bytes, the same in every release.
fn fingerprint(bytes: &[u8]) -> String {
    let mut hasher = FnvHasher::default();
    hasher.write(bytes);
    format!("#{:08x}", (hasher.finish() >> 32 ^ hasher.finish()) as u32)
}

/// Up to `limit` bytes of a text, and a fingerprint for any more.
fn brief(text: &str, limit: usize) -> String {
    match text.split_at(text.floor_char_boundary(limit)) {
        (start, rest) if rest.len() > 16 => [start, "…", &fingerprint(rest.as_bytes())].concat(),
        _ => text.into(),
    }
}

/// An address without the random part that a `blob:` has.
fn lasting(address: &str) -> &str {
    if address.starts_with("blob:") { "blob:" } else { address }
}
