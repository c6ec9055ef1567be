//! What is drawn in a pane: strips of a screenshot, and the boxes of causes. Lengths are in pixels of
//! the page, which the stylesheet scales.

use sycamore::{
    prelude::*,
    web::{events, tags::*},
};
use webtest_format::{Rect, Screenshot, Strip};

use super::Stage;
use crate::ui::{causes::Change, dom, widgets::*};

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Before,
    After,
}

impl Side {
    pub fn class(self) -> &'static str {
        match self {
            Self::Before => "before",
            Self::After => "after",
        }
    }

    fn of(self, change: &Change) -> Option<Rect> {
        change.rects()[self as usize]
    }
}

fn band(top: u32, height: u32) -> String {
    format!("--y: {top}; --height: {height}")
}

pub fn picture(Strip { top, height, png }: &Strip) -> HtmlImg {
    img().alt("").attr("draggable", "false").prop("style", band(*top, *height)).src(dom::png_url(png))
}

impl Stage {
    /// How far up a side is drawn, in order to line it up with the other.
    pub fn lift(self, side: Side) -> f64 {
        if side == Side::After { self.shift.get() } else { 0.0 }
    }

    /// Shows `view` only while `strip` is near, so that a tall page costs no more than a short one.
    pub fn while_near(self, side: Side, strip: &Strip, view: impl Fn() -> View + 'static) -> View {
        let (top, height) = (f64::from(strip.top), f64::from(strip.height));
        let near = create_selector(move || {
            let top = top - self.lift(side);
            self.camera.is_near(top, top + height)
        });
        View::from_dynamic(move || when(near.get(), &view))
    }

    /// A side's screenshot, with `over` on top of it. What has no strip is labelled as `lacking`.
    pub fn layer(self, side: Side, screenshot: &Screenshot, lacking: &'static str, over: View) -> View {
        let mut covered = 0;
        let mut gap_until = |top: u32, next: u32| {
            let from = std::mem::replace(&mut covered, next);
            when(top > from, || {
                div().class("gap").prop("style", band(from, top - from)).children(span().children(lacking))
            })
        };
        let strips = each(&screenshot.strips, |strip| {
            let shown = strip.clone();
            let gap = gap_until(strip.top, strip.top.saturating_add(strip.height));
            (gap, self.while_near(side, strip, move || picture(&shown).into()))
        });
        let size = screenshot.page;
        let place =
            move || format!("--y: {}; --width: {}; --height: {}", -self.lift(side), size.width, size.height);
        let page =
            div().class("page").prop("style", place).children((strips, gap_until(size.height, 0), over));
        div().class(format!("layer {}", side.class())).attr("aria-hidden", "true").children(page).into()
    }

    /// The boxes that the causes have on `side`. The chosen cause shows its box of the other side too.
    pub fn boxes(self, side: Side) -> View {
        let causes = self.causes;
        let others = move || {
            let others = (0..causes.visible.min(PAGE)).filter(|at| causes.chosen.get() != Some(*at));
            each(others, |at| self.outline(at, side, side, ""))
        };
        let chosen = move || {
            let other = if side == Side::Before { Side::After } else { Side::Before };
            each(causes.chosen.get(), |at| {
                (self.outline(at, other, side, "ghost"), self.outline(at, side, side, "chosen"))
            })
        };
        div().hidden(move || !self.outlined.get()).children((others, chosen)).into()
    }

    /// The box that a cause has on `side`, for drawing on the page of the side `on`.
    fn outline(self, at: usize, side: Side, on: Side, class: &str) -> View {
        each(side.of(&self.causes.all()[at]), |rect| {
            let y = f64::from(rect.y) + if side == on { 0.0 } else { self.lift(on) - self.lift(side) };
            let place =
                format!("--x: {}; --y: {y}; --width: {}; --height: {}", rect.x, rect.width, rect.height);
            let number =
                span().class("number").on(events::click, move |_| self.causes.choose(at)).children(at + 1);
            div().class(format!("box {} {class}", side.class())).prop("style", place).children(number)
        })
    }
}
