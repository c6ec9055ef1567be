//! The test view: what changed in words, beside the screenshots.

use std::rc::Rc;

use sycamore::{
    prelude::*,
    web::{events, tags::*},
};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use webtest_results::{TestResult, Verdict};

use super::{App, causes::Causes, dom, facts, stage, widgets::*};
use crate::{bug_report, words};

const NOT_COMPARED: &str = "Not compared";

pub fn view(app: &App, at: usize) -> View {
    let test = &app.index.run.tests[at];
    let only_viewed = test.verdict == Verdict::Skip && test.baseline.is_some();
    dom::arrive(
        &format!("{}: {}", if only_viewed { NOT_COMPARED } else { words::verdict(test.verdict) }, test.name),
        vec![".test h1".into()],
    );
    let causes = Causes::new(test, app.router);
    let (screenshots, loading) = (Rc::clone(&app.screenshots), app.loading);
    let router = app.router;
    let stage = move || match screenshots(at) {
        Some(screenshots) => untrack(|| stage::view(screenshots, causes, router)),
        None => when(loading.get(), || p().class("stage waiting").children("Loading screenshots…")),
    };
    let message = test.message.as_ref().map(|message| p().class("notice").children(sentence(message)).into());
    let alone = when(app.index.keys.len() == 1, || unfinished(&app.index.run));
    let keys = move |key: &str| {
        match key {
            "j" => causes.step(1),
            "k" => causes.step(-1),
            _ => {
                // Any other shortcut presses the control that declares it.
                let simple = key.chars().all(|c| c.is_ascii_alphanumeric() || "+-=".contains(c));
                let control = format!(".test [aria-keyshortcuts~='{key}']");
                return simple && dom::find(&control).inspect(|control| control.click()).is_some();
            }
        }
        true
    };
    main()
        .class("test")
        .tabindex("-1")
        .on(events::keydown, dom::shortcuts(keys))
        .children(heading(app, at, only_viewed))
        .children(div().class("findings").children((
            alone,
            message,
            facts::snapshots(test),
            causes.view(),
            facts::view(test),
        )))
        .children(stage)
        .into()
}

fn heading(app: &App, at: usize, only_viewed: bool) -> View {
    let test = &app.index.run.tests[at];
    let verdict = match only_viewed {
        true => span().class("badge skip").children(NOT_COMPARED).into(),
        false => badge(test.verdict),
    };
    let title = h1().tabindex("-1").children((verdict, " ", test.name.clone(), " ", unverified(test)));
    header()
        .children(div().class("title").children((title, p().class("meta").children(test.url.clone()))))
        .children(when(app.index.keys.len() > 1, || neighbours(app, at)))
        .children(when(!only_viewed, || copy_button(test)))
        .into()
}

/// Links to the list, and to the tests around this one in it.
fn neighbours(app: &App, at: usize) -> View {
    let (index, router) = (&app.index, app.router);
    let listed = index.listed(&router.get());
    let place = listed.iter().position(|it| *it == at);
    let link = |label: &'static str, shortcut: &'static str, key: Option<String>| {
        let link = a().class("button").attr("aria-keyshortcuts", shortcut).children(label);
        match key {
            Some(key) => link.href(move || router.href(&key)),
            None => link.role("link").attr("aria-disabled", "true"),
        }
    };
    let beside = |step| Some(index.keys[*listed.get(place?.checked_add_signed(step)?)?].clone());
    let position =
        place.map(|place| format!("{} of {}", words::number(place + 1), words::number(listed.len())));
    nav()
        .attr("aria-label", "Tests")
        .children(link("All tests", "Escape", Some(String::new())))
        .children(link("‹", "p", beside(-1)).attr("aria-label", "Previous test"))
        .children(span().class("meta").children(position.unwrap_or_default()))
        .children(link("›", "n", beside(1)).attr("aria-label", "Next test"))
        .into()
}

fn copy_button(test: &TestResult) -> View {
    let markdown = create_signal(bug_report(test));
    let copied = create_signal(None);
    let copy = action("Copy bug report", move || {
        // A page served over plain HTTP has no clipboard.
        let clipboard = Some(window().navigator().clipboard()).filter(|it| !it.is_undefined());
        let writing = clipboard.map(|clipboard| clipboard.write_text(&markdown.get_clone()));
        spawn_local(async move {
            let done = match writing {
                Some(promise) => JsFuture::from(promise).await.is_ok(),
                None => false,
            };
            if copied.is_alive() {
                copied.set(Some(done));
            }
        });
    });
    let status = move || match copied.get() {
        None => "",
        Some(true) => "Copied as Markdown",
        Some(false) => "The clipboard is unavailable. Copy the text below.",
    };
    let by_hand = move || {
        when(copied.get() == Some(false), || {
            textarea().readonly(true).attr("aria-label", "Bug report").children(markdown.get_clone())
        })
    };
    (copy.attr("aria-keyshortcuts", "c"), span().class("copied").role("status").children(status), by_hand)
        .into()
}
