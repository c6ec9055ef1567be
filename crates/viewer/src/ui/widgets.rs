//! Small pieces that several views use. All text enters the document as text nodes.

use sycamore::{
    prelude::*,
    web::{events, tags::*},
};
use webtest_format::Source;
use webtest_results::{Run, TestResult, Verdict};

use super::dom;
use crate::words;

/// How many items a long list starts with.
pub const PAGE: usize = 100;

pub fn each<T, V: Into<View>>(items: impl IntoIterator<Item = T>, view: impl FnMut(T) -> V) -> View {
    items.into_iter().map(view).map(Into::into).collect::<Vec<View>>().into()
}

/// A view, or nothing.
pub fn when<V: Into<View>>(condition: bool, view: impl FnOnce() -> V) -> View {
    if condition { view().into() } else { View::new() }
}

pub fn mono(text: &str) -> View {
    code().children(text.to_owned()).into()
}

/// Text in which backticks mark code.
pub fn sentence(text: &str) -> View {
    each(words::spans(text), |(text, is_code)| if is_code { mono(text) } else { text.to_owned().into() })
}

pub fn badge(verdict: Verdict) -> View {
    span().class(format!("badge {verdict}")).children(words::verdict(verdict)).into()
}

pub fn unverified(test: &TestResult) -> View {
    let live = test.baseline.as_ref().is_some_and(|baseline| baseline.source == Source::Live);
    when(live, || span().class("tag").children("unverified"))
}

pub fn unfinished(run: &Run) -> View {
    when(run.unfinished() > 0, || {
        let lacking = words::count(run.unfinished(), "test has", "tests have");
        p().class("notice error").children(format!("The run was cut short: {lacking} no result."))
    })
}

pub fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        ..60 => format!("{} s", (seconds * 10.0).round() / 10.0),
        whole => format!("{} min {} s", whole / 60, whole % 60),
    }
}

pub fn action(label: impl Into<View>, act: impl Fn() + 'static) -> HtmlButton {
    button().r#type("button").on(events::click, move |_| act()).children(label)
}

pub fn toggle(
    label: impl Into<View>,
    pressed: impl Fn() -> bool + 'static,
    act: impl Fn() + 'static,
) -> HtmlButton {
    action(label, act).attr("aria-pressed", move || pressed().to_string())
}

pub fn group(class: &'static str, name: &'static str) -> HtmlDiv {
    div().class(class).role("group").attr("aria-label", name)
}

/// A list that grows on request, and always holds at least `needed` items.
pub fn long_list(
    class: &'static str,
    total: usize,
    needed: impl Fn() -> usize + 'static,
    item: impl Fn(usize) -> View + 'static,
) -> View {
    let asked = create_signal(PAGE);
    let shown = create_selector(move || asked.get().max(needed().next_multiple_of(PAGE)).min(total));
    let more = action(
        move || format!("Show more ({} left)", words::number(total - shown.get())),
        move || {
            let had = shown.get();
            asked.set(had * 2);
            dom::focus(&format!(".{class} > :nth-child({}) :is(a, button)", had + 1));
        },
    );
    let items = View::from_dynamic(move || {
        let shown = shown.get();
        untrack(|| each(0..shown, |at| li().children(item(at))))
    });
    (ul().class(class).children(items), more.class("more").hidden(move || shown.get() == total)).into()
}
