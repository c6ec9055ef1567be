//! `export`, `import` and `serve`, as far as they need no browser.

use std::{
    io::{BufRead, BufReader},
    net::TcpListener,
    process::{Command, Stdio},
};

use webtest_format::{Archive, Exchange, Journal, Kind, Request, Response, Test};

use crate::{NO_BROWSER, Project};

const PAGE: &str = "https://a.test/";

/// A project with `a.webtest`: a page that polls twice, starts a worker, and has scripts that raced.
fn project() -> Project {
    let loads = ["first.js", "worker.js"].map(|path| format!("{PAGE}{path}")).into();
    let journals = vec![Journal { loads, ..Journal::default() }];
    let mut archive = Archive::new(Test { url: PAGE.into(), journals, ..Test::default() });
    for (kind, path, body) in [
        (Kind::Document, "", "page"),
        (Kind::Fetch, "poll", "1"),
        (Kind::Fetch, "poll", "2"),
        (Kind::Script, "first.js", "first"),
        (Kind::Worker, "worker.js", "worker"),
    ] {
        let request = Request { method: "GET".into(), url: format!("{PAGE}{path}"), ..Request::default() };
        let response = Some(Response { status: 200, body: archive.add_body(body), ..Response::default() });
        archive.test.exchanges.push(Exchange { kind, request, response, ..Exchange::default() });
    }
    let project = Project::new();
    archive.save(&project.path("a.webtest")).unwrap();
    project
}

#[test]
fn no_test_and_no_input_is_overwritten() {
    let project = project();
    project.webtest("export a.webtest").expect(0, "Wrote a.har: 5 requests");
    std::fs::copy(project.path("a.har"), project.path("saved")).unwrap();
    let files = || ["a.webtest", "a.har", "saved"].map(|name| std::fs::read(project.path(name)).unwrap());
    let before = files();
    project.webtest("export a.webtest -o ./a.webtest").expect(2, "this is a test");
    project.webtest("serve a.webtest --port 0 --certificate a.webtest").expect(2, "this is a test");
    project.webtest("import a.har").expect(2, "--force");
    project.webtest("import saved -o ./saved --force").expect(2, "give the test another");
    project.webtest("import a.har -o b.webtest --page 2").expect(2, "there is no page 2");
    project.webtest(&format!("import a.har --force --browser {NO_BROWSER}")).expect(2, NO_BROWSER);
    assert_eq!(files(), before);
}

#[test]
fn a_port_that_is_taken_is_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    project().webtest(&format!("serve a.webtest --port {port}")).expect(2, &format!("--port {port}: "));
}

#[tokio::test]
async fn the_proxy_serves_load_after_load_to_a_client_that_trusts_it() {
    let project = project();
    let mut command = Command::new(env!("CARGO_BIN_EXE_webtest"));
    command
        .args(["serve", "a.webtest", "--port", "0", "--certificate", "ca.pem"])
        .current_dir(project.path(""));
    let mut server = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(server.stdout.take().unwrap()).lines().map(Result::unwrap);
    let address = log.next().unwrap().replace("Proxy: ", "");

    #[expect(deprecated, reason = "ring is the only provider that is linked")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let authority = reqwest::Certificate::from_pem(project.read("ca.pem").as_bytes()).unwrap();
    let client = reqwest::Client::builder().proxy(reqwest::Proxy::all(address).unwrap());
    let client = client.tls_certs_only([authority]).build().unwrap();
    let mut replies = Vec::new();
    for path in ["", "poll", "poll", "worker.js", "", "poll", "absent"] {
        let reply =
            async { client.get(format!("{PAGE}{path}")).send().await?.error_for_status()?.text().await };
        replies.push(reply.await.unwrap_or_else(|error| format!("{:?}", error.status())));
    }
    server.kill().unwrap();
    server.wait().unwrap();
    assert_eq!(replies, ["page", "1", "2", "worker", "page", "1", "Some(404)"]);
    assert_eq!(log.last().unwrap(), "miss GET https://a.test/absent");
}
