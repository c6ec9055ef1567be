//! Finds out which ids and class names single an element out, hidden elements counted.

use rustc_hash::FxHashMap;
use webtest_format::{Flags, LayoutBox, Str};

use crate::dom::{self, Node};

/// The tag, id and class attribute of every element in one document or shadow root.
#[derive(Default)]
pub struct Census(FxHashMap<[Str; 3], u32>);

/// How many elements each simple selector matches. Keys are in lower case, as quirks mode matches them.
pub struct Counts(FxHashMap<(Str, String), u32>);

/// Stands in for the tag in the key of an id.
const ANY_TAG: Str = 0;

impl Census {
    pub fn take(root: &Node) -> Self {
        let mut census = Self::default();
        for element in dom::select(root, "*").unwrap_or_default() {
            *census
                .0
                .entry([dom::local_name(&element), dom::id(&element), dom::class(&element)])
                .or_default() += 1;
        }
        census
    }

    pub fn count(self, strings: &[String]) -> Counts {
        let mut counts = FxHashMap::default();
        for ([tag, id, class], elements) in self.0 {
            let classes =
                strings[class as usize].split_ascii_whitespace().chain([""]).map(|name| (tag, name));
            for (tag, name) in classes.chain([(ANY_TAG, strings[id as usize].as_str())]) {
                *counts.entry((tag, name.to_ascii_lowercase())).or_default() += elements;
            }
        }
        Counts(counts)
    }
}

impl Counts {
    pub fn flag(&self, element: &mut LayoutBox, strings: &[String]) {
        let unique = |tag, name: &str| self.0.get(&(tag, name.to_ascii_lowercase())) == Some(&1);
        let class = strings[element.class as usize].split_ascii_whitespace().next().unwrap_or_default();
        element
            .flags
            .set(Flags::UNIQUE_ID, element.id != 0 && unique(ANY_TAG, &strings[element.id as usize]));
        element.flags.set(Flags::UNIQUE_NAME, unique(element.tag, class));
    }
}
