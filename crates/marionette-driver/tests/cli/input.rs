//! Finding tests, and refusing bad ones without losing the rest.

use serde_json::json;

use crate::{NO_BROWSER, Project, archive, assert_tests};

#[test]
fn each_bad_file_is_named_with_its_cause() {
    let project = Project::new();
    project.write("t/a-cut.webtest", &archive("")[..100]);
    project.write("t/b-login.webtest", "<!doctype html>Sign in");
    project.write("t/c-pointer.webtest", "version https://git-lfs.github.com/spec/v1\n");
    project.write("t/deep/good.webtest", archive(""));
    project.write("t/._good.webtest", "macOS leaves these");
    project.write("comma.json", "[\"a.webtest\",]");
    project.write("none.json", "[]");
    let expected = [
        ("a-cut.webtest", "a-cut.webtest: the archive is truncated"),
        ("b-login.webtest", "b-login.webtest: this is an HTML page"),
        ("c-pointer.webtest", "c-pointer.webtest: this is a Git LFS pointer"),
        ("deep/good.webtest", NO_BROWSER),
        ("comma.json", "comma.json: the manifest is not valid JSON: trailing comma at line 1"),
        ("none.json", "none.json: it holds no tests"),
        ("gone.webtest", "gone.webtest: "),
    ];
    assert_tests(&project.dry_run("t comma.json none.json gone.webtest"), &expected);
}

#[test]
fn a_manifest_saved_on_windows_works() {
    let project = Project::new();
    project.write("suite/été 1/a b.webtest", archive(""));
    let text = "\u{feff}[\r\n  \".\\\\été 1\\\\a b.webtest\"\r\n]\r\n";
    for bytes in [text.into(), text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()] {
        project.write("suite/webtests.json", bytes);
        assert_tests(&project.dry_run("suite/webtests.json"), &[("été 1/a b.webtest", NO_BROWSER)]);
    }
}

#[test]
fn filters_tags_and_shards_choose_tests() {
    let project = Project::new();
    let entry = |name: &str, tag: &str| json!({"path": "gone.webtest", "name": name, "tags": [tag]});
    project.write("m.json", json!([entry("ab", "x"), entry("bc", "y"), entry("cd", "x")]).to_string());
    let names =
        |args| project.dry_run(&format!("m.json {args}")).into_iter().map(|it| it.0).collect::<Vec<_>>();
    assert_eq!(names("--filter b"), ["ab", "bc"]);
    assert_eq!(names("--tag x"), ["ab", "cd"]);
    assert_eq!(names("--tag x --filter c"), ["cd"]);
    assert_eq!([names("--shard 1/2"), names("--shard 2/2")].concat(), ["ab", "cd", "bc"]);
    project.webtest("run m.json --tag z").expect(2, "match no test");
}

#[test]
fn a_run_that_skips_everything_is_an_error() {
    let project = Project::new();
    let entries = json!([{"path": "a", "platforms": ["android"]}, {"path": "b", "engines": ["servo"]}]);
    project.write("m.json", entries.to_string());
    project.webtest("run m.json").expect(2, "2 skip");
    project.webtest("run m.json --error-status 125").expect(125, "No test was judged");
}

#[test]
fn variables_name_the_tests_when_no_argument_does() {
    let project = Project::new();
    project.write("a b.webtest", "");
    project.write("m.json", r#"["listed.webtest"]"#);
    let url = url::Url::from_file_path(project.path("a b.webtest")).unwrap();
    project.webtest_with("run", &[("WEBTEST", url.as_str())]).expect(2, "a b.webtest: the file is empty");
    project.webtest_with("run", &[("WEBTEST_MANIFEST", "m.json")]).expect(2, "listed.webtest");
    project.webtest_with("run a.webtest", &[("WEBTEST_MANIFEST", "m.json")]).expect(2, "1 test in");
    project.webtest("run").expect(2, "WEBTEST_MANIFEST");
}

#[test]
fn inspect_keeps_page_text_from_steering_the_terminal() {
    let project = Project::new();
    project.write("a.webtest", archive("Shop\x1b[2J"));
    project.webtest("inspect a.webtest").expect(0, r"Shop\u{1b}[2J");
    let json: serde_json::Value =
        serde_json::from_str(&project.webtest("inspect a.webtest --json").text).unwrap();
    assert_eq!(json["title"], "Shop\x1b[2J");
}

#[test]
fn freeze_names_the_line_that_is_no_address() {
    let project = Project::new();
    project.write("urls.txt", "# pages\r\n\r\nrank,domain\r\n");
    project.webtest("freeze --list urls.txt -o t").expect(2, "urls.txt, line 3: expected one URL");
    project.webtest("freeze urls.txt").expect(2, "--list");
}
