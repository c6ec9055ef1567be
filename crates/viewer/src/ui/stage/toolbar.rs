//! The controls above the screenshots.

use sycamore::{prelude::*, web::tags::*};

use super::{Mode, Stage, camera::Zoom};
use crate::ui::{route::Router, widgets::*};

const ZOOM_STEP: f64 = std::f64::consts::SQRT_2;

pub fn view(stage: Stage, router: Router) -> View {
    let flip = |switch: Signal<bool>, label: &'static str| {
        toggle(label, move || switch.get(), move || switch.set_fn(|on| !on))
    };
    let comparing = stage.mode.get() != Mode::Alone;
    let boxes =
        when(!stage.causes.all().is_empty(), || flip(stage.outlined, "Boxes").attr("aria-keyshortcuts", "b"));
    let line_up = flip(stage.lined_up, "Line up")
        .title("Draw both screenshots with the chosen element at the same height")
        .hidden(move || stage.drop.get() == 0.0);
    let blink = group("joined", "Blink").hidden(move || stage.mode.get() != Mode::Blink).children((
        action(
            move || if stage.blinking.get() { "Pause" } else { "Play" },
            move || stage.blinking.set_fn(|on| !on),
        ),
        action("Flip", move || {
            stage.blinking.set(false);
            stage.flipped.set_fn(|flipped| !flipped);
        }),
    ));
    div()
        .class("toolbar")
        .children((when(comparing, || modes(stage, router)), blink, boxes, line_up, zoom(stage)))
        .into()
}

fn modes(stage: Stage, router: Router) -> View {
    let buttons = each((1..).zip(Mode::CHOICES), |(key, (mode, label))| {
        let choose = move || router.replace(|route| route.view = mode.slug().into());
        toggle(label, move || stage.mode.get() == mode, choose).attr("aria-keyshortcuts", format!("{key}"))
    });
    group("joined modes", "View").children(buttons).into()
}

fn zoom(Stage { camera, .. }: Stage) -> View {
    let step = |label: &'static str, name: &'static str, keys: &'static str, factor| {
        action(label, move || camera.zoom_by(factor)).attr("aria-label", name).attr("aria-keyshortcuts", keys)
    };
    let percent = move || format!("{}%", (camera.scale.get() * 100.0).round());
    let life_size =
        action(percent, move || camera.zoom.set(Zoom::Fixed(1.0))).class("percent").title("Zoom to 100%");
    let fitted = move || camera.zoom.get() == Zoom::Fit;
    let fit = toggle("Fit", fitted, move || camera.zoom.set(if fitted() { Zoom::Cause } else { Zoom::Fit }));
    group("joined zoom", "Zoom")
        .children(step("−", "Zoom out", "-", 1.0 / ZOOM_STEP))
        .children(life_size.attr("aria-keyshortcuts", "0"))
        .children(step("+", "Zoom in", "+ =", ZOOM_STEP))
        .children(fit.title("Fit the page's width").attr("aria-keyshortcuts", "f"))
        .into()
}
