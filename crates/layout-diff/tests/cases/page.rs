//! A toy layout engine, enough to write a page as a tree and get a snapshot of it.

use std::collections::HashMap;

use webtest_format::{
    DECIDING_PROPERTIES, DOCUMENT, Flags, LayoutBox, Rect, Size, Snapshot, TEXT, all_properties,
};

const WIDTH: f32 = 1000.0;
const LETTER: f32 = 8.0;
const INITIAL: &[(&str, &str)] = &[
    ("display", "block"),
    ("position", "static"),
    ("opacity", "1"),
    ("visibility", "visible"),
    ("overflow-x", "visible"),
    ("overflow-y", "visible"),
    ("margin", "0px"),
    ("padding", "0px"),
    ("border-width", "0px"),
    ("font-family", "serif"),
    ("font-size", "16px"),
    ("font-style", "normal"),
    ("line-height", "20px"),
    ("::before", "none"),
    ("align-items", "normal"),
    ("align-self", "auto"),
    ("justify-content", "normal"),
    ("flex", "0 1 auto"),
    ("background-color", "rgba(0, 0, 0, 0)"),
];
const INHERITED: &[&str] = &["visibility", "font-family", "font-size", "font-style", "line-height"];

type Style = HashMap<&'static str, String>;

#[derive(Clone, Debug, Default)]
pub struct Node {
    tag: &'static str,
    id: String,
    class: String,
    text: String,
    size: [Option<f32>; 2],
    /// Space above, which shows in no style.
    gap: f32,
    /// A displacement that leaves the siblings alone and shows in no style.
    offset: [f32; 2],
    styles: Vec<(&'static str, String)>,
    flags: Flags,
    children: Vec<Node>,
}

/// An element from a selector such as `div#id` or `li.class`.
pub fn el(name: &'static str) -> Node {
    let (rest, id) = name.split_once('#').unwrap_or((name, ""));
    let (tag, class) = rest.split_once('.').unwrap_or((rest, ""));
    Node { tag, class: class.to_owned(), ..Node::default() }.id(id)
}

/// An element with a background.
pub fn tile(name: &'static str, height: f32) -> Node {
    el(name).height(height).style("background-color", "rgb(0, 0, 255)")
}

impl Node {
    pub fn id(mut self, id: &str) -> Self {
        self.id = id.to_owned();
        self.flags.set(Flags::UNIQUE_ID, !id.is_empty());
        self
    }

    pub fn width(mut self, width: f32) -> Self {
        self.size[0] = Some(width);
        self
    }

    pub fn height(mut self, height: f32) -> Self {
        self.size[1] = Some(height);
        self
    }

    pub fn gap(self, gap: f32) -> Self {
        Self { gap, ..self }
    }

    pub fn offset(self, x: f32, y: f32) -> Self {
        Self { offset: [x, y], ..self }
    }

    pub fn style(mut self, property: &'static str, value: impl ToString) -> Self {
        self.styles.push((property, value.to_string()));
        self
    }

    pub fn flag(mut self, flag: Flags) -> Self {
        self.flags.set(flag, true);
        self
    }

    pub fn text(self, text: &str) -> Self {
        self.with([Self { tag: TEXT, text: text.to_owned(), ..Self::default() }])
    }

    pub fn with(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }
}

pub fn page(content: impl IntoIterator<Item = Node>) -> Snapshot {
    let body = el("body").flag(Flags::UNIQUE_NAME).with(content);
    let root = Node { tag: DOCUMENT, ..Node::default() }.height(800.0).with([el("html").with([body])]);
    let properties = all_properties();
    let styles = vec![vec![0; properties.len()]];
    let snapshot = Snapshot { properties, styles, ..Snapshot::default() };
    let mut layout = Layout { snapshot, ..Layout::default() };
    layout.intern("");
    layout.place(&root, (0, 0), &Style::new(), Rect { width: WIDTH, ..Rect::default() });
    let mut snapshot = layout.snapshot;
    let height = snapshot.boxes.iter().map(|it| it.rect.bottom()).fold(0.0, f32::max);
    snapshot.page = Size { width: WIDTH as u32, height: height.ceil() as u32 };
    snapshot
}

/// What the probe reads of a page that it expects to pass.
pub fn quick(full: &Snapshot) -> Snapshot {
    let mut quick = full.clone();
    for (column, property) in full.properties.iter().enumerate() {
        if !DECIDING_PROPERTIES.contains(&property.as_str()) {
            quick.styles.iter_mut().for_each(|row| row[column] = 0);
        }
    }
    quick
}

#[derive(Default)]
struct Layout {
    snapshot: Snapshot,
    strings: HashMap<String, u32>,
    rows: HashMap<Vec<u32>, u32>,
}

fn length(value: &str) -> f32 {
    value.split([' ', 'p']).next().and_then(|it| it.parse().ok()).unwrap_or(0.0)
}

impl Layout {
    fn intern(&mut self, text: &str) -> u32 {
        *self.strings.entry(text.to_owned()).or_insert_with(|| {
            self.snapshot.strings.push(text.to_owned());
            self.snapshot.strings.len() as u32 - 1
        })
    }

    fn row(&mut self, style: &Style) -> u32 {
        let mut row = vec![0; self.snapshot.properties.len()];
        for (property, value) in style {
            let column = self.snapshot.properties.iter().position(|it| it == property).expect(property);
            row[column] = self.intern(value);
        }
        *self.rows.entry(row.clone()).or_insert_with(|| {
            self.snapshot.styles.push(row);
            self.snapshot.styles.len() as u32 - 1
        })
    }

    /// Lays out a node in `room`, and returns the height that it takes up.
    fn place(&mut self, node: &Node, (parent, nth): (u32, u32), outer: &Style, room: Rect) -> f32 {
        let mut style: Style = INITIAL.iter().map(|&(name, value)| (name, value.to_owned())).collect();
        let inherits = |name: &str| node.tag == TEXT || INHERITED.contains(&name);
        style.extend(outer.iter().filter(|it| inherits(it.0)).map(|(&name, value)| (name, value.clone())));
        style.extend(node.styles.iter().cloned());

        let index = self.snapshot.boxes.len();
        let [tag, id, class, text] = [node.tag, &node.id, &node.class, &node.text].map(|it| self.intern(it));
        let own = LayoutBox { parent, dom_parent: parent, tag, id, class, text, nth, ..LayoutBox::default() };
        let own = LayoutBox { style: self.row(&style), flags: node.flags, ..own };
        self.snapshot.boxes.push(own);
        if style["display"] == "none" {
            self.snapshot.boxes[index].flags.set(Flags::BOXLESS, true);
            return 0.0;
        }
        if node.tag == TEXT {
            return self.place_text(node, &style, room);
        }

        let above = node.gap + length(&style["margin"]);
        let (x, y) = (room.x + node.offset[0], room.y + above + node.offset[1]);
        let mut rect = Rect { x, y, width: node.size[0].unwrap_or(room.width), height: 0.0 };
        let children = (1..).zip(&node.children);
        if style["display"] == "flex" {
            let free = rect.width - node.children.iter().filter_map(|it| it.size[0]).sum::<f32>();
            let share = free / node.children.iter().filter(|it| it.size[0].is_none()).count() as f32;
            let mut x = x + if style["justify-content"] == "center" { free / 2.0 } else { 0.0 };
            let mut stretched = Vec::new();
            for (nth, child) in children {
                let width = child.size[0].unwrap_or(share);
                stretched.extend(child.size[1].is_none().then_some(self.snapshot.boxes.len()));
                let height =
                    self.place(child, (index as u32, nth), &style, Rect { x, y, width, height: 0.0 });
                rect.height = rect.height.max(height);
                x += width;
            }
            for child in stretched {
                self.snapshot.boxes[child].rect.height = node.size[1].unwrap_or(rect.height);
            }
        } else {
            // Browsers add up lengths exactly, and only then round them to an `f32`.
            let mut height = 0.0;
            for (nth, child) in children {
                let room = Rect { y: (f64::from(y) + height) as f32, ..rect };
                height += f64::from(self.place(child, (index as u32, nth), &style, room));
            }
            rect.height = height as f32;
        }
        rect.height = node.size[1].unwrap_or(rect.height);
        self.snapshot.boxes[index].rect = rect;
        if style["position"] == "absolute" { 0.0 } else { above + rect.height }
    }

    fn place_text(&mut self, node: &Node, style: &Style, room: Rect) -> f32 {
        let (size, leading) = (length(&style["font-size"]), length(&style["line-height"]));
        let letter = LETTER * size / 16.0;
        let lines: Vec<_> =
            (node.text.as_bytes().chunks((room.width / letter).max(1.0) as usize).enumerate())
                .map(|(at, line)| {
                    let y = room.y + at as f32 * leading + (leading - size) / 2.0;
                    Rect { x: room.x, y, width: line.len() as f32 * letter, height: size }
                })
                .collect();
        let own = self.snapshot.boxes.last_mut().unwrap();
        own.rect = lines.iter().copied().reduce(Rect::union).unwrap();
        if lines.len() > 1 {
            own.fragments = (self.snapshot.fragments.len() as u32, lines.len() as u32);
            self.snapshot.fragments.extend(&lines);
        }
        lines.len() as f32 * leading
    }
}
