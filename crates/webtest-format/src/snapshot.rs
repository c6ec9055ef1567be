//! The boxes of a page at one instant.

use serde::{Deserialize, Serialize};

use crate::Size;

/// The layout of a page, frames and shadow trees included.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// The scrollable size of the top document, which is what a screenshot shows.
    pub page: Size,
    /// The flat tree in document order: a parent comes before its children, and a subtree is
    /// contiguous. The first box is the top document.
    pub boxes: Vec<LayoutBox>,
    /// The line fragments of all boxes that have more than one.
    pub fragments: Vec<Rect>,
    /// What each [`Str`] stands for. The first is the empty string.
    pub strings: Vec<String>,
    /// The names of the styles that were read.
    pub properties: Vec<String>,
    /// Rows of computed values, one for each of `properties`. An empty value is unknown: it was not
    /// read, or the engine lacks the property. The first row is all unknown.
    pub styles: Vec<Vec<Str>>,
    /// The `@font-face` families that the page tried to load.
    pub web_fonts: Vec<WebFont>,
}

/// An index into [`Snapshot::strings`].
pub type Str = u32;

/// A document, an element, or a text node that is not just white space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LayoutBox {
    /// The index of the parent in the flat tree; for a frame's document, of the frame's element.
    /// The first box is its own parent.
    pub parent: u32,
    /// The index of the parent in the DOM, which for a slotted node is the shadow host.
    pub dom_parent: u32,
    /// The element's local name, [`DOCUMENT`] or [`TEXT`].
    pub tag: Str,
    pub id: Str,
    /// The `class` attribute.
    pub class: Str,
    /// The element's `:nth-child` position.
    pub nth: u32,
    /// A text node's text with its white space collapsed, or the value that a form control shows.
    pub text: Str,
    /// The border box, in CSS pixels from the corner of the top document's scrollable area.
    /// A document's is its viewport.
    pub rect: Rect,
    /// The start and length of this box's run in [`Snapshot::fragments`].
    pub fragments: (u32, u32),
    /// The row in [`Snapshot::styles`]. A text node has its parent's.
    pub style: u32,
    pub flags: Flags,
}

/// The tag of a document's box.
pub const DOCUMENT: &str = "#document";
/// The tag of a text node's box.
pub const TEXT: &str = "#text";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flags(pub u32);

impl Flags {
    /// The element makes no box (`display: none` or `contents`), and its rectangle is zero.
    /// What is inside `display: none` is not in the snapshot.
    pub const BOXLESS: Self = Self(1);
    /// The node is a child of the shadow root of `dom_parent`.
    pub const SHADOW_CHILD: Self = Self(1 << 1);
    /// `#id` matches only this element in its document or shadow root.
    pub const UNIQUE_ID: Self = Self(1 << 2);
    /// The tag and the first class, if any, match only this element in its document or shadow root.
    pub const UNIQUE_NAME: Self = Self(1 << 3);
    /// An image with a source that did not load.
    pub const BROKEN_IMAGE: Self = Self(1 << 4);
    /// The element matches a selector that is to be ignored. This covers its subtree.
    pub const IGNORED: Self = Self(1 << 5);
    /// The box differed between replays of the same archive. This covers the box alone.
    pub const UNSTABLE: Self = Self(1 << 6);

    pub fn has(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }

    pub fn set(&mut self, flag: Self, on: bool) {
        self.0 = if on { self.0 | flag.0 } else { self.0 & !flag.0 };
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rect {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WebFont {
    /// Without quotes.
    pub family: String,
    /// False if a face of the family failed to load.
    pub loaded: bool,
}

impl Rect {
    pub fn right(self) -> f32 {
        self.x + self.width
    }

    pub fn bottom(self) -> f32 {
        self.y + self.height
    }

    /// The smallest rectangle that holds both.
    pub fn union(self, other: Self) -> Self {
        let (x, y) = (self.x.min(other.x), self.y.min(other.y));
        Self {
            x,
            y,
            width: self.right().max(other.right()) - x,
            height: self.bottom().max(other.bottom()) - y,
        }
    }
}

impl Snapshot {
    pub fn str(&self, index: Str) -> &str {
        &self.strings[index as usize]
    }

    /// The box's line fragments, or its rectangle alone if it is in one piece.
    pub fn fragments_of<'a>(&'a self, of: &'a LayoutBox) -> &'a [Rect] {
        match of.fragments {
            (_, 0) => std::slice::from_ref(&of.rect),
            (start, len) => &self.fragments[start as usize..][..len as usize],
        }
    }

    /// The computed value of a property, if it is known.
    pub fn style_of(&self, of: &LayoutBox, property: &str) -> Option<&str> {
        let column = self.properties.iter().position(|name| name == property)?;
        Some(self.str(self.styles[of.style as usize][column])).filter(|value| !value.is_empty())
    }

    pub fn encode(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("a snapshot holds only plain data")
    }

    /// Reads what [`encode`](Self::encode) wrote, if that [is sound](Self::is_sound).
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok().filter(Self::is_sound)
    }

    /// Whether every index is in range, every number is finite, and the boxes form a tree in document order.
    pub fn is_sound(&self) -> bool {
        self.is_in_range() && self.is_a_tree()
    }

    fn is_in_range(&self) -> bool {
        let known = |text: &Str| (*text as usize) < self.strings.len();
        let finite = |rect: &Rect| [rect.x, rect.y, rect.width, rect.height].iter().all(|n| n.is_finite());
        let mut fragments = 0;
        self.strings.first().is_some_and(String::is_empty)
            && self.styles.iter().all(|row| row.len() == self.properties.len() && row.iter().all(known))
            && self.fragments.iter().all(finite)
            && self.boxes.iter().all(|it| {
                fragments += u64::from(it.fragments.1);
                [it.tag, it.id, it.class, it.text].iter().all(known)
                    && finite(&it.rect)
                    && (it.style as usize) < self.styles.len()
                    && u64::from(it.fragments.0) + u64::from(it.fragments.1) <= self.fragments.len() as u64
            })
            && fragments <= self.fragments.len() as u64
    }

    fn is_a_tree(&self) -> bool {
        let mut ancestors = vec![0];
        self.boxes.first().is_some_and(|root| root.parent == 0 && root.dom_parent == 0)
            && (0..).zip(&self.boxes).skip(1).all(|(index, it)| {
                while ancestors.pop_if(|top| *top != it.parent).is_some() {}
                let attached = !ancestors.is_empty() && it.dom_parent < index;
                ancestors.push(index);
                attached
            })
    }
}
