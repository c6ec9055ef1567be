//! Which computed styles differ, overlooking the ways in which browsers write one value differently.

use std::ops::{BitAnd, BitOr, Sub};
use std::sync::LazyLock;

use webtest_format::{DECIDING_PROPERTIES, Snapshot};

macro_rules! properties {
    ($($variant:ident $name:literal)*) => {
        /// The styles that the diff understands, most telling first: a property comes before those whose
        /// values it can alter.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Property { $($variant),* }

        const PROPERTIES: &[(Property, &str)] = &[$((Property::$variant, $name)),*];
    };
}

properties! {
    Position "position" Float "float" Display "display" Visibility "visibility" Opacity "opacity"
    Zoom "zoom" WritingMode "writing-mode" Direction "direction" FontSize "font-size"
    FontFamily "font-family" FontWeight "font-weight" FontStyle "font-style" Before "::before"
    After "::after" FieldSizing "field-sizing" LineHeight "line-height" LetterSpacing "letter-spacing"
    WordSpacing "word-spacing" WhiteSpace "white-space" WordBreak "word-break"
    OverflowWrap "overflow-wrap" TextAlign "text-align" TextIndent "text-indent"
    TextTransform "text-transform" VerticalAlign "vertical-align" Clear "clear" BoxSizing "box-sizing"
    MinWidth "min-width" MinHeight "min-height" MaxWidth "max-width" MaxHeight "max-height"
    AspectRatio "aspect-ratio" Flex "flex" FlexFlow "flex-flow" Order "order" AlignItems "align-items"
    AlignSelf "align-self" AlignContent "align-content" JustifyContent "justify-content"
    JustifyItems "justify-items" JustifySelf "justify-self" Gap "gap" GridAutoFlow "grid-auto-flow"
    GridArea "grid-area" Columns "columns" TableLayout "table-layout" BorderCollapse "border-collapse"
    BorderSpacing "border-spacing" ListStylePosition "list-style-position" Contain "contain"
    ContentVisibility "content-visibility" OverflowX "overflow-x" OverflowY "overflow-y"
    ClipPath "clip-path" Clip "clip" BorderWidth "border-width" Padding "padding" Margin "margin"
    Translate "translate" Rotate "rotate" Scale "scale" Transform "transform"
    GridTemplateColumns "grid-template-columns" GridTemplateRows "grid-template-rows" Inset "inset"
    BackgroundColor "background-color" BackgroundImage "background-image" BoxShadow "box-shadow"
}

impl Property {
    pub fn name(self) -> &'static str {
        PROPERTIES[self as usize].1
    }
}

/// A set of properties. It is packed because every box has two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(Rust, packed(4))]
pub struct Styles(u128);

use Property::*;

/// The styles of a quick snapshot.
pub static DECIDING: LazyLock<Styles> =
    LazyLock::new(|| Styles::ALL.filter(|it| DECIDING_PROPERTIES.contains(&it.name())));

impl Styles {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self((1 << PROPERTIES.len()) - 1);
    pub const FONT: Self = Self::of(&[FontFamily, FontSize, FontWeight, FontStyle]);
    pub const GENERATED: Self = Self::of(&[Before, After]);
    pub const OVERFLOW: Self = Self::of(&[OverflowX, OverflowY]);
    /// These change how a whole subtree is painted, and never move a box.
    pub const VEILING: Self = Self::of(&[Opacity, Visibility, ClipPath, Clip]);
    /// These never move a box, and do not decide a test.
    pub const DECORATION: Self = Self::of(&[BackgroundColor, BackgroundImage, BoxShadow]);
    pub const INHERITED: Self = Self(
        Self::FONT.0
            | Self::of(&[Visibility, WritingMode, Direction, LineHeight, LetterSpacing, WordSpacing]).0
            | Self::of(&[WhiteSpace, WordBreak, OverflowWrap, TextAlign, TextIndent, TextTransform]).0
            | Self::of(&[BorderCollapse, BorderSpacing, ListStylePosition]).0,
    );

    pub const fn of(mut properties: &[Property]) -> Self {
        let mut bits = 0;
        while let [first, rest @ ..] = properties {
            bits |= 1 << *first as u32;
            properties = rest;
        }
        Self(bits)
    }

    pub fn has(self, property: Property) -> bool {
        self.0 >> property as u32 & 1 == 1
    }

    pub fn any(self) -> bool {
        self.0 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Property> {
        let mut bits = self.0;
        std::iter::from_fn(move || {
            let (property, _) = PROPERTIES.get(bits.trailing_zeros() as usize)?;
            bits &= bits - 1;
            Some(*property)
        })
    }

    pub fn filter(self, keep: impl Fn(Property) -> bool) -> Self {
        self.iter().filter(|&it| keep(it)).fold(Self::NONE, |set, it| set | Self::of(&[it]))
    }
}

impl BitOr for Styles {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Styles {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Styles {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// Where a snapshot keeps each property.
pub struct Columns([Option<usize>; PROPERTIES.len()]);

impl Columns {
    pub fn new(snapshot: &Snapshot) -> Self {
        Self(std::array::from_fn(|at| snapshot.properties.iter().position(|name| name == PROPERTIES[at].1)))
    }

    #[inline]
    pub fn value<'a>(&self, snapshot: &'a Snapshot, row: u32, property: Property) -> &'a str {
        self.0[property as usize].map_or("", |column| snapshot.str(snapshot.styles[row as usize][column]))
    }
}

/// Lengths this close are one length, rounded differently.
const SAME_LENGTH: f32 = 0.06;

/// Whether two values are both known and mean different things.
pub fn differ(property: Property, old: &str, new: &str) -> bool {
    if old == new || old.is_empty() || new.is_empty() {
        return false;
    }
    let (old, new) = (canonical(property, old), canonical(property, new));
    match property {
        Before | After => old != new,
        FontFamily => !families(old).eq(families(new)),
        FlexFlow => {
            let is_set = |word: &&str| !matches!(*word, "row" | "nowrap");
            !words(old).filter(is_set).eq(words(new).filter(is_set))
        }
        // One engine gives `auto` or a percentage where another gives the length that it came to.
        Margin | Padding | BorderWidth | BorderSpacing | Inset => {
            let mut pairs = side_words(old).into_iter().zip(side_words(new));
            pairs.any(|(old, new)| {
                pixels(old).zip(pixels(new)).is_some_and(|(a, b)| (a - b).abs() > SAME_LENGTH)
            })
        }
        _ => {
            let (mut old, mut new) = (words(old), words(new));
            !(old.by_ref().all(|word| new.next().is_some_and(|other| same_word(word, other)))
                && new.next().is_none())
        }
    }
}

fn canonical(property: Property, value: &str) -> &str {
    match (property, value) {
        (FontWeight, "normal") => "400",
        (FontWeight, "bold") => "700",
        (Before | After, "normal" | "-moz-alt-content") => "none",
        (OverflowX | OverflowY, "clip") => "hidden",
        (LetterSpacing | WordSpacing, "normal") | (MinWidth | MinHeight, "auto") => "0px",
        (Zoom, "normal") => "1",
        _ => value,
    }
}

fn words(value: &str) -> impl Iterator<Item = &str> {
    value.split([' ', ',', '(', ')', '"']).filter(|word| !word.is_empty())
}

fn same_word(old: &str, new: &str) -> bool {
    let near = |a: &str, b: &str, slack: f32| match (a.parse::<f32>(), b.parse::<f32>()) {
        (Ok(a), Ok(b)) => (a - b).abs() <= slack,
        _ => false,
    };
    old == new
        || match (old.strip_suffix("px"), new.strip_suffix("px")) {
            (Some(old), Some(new)) => near(old, new, SAME_LENGTH),
            _ => near(old, new, 0.004),
        }
}

/// Whether the `content` of a pseudo-element is more than blank.
pub fn has_content(value: &str) -> bool {
    !matches!(value, "" | "none" | "normal" | "\"\"" | "\" \"")
}

/// The numbers in a value, without `px`.
pub fn numbers(value: &str) -> impl Iterator<Item = f32> {
    words(value).filter_map(pixels)
}

fn pixels(word: &str) -> Option<f32> {
    word.trim_end_matches("px").parse().ok().filter(|number: &f32| number.is_finite())
}

/// The names in a `font-family`, in lower case and without quotes.
pub fn families(value: &str) -> impl Iterator<Item = String> {
    value.split(',').map(|name| name.trim().replace(['"', '\'', '\\'], "").to_lowercase())
}

/// The top, right, bottom and left of a shorthand.
fn side_words(value: &str) -> [&str; 4] {
    let mut words = value.split(' ');
    let top = words.next().unwrap_or_default();
    let right = words.next().unwrap_or(top);
    [top, right, words.next().unwrap_or(top), words.next().unwrap_or(right)]
}

/// The same as numbers. What is not a length counts as 0.
pub fn sides(value: &str) -> [f32; 4] {
    side_words(value).map(|word| pixels(word).unwrap_or(0.0))
}

/// Whether two values of `text-align` name the same side for text in this `direction`.
pub fn align_alike(old: &str, new: &str, direction: &str) -> bool {
    let side = |value| match (value, direction) {
        ("start", "ltr") | ("end", "rtl") => "left",
        ("start", "rtl") | ("end", "ltr") => "right",
        _ => value,
    };
    side(old) == side(new)
}

/// The most that a side of a shorthand changed by.
pub fn side_distance(old: &str, new: &str) -> f32 {
    sides(old).iter().zip(sides(new)).map(|(old, new)| (new - old).abs()).fold(0.0, f32::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_diff_knows_every_style_of_a_quick_snapshot() {
        assert_eq!(DECIDING.iter().count(), DECIDING_PROPERTIES.len());
    }

    #[test]
    fn one_value_written_two_ways_does_not_differ() {
        for (property, old, new) in [
            (FontFamily, "\"Open Sans\", Arial", "Open Sans,arial"),
            (FontWeight, "bold", "700"),
            (FontSize, "13.3333px", "13.33px"),
            (Padding, "1px 2px", "1px 2px 1px 2px"),
            (BorderSpacing, "0px 0px", "0px"),
            (Before, "normal", "none"),
            (OverflowX, "clip", "hidden"),
            (Opacity, "0.65", "0.650000"),
            (FieldSizing, "", "content"),
            (FlexFlow, "wrap", "row wrap"),
            (FlexFlow, "column", "column nowrap"),
            (Inset, "9px 7px auto auto", "9px 7px 28.9px 24.7px"),
        ] {
            assert!(!differ(property, old, new), "{old} and {new}");
        }
    }

    #[test]
    fn different_values_differ() {
        for (property, old, new) in [
            (FontFamily, "Arial, serif", "serif"),
            (Padding, "1px 2px", "2px 1px"),
            (Before, "\"1.0\"", "\"1\""),
            (Opacity, "1", "0.95"),
            (FontStyle, "oblique", "oblique 30deg"),
            (Inset, "1px auto", "2px auto"),
            (FlexFlow, "row", "row wrap"),
        ] {
            assert!(differ(property, old, new), "{old} and {new}");
        }
    }
}
