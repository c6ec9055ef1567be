//! How long a comparison takes at 50,000 boxes, and at ten times that: `cargo bench -p layout-diff`.

use std::hint::black_box;
use std::time::Instant;

use layout_diff::{Tolerance, compare, differs};
use webtest_format::Snapshot;

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/cases/page.rs"]
mod page;

use page::{Node, el, page, quick, tile};

const BOXES: usize = 50_000;
const RUNS: usize = 9;

/// Makes one side of a comparison from a number of boxes, and whether it is the new side.
type Case = fn(usize, bool) -> Snapshot;

const CASES: &[(&str, Case)] = &[
    ("article, unchanged", |boxes, _| article(boxes, |_, section| section)),
    ("article, one section grows", |boxes, new| {
        article(boxes, |at, section| if new && at == 1 { section.with([tile("hr", 9.0)]) } else { section })
    }),
    ("article, every font size changes", |boxes, new| {
        article(boxes, |_, section| section.style("font-size", if new { "18px" } else { "16px" }))
    }),
    ("identical siblings, one removed", |boxes, new| {
        page((usize::from(new)..boxes).map(|_| tile("li", 6.0)))
    }),
    ("identical siblings, all grow", |boxes, new| {
        page((0..boxes).map(|_| tile("li", if new { 8.0 } else { 6.0 })))
    }),
    ("distinct siblings, shuffled", |boxes, new| {
        let items = boxes / 2;
        page((0..items).map(|at| el("li").text(&(if new { at * 7919 % items } else { at }).to_string())))
    }),
];

/// Sections of a hundred boxes.
fn article(boxes: usize, edit: impl Fn(usize, Node) -> Node) -> Snapshot {
    page((0..boxes / 100).map(|section| {
        let items = (0..33).map(|item| el("li").with([el("a").text(&format!("Item {section}.{item}"))]));
        edit(section, el("section").with(items))
    }))
}

/// The best of several runs, in milliseconds.
fn time<T>(work: impl Fn() -> T) -> f64 {
    let times = (0..RUNS).map(|_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_secs_f64() * 1000.0
    });
    times.fold(f64::INFINITY, f64::min)
}

fn main() {
    println!(
        "| Case | `differs` | `compare` | `compare`, ten times the boxes | Ratio |\n|---|---|---|---|---|"
    );
    for (name, case) in CASES {
        let [[check, small], [_, large]] = [BOXES, 10 * BOXES].map(|boxes| {
            let (before, after) = (case(boxes, false), case(boxes, true));
            let glance = quick(&after);
            let tolerance = Tolerance::default();
            [time(|| differs(&before, &glance, tolerance)), time(|| compare(&before, &after, tolerance))]
        });
        println!("| {name} | {check:.1} ms | {small:.1} ms | {large:.0} ms | {:.1} |", large / small);
    }
}
