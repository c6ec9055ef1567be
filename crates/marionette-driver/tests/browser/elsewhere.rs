//! Recordings that come from other tools, and go to them.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use serde_json::json;
use tungstenite::{Message, WebSocket, handshake::derive_accept_key, protocol::Role};
use webtest_format::Archive;

use crate::support::{Bench, Everyday, Outcome, Reply, Request, Site, page};

const TOKEN: &str = "q8Zr3LmX0vTb7KpW2nYc5HdJ";
const SHOP_SAYS: &str = "Tea café 40 theme=dark posted refused worker The end";

/// A page that shows one word for each kind of traffic.
fn shop(request: &Request) -> Reply {
    match request.path.as_str() {
        "/" => Reply::text("").status(302).header("Location", "/shop"),
        "/shop" => page(
            "<p>Tea</p><img id=logo src=/logo><script src=/latin.js></script><script type=module>
            await logo.decode();
            show(logo.naturalWidth);
            show(document.cookie);
            const text = async (...request) => (await fetch(...request)).text();
            await text('/echo', {method: 'POST', body: 'other'});
            show(await text('/echo', {method: 'POST', body: 'posted'}));
            show(await text('/broken').catch(() => 'refused'));
            show(await new Promise(done => new Worker('/worker.js').onmessage = event => done(event.data)));
            show('The' + ' end');
            </script>",
        )
        .header("Set-Cookie", "theme=dark")
        .header("Set-Cookie", &format!("session={TOKEN}; HttpOnly")),
        "/logo" => Reply::image(40, 20),
        "/latin.js" => Reply::of("text/javascript; charset=iso-8859-1", b"show('caf\xE9')"),
        "/echo" => Reply::text(request.body.clone()),
        "/broken" => Reply::text("").status(302).header("Location", "/a").header("Location", "/b"),
        "/worker.js" => Reply::script("postMessage(`worker${self.webtest ?? ''}`)"),
        _ => Reply::not_found(),
    }
}

/// What the page said in each of the jobs that `playwright.mjs` describes.
#[track_caller]
fn playwright(bench: &Bench, url: &str, jobs: &[&str]) -> Vec<String> {
    let mut node = Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/browser/support/playwright.mjs"))
        .arg(url)
        .args(jobs);
    let done = bench.confine(&mut node).env("TMPDIR", bench.path("home")).output().expect("run scripts/test");
    let said = String::from_utf8_lossy(&done.stdout);
    assert!(done.status.success(), "Playwright failed (scripts/test installs it): {said}");
    said.lines().map(String::from).collect()
}

fn import(bench: &Bench, har: &str, flags: &[&str]) -> Outcome {
    bench.finish(
        bench.command(&["import", har, "-o", "page.webtest", "--browser", &bench.browser]).args(flags),
    )
}

fn has_token(archive: &Archive) -> bool {
    serde_json::to_string(&archive.test).unwrap().contains(TOKEN)
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn playwright_replays_a_frozen_page_from_its_har_and_through_the_proxy() {
    let (bench, site) = (Bench::new(), Site::https(shop));
    let url = site.url("/");
    bench.freeze(&url, &["--insecure"]).exits(0);
    drop(site);
    for name in ["page.har", "page.zip"] {
        bench.finish(&mut bench.command(&["export", "page.webtest", "-o", name])).exits(0);
    }
    let mut serve = bench.command(&["serve", "page.webtest", "--port", "0"]);
    let mut server = Server(serve.stdout(Stdio::piped()).spawn().unwrap());
    let mut log = BufReader::new(server.0.stdout.take().unwrap()).lines();
    let proxy = log.next().unwrap().unwrap().replace("Proxy: ", "proxy:");
    assert_eq!(
        playwright(&bench, &url, &["replay:page.har", "replay:page.zip", &proxy, &proxy]),
        [SHOP_SAYS; 4]
    );
}

#[test]
fn playwrights_hars_become_tests_with_no_secrets() {
    let (bench, site) = (Bench::new(), Site::http(shop));
    assert_eq!(playwright(&bench, &site.url("/"), &["record:page.har", "record:page.zip"]), [SHOP_SAYS; 2]);
    drop(site);
    import(&bench, "page.zip", &["--keep-secrets", "--viewport", "500x400"]).exits(0);
    assert_eq!((bench.text(), bench.archive().test.environment.viewport.width), (SHOP_SAYS.into(), 500));
    assert!(has_token(&bench.archive()));

    import(&bench, "page.har", &["--force"]).exits(0).says("Replaced 1 credential");
    assert_eq!(bench.text(), SHOP_SAYS);
    assert!(!has_token(&bench.archive()));
    bench.passes();
}

#[test]
fn a_hars_socket_messages_are_replayed() {
    let site = Site::http(|request| match request.headers.get("sec-websocket-key") {
        None => page(
            "<script>const socket = new WebSocket(`ws://${location.host}/feed`);
            socket.onopen = () => socket.send('The');
            socket.onmessage = event => show(event.data)</script>",
        ),
        Some(key) => Reply::text("")
            .status(101)
            .header("Connection", "Upgrade")
            .header("Upgrade", "websocket")
            .header("Sec-WebSocket-Accept", &derive_accept_key(key.as_bytes()))
            .then(|stream| {
                let mut socket = WebSocket::from_raw_socket(stream, Role::Server, None);
                while let Ok(Message::Text(text)) = socket.read() {
                    _ = socket.send(format!("{text} end").into());
                }
            }),
    });
    let bench = Bench::new();
    playwright(&bench, &site.url("/"), &["record:page.zip"]);
    drop(site);
    import(&bench, "page.zip", &[]).exits(0);
    assert_eq!(bench.text(), "The end");
}

#[test]
fn a_broken_import_is_kept_beside_the_test_that_was_there() {
    let entry = |path: &str, content| {
        let request = json!({"method": "GET", "url": format!("https://a.test{path}")});
        json!({"request": request, "response": {"status": 200, "content": content}})
    };
    let entries = [
        entry(
            "/",
            json!({"mimeType": "text/html", "text": "<script src=/app.js></script><link rel=stylesheet href=/a.css>"}),
        ),
        entry("/app.js", json!({"mimeType": "text/javascript", "size": 900})),
    ];
    let bench = Bench::new();
    bench.write("page.har", json!({"log": {"entries": entries}}).to_string());
    let old = Archive::new(webtest_format::Test { url: "https://old.test/".into(), ..Default::default() });
    old.save(&bench.path("page.webtest")).unwrap();
    let outcome = import(&bench, "page.har", &["--force"]).exits(1);
    outcome
        .says("body missing: https://a.test/app.js")
        .says("The page is blank")
        .says("the page's own scripts or styles: https://a.test/a.css.")
        .says("page.webtest.new");
    assert_eq!(bench.archive().test, old.test);
    assert_eq!(Archive::open(&bench.path("page.webtest.new")).unwrap().test.baselines.len(), 1);
}

#[test]
fn a_tool_records_the_firefox_that_it_drives() {
    let site = Site::http(|request| match request.path.as_str() {
        "/login" => page("<script>localStorage.user = 'Guest'</script>")
            .header("Set-Cookie", &format!("session={TOKEN}; HttpOnly")),
        "/home" => {
            page("<script>show(localStorage.user); localStorage.user = 'Gone'</script><a href=/shop>Shop</a>")
        }
        _ => shop(request),
    });
    let bench = Bench::new();
    let mut firefox = Everyday::start(&bench);
    let recorder = firefox.in_chrome(|it| {
        it.script(
            "return WebExtensionPolicy.getByID('webtest@webtest.invalid').getURL('extension/record.html')",
        )
    });
    let recorder = recorder.as_str().unwrap();
    firefox.visit(&site.url("/login"));
    let reach = format!("return fetch({recorder:?}).then(() => 'read', () => 'refused ' + typeof webtest)");
    assert_eq!(firefox.script(&reach), "refused undefined");

    firefox.visit(recorder);
    let refusal = firefox.script("return webtest.stop().catch(error => error.message)");
    assert!(refusal.as_str().unwrap().contains("call start() first"), "{refusal}");
    firefox.script("return webtest.start()");
    firefox.visit(&site.url("/home#inbox"));
    firefox.click("a");
    firefox.reads("The end");
    firefox.visit(recorder);
    let file = BASE64_STANDARD.decode(firefox.script("return webtest.stop()").as_str().unwrap()).unwrap();
    fs::write(bench.path("page.webtest"), file).unwrap();
    let [home, worker] = ["/home#inbox", "/worker.js"].map(|path| site.url(path));
    drop((firefox, site));

    let archive = bench.archive();
    assert_eq!(
        (&archive.test.url, archive.test.storage.cookies.len(), has_token(&archive)),
        (&home, 1, false)
    );
    assert!(archive.test.exchanges.iter().any(|it| it.request.url == worker && it.response.is_some()));
    bench.finish(&mut bench.command(&["accept", "page.webtest", "--browser", &bench.browser])).exits(0);
    assert_eq!(bench.text(), "Guest Shop");
    bench.passes();
}
