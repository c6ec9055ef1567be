//! The run view: a summary, filters, and a row for each test.

use std::{collections::BTreeSet, rc::Rc};

use sycamore::{
    prelude::*,
    web::{events, tags::*},
};
use wasm_bindgen::{JsCast as _, JsValue};
use web_sys::HtmlInputElement;
use webtest_results::{Run, Verdict};

use super::{
    App, dom,
    index::{Index, VERDICTS},
    route::Router,
    widgets::*,
};
use crate::words;

/// `came_from` is the test that was open before, whose row gets the focus.
pub fn view(app: &App, came_from: Option<usize>) -> View {
    let (index, router) = (Rc::clone(&app.index), app.router);
    let headline = headline(&index.run);
    dom::arrive(
        &headline,
        came_from.map(|at| format!("#row-{at}")).into_iter().chain([".run h1".into()]).collect(),
    );
    let unknown = move || {
        let key = router.get().test;
        when(!key.is_empty(), || {
            p().class("notice").children(("This run has no test named ", mono(&key), "."))
        })
    };
    main()
        .class("run")
        .tabindex("-1")
        .on(events::keydown, dom::shortcuts(|key| key == "/" && dom::focus("[type=search]").is_some()))
        .children(summary_of(&index.run, headline))
        .children(div().class("filters").children((verdicts(&index, router), shared_causes(&index, router))))
        .children(div().class("results").children((
            unknown,
            search_box(router),
            results(index, router, came_from),
        )))
        .into()
}

fn headline(run: &Run) -> String {
    let failed = run.tests.iter().filter(|test| test.verdict.is_failure()).count();
    let all = run.tests.len() + run.unfinished();
    let of_all = |some| format!("{} of {}", words::number(some), words::count(all, "test", "tests"));
    match (failed, run.count(Verdict::Error)) {
        (1.., _) => format!("{} failed", of_all(failed)),
        (_, errors @ 1..) => format!("{} could not be judged", of_all(errors)),
        _ if run.tests.is_empty() => "No tests ran".into(),
        _ => format!("{} passed", of_all(run.count(Verdict::Pass) + run.count(Verdict::Flaky))),
    }
}

/// The verdicts that occur, and how often.
fn tally(run: &Run) -> impl Iterator<Item = (Verdict, usize)> {
    VERDICTS.into_iter().map(|verdict| (verdict, run.count(verdict))).filter(|(_, count)| *count > 0)
}

fn summary_of(run: &Run, headline: String) -> View {
    let mut browsers = BTreeSet::new();
    browsers.extend(run.tests.iter().filter_map(|test| test.browser.as_ref()).map(words::browser));
    let started =
        js_sys::Date::new(&(run.started_at as f64).into()).to_locale_string("default", &JsValue::UNDEFINED);
    let shard = run.shard.map(|shard| format!("shard {} of {}", shard.index, shard.count));
    let facts = browsers.into_iter().chain(shard).chain([started.into(), duration(run.seconds)]);
    let shares = each(tally(run), |(verdict, count)| {
        span().class(verdict.to_string()).prop("style", format!("flex: {count}"))
    });
    header()
        .children(p().class("brand").children("webtest"))
        .children(h1().tabindex("-1").children(headline))
        .children(p().class("meta").children(each(facts, |fact| span().children(fact))))
        .children(div().class("shares").children(shares))
        .children(unfinished(run))
        .into()
}

/// A button that narrows the list to one verdict or one group, and widens it when pressed again.
fn filter(router: Router, label: View, count: usize, verdict: &str, group: &str) -> HtmlButton {
    let wanted = create_signal((verdict.to_owned(), group.to_owned()));
    let pressed = move || {
        let route = router.get();
        (route.verdict, route.group) == wanted.get_clone()
    };
    let label = (span().children(label), " ", span().class("count").children(words::number(count)));
    toggle(label, pressed, move || {
        let filters = if pressed() { Default::default() } else { wanted.get_clone() };
        router.replace(|route| (route.verdict, route.group) = filters);
    })
}

fn verdicts(index: &Index, router: Router) -> View {
    let buttons = each(tally(&index.run), |(verdict, count)| {
        filter(router, badge(verdict), count, &verdict.to_string(), "")
    });
    group("verdicts", "Filter by verdict")
        .children(h2().children("Verdicts"))
        .children((filter(router, "All tests".into(), index.keys.len(), "", ""), buttons))
        .into()
}

fn shared_causes(index: &Index, router: Router) -> View {
    when(!index.groups.is_empty(), || {
        let buttons =
            each(&index.groups, |it| filter(router, sentence(&it.label), it.tests.len(), "", &it.label));
        group("groups", "Filter by cause").children((h2().children("Shared causes"), buttons))
    })
}

fn search_box(router: Router) -> View {
    input()
        .r#type("search")
        .attr("aria-label", "Search tests")
        .placeholder("Search names, URLs and causes")
        .prop("value", move || router.get().search)
        .on(events::input, move |event: web_sys::Event| {
            if let Some(input) = event.target() {
                router.replace(|route| route.search = input.unchecked_into::<HtmlInputElement>().value());
            }
        })
        .into()
}

fn results(index: Rc<Index>, router: Router, came_from: Option<usize>) -> View {
    let listed = create_memo({
        let index = Rc::clone(&index);
        move || index.listed(&router.get())
    });
    let status = move || match listed.with(Vec::len) {
        0 => "No test matches.".into(),
        length => words::count(length, "test", "tests"),
    };
    let rows = move || {
        let (index, listed) = (Rc::clone(&index), listed.get_clone());
        let needed = listed.iter().position(|at| Some(*at) == came_from).map_or(0, |place| place + 1);
        long_list("rows", listed.len(), move || needed, move |place| row(&index, router, listed[place]))
    };
    (p().class("meta").role("status").children(status), rows).into()
}

fn row(index: &Index, router: Router, at: usize) -> View {
    let test = &index.run.tests[at];
    let why = test.sentences().next().or(test.message.as_deref());
    let tags = [
        (test.sentences().count().saturating_sub(1), "more change", "more changes"),
        (test.requests.missing, "missing request", "missing requests"),
        (test.unstable, "masked box", "masked boxes"),
    ];
    let tags = each(tags.into_iter().filter(|tag| tag.0 > 0), |(count, one, many)| {
        span().class("tag").children(words::count(count, one, many))
    });
    let agreement = each(test.agreement, |it| span().class("tag").children(words::agreement(it) + " agree"));
    a().id(format!("row-{at}"))
        .href(router.href(&index.keys[at]))
        .children(badge(test.verdict))
        .children(span().class("name").children((
            b().children(test.name.clone()),
            unverified(test),
            agreement,
            tags,
        )))
        .children(span().class("meta").children(duration(test.seconds)))
        .children(each(why, |why| span().class("why").children(sentence(why))))
        .into()
}
