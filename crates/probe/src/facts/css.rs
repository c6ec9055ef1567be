//! Puts the source of each stylesheet to the browser, since its object model forgets what it has dropped.

use rustc_hash::{FxHashMap, FxHashSet};
use webtest_format::Fact;

use super::{
    brief, page, placed,
    sheet::{self, Part},
};
use crate::dom::{self, Node};

/// Queries times elements, after which the rest of a page's rules count as matching nothing.
const BUDGET: usize = 100_000_000;
/// How much source is read, a sheet counting for each shadow root that has it.
const MOST_SOURCE_BYTES: usize = 16 << 20;
/// Nesting can double a selector at each level. A longer one counts as matching nothing.
const MOST_SELECTOR_BYTES: usize = 16_384;
const KEY_BYTES: usize = 200;

/// A block that is open.
#[derive(Clone, Default)]
struct Block {
    /// The conditions around it, as a rule's name starts.
    conditions: String,
    /// Whether one of them does not hold.
    is_off: bool,
    /// Whether it holds descriptors, as `@font-face` does, of which the browser cannot be asked.
    is_opaque: bool,
    selector: String,
    /// The first element that it applies to.
    subject: Option<Node>,
}

struct Collector<'a> {
    /// The source of linked sheets, by URL.
    sources: &'a [(String, String)],
    facts: Vec<Fact>,
    /// Whether the browser takes each declaration.
    accepted: FxHashMap<String, bool>,
    spent: usize,
    source_bytes: usize,
}

/// A document or shadow root.
struct Root<'a> {
    node: &'a Node,
    elements: usize,
    /// Each `.class` and `#id` in it, in lower case. Most rules of a framework need one that is not here.
    names: FxHashSet<String>,
}

pub fn collect(roots: &[Node], sources: &[(String, String)]) -> Vec<Fact> {
    let mut collector =
        Collector { sources, facts: Vec::new(), accepted: FxHashMap::default(), spent: 0, source_bytes: 0 };
    for node in roots {
        collector.read_sheets(&Root::survey(node));
        for element in dom::select(node, "[style]").unwrap_or_default() {
            for part in sheet::parts(&page::attribute(&element, "style")) {
                if let Part::Statement(declaration) = part {
                    collector.declare(declaration, Some(&element));
                }
            }
        }
    }
    collector.facts
}

impl<'a> Root<'a> {
    fn survey(node: &'a Node) -> Self {
        let distinct = |selector, read: fn(&Node) -> u32| {
            FxHashSet::from_iter(dom::select(node, selector).unwrap_or_default().iter().map(read))
        };
        let mut names = FxHashSet::default();
        for (sign, attributes) in [(".", distinct("[class]", dom::class)), ("#", distinct("[id]", dom::id))] {
            for attribute in attributes.into_iter().map(dom::string) {
                names.extend(
                    attribute.split_ascii_whitespace().map(|it| [sign, it].concat().to_ascii_lowercase()),
                );
            }
        }
        Self { node, elements: dom::count(node, "*"), names }
    }
}

impl Collector<'_> {
    fn source(&self, url: &str) -> Option<String> {
        self.sources.iter().find(|it| it.0 == url).map(|it| it.1.clone())
    }

    fn read_sheets(&mut self, root: &Root) {
        let mut imported = FxHashSet::default();
        for sheet in page::sheets(root.node) {
            if self.source_bytes > MOST_SOURCE_BYTES {
                return;
            }
            let url = page::property(&sheet, "href");
            let written = page::object(&sheet, "ownerNode").map(|it| page::property(&it, "textContent"));
            let source = self.source(&url).or(written.filter(|it| !it.trim().is_empty()));
            let base = if url.is_empty() { page::property(root.node, "baseURI") } else { url };
            let mut pending = vec![(base, source.unwrap_or_else(|| page::serialize(&sheet)))];
            let media = page::object(&sheet, "media").map(|it| page::property(&it, "mediaText"));
            let outer = Block {
                is_off: media.is_some_and(|it| !page::matches_media(root.node, &it)),
                ..Block::default()
            };
            while let Some((base, source)) = pending.pop() {
                let urls = self.read(root, &source, &outer).into_iter().map(|it| page::resolve(&it, &base));
                let unread = urls.filter(|url| imported.insert(url.clone()));
                pending.extend(unread.filter_map(|url| self.source(&url).map(|source| (url, source))));
            }
        }
    }

    /// Gives the addresses that the sheet imports.
    fn read(&mut self, root: &Root, source: &str, outer: &Block) -> Vec<String> {
        self.source_bytes += source.len();
        let (mut open, mut imports) = (Vec::new(), Vec::new());
        for part in sheet::parts(source) {
            let block = open.last().unwrap_or(outer);
            match part {
                Part::Open(_) if block.is_opaque => open.push(block.clone()),
                Part::Open(prelude) if prelude.starts_with('@') => {
                    open.push(self.at_rule(root, block, &prelude))
                }
                Part::Open(selector) => open.push(self.style_rule(root, block, &selector)),
                Part::Close => drop(open.pop()),
                Part::Statement(text) if text.starts_with("@import") => {
                    let mut words = text["@import".len()..].split(['"', '\'', '(', ')']).map(str::trim);
                    imports.extend(words.find(|it| !it.is_empty() && *it != "url").map(String::from));
                }
                Part::Statement(_) if block.is_opaque || block.selector.is_empty() => {}
                Part::Statement(text) => self.declare(text, block.subject.as_ref().filter(|_| !block.is_off)),
            }
        }
        imports
    }

    fn at_rule(&mut self, root: &Root, outer: &Block, prelude: &str) -> Block {
        let (name, condition) = prelude.split_at(prelude.find([' ', '(']).unwrap_or(prelude.len()));
        let holds = match name.to_ascii_lowercase().as_str() {
            "@media" => page::matches_media(root.node, condition),
            "@supports" => page::supports_condition(condition.trim()),
            "@layer" | "@container" | "@scope" | "@starting-style" => true,
            _ => return Block { is_opaque: true, ..Block::default() },
        };
        let conditions = brief(&[&outer.conditions, prelude, " "].concat(), KEY_BYTES);
        Block { conditions, is_off: outer.is_off || !holds, ..outer.clone() }
    }

    fn style_rule(&mut self, root: &Root, outer: &Block, written: &str) -> Block {
        let Some(selector) = unnest(&outer.selector, written).filter(|it| !it.starts_with("--")) else {
            return Block { is_opaque: true, ..Block::default() };
        };
        let mut block = Block { selector, subject: None, ..outer.clone() };
        let possible = sheet::selectors(&block.selector).into_iter();
        let possible =
            possible.filter(|it| !block.is_off && it.needs.iter().all(|name| root.names.contains(name)));
        let queries = Vec::from_iter(possible.map(|it| it.query));
        self.spent = self.spent.saturating_add(queries.len().saturating_mul(root.elements));
        let may_match = !queries.is_empty() && self.spent <= BUDGET;
        let host =
            || page::object(root.node, "host").filter(|_| queries.iter().any(|it| it.trim() == ":host"));
        let found = may_match.then(|| page::query(root.node, &queries.join(",")));
        let subject = found.as_ref().and_then(|it| it.as_ref().ok().cloned().flatten().or_else(host));

        if !page::is_selector(&block.selector) {
            // Where the browser cannot even run the query, the rule may well have matched.
            let subject = subject.or(found.and_then(Result::err).map(|_| root.node.clone()));
            self.note("drop", &block.selector, "", subject.as_ref());
            block.is_off = true;
        } else if subject.is_some() {
            self.note("rule", &[&*block.conditions, &block.selector].concat(), "", subject.as_ref());
            block.subject = subject;
        }
        block
    }

    fn declare(&mut self, declaration: String, subject: Option<&Node>) {
        let Some((property, value)) = declaration.split_once(':').filter(|_| !declaration.starts_with("--"))
        else {
            return;
        };
        let value = value
            .rsplit_once('!')
            .filter(|it| it.1.trim().eq_ignore_ascii_case("important"))
            .map_or(value, |it| it.0);
        let (property, value) = (property.trim(), value.trim());
        let declaration = [property, ": ", value].concat();
        if !*self.accepted.entry(declaration.clone()).or_insert_with(|| page::supports(property, value)) {
            let unknown = if page::supports(property, "inherit") { "" } else { property };
            self.note("drop", &declaration, unknown, subject);
        }
    }

    /// What applies to no element is noted too, so that it is not taken for new when it does.
    fn note(&mut self, kind: &str, text: &str, remark: &str, subject: Option<&Node>) {
        let key = [kind, " ", &brief(text, KEY_BYTES)].concat();
        let fact = Fact { remark: brief(remark, KEY_BYTES), ..Fact::new(key, "") };
        self.facts.push(match subject {
            Some(subject) => placed(fact, subject),
            None => Fact { excused: true, ..fact },
        });
    }
}

/// A selector that was written inside a rule, as it would be written outside.
fn unnest(outer: &str, written: &str) -> Option<String> {
    let repeats = written.matches(['&', ',']).count() + 1;
    if outer.len().saturating_mul(repeats).saturating_add(written.len()) > MOST_SELECTOR_BYTES {
        return None;
    }
    if outer.is_empty() {
        return Some(written.into());
    }
    let (parent, letters) = ([":is(", outer, ")"].concat(), Vec::from_iter(sheet::scan(written)));
    let whole = letters.split(|it| *it == (',', true)).map(|letters| {
        let own = String::from_iter(letters.iter().map(|it| it.0));
        if own.contains('&') { own.replace('&', &parent) } else { [&parent, " ", own.trim()].concat() }
    });
    Some(Vec::from_iter(whole).join(","))
}
