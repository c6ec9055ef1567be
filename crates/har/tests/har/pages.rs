use super::*;

fn urls(archive: &Archive) -> Vec<&str> {
    archive.test.exchanges.iter().map(|it| it.request.url.trim_start_matches("https://a.test")).collect()
}

#[test]
fn redirects_and_frames_are_not_pages() {
    let document = |path, frame| {
        with(page(path), json!({"pageref": "tab", "_frameref": frame, "_resourceType": "document"}))
    };
    let moved =
        with(document("/old", "top"), json!({"response/status": 301, "response/redirectURL": "/new"}));
    let entries = [moved, document("/new#top", "top"), document("/ad", "inner"), document("/next", "top")];
    let har = open(log("Playwright", &entries)).unwrap();
    assert_eq!(har.pages(), ["https://a.test/new#top", "https://a.test/next"]);
    assert_eq!(urls(&har.import(0).archive), ["/new", "/ad", "/next", "/old"]);
}

#[test]
fn a_later_page_keeps_the_files_and_cookies_of_earlier_ones_but_not_their_data() {
    let cookie = headers(&[("cookie", "theme=dark; n=1"), ("accept-language", "de-CH,de;q=0.9")]);
    let posted = json!({"request/method": "POST", "request/headers": cookie, "_resourceType": "document"});
    let entries = [
        page("/"),
        entry("/a.css", "text/css", json!({"text": "a{}"})),
        entry("/b.css", "text/css", json!({"text": "b{}"})),
        entry("/inbox", "application/json", json!({"text": "[]"})),
        entry("/lost.png", "image/png", json!({"size": 9})),
        with(page("/home"), posted),
        with(entry("/a.css", "text/css", json!({"size": 0})), json!({"response/status": 304})),
    ];
    let Imported { archive, flawed } = open(log("WebInspector", &entries)).unwrap().import(1);
    assert_eq!((urls(&archive), flawed), (vec!["/home", "/a.css", "/b.css"], vec![]));
    assert_eq!((body(&archive, 1), &*archive.test.exchanges[0].request.method), (b"a{}".into(), "GET"));
    let cookies = Vec::from_iter(archive.test.storage.cookies.iter().map(|it| (&*it.name, &*it.value)));
    assert_eq!(cookies, [("theme", "dark"), ("n", "1")]);
    assert_eq!(archive.test.environment.languages, ["de-CH", "de"]);
}

#[test]
fn entries_are_taken_in_the_order_in_which_they_began() {
    let at = |path, time: &str| with(entry(path, "text/css", json!({})), json!({"startedDateTime": time}));
    let inline = with(page("/"), json!({"request/url": "data:text/html,hi"}));
    let entries = [at("/late", "2026-03-01T11:00:02Z"), at("/undated", ""), inline, page("/")];
    let archive = import("WebKit Web Inspector", &entries).archive;
    assert_eq!(
        (urls(&archive), archive.test.exchanges[1].started_ms),
        (vec!["/", "/late", "/undated"], 2000)
    );
}

#[test]
fn a_har_with_no_page_says_why() {
    let tunnel = with(page("/"), json!({"request/method": "CONNECT"}));
    assert!(matches!(open(log("Charles Proxy", &[tunnel])), Err(Error::OnlyTunnels)));
    assert!(matches!(open(log("", &[entry("/a", "text/css", json!({}))])), Err(Error::NoPage)));
}
