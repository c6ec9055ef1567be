//! Manifests and archives on a server that misbehaves on cue.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    sync::mpsc::{self, Receiver},
    thread,
};

use serde_json::json;
use webtest_format::Digest;

use crate::{NO_BROWSER, Project, archive, assert_tests};

/// Answers requests with `replies` in turn. Gives its address, and the head of each request.
fn serve(replies: Vec<Vec<u8>>) -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let (heard, requests) = mpsc::channel();
    thread::spawn(move || {
        for (reply, stream) in replies.iter().zip(listener.incoming()) {
            let mut stream = stream.unwrap();
            let head = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|it| !it.is_empty());
            let _ = heard.send(head.collect::<Vec<_>>().join("\n"));
            stream.write_all(reply).unwrap();
        }
        // Holds the port until the tests end, so that no other server gets requests meant for this one.
        listener.incoming().for_each(drop);
    });
    (address, requests)
}

/// `head` is the status, and any header lines after it.
fn reply(head: &str, body: &[u8]) -> Vec<u8> {
    let head = format!("HTTP/1.1 {head}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len());
    [head.as_bytes(), body].concat()
}

fn cut(mut reply: Vec<u8>) -> Vec<u8> {
    reply.truncate(reply.len() - 50);
    reply
}

#[test]
fn a_cut_download_is_tried_again() {
    let whole = reply("200 OK", &archive("Whole"));
    let (host, _) = serve(vec![cut(whole.clone()), reply("503 Busy", b""), whole]);
    Project::new().webtest(&format!("inspect http://{host}/a.webtest")).expect(0, "Whole");
}

#[test]
fn a_download_that_is_always_cut_is_an_error_and_is_not_cached() {
    let project = Project::new();
    let (host, _) = serve(vec![cut(reply("200 OK", &archive(""))); 3]);
    let found = project.dry_run(&format!("http://me:secret@{host}/a.webtest?key=secret"));
    assert_tests(&found, &[("a.webtest", &format!("http://{host}/a.webtest: the download failed"))]);
    assert!(!project.read("out.json").contains("secret") && !project.path(".cache").exists());
}

#[test]
fn a_cached_copy_is_revalidated() {
    let project = Project::new();
    let (host, requests) = serve(vec![
        reply("200 OK\r\nETag: \"1\"", &archive("First")),
        reply("304 Not Modified", b""),
        reply("200 OK\r\nETag: \"2\"", &archive("Second")),
        reply("404 Not Found", b""),
    ]);
    for (status, text) in [(0, "First"), (0, "First"), (0, "Second"), (2, "404")] {
        project.webtest(&format!("inspect http://{host}/a.webtest")).expect(status, text);
    }
    let conditions =
        requests.try_iter().map(|head| Some(head.split_once("if-none-match: ")?.1[..3].to_owned()));
    assert!(
        conditions.eq([None, Some("\"1\""), Some("\"1\""), Some("\"2\"")].map(|it| it.map(String::from)))
    );
}

#[test]
fn a_pinned_archive_is_checked_and_then_needs_no_request() {
    let (project, right) = (Project::new(), archive("Right"));
    let (host, _) = serve(vec![reply("200 OK", &archive("Wrong")), reply("200 OK", &right)]);
    let entry = json!([{"path": format!("http://{host}/a.webtest"), "sha256": Digest::of(&right)}]);
    project.write("m.json", entry.to_string());
    for message in ["but the manifest says", NO_BROWSER, NO_BROWSER] {
        assert_tests(&project.dry_run("m.json"), &[("a.webtest", message)]);
    }
}

#[test]
fn a_remote_manifest_follows_its_redirect_and_names_no_local_file() {
    let project = Project::new();
    project.write("local.webtest", archive(""));
    let local = url::Url::from_file_path(project.path("local.webtest")).unwrap();
    let manifest = json!(["a b.webtest", {"path": local.as_str(), "name": "local"}]).to_string();
    let (host, requests) = serve(vec![
        reply("302 Found\r\nLocation: /v2/tests", b""),
        reply("200 OK", manifest.as_bytes()),
        reply("200 OK", &archive("")),
    ]);
    let found = project.dry_run(&format!("http://{host}/latest"));
    assert_tests(&found, &[("a b.webtest", NO_BROWSER), ("local", "not local files")]);
    assert!(requests.try_iter().last().unwrap().starts_with("GET /v2/a%20b.webtest "));
}

#[test]
fn an_oversized_download_is_refused_by_its_header() {
    let (host, _) = serve(vec![b"HTTP/1.1 200 OK\r\nContent-Length: 99999999999\r\n\r\n".into()]);
    Project::new().webtest(&format!("inspect http://{host}/a.webtest")).expect(2, "limit of 2048 MiB");
}
