//! Walks the flat tree, into shadow roots and same-origin frames.

use rustc_hash::FxHashMap;
use webtest_format::{DOCUMENT, Flags, LayoutBox, Rect, Size, Str, TEXT, WebFont};
use webtest_protocol::{FrameSlot, ProbeRequest, Reading};

use crate::{
    dom::{self, IGNORED, Node},
    facts,
    names::Census,
    styles::{Contents, Styles},
};

/// The elements that need more than their boxes read.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Plain,
    /// Left out unless a page goes out of its way to show it.
    Metadata,
    Control,
    Image,
    Frame,
    Slot,
}

const ROLES: [(Role, &[&str]); 5] = [
    (Role::Metadata, &["head", "script", "style", "link", "meta", "title", "noscript", "template"]),
    (Role::Control, &["input", "textarea", "select"]),
    (Role::Image, &["img"]),
    (Role::Frame, &["iframe", "frame", "object", "embed"]),
    (Role::Slot, &["slot"]),
];

/// A document or shadow root.
struct Scope {
    /// A shadow root's host, and the scope that the host is in.
    host: Option<(u32, usize)>,
    /// Where the corner of its viewport is on the page.
    origin: (f64, f64),
    census: Census,
}

/// A box whose children are being walked.
struct Level {
    index: u32,
    /// The element, whose styles are read once its contents are known.
    element: Option<Node>,
    contents: Contents,
    children: Children,
    /// The scope and DOM parent of the children.
    scope: usize,
    dom_parent: u32,
    in_shadow: bool,
}

enum Children {
    /// The next sibling, and how many elements came before it.
    Siblings(Option<Node>, u32),
    Slotted(std::vec::IntoIter<Node>),
}

struct Walk<'a> {
    request: &'a ProbeRequest,
    reading: Reading,
    styles: Styles,
    roles: FxHashMap<Str, Role>,
    scopes: Vec<Scope>,
    /// The scope of each box.
    scope_of: Vec<usize>,
    text_tag: Str,
    /// The node of each scope.
    roots: Vec<Node>,
}

pub fn read(request: &ProbeRequest) -> Result<Reading, String> {
    let document = dom::begin();
    let roles = ROLES.iter().flat_map(|&(role, tags)| tags.iter().map(move |tag| (dom::intern(tag), role)));
    let mut walk = Walk {
        request,
        reading: Reading::default(),
        styles: Styles::new(request),
        roles: roles.collect(),
        scopes: Vec::new(),
        scope_of: Vec::new(),
        text_tag: dom::intern(TEXT),
        roots: Vec::new(),
    };
    let mut levels = vec![walk.enter_document(&document, 0, None)?];
    while let Some(level) = levels.last_mut() {
        let deeper = match level.children.next() {
            Some((node, dom::ELEMENT_NODE, nth)) => walk.element(node, nth, level)?,
            Some((node, dom::TEXT_NODE, _)) => {
                walk.text(&node, level);
                None
            }
            Some((node, dom::DOCUMENT_NODE, _)) => {
                let corner = walk.content_corner(level.index, level.element.as_ref());
                Some(walk.enter_document(&node, level.index, Some(corner))?)
            }
            Some(_) => None,
            None => {
                if let Some(element) = &level.element {
                    walk.reading.snapshot.boxes[level.index as usize].style =
                        walk.styles.read(element, level.contents);
                }
                levels.pop();
                None
            }
        };
        levels.extend(deeper);
    }
    let roots = std::mem::take(&mut walk.roots);
    let mut reading = walk.finish();
    facts::collect(request, &roots, &mut reading);
    Ok(reading)
}

impl Children {
    fn of(parent: &Node) -> Self {
        Self::Siblings(dom::first_child(parent), 0)
    }

    /// The next node, with its type and its position among its parent's elements.
    fn next(&mut self) -> Option<(Node, u32, u32)> {
        match self {
            Self::Siblings(next, elements) => {
                let node = next.take()?;
                *next = dom::next_sibling(&node);
                let kind = dom::node_type(&node);
                *elements += u32::from(kind == dom::ELEMENT_NODE);
                Some((node, kind, *elements))
            }
            Self::Slotted(nodes) => {
                let node = nodes.next()?;
                let (kind, nth) = (dom::node_type(&node), dom::recall(&node) & !IGNORED);
                Some((node, kind, nth))
            }
        }
    }
}

impl Walk<'_> {
    /// `corner` is that of a same-origin frame's content box.
    fn enter_document(
        &mut self,
        document: &Node,
        parent: u32,
        corner: Option<(f64, f64)>,
    ) -> Result<Level, String> {
        let metrics = dom::metrics(document);
        let [width, height, scroll_x, scroll_y, page_width, page_height] =
            std::array::from_fn(|at| metrics[at]);
        let snapshot = &mut self.reading.snapshot;
        if corner.is_none() {
            snapshot.page =
                Size { width: page_width.max(width) as u32, height: page_height.max(height) as u32 };
        }
        for face in dom::font_faces(document).chunks_exact(2) {
            let family = dom::string(face[0]).trim_matches('"').to_owned();
            let loaded = dom::string(face[1]) == "loaded";
            match snapshot.web_fonts.iter_mut().find(|font| font.family == family) {
                Some(font) => font.loaded &= loaded,
                None => snapshot.web_fonts.push(WebFont { family, loaded }),
            }
        }

        let scope = self.enter_scope(document, None, corner.unwrap_or((scroll_x, scroll_y)))?;
        let (x, y) = corner.unwrap_or_default();
        let rect = Rect { x: x as f32, y: y as f32, width: width as f32, height: height as f32 };
        let tag = dom::intern(DOCUMENT);
        let index =
            self.push(LayoutBox { parent, dom_parent: parent, tag, rect, ..LayoutBox::default() }, scope);
        self.place(document, index);
        let (contents, children) = (Contents::default(), Children::of(document));
        Ok(Level { index, element: None, contents, children, scope, dom_parent: index, in_shadow: false })
    }

    fn enter_scope(
        &mut self,
        root: &Node,
        host: Option<(u32, usize)>,
        origin: (f64, f64),
    ) -> Result<usize, String> {
        for selector in &self.request.ignore {
            let invalid = || ["`", selector, "` is not a valid selector"].concat();
            for element in dom::select(root, selector).ok_or_else(invalid)? {
                dom::remember(&element, dom::recall(&element) | IGNORED);
            }
        }
        let census = if self.request.quick { Census::default() } else { Census::take(root) };
        self.scopes.push(Scope { host, origin, census });
        self.roots.push(root.clone());
        Ok(self.scopes.len() - 1)
    }

    fn push(&mut self, it: LayoutBox, scope: usize) -> u32 {
        self.scope_of.push(scope);
        self.reading.snapshot.boxes.push(it);
        self.scope_of.len() as u32 - 1
    }

    fn place(&self, node: &Node, index: u32) {
        if !self.request.checks.is_empty() {
            facts::set_place(node, index);
        }
    }

    /// A child of `level` with its geometry filled in.
    fn measure(&mut self, node: &Node, is_text: bool, level: &Level) -> LayoutBox {
        let fragments = &mut self.reading.snapshot.fragments;
        let start = fragments.len();
        dom::push_rects(node, is_text, self.scopes[level.scope].origin, fragments);
        let rect = fragments[start..].iter().copied().reduce(Rect::union);
        let mut it = LayoutBox { parent: level.index, dom_parent: level.dom_parent, ..LayoutBox::default() };
        match fragments.len() - start {
            0 | 1 => fragments.truncate(start),
            count => it.fragments = (start as u32, count as u32),
        }
        it.rect = rect.unwrap_or_default();
        it.flags.set(Flags::BOXLESS, rect.is_none());
        it.flags.set(Flags::SHADOW_CHILD, level.in_shadow);
        it
    }

    fn text(&mut self, node: &Node, level: &mut Level) {
        let text = dom::text(node);
        if text == 0 {
            return;
        }
        let it = self.measure(node, true, level);
        if !it.flags.has(Flags::BOXLESS) {
            level.contents = Contents { text: true, boxes: true };
            self.push(LayoutBox { tag: self.text_tag, text, ..it }, level.scope);
        }
    }

    fn element(&mut self, element: Node, nth: u32, level: &mut Level) -> Result<Option<Level>, String> {
        let tag = dom::local_name(&element);
        let role = self.roles.get(&tag).copied().unwrap_or(Role::Plain);
        let mut it = LayoutBox { tag, nth, ..self.measure(&element, false, level) };
        let boxless = it.flags.has(Flags::BOXLESS);
        if boxless && role == Role::Metadata {
            return Ok(None);
        }
        level.contents.boxes |= !boxless;
        (it.id, it.class) = (dom::id(&element), dom::class(&element));
        it.flags.set(Flags::IGNORED, !self.request.ignore.is_empty() && dom::is_ignored(&element));
        it.flags.set(Flags::BROKEN_IMAGE, role == Role::Image && dom::is_broken_image(&element));
        if role == Role::Control && !boxless {
            it.text = dom::shown_value(&element, tag);
        }
        let index = self.push(it, level.scope);
        self.place(&element, index);

        let mut inner = Level {
            index,
            element: None,
            contents: Contents::default(),
            children: Children::Siblings(None, 0),
            scope: level.scope,
            dom_parent: index,
            in_shadow: false,
        };
        if !boxless || style_of(&element, "display") == "contents" {
            self.find_children(&element, role, &mut inner)?;
        }
        Ok(Some(Level { element: Some(element), ..inner }))
    }

    fn find_children(&mut self, element: &Node, role: Role, level: &mut Level) -> Result<(), String> {
        let Scope { host, origin, .. } = self.scopes[level.scope];
        level.children = Children::of(element);
        match (role, host) {
            (Role::Control, _) => level.children = Children::Siblings(None, 0),
            (Role::Frame, _) => {
                if let Some(document) = dom::frame_document(element) {
                    level.children = Children::Siblings(Some(document), 0);
                } else if let Some(id) = dom::frame_id(element) {
                    let (x, y) = self.content_corner(level.index, Some(element));
                    self.reading.frames.push(FrameSlot { index: level.index, id, x: x as f32, y: y as f32 });
                    level.children = Children::Siblings(None, 0);
                }
            }
            (Role::Slot, Some((host, outer))) => {
                let slotted = dom::assigned(element);
                if !slotted.is_empty() {
                    (level.scope, level.dom_parent) = (outer, host);
                    level.children = Children::Slotted(slotted.into_iter());
                }
            }
            _ => {
                if let Some(root) = dom::shadow_root(element) {
                    while let Some((light, _, nth)) = level.children.next() {
                        dom::remember(&light, dom::recall(&light) | nth);
                    }
                    level.scope = self.enter_scope(&root, Some((level.index, level.scope)), origin)?;
                    (level.children, level.in_shadow) = (Children::of(&root), true);
                }
            }
        }
        Ok(())
    }

    fn content_corner(&self, index: u32, frame: Option<&Node>) -> (f64, f64) {
        let rect = self.reading.snapshot.boxes[index as usize].rect;
        let inset = |properties: [&str; 2]| -> f64 {
            let pixels = |property| {
                frame.and_then(|it| style_of(it, property).strip_suffix("px")?.parse::<f64>().ok())
            };
            properties.into_iter().filter_map(pixels).sum()
        };
        (
            f64::from(rect.x) + inset(["border-left-width", "padding-left"]),
            f64::from(rect.y) + inset(["border-top-width", "padding-top"]),
        )
    }

    fn finish(self) -> Reading {
        let mut reading = self.reading;
        let snapshot = &mut reading.snapshot;
        snapshot.properties.clone_from(&self.request.properties);
        snapshot.styles = self.styles.into_rows();
        snapshot.strings = (0..dom::string_count()).map(dom::string).collect();
        let counts: Vec<_> =
            self.scopes.into_iter().map(|scope| scope.census.count(&snapshot.strings)).collect();
        for (index, scope) in self.scope_of.into_iter().enumerate() {
            let it = snapshot.boxes[index];
            if it.tag == self.text_tag {
                snapshot.boxes[index].style = snapshot.boxes[it.parent as usize].style;
            } else if !self.request.quick {
                counts[scope].flag(&mut snapshot.boxes[index], &snapshot.strings);
            }
        }
        reading
    }
}

fn style_of(element: &Node, property: &str) -> String {
    dom::string(dom::style_value(&dom::style(element), dom::intern(property)))
}
