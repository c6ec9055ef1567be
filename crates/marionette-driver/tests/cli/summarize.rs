//! Saved metrics: merging, comparing, exporting and checking their names.

use serde_json::{Value, json};

use crate::Project;

/// One test's results. In each run, `load` is 900 while warming up, and then the given value.
fn saved<const SIDES: usize>(name: &str, rounds: &[[f64; SIDES]]) -> String {
    let run = |value| json!({"loads": [{"load": 900}, {"load": value}]});
    let rounds: Vec<_> = rounds.iter().map(|round| round.map(run).to_vec()).collect();
    let sides = vec![json!({"browser": "firefox 157.0", "program": "firefox", "prefs": []}); SIDES];
    let tests = [json!({"name": name, "warnings": [], "rounds": rounds})];
    json!({"metrics_version": 1, "sides": sides, "tests": tests}).to_string()
}

fn exported(project: &Project, name: &str) -> Value {
    serde_json::from_str(&project.read(name)).unwrap()
}

#[test]
fn a_summary_drops_warm_ups_and_merges_files() {
    let project = Project::new();
    project.write("1.json", saved("shop", &[[10.0]]));
    project.write("2.json", saved("shop", &[[20.0], [30.0]]));
    project
        .webtest("summarize 1.json 2.json --fuchsiaperf f.json --perfherder p.json")
        .expect(0, "20.0 ms  50.0%");
    assert_eq!(
        exported(&project, "f.json"),
        json!([{"test_suite": "webtest", "label": "shop/load", "unit": "ms", "values": [20.0]}])
    );
    let load = json!({"name": "load", "unit": "ms", "lowerIsBetter": true, "value": 20.0, "replicates": [10.0, 20.0, 30.0]});
    assert_eq!(exported(&project, "p.json")["suites"], json!([{"name": "shop", "subtests": [load]}]));

    let raw = project.webtest("summarize 2.json --raw --no-table");
    raw.expect(0, "load in ms: (900) 20; (900) 30");
    assert!(!raw.text.contains("Average"));
}

#[test]
fn only_a_difference_beyond_the_noise_is_marked() {
    let project = Project::new();
    project.write("slow.json", saved("slow", &[[10.0, 20.0], [11.0, 21.0], [12.0, 25.0], [10.0, 21.0]]));
    project.write("noisy.json", saved("noisy", &[[10.0, 20.0], [19.0, 11.0], [12.0, 25.0], [10.0, 21.0]]));
    let ended = project.webtest("summarize slow.json noisy.json");
    ended.expect(0, "0.49x  0.46 to 0.53  B is worse");
    ended.expect(0, "Marked differences: 1 of 2");
}

#[test]
fn a_hostile_name_stays_text() {
    let project = Project::new();
    project.write("ab.json", saved("=1+1\t\n,@A1\x1b<script>", &[[1.0, 2.0]]));
    let ended = project.webtest("summarize ab.json --tsv ab.tsv --html ab.html");
    assert!(ended.status == 0 && !ended.text.contains('\x1b'), "{}", ended.text);
    let sheet = project.read("ab.tsv");
    let cells: Vec<_> = sheet.lines().nth(1).unwrap().split('\t').collect();
    assert_eq!(cells[..5], [r#""'=1+1\t\n,@A1\u{1b}<script>""#, r#""load""#, r#""ms""#, "1", "1"]);
    let page = project.read("ab.html");
    assert!(page.contains("<circle") && !page.contains("<script"));
}

#[test]
fn changed_names_fail_until_the_file_is_updated() {
    let project = Project::new();
    project.write("m.json", saved("shop", &[[10.0]]));
    let kept = "[no-summarize-metrics]\n# Why.\nwebtest: shop/memory [optional]\n";
    project.write("names.txt", format!("{kept}webtest: old/load\n"));
    let command = "summarize m.json --expected-metrics names.txt --fuchsiaperf f.json";
    project.webtest(command).expect(1, "- webtest: old/load\n+ webtest: shop/load\n");
    assert_eq!(project.read("f.json"), "");

    project.webtest_with(command, &[("WEBTEST_EXPECTED_METRIC_NAMES_DEST_DIR", ".")]).expect(0, "names.txt");
    assert_eq!(project.read("names.txt"), format!("{kept}webtest: shop/load\n"));
    project.webtest(command).expect(0, "");
    assert_eq!(exported(&project, "f.json")[0]["values"], json!([900.0, 10.0]));
}

#[test]
fn bad_input_is_named() {
    let (project, good) = (Project::new(), saved("shop", &[[1.0, 2.0]]));
    project.write("ab.json", &good);
    project.write("new.json", good.replace(r#""metrics_version":1"#, r#""metrics_version":2"#));
    project.write("negative.json", good.replace("900", "-900"));
    project.write("run.json", r#"{"version": 1, "tests": []}"#);
    for (args, message) in [
        ("summarize new.json", "new.json: these results have version 2"),
        ("summarize negative.json", "a value is negative"),
        ("summarize run.json", "run.json: this is not a result of"),
        ("summarize ab.json ./ab.json", "given twice"),
        ("summarize ab.json --tsv ab.json", "must not replace"),
        ("summarize ab.json --perfherder p.json", "not of an A/B run"),
        ("run a.webtest --expected-metrics names.txt", "need --metrics"),
        ("run a.webtest --metrics -", "a regular file"),
        ("ab a.webtest --runs 2", "--runs"),
        ("ab a.webtest --a no-such-browser", "there is no browser"),
    ] {
        project.webtest(args).expect(2, message);
    }
    assert_eq!(project.read("ab.json"), good);
}
