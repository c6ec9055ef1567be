//! What the probe is asked, what it answers, and how the answers of frames become one snapshot.

use serde::{Deserialize, Serialize};
use webtest_format::{Check, DECIDING_PROPERTIES, Fact, Facts, LayoutBox, Rect, Snapshot, all_properties};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ProbeRequest {
    pub properties: Vec<String>,
    /// Whether to read only what a verdict needs, and not what explains or names a box.
    pub quick: bool,
    pub ignore: Vec<String>,
    /// The checks whose facts to collect.
    pub checks: Vec<Check>,
    /// For `css`, the URL and source of each linked stylesheet.
    pub sheets: Vec<(String, String)>,
}

impl ProbeRequest {
    pub fn full(ignore: &[String]) -> Self {
        Self { properties: all_properties(), ignore: ignore.to_vec(), ..Self::default() }
    }

    pub fn quick(ignore: &[String]) -> Self {
        let properties = DECIDING_PROPERTIES.iter().map(|&name| name.into()).collect();
        Self { properties, quick: true, ignore: ignore.to_vec(), ..Self::default() }
    }

    pub fn encode(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("a request holds only plain data")
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }
}

/// The boxes of one document and its same-origin frames.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Reading {
    pub snapshot: Snapshot,
    /// The frames that the probe could not enter, in document order.
    pub frames: Vec<FrameSlot>,
    pub facts: Facts,
    /// Whether a player is still decoding, so that the facts are about to change.
    pub loading: bool,
    /// The real time that the probe took in the page, if its host has a real clock.
    pub real_ms: Option<f64>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FrameSlot {
    /// The box of the frame's element.
    pub index: u32,
    /// The host's name for the frame.
    pub id: f64,
    /// The corner of the element's content box.
    pub x: f32,
    pub y: f32,
}

impl Reading {
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("a reading holds only plain data")
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok().filter(|it: &Self| {
            let places = it.facts.values().flatten().map(|fact| fact.place);
            let mut indexes = it.frames.iter().map(|slot| slot.index).chain(places);
            it.snapshot.is_sound() && indexes.all(|index| (index as usize) < it.snapshot.boxes.len())
        })
    }

    pub fn facts_of(&self, check: Check) -> &[Fact] {
        self.facts.get(&check).map_or(&[], Vec::as_slice)
    }

    /// Fills one of the slots. This moves the boxes behind it, so fill the last slot first.
    pub fn graft(&mut self, slot: FrameSlot, frame: Self) {
        let (at, count) = (slot.index + 1, frame.snapshot.boxes.len() as u32);
        for later in self.facts.values_mut().flatten().filter(|fact| fact.place >= at) {
            later.place += count;
        }
        for (check, facts) in frame.facts {
            let moved = facts.into_iter().map(|fact| Fact { place: fact.place + at, ..fact });
            self.facts.entry(check).or_default().extend(moved);
        }
        self.loading |= frame.loading;
        self.real_ms = self.real_ms.zip(frame.real_ms).map(|(outer, inner)| outer + inner);
        slot.graft(&mut self.snapshot, frame.snapshot);
    }
}

impl FrameSlot {
    fn graft(self, page: &mut Snapshot, frame: Snapshot) {
        let (at, count) = (self.index + 1, frame.boxes.len() as u32);
        for later in &mut page.boxes[at as usize..] {
            for parent in [&mut later.parent, &mut later.dom_parent] {
                *parent += if *parent >= at { count } else { 0 };
            }
        }

        let [strings, styles, fragments] =
            [page.strings.len(), page.styles.len(), page.fragments.len()].map(|n| n as u32);
        let text = |index: u32| if index == 0 { 0 } else { index + strings };
        let place = |rect: Rect| match rect == Rect::default() {
            true => rect,
            false => Rect { x: rect.x + self.x, y: rect.y + self.y, ..rect },
        };
        let boxes = frame.boxes.iter().enumerate().map(|(index, it)| LayoutBox {
            parent: if index == 0 { self.index } else { it.parent + at },
            dom_parent: if index == 0 { self.index } else { it.dom_parent + at },
            tag: text(it.tag),
            id: text(it.id),
            class: text(it.class),
            text: text(it.text),
            rect: place(it.rect),
            fragments: (it.fragments.0 + fragments, it.fragments.1),
            style: it.style + styles,
            ..*it
        });
        page.boxes.splice(at as usize..at as usize, boxes);
        page.fragments.extend(frame.fragments.into_iter().map(place));
        page.styles.extend(frame.styles.into_iter().map(|row| row.into_iter().map(text).collect()));
        page.strings.extend(frame.strings);
        page.web_fonts.extend(frame.web_fonts);
    }
}
