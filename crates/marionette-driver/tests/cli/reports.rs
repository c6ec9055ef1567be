//! The report formats, made by merging results that have every verdict.

use serde_json::{Value, json};
use webtest_results::{RESULTS_VERSION, Run, Shard, TestResult, Verdict};

use crate::{Project, archive};

/// Writes `1.json` and `2.json`, the two shards of a run with one test for each verdict.
fn sharded() -> Project {
    let project = Project::new();
    for index in [1, 2] {
        let test = |(position, verdict): (usize, Verdict)| {
            let message = Some("<b>&\x1b\u{ffff}".into());
            TestResult { name: verdict.to_string(), verdict, message, position, ..TestResult::default() }
        };
        let tests: Vec<_> =
            Verdict::ALL.into_iter().enumerate().skip(index - 1).step_by(2).map(test).collect();
        let shard = Some(Shard { index, count: 2 });
        let run = Run { version: RESULTS_VERSION, planned: tests.len(), shard, tests, ..Run::default() };
        project.write(&format!("{index}.json"), json!(run).to_string());
    }
    project
}

#[test]
fn shards_merge_into_the_order_of_the_suite() {
    let project = sharded();
    project.webtest("merge 2.json 1.json --json all.json").expect(1, "9 tests");
    assert!(project.results("all.json").tests.iter().map(|test| test.verdict).eq(Verdict::ALL));
}

#[test]
fn missing_repeated_and_unfinished_results_are_errors() {
    let project = sharded();
    let mut run = project.results("1.json");
    run.tests.truncate(1);
    project.write("cut.json", json!(Run { shard: None, ..run.clone() }).to_string());
    project.write("half.json", json!(Run { planned: 1, ..run }).to_string());
    project.webtest("merge half.json").expect(2, "no results for shard 2/2");
    project.webtest("merge cut.json --junit cut.xml").expect(2, "4 of 5 tests did not finish");
    assert!(project.read("cut.xml").contains(r#"errors="1""#));
    project.webtest("merge 1.json 1.json 2.json").expect(2, "two results");
    project.webtest("merge 1.json 2.json gone.json").expect(1, "2 error");
}

#[test]
fn junit_counts_the_verdicts_and_escapes_text() {
    let project = sharded();
    project.webtest("merge 1.json 2.json --junit out/junit.xml").expect(1, "");
    let xml = project.read("out/junit.xml");
    for part in [r#"tests="9""#, r#"failures="4""#, r#"errors="1""#, "<flakyFailure", "&lt;b&gt;&amp;"] {
        assert!(xml.contains(part), "{part} in {xml}");
    }
    assert!(!xml.contains(['\x1b', '\u{ffff}']));
}

#[test]
fn mozlog_and_wptreport_mark_only_unexpected_results() {
    let project = sharded();
    project.webtest("merge 1.json 2.json --mozlog raw.log --wptreport wpt.json").expect(1, "");
    let log: Vec<Value> =
        project.read("raw.log").lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    assert_eq!([&log[0]["action"], &log[19]["action"]], ["suite_start", "suite_end"]);
    let endings: Vec<_> = log.into_iter().filter(|line| line["action"] == "test_end").collect();
    let report: Value = serde_json::from_str(&project.read("wpt.json")).unwrap();
    let expected = json!({
        "pass": ["PASS", null], "flaky": ["PASS", null], "skip": ["SKIP", null], "expected-fail": ["FAIL", null],
        "fail": ["FAIL", "PASS"], "unexpected-pass": ["PASS", "FAIL"], "crash": ["CRASH", "PASS"],
        "timeout": ["TIMEOUT", "PASS"], "error": ["ERROR", "PASS"],
    });
    for results in [&endings, report["results"].as_array().unwrap()] {
        let found =
            results.iter().map(|it| (it["test"].as_str().unwrap(), json!([it["status"], it["expected"]])));
        assert_eq!(found.collect::<Value>(), expected);
    }
}

#[test]
fn a_report_never_replaces_a_test_or_an_input() {
    let project = Project::new();
    project.write("a.webtest", archive("Intact"));
    project.write("m.json", r#"["a.webtest"]"#);
    for args in ["--json a.webtest m.json", "m.json --json ./m.json", "m.json --json x --junit x"] {
        project.webtest(&format!("run {args}")).expect(2, "must not replace");
    }
    project.webtest("inspect a.webtest").expect(0, "Intact");
    assert_eq!(project.read("m.json"), r#"["a.webtest"]"#);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_costs_only_the_report_that_is_on_it() {
    let project = Project::new();
    let tests = vec![TestResult { verdict: Verdict::Pass, ..TestResult::default() }];
    project.write("pass.json", json!(Run { tests, ..Run::default() }).to_string());
    project
        .webtest("merge pass.json --junit /dev/full --wptreport wpt.json")
        .expect(2, "/dev/full: No space");
    assert!(project.read("wpt.json").contains("PASS"));
}
