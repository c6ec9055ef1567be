//! What a reader needs in order to trust a verdict: the baseline, the requests and what was left out.

use sycamore::{prelude::*, web::tags::*};
use webtest_format::Source;
use webtest_results::{InexactRequest, TestResult, Verdict};

use super::widgets::*;
use crate::words;

const SHORTCUTS: [(&str, &str); 8] = [
    ("j k", "Next and previous change"),
    ("1 2 3 4", "Side by side, slider, blink, difference"),
    ("+ - 0 f", "Zoom in, out, to 100%, to fit"),
    ("b", "Show or hide the boxes"),
    ("n p", "Next and previous test"),
    ("Esc", "All tests"),
    ("c", "Copy a bug report"),
    ("/", "Search, in the list of tests"),
];

pub fn view(test: &TestResult) -> View {
    let nothing = if words::checks(test).is_some() {
        "No check found a difference."
    } else {
        "No box changed visibly."
    };
    let passed = when(test.verdict == Verdict::Pass, || p().class("notice pass").children(nothing));
    let notes = when(!test.notes.is_empty(), || {
        (
            h2().children("Notes"),
            ul().class("notes").children(each(&test.notes, |it| li().children(sentence(it)))),
        )
    });
    let (missing, approximate) =
        test.requests.inexact.iter().cloned().partition(|it| it.answered_by.is_none());
    let requests = (
        requests("missing", "The archive has no answer to these.", missing),
        requests("approximate", "A similar recorded request answered each of these.", approximate),
    );
    let hints = when(!test.hints.is_empty(), || {
        let items = each(&test.hints, |it| li().children(sentence(&it.sentence)));
        (h2().children("New errors in the console"), ul().class("notes").children(items))
    });
    (passed, hints, notes, requests, about(test), shortcuts()).into()
}

/// How each of several snapshots fared.
pub fn snapshots(test: &TestResult) -> View {
    when(test.snapshots.len() > 1, || {
        let shown = test.snapshots.iter().position(|it| it.failure.is_some());
        let items = each(test.snapshots.iter().enumerate(), |(at, it)| {
            let verdict = badge(if it.failure.is_some() { Verdict::Fail } else { Verdict::Pass });
            let why = match &it.failure {
                Some(_) if shown == Some(at) => span().class("tag").children("shown here").into(),
                failure => each(failure, |it| p().class("meta").children(sentence(it))),
            };
            li().children((verdict, " ", mono(&it.name), " ", why))
        });
        (
            h2().children(words::count(test.snapshots.len(), "snapshot", "snapshots")),
            ol().class("snapshots").children(items),
        )
    })
}

fn about(test: &TestResult) -> View {
    let baseline = test.baseline.as_ref().map(|baseline| {
        let caveat = when(baseline.source == Source::Live, || {
            p().class("meta")
                .children("Measured on the real site. No replay has confirmed that the page repeats.")
        });
        (words::baseline(baseline), caveat).into()
    });
    let masked = match test.unstable {
        0 => "None".into(),
        boxes => words::count(boxes, "box that differs", "boxes that differ") + " between replays",
    };
    let facts = (test.masked_facts > 0)
        .then(|| words::count(test.masked_facts, "fact", "facts") + " of the other checks");
    let masked = match facts {
        Some(facts) if test.unstable == 0 => facts,
        Some(facts) => format!("{masked}, and {facts}"),
        None => masked,
    };
    let ignored = each(&test.ignored, |selector| div().children(mono(selector)));
    let phases = each(&test.phases, |(name, ms)| span().children(format!("{name} {} ms", ms.round())));
    let time = (duration(test.seconds), p().class("meta").children(phases));
    let asked = test.requests.exact + test.requests.approximate + test.requests.missing > 0;
    let rows: [(_, Option<View>); _] = [
        ("Baseline", baseline),
        ("Ran in", test.browser.as_ref().map(|it| words::browser(it).into())),
        ("Checks", words::checks(test).map(View::from)),
        ("Agreement", test.agreement.map(|it| words::agreement(it).into())),
        ("Boxes", (test.boxes > 0).then(|| words::number(test.boxes).into())),
        ("Masked", test.baseline.is_some().then(|| masked.into())),
        ("Ignored", (!test.ignored.is_empty()).then_some(ignored)),
        ("Requests", asked.then(|| words::requests(&test.requests).into())),
        ("Attempts", (test.attempts > 1).then(|| test.attempts.into())),
        ("Time", (test.seconds > 0.0).then(|| time.into())),
    ];
    let rows =
        rows.into_iter().filter_map(|(name, value)| Some((dt().children(name), dd().children(value?))));
    (h2().children("About this test"), dl().class("facts").children(each(rows, View::from))).into()
}

fn requests(kind: &'static str, meaning: &'static str, requests: Vec<InexactRequest>) -> View {
    let total = requests.len();
    let item = move |at: usize| {
        let InexactRequest { method, url, answered_by } = &requests[at];
        let answer = each(answered_by, |(url, _)| p().class("meta").children(("answered by ", mono(url))));
        (mono(&format!("{method} {url}")), answer).into()
    };
    when(total > 0, || {
        details()
            .children(summary().children(words::count(
                total,
                &format!("{kind} request"),
                &format!("{kind} requests"),
            )))
            .children((p().class("meta").children(meaning), long_list("requests", total, || 0, item)))
    })
}

fn shortcuts() -> View {
    let rows = each(SHORTCUTS, |(keys, effect)| {
        (dt().children(each(keys.split(' '), |key| kbd().children(key))), dd().children(effect))
    });
    details()
        .class("keys")
        .children((summary().children("Keyboard shortcuts"), dl().class("facts").children(rows)))
        .into()
}
