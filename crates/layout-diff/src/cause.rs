//! What a comparison reports.

use serde::{Deserialize, Serialize};
use webtest_format::Rect;

/// A change, with everything that merely followed from it folded in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cause {
    /// Matches exactly one element in its own document or shadow root.
    pub selector: String,
    /// The frames and shadow roots that lead to that document or root, outermost first.
    pub within: Vec<Scope>,
    /// The element's local name.
    pub tag: String,
    pub kind: CauseKind,
    /// The element in the baseline, unless it appeared.
    pub before: Option<BoxState>,
    /// The element now, unless it disappeared.
    pub after: Option<BoxState>,
    /// The computed styles that differ, most telling first.
    pub styles: Vec<StyleChange>,
    /// How many other boxes moved or grew with it.
    pub affected: usize,
    /// One plain sentence. Selectors and property names stand between backticks.
    pub sentence: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    /// The document in the frame element with this selector.
    Frame(String),
    /// The shadow root of the host with this selector.
    Shadow(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CauseKind {
    Moved,
    Resized,
    Rewrapped,
    Appeared,
    Disappeared,
    TextChanged,
    Clipped,
    Overflowing,
    Overlapping,
    MadeInvisible,
    ImageNotLoaded,
    FontNotLoaded,
    GeneratedContentChanged,
    /// No box moved, but a style that shows did change, such as `opacity` or `font-weight`.
    Restyled,
}

impl CauseKind {
    /// A few words to follow an element's name.
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Moved => "moved",
            Self::Resized => "resized",
            Self::Rewrapped => "rewrapped",
            Self::Appeared => "appeared",
            Self::Disappeared => "disappeared",
            Self::TextChanged => "text changed",
            Self::Clipped => "clipped",
            Self::Overflowing => "overflowing",
            Self::Overlapping => "overlapping",
            Self::MadeInvisible => "made invisible",
            Self::ImageNotLoaded => "image not loaded",
            Self::FontNotLoaded => "font not loaded",
            Self::GeneratedContentChanged => "generated content changed",
            Self::Restyled => "restyled",
        }
    }
}

/// An element's box on one side of a comparison.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BoxState {
    /// Its index in that side's snapshot.
    pub index: u32,
    /// The border box.
    pub rect: Rect,
    /// Top, right, bottom and left, in CSS pixels.
    pub margin: [f32; 4],
    pub border: [f32; 4],
    pub padding: [f32; 4],
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StyleChange {
    pub property: String,
    pub before: String,
    pub after: String,
}
