//! The pixels that differ. A strip is compared when it first comes near, since each takes a while.

use std::rc::Rc;

use gloo_timers::callback::Timeout;
use layout_diff::pixels::{self, PixelDiff};
use sycamore::{prelude::*, web::tags::*};
use webtest_format::{Screenshot, Size, Strip};
use webtest_results::Screenshots;

use super::{
    Stage,
    layers::{Side, picture},
};
use crate::{
    ui::{dom, widgets::*},
    words,
};

/// A strip that is scrolled past sooner than this is not compared.
const PATIENCE_MS: u32 = 80;

#[derive(Clone)]
struct Pair {
    before: Strip,
    after: Strip,
    outcome: Signal<Option<Result<PixelDiff, String>>>,
}

#[derive(Clone)]
pub struct Difference {
    page: Size,
    pairs: Rc<[Pair]>,
    /// Whether the pairs cover the page.
    whole: bool,
}

impl Difference {
    pub fn new(Screenshots { before, after }: &Screenshots, page: Size) -> Self {
        let pairs = after.strips.iter().filter_map(|after| {
            let before = before.strips.iter().find(|before| before.top == after.top)?.clone();
            Some(Pair { before, after: after.clone(), outcome: create_signal(None) })
        });
        let pairs: Rc<[Pair]> = pairs.collect();
        let covered: u64 = pairs.iter().map(|it| u64::from(it.before.height.max(it.after.height))).sum();
        Self { page, pairs, whole: covered >= page.height.into() }
    }

    /// What the strips that have been compared add up to.
    pub fn caption(&self) -> String {
        let (mut differing, mut compared) = (0, 0);
        for outcome in self.pairs.iter().filter_map(|pair| pair.outcome.get_clone()) {
            match outcome {
                Ok(diff) => differing += diff.count as usize,
                Err(why) => return format!("Cannot compare: {why}"),
            }
            compared += 1;
        }
        let count = words::count(differing, "pixel differs", "pixels differ");
        match compared {
            0 if self.pairs.is_empty() => "The screenshots show no common part".into(),
            0 => "Comparing…".into(),
            _ if self.whole && compared == self.pairs.len() => count,
            _ => count + " in the parts seen so far",
        }
    }

    pub fn layer(&self, stage: Stage) -> View {
        let overlays = each(self.pairs.iter().cloned(), |pair| {
            stage.while_near(Side::After, &pair.after.clone(), move || pair.overlay())
        });
        let taller = |pair: &Pair| {
            if pair.before.height > pair.after.height { &pair.before } else { &pair.after }.clone()
        };
        let backdrop = Screenshot { page: self.page, strips: self.pairs.iter().map(taller).collect() };
        let over = (div().class("overlays").children(overlays), stage.boxes(Side::After));
        stage.layer(Side::After, &backdrop, "Not compared", over.into())
    }
}

impl Pair {
    fn overlay(&self) -> View {
        let Some(outcome) = self.outcome.get_clone() else {
            let pair = self.clone();
            dom::keep(Timeout::new(PATIENCE_MS, move || pair.compare()));
            return View::new();
        };
        each(outcome.iter().flat_map(|diff| &diff.overlays), picture)
    }

    fn compare(self) {
        let alone = |strip| Screenshot { strips: vec![strip], ..Screenshot::default() };
        let outcome = pixels::diff(&alone(self.before), &alone(self.after));
        self.outcome.set(Some(outcome.map_err(|error| error.to_string())));
    }
}
