//! The screenshots of a test, compared in one of four ways.

mod camera;
mod difference;
mod layers;
mod toolbar;

use gloo_timers::callback::Interval;
use layout_diff::CauseKind;
use sycamore::{
    prelude::*,
    web::{bind, tags::*},
};
use webtest_format::{Rect, Size};
use webtest_results::Screenshots;

use super::{
    causes::{Causes, Change},
    dom,
    route::Router,
    widgets::*,
};
use camera::Camera;
use difference::Difference;
use layers::Side;

/// Well under the three flashes a second that can harm.
const BLINK_MS: u32 = 650;

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    SideBySide,
    Slider,
    Blink,
    Difference,
    /// There is only one screenshot.
    Alone,
}

impl Mode {
    const CHOICES: [(Self, &str); 4] = [
        (Self::SideBySide, "Side by side"),
        (Self::Slider, "Slider"),
        (Self::Blink, "Blink"),
        (Self::Difference, "Difference"),
    ];

    fn slug(self) -> &'static str {
        match self {
            Self::SideBySide => "side-by-side",
            Self::Slider => "slider",
            Self::Blink => "blink",
            Self::Difference => "difference",
            Self::Alone => "alone",
        }
    }
}

#[derive(Clone, Copy)]
struct Stage {
    causes: Causes,
    camera: Camera,
    mode: ReadSignal<Mode>,
    /// Whether the boxes are drawn.
    outlined: Signal<bool>,
    /// How much lower the chosen element is than it was, where the mode can make up for that.
    drop: ReadSignal<f64>,
    lined_up: Signal<bool>,
    /// How far up the new screenshot is drawn.
    shift: ReadSignal<f64>,
    blinking: Signal<bool>,
    /// Whether blinking shows the baseline.
    flipped: Signal<bool>,
}

pub fn view(screenshots: Screenshots, causes: Causes, router: Router) -> View {
    let Screenshots { before, after } = &screenshots;
    let page = Size {
        width: before.page.width.max(after.page.width),
        height: before.page.height.max(after.page.height),
    };
    let stage = Stage::new(page, before.strips.is_empty() || after.strips.is_empty(), causes, router);
    let difference = Difference::new(&screenshots, page);
    let split = create_signal(50.0);
    let slider = move || {
        when(stage.mode.get() == Mode::Slider, || {
            let range =
                input().r#type("range").attr("step", "0.5").attr("aria-label", "Share of the baseline");
            range.bind(bind::valueAsNumber, split)
        })
    };
    let captions = stage.captions(&screenshots, difference.clone());
    let panes = View::from_dynamic(move || {
        let mode = stage.mode.get();
        untrack(|| stage.panes(mode, &screenshots, &difference))
    });
    let frame = div()
        .class(move || {
            format!("frame {} {}", stage.mode.get().slug(), if stage.flipped.get() { "flipped" } else { "" })
        })
        .prop("style", move || format!("--split: {}%; --port: {}px", split.get(), stage.camera.width()))
        .children((captions, stage.camera.view(panes), slider));
    create_effect(on((causes.chosen, causes.choices), move || on_mount(move || stage.reveal_chosen())));
    section()
        .class("stage")
        .attr("aria-label", "Screenshots")
        .children((toolbar::view(stage, router), frame))
        .into()
}

/// The box of a cause before and after. If one side has none, the other stands for both.
fn rects(cause: &Change) -> Option<(Rect, Rect)> {
    let [before, after] = cause.rects();
    before.or(after).zip(after.or(before))
}

impl Stage {
    fn new(page: Size, alone: bool, causes: Causes, router: Router) -> Self {
        let usual = if dom::matches_media("(max-width: 600px)") { Mode::Slider } else { Mode::SideBySide };
        let mode = create_selector(move || {
            let asked =
                Mode::CHOICES.into_iter().map(|(mode, _)| mode).find(|it| it.slug() == router.get().view);
            if alone { Mode::Alone } else { asked.unwrap_or(usual) }
        });
        let chosen = create_memo(move || causes.current().as_ref().and_then(rects));
        let drop = create_selector(move || match (mode.get(), chosen.get()) {
            (Mode::Difference | Mode::Alone, _) | (_, None) => 0.0,
            (_, Some((before, after))) => f64::from(after.y - before.y).round(),
        });
        let lined_up = create_signal(false);
        let panes = move || if mode.get() == Mode::SideBySide { 2.0 } else { 1.0 };
        let stage = Self {
            causes,
            camera: Camera::new(page, panes, move || {
                chosen.get().map(|(before, after)| before.union(after).width)
            }),
            mode,
            outlined: create_signal(true),
            drop,
            lined_up,
            shift: create_selector(move || if lined_up.get() { drop.get() } else { 0.0 }),
            blinking: create_signal(!dom::matches_media("(prefers-reduced-motion: reduce)")),
            flipped: create_signal(false),
        };
        create_effect(move || {
            if mode.get() == Mode::Blink && stage.blinking.get() {
                dom::keep(Interval::new(BLINK_MS, move || stage.flipped.set_fn(|flipped| !flipped)));
            }
        });
        stage
    }

    fn reveal_chosen(self) {
        let Some(cause) = self.causes.current() else { return };
        let Some((before, mut after)) = rects(&cause) else { return };
        let sight = self.camera.sight() as f32;
        let far_apart = (after.y - before.y).abs() > sight / 2.0;
        self.lined_up.set(far_apart);
        after.y -= self.shift.get() as f32;
        let mut rect = if far_apart { after } else { before.union(after) };
        // Of a box that grew and is too tall to see whole, the lower edge tells most.
        let is_resized = matches!(&cause, Change::Cause(it) if it.kind == CauseKind::Resized);
        if is_resized && rect.height > sight && before.height != after.height {
            rect = Rect { y: before.bottom().min(after.bottom()), height: 0.0, ..rect };
        }
        self.camera.reveal(rect);
    }

    fn panes(self, mode: Mode, screenshots: &Screenshots, difference: &Difference) -> View {
        let pane = |layers: View| div().class("pane").children(layers);
        let layer = |side| {
            let screenshot = if side == Side::Before { &screenshots.before } else { &screenshots.after };
            self.layer(side, screenshot, "No screenshot of this part", self.boxes(side))
        };
        match mode {
            Mode::SideBySide => (pane(layer(Side::Before)), pane(layer(Side::After))).into(),
            Mode::Slider | Mode::Blink => pane((layer(Side::After), layer(Side::Before)).into()).into(),
            Mode::Difference => pane(difference.layer(self)).into(),
            Mode::Alone => pane(layer(only_side(screenshots))).into(),
        }
    }

    fn captions(self, screenshots: &Screenshots, difference: Difference) -> View {
        let (sizes, only) = ([screenshots.before.page, screenshots.after.page], only_side(screenshots));
        let caption = move |side: Side| {
            let (name, Size { width, height }) =
                if side == Side::Before { ("Baseline", sizes[0]) } else { ("Now", sizes[1]) };
            let moved = match self.lift(side) {
                0.0 => String::new(),
                lift => format!(", drawn {} px {}", lift.abs(), if lift > 0.0 { "higher" } else { "lower" }),
            };
            let size = span().class("meta").children(format!("{width} × {height}{moved}"));
            View::from(span().class(side.class()).children((b().children(name), " ", size)))
        };
        let captions = move || match self.mode.get() {
            Mode::Difference => span().class("differing").children(difference.caption()).into(),
            Mode::Alone => caption(only),
            _ => (caption(Side::Before), caption(Side::After)).into(),
        };
        div().class("captions").children(captions).into()
    }
}

fn only_side(screenshots: &Screenshots) -> Side {
    if screenshots.after.strips.is_empty() { Side::Before } else { Side::After }
}
