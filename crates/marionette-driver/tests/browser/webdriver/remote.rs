//! A WebDriver server that the driver has not started.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicBool, Ordering},
};

use serde_json::json;

use super::frozen;
use crate::support::{Bench, CHROMIUM, Outcome, Reply, Site};

/// A `chromedriver` that someone else has started.
struct Chromedriver(Child);

impl Chromedriver {
    fn start() -> (Self, u16) {
        let mut child = Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines().map_while(Result::ok);
        let port =
            lines.find_map(|line| line.split_once("successfully on port ")?.1.replace('.', "").parse().ok());
        (Self(child), port.unwrap())
    }
}

impl Drop for Chromedriver {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// Runs a command on `page.webtest` in the Chromium behind `url`.
fn remotely(bench: &Bench, url: &str, args: &[&str]) -> Outcome {
    bench.write(
        "chrome.json",
        r#"{"browserName": "chrome", "goog:chromeOptions": {"args": ["--no-sandbox"]}}"#,
    );
    bench.finish(bench.command(args).args([
        "page.webtest",
        "--capabilities",
        "chrome.json",
        "--webdriver",
        url,
    ]))
}

#[test]
fn a_browser_that_gives_no_screenshot_is_judged_by_its_boxes_and_never_by_pixels() {
    let bench = frozen(Site::of("<p id=text>Text</p>"), &[]);
    let (_driver, port) = Chromedriver::start();
    let blind = Site::http(move |request| {
        let refusal = json!({"value": {"error": "unable to capture screen", "message": "Not today."}});
        match request.path.ends_with("/screenshot") {
            true => Reply::of("application/json", refusal.to_string()).status(500),
            false => request.forward(port, &request.path),
        }
    });
    let webtest = |args: &[&str]| remotely(&bench, &blind.url("/"), args);
    webtest(&["accept"]).exits(0).says("no screenshot");
    webtest(&["run"]).exits(0);
    webtest(&["run", "--check", "pixels"]).exits(2).says("no data for the `pixels` check");
    bench.write("change.css", "#text { margin-left: 9px !important }");
    let changed = [
        "run",
        "--retries",
        "0",
        "--inject-css",
        "change.css",
        "--artifacts",
        "out",
        "--html",
        "report.html",
    ];
    webtest(&changed).exits(1).says("#text").says("Not today.");
}

#[test]
fn a_remote_session_that_is_lost_is_begun_again() {
    let bench = frozen(Site::of("<p>Text</p>"), &[]);
    let (_driver, port) = Chromedriver::start();
    // It stands for a Grid, whose node goes away once, as the page is being opened.
    let has_failed = AtomicBool::new(false);
    let grid = Site::http(move |request| {
        if request.path.ends_with("/url") && !has_failed.swap(true, Ordering::SeqCst) {
            let gone = json!({"value": {"error": "unknown error", "message": "java.net.ConnectException"}});
            return Reply::of("application/json", gone.to_string()).status(500);
        }
        request.forward(port, request.path.strip_prefix("/wd/hub").unwrap())
    });
    let run = ["run", "--retries", "0", "--json", "run.json", "--against", CHROMIUM];
    remotely(&bench, &grid.url("/wd/hub"), &run).exits(0);
    assert!(bench.results("run.json").tests[0].notes[0].contains("begun again"));
    assert_eq!(grid.requests().iter().filter(|it| it.method == "DELETE").count(), 2);
}
