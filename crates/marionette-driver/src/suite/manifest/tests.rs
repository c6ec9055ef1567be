use std::{env, fs, path::Path};

use proptest::prelude::*;
use serde_json::json;

use super::*;

fn entries(manifest: serde_json::Value) -> Vec<Result<Entry, String>> {
    let text = manifest.to_string();
    items(&text).unwrap().into_iter().map(|item| Entry::parse(item).map_err(|it| it.to_string())).collect()
}

fn location(text: &str) -> Location {
    Location::parse(text.as_ref()).unwrap()
}

#[test]
fn a_bad_entry_names_its_field_and_spares_the_others() {
    let found = entries(json!([
        "a.webtest",
        {"path": "b.webtest", "timeout": -1},
        {"path": "c.webtest", "tolerence": {}},
        {"path": "d.webtest", "platforms": ["mac"]},
        7,
        {"path": "e.webtest", "tolerance": {"distance": 2}},
    ]));
    assert_eq!(found[0], Ok(Entry::new("a.webtest")));
    let expected =
        ["timeout: expected a number of seconds", "field `tolerence`", "platforms[0]", "a path, or"];
    for (found, expected) in found[1..].iter().zip(expected) {
        assert!(found.as_ref().is_err_and(|error| error.contains(expected)), "{found:?}");
    }
    assert_eq!(found[5].as_ref().unwrap().tolerance.distance, Some(Distance(2.0)));
}

#[test]
fn checks_and_fuzziness_are_checked() {
    let with = |field: &str, value| entries(json!([{"path": "a.webtest", field: value}])).remove(0);
    assert_eq!(with("checks", json!(["all"])).unwrap().checks.unwrap().0, webtest_format::Check::ALL);
    assert!(with("checks", json!([])).unwrap_err().contains("checks: expected at least one"));
    assert!(with("checks", json!(["pixel"])).unwrap_err().contains("no check named \"pixel\""));
    assert!(with("fuzzy", json!("300")).unwrap_err().contains("fuzzy: expected a difference"));
}

#[test]
fn paths_are_relative_to_the_manifest() {
    let local = location("suite/webtests.json");
    assert_eq!(local.join(r"été\a b.webtest"), Ok(location("suite/été/a b.webtest")));
    assert_eq!(local.join("https://a.test/b.webtest"), Ok(location("https://a.test/b.webtest")));
    let remote = location("http://a.test/suite/webtests.json?key=1");
    assert_eq!(remote.join(r"..\é b.webtest"), Ok(location("http://a.test/%C3%A9%20b.webtest")));
    assert_eq!(remote.join("/etc/a.webtest"), Ok(location("http://a.test/etc/a.webtest")));
    for local in ["file:///etc/a.webtest", " FILE:a.webtest", r"C:\a.webtest"] {
        assert_eq!(remote.join(local), Err(LocationError::LocalFromRemote));
    }
}

#[test]
fn a_url_is_shown_without_its_credentials() {
    assert_eq!(location("https://me:pw@a.test:81/b?key=1").to_string(), "https://a.test:81/b");
}

#[test]
fn the_published_schema_is_current() {
    /// The tests of a webtest run.
    #[derive(schemars::JsonSchema)]
    #[expect(dead_code)]
    struct Manifest(Vec<Item>);
    /// A path or URL, relative to the manifest, or an object with settings.
    #[derive(schemars::JsonSchema)]
    #[schemars(untagged)]
    #[expect(dead_code)]
    enum Item {
        Path(String),
        Entry(Box<Entry>),
    }
    let schema = serde_json::to_string_pretty(&schemars::schema_for!(Manifest)).unwrap() + "\n";
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../schemas/manifest.schema.json");
    if env::var_os("UPDATE_SCHEMA").is_some() {
        fs::write(&path, &schema).unwrap();
    }
    let parse = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    assert_eq!(parse(&fs::read_to_string(path).unwrap()), parse(&schema), "run with UPDATE_SCHEMA=1");
}

proptest! {
    #[test]
    fn any_list_of_paths_is_read_back(paths: Vec<String>) {
        let expected: Vec<_> = paths.iter().map(|path| Ok(Entry::new(path))).collect();
        prop_assert_eq!(entries(json!(paths)), expected);
    }

    #[test]
    fn a_cut_manifest_is_refused(paths: Vec<String>, cut: prop::sample::Index) {
        let text = json!(paths).to_string();
        prop_assert!(items(&text[..text.floor_char_boundary(cut.index(text.len()))]).is_err());
    }

    #[test]
    fn any_timeout_that_is_accepted_is_a_duration(timeout: f64) {
        if let Ok(seconds) = Seconds::try_from(timeout) {
            prop_assert!(std::time::Duration::from(seconds).as_secs() <= 86_400);
        }
    }

    #[test]
    fn a_remote_manifest_never_names_a_file(reference in "[ \t]?(file|FILE|C|http)?:?[/\\\\.]{0,4}\\PC{0,12}") {
        let joined = location("https://a.test/webtests.json").join(&reference);
        prop_assert!(!matches!(joined, Ok(Location::File(_))));
    }
}
