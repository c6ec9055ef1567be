//! The probe needs nothing of Firefox: it also runs as a plain WebDriver script.

use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use serde_json::{Value, json};
use webtest_engine::EXTENSION_FILES;
use webtest_protocol::{ProbeRequest, Reading};

use crate::support::{Reply, Site};

fn built(name: &str) -> &'static [u8] {
    EXTENSION_FILES.iter().find(|(path, _)| path.ends_with(name)).unwrap().1
}

#[tokio::test]
async fn the_probe_reads_boxes_in_chromium_under_a_strict_policy() {
    let site = Site::http(|_| {
        Reply::html("<!doctype html><p id=only>Text</p><script>only.remove()</script>")
            .header("Content-Security-Policy", &replay::allow_wasm("default-src 'none'"))
    });
    let mut driver = Command::new("chromedriver")
        .arg("--port=0")
        .stdout(Stdio::piped())
        .spawn()
        .expect("run scripts/test");
    let mut lines = BufReader::new(driver.stdout.take().unwrap()).lines().map_while(Result::ok);
    let port =
        lines.find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', ""))).unwrap();

    #[expect(deprecated, reason = "ring is the only provider that is linked")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let post = async |path: &str, body: Value| {
        let reply = client
            .post(format!("http://127.0.0.1:{port}{path}"))
            .body(body.to_string())
            .send()
            .await
            .unwrap();
        serde_json::from_slice::<Value>(&reply.bytes().await.unwrap()).unwrap()["value"].take()
    };
    // The sandbox cannot start for root, and all but loopback leads nowhere.
    let args = [
        "--headless",
        "--no-sandbox",
        "--disable-quic",
        &format!("--proxy-server=127.0.0.1:{}", Site::of("").port),
    ];
    let session =
        post("/session", json!({"capabilities": {"alwaysMatch": {"goog:chromeOptions": {"args": args}}}}))
            .await;
    let session = format!("/session/{}", session["sessionId"].as_str().unwrap());
    post(&format!("{session}/url"), json!({"url": site.url("/")})).await;

    let script = format!(
        "let run;
        const browser = {{ runtime: {{ onMessage: {{ addListener: listener => run = listener }} }} }};
        {}
        const [wasm, request] = [...arguments].map(bytes => new Uint8Array(bytes));
        return run({{ wasm, request }}).then(reading => [...reading]);",
        str::from_utf8(built("content.js")).unwrap()
    );
    let args = json!([built("probe.wasm"), ProbeRequest::full(&[]).encode()]);
    let answer = post(&format!("{session}/execute/sync"), json!({"script": script, "args": args})).await;
    post("/shutdown", json!({})).await;
    driver.wait().unwrap();

    let bytes: Vec<u8> = serde_json::from_value(answer.clone()).unwrap_or_else(|_| panic!("{answer}"));
    let snapshot = Reading::decode(&bytes).unwrap().snapshot;
    let tags: Vec<_> = snapshot.boxes.iter().map(|it| snapshot.str(it.tag)).collect();
    assert_eq!(tags, ["#document", "html", "body", "p", "#text"]);
    assert_eq!(
        (snapshot.boxes[3].rect.x, snapshot.style_of(&snapshot.boxes[3], "margin")),
        (8.0, Some("16px 0px"))
    );
}
