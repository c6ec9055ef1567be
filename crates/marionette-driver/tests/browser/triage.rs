//! What a person does about a failure: look, expect, accept, bisect.

use std::fs;

use serde_json::json;
use webtest_format::Source;
use webtest_results::Verdict::*;

use crate::support::{Bench, NEWEST, OLDEST, Outcome, Site, firefox};

const BOX: &str = "<div id=box style='width: 99px; height: 40px; background: teal'></div><p>Below";
/// Firefox 140 stopped making this heading smaller than other `h1` elements.
const NESTED_HEADING: &str = "<section><h1 id=nested>Heading</h1></section>";

/// A folder with the frozen `body` in `page.webtest`, and a stylesheet that makes `#box` taller.
fn frozen(body: &str, version: &str) -> Bench {
    let mut bench = Bench::new();
    bench.browser = firefox(version);
    bench.freeze(&Site::of(body).url("/"), &[]).exits(0);
    bench.write("taller.css", "#box { height: 50px !important }");
    bench
}

#[track_caller]
fn webtest(bench: &Bench, args: &str) -> Outcome {
    bench.finish(bench.command(&Vec::from_iter(args.split(' '))).args(["--browser", &bench.browser]))
}

#[test]
fn a_manifest_sets_expectations_and_shards_merge_with_their_screenshots() {
    let bench = frozen(BOX, NEWEST);
    let manifest = json!([
        {"path": "page.webtest", "name": "one"},
        {"path": "page.webtest", "name": "two"},
        {"path": "page.webtest", "name": "known", "expected_fail": "it grows"},
        {"path": "page.webtest", "name": "lenient", "tolerance": {"distance": 11}},
        {"path": "page.webtest", "name": "fixed", "ignore": ["body"], "expected_fail": "it grows"},
    ]);
    bench.write("m.json", manifest.to_string());
    for shard in [1, 2] {
        let run = format!(
            "run m.json -j1 --inject-css taller.css --artifacts out --shard {shard}/2 --json {shard}.json"
        );
        webtest(&bench, &run).exits(1).says("#box");
    }
    let merge = ["merge", "1.json", "2.json", "--artifacts=out", "--json=all.json", "--html=all.html"];
    bench.finish(&mut bench.command(&merge)).exits(1).says("2 pages: `div`");

    let tests = bench.results("all.json").tests;
    let expected = [(Fail, 2), (Fail, 2), (ExpectedFail, 1), (Pass, 1), (UnexpectedPass, 1)];
    assert_eq!(Vec::from_iter(tests.iter().map(|test| (test.verdict, test.attempts))), expected);
    let folder = bench.path("").join(tests[0].artifacts.as_ref().unwrap());
    for file in ["before-0.png", "after-0.png", "difference-0.png", "result.json", "browser.log"] {
        assert!(folder.join(file).exists(), "{file}");
    }
    let base64_of_a_png = ">iVBORw0KGgo";
    assert!(fs::read_to_string(bench.path("all.html")).unwrap().contains(base64_of_a_png));
}

#[test]
fn accept_changes_only_a_test_that_needs_it() {
    let bench = frozen(BOX, NEWEST);
    let (file, live) = (fs::read(bench.path("page.webtest")).unwrap(), bench.snapshot(Source::Live));
    webtest(&bench, "accept page.webtest").exits(0).says("unchanged");
    assert_eq!(fs::read(bench.path("page.webtest")).unwrap(), file);

    bench.write("blank.css", "body { display: none }");
    webtest(&bench, "accept page.webtest --inject-css blank.css").exits(2).says("The page is blank");
    assert_eq!(fs::read(bench.path("page.webtest")).unwrap(), file);

    webtest(&bench, "accept page.webtest --inject-css taller.css").exits(0).says("#box");
    assert_eq!(bench.snapshot(Source::Live), live);
    bench.run(&["--inject-css", "taller.css"]).0.exits(0);
}

#[test]
fn against_takes_the_baseline_from_the_old_browser() {
    let bench = frozen(NESTED_HEADING, NEWEST);
    let file = fs::read(bench.path("page.webtest")).unwrap();
    let (outcome, result) = bench.run(&["--against", &firefox(OLDEST)]);
    outcome.exits(1).says("#nested");
    assert!(result.baseline.unwrap().browser.version.starts_with(OLDEST));
    assert_eq!(fs::read(bench.path("page.webtest")).unwrap(), file);
    bench.run(&["--against", "/bin/false", "--error-status", "125"]).0.exits(125).says("did not start");
}

#[test]
fn bisect_steps_over_builds_that_do_not_start() {
    let bench = frozen(NESTED_HEADING, OLDEST);
    let builds = ["/bin/false", &firefox(OLDEST), "missing", &firefox(NEWEST), "/bin/true"];
    let outcome = bench.finish(bench.command(&["bisect", "page.webtest"]).args(builds)).exits(0);
    outcome.says(&format!("first bad build: {}\n", builds[3])).says("#nested").says("earlier, in missing");
}

#[test]
fn a_freeze_with_problems_does_not_replace_a_test() {
    let bench = frozen(BOX, NEWEST);
    let file = fs::read(bench.path("page.webtest")).unwrap();
    bench.freeze(&Site::of(BOX).url("/gone"), &[]).exits(1).says("page.webtest.new");
    assert_eq!(fs::read(bench.path("page.webtest")).unwrap(), file);
}
