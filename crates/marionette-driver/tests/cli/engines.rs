//! Choosing another engine, or a remote browser.

use std::net::TcpListener;

use crate::{Project, archive};

/// A project with one test, and a WebDriver URL at which nothing listens.
fn project() -> (Project, String) {
    let project = Project::new();
    project.write("a.webtest", archive("a"));
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    (project, format!("http://me:hunter2@127.0.0.1:{port}"))
}

#[test]
fn the_proxy_leaves_loopback_only_for_named_peers() {
    let (project, url) = project();
    for (flags, complaint) in [
        ("--proxy-address 127.0.0.2", "--proxy-allow"),
        ("--proxy-allow 127.0.0.2", "--proxy-address"),
        ("--proxy-address 0.0.0.0 --proxy-allow 127.0.0.2", "one IP address"),
        ("--proxy-address 127.0.0.2 --proxy-allow everyone", "an address or a network"),
        ("--proxy-ports 9-1", "a port or a range"),
        ("--browser chromium", "cannot be used with"),
    ] {
        project.webtest(&format!("run a.webtest --webdriver {url} {flags}")).expect(2, complaint);
    }
}

#[test]
fn a_server_that_is_not_there_is_named_without_its_password() {
    let (project, url) = project();
    let ended = project.webtest(&format!("run a.webtest --webdriver {url}"));
    ended.expect(2, "a browser at http://127.0.0.1:");
    assert!(!ended.text.contains("hunter2"), "{}", ended.text);
}

#[test]
fn capabilities_are_one_plain_object() {
    let (project, url) = project();
    for (text, complaint) in [("[]", "expected a map"), (r#"{"alwaysMatch": {}}"#, "capabilities themselves")]
    {
        project.write("wanted.json", text);
        project
            .webtest(&format!("run a.webtest --webdriver {url} --capabilities wanted.json"))
            .expect(2, complaint);
    }
}

#[test]
fn a_manifest_skips_by_the_engine_and_platform_that_are_asked_for() {
    let (project, url) = project();
    project.write("wanted.json", r#"{"browserName": "chrome", "platformName": "Windows 11"}"#);
    for (entry, outcome) in [
        (r#""engines": ["firefox"]"#, "does not list the engine chromium"),
        (r#""platforms": ["linux"]"#, "does not list the platform windows"),
        (r#""engines": ["chromium"], "platforms": ["windows"]"#, "did not start"),
    ] {
        project.write("webtests.json", format!(r#"[{{"path": "a.webtest", {entry}}}]"#));
        project
            .webtest(&format!("run webtests.json --webdriver {url} --capabilities wanted.json"))
            .expect(2, outcome);
    }
}
