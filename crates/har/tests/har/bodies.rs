use webtest_format::{Ending, Kind};

use super::*;

#[test]
fn a_firefox_reload_has_whole_documents_and_names_the_images_it_lacks() {
    let har = open(sample("firefox.har")).unwrap();
    assert_eq!(har.pages(), ["https://mitmproxy.org/"]);
    let imported = har.import(0);
    let names = ["logo-navbar.png", "screenshot.png", "mitmweb.png", "proxyman.png", "netograph.svg"];
    assert_eq!(flaws(&imported), names.map(|it| (it, Flaw::Missing)));
    let archive = &imported.archive;
    assert_eq!((response(archive, 0).status, body(archive, 0).len()), (200, 23866));
    assert_eq!(response(archive, 0).headers.get("content-type"), Some("text/html; charset=utf-8"));
    assert_eq!(body(archive, 13).len(), 98065);
    assert_eq!((archive.test.frozen_at, archive.test.exchanges[9].kind), (1_680_134_339_303, Kind::Frame));
    assert!(archive.test.environment.user_agent.ends_with("Firefox/111.0"));
}

#[test]
fn charles_has_no_pages_and_is_no_browser() {
    let Imported { archive, flawed } = open(sample("charles.har")).unwrap().import(0);
    assert_eq!((&*archive.test.url, body(&archive, 0).len()), ("https://mitmproxy.org/?=", 23866));
    assert_eq!((flawed, &*archive.test.environment.user_agent), (vec![], ""));
}

#[test]
fn decoded_text_reads_as_it_did() {
    for (given, text, bytes, label) in [
        ("text/html; charset=ISO-8859-1", "café", &b"caf\xE9"[..], "text/html; charset=ISO-8859-1"),
        ("text/html;charset=\"shift_jis\"", "日", b"\x93\xFA", "text/html;charset=\"shift_jis\""),
        ("text/html; charset=latin1", "日", "日".as_bytes(), "text/html; charset=utf-8"),
        ("text/html; charset=utf-16", "a", b"a", "text/html; charset=utf-8"),
        ("text/html", "<meta charset=gbk>日", "<meta charset=gbk>日".as_bytes(), "text/html; charset=utf-8"),
        ("text/html", "a", b"a", "text/html"),
    ] {
        let size = if given.ends_with("16") { 2 } else { text.chars().count() };
        let imported = import("WebInspector", &[entry("/", given, json!({"text": text, "size": size}))]);
        let archive = &imported.archive;
        assert_eq!(
            (&*body(archive, 0), response(archive, 0).headers.get("content-type")),
            (bytes, Some(label))
        );
        assert_eq!(flaws(&imported), []);
    }
}

#[test]
fn a_byte_order_mark_that_decoding_dropped_comes_back() {
    let imported = import("Firefox", &[entry("/", "text/html", json!({"text": "é", "size": 5}))]);
    assert_eq!((body(&imported.archive, 0), flaws(&imported)), ("\u{feff}é".into(), vec![]));
}

#[test]
fn missing_and_cut_bodies_are_named_and_empty_ones_are_not() {
    let script = |name, content| entry(name, "text/javascript", content);
    let gzipped = headers(&[("Content-Encoding", "gzip"), ("Content-Length", "21")]);
    let imported = import(
        "Firefox",
        &[
            page("/"),
            script("/empty", json!({"size": 0})),
            script("/absent", json!({"size": 9})),
            script("/absent", json!({"size": 9, "text": ""})),
            script("/lost", json!({"size": -1, "_file": "nowhere.js"})),
            script("/garbled", json!({"text": "*", "encoding": "base64"})),
            script("/wrapped", json!({"text": "YWJj\r\nZA", "encoding": "base64", "size": 4})),
            script("/short", json!({"text": "abc", "size": 4})),
            script("/limit", json!({"text": "é".repeat(1 << 20), "size": 1 << 20})),
            with(script("/grown", json!({"text": "a", "size": 21})), json!({"response/headers": gzipped})),
            with(script("/unchanged", json!({"size": 0})), json!({"response/status": 304})),
            with(script("/head", json!({"size": 9})), json!({"request/method": "HEAD"})),
            with(script("/moved", json!({})), json!({"response/status": 302, "response/redirectURL": "/"})),
        ],
    );
    let (missing, cut) = (Flaw::Missing, |kept| Flaw::Cut { kept });
    let expected = [
        ("absent", missing),
        ("lost", missing),
        ("garbled", missing),
        ("short", cut(3)),
        ("limit", cut(2 << 20)),
        ("unchanged", missing),
    ];
    assert_eq!(flaws(&imported), expected);
    assert_eq!(body(&imported.archive, 6), b"abcd");
    assert_eq!(response(&imported.archive, 12).headers.get("location"), Some("/"));
}

#[test]
fn a_body_that_grew_when_it_was_compressed_is_whole() {
    let compressed = headers(&[("Content-Type", "text/html"), ("Content-Encoding", "br")]);
    for size in [6, 23] {
        let changes =
            json!({"response/headers": compressed, "response/content": {"text": "<p>", "size": size}});
        let imported = import("Firefox", &[with(page("/"), changes)]);
        assert_eq!((body(&imported.archive, 0), flaws(&imported)), (b"<p>".into(), vec![]));
    }
}

#[test]
fn a_cut_may_leave_half_a_character() {
    let json =
        log("Firefox", &[entry("/", "text/html", json!({"text": "aHALF"}))]).replace("HALF", r"\ud83d");
    assert!(body(&open(json).unwrap().import(0).archive, 0).starts_with("a\u{fffd}".as_bytes()));
}

#[test]
fn a_request_with_no_status_fails_again() {
    let failed = |changes| with(entry("/ad", "", json!({})), changes);
    let entries = [
        page("/"),
        failed(json!({"response/status": 0, "response/_error": "net::ERR_BLOCKED_BY_CLIENT"})),
        failed(json!({"response/status": -1, "response/_failureText": "net::ERR_FAILED"})),
        failed(json!({"response/status": null, "response/statusText": null})),
        failed(json!({"response": null})),
    ];
    let exchanges = import("WebInspector", &entries).archive.test.exchanges;
    let endings = Vec::from_iter(exchanges[1..].iter().map(|it| (it.response.is_none(), it.ending.clone())));
    let reasons = ["net::ERR_BLOCKED_BY_CLIENT", "net::ERR_FAILED", "no response", "no response"];
    assert_eq!(endings, reasons.map(|it| (true, Ending::Failed(it.into()))));
}

#[test]
fn joined_cookies_are_split_and_pseudo_headers_dropped() {
    let cookies = ["a=1; Expires=Wed, 09 Jun 2027 10:18:14 GMT; Path=/", "b=x, y"];
    for (creator, joint) in [("WebKit Web Inspector", ", "), ("Firefox", "\n")] {
        let lines = headers(&[(":status", "200"), ("Set-Cookie", &cookies.join(joint))]);
        let changes = json!({"response/headers": lines, "response/content/mimeType": "text/html"});
        let archive = import(creator, &[with(page("/"), changes)]).archive;
        let values = Vec::from_iter(response(&archive, 0).headers.0.iter().map(|(_, value)| value));
        assert_eq!(values, [cookies[0], cookies[1], "text/html"]);
    }
}

#[test]
fn a_form_that_is_given_as_fields_is_written_out() {
    let form = json!({"params": headers(&[("q", "a b&c"), ("n", "1")])});
    let post =
        with(entry("/find", "", json!({})), json!({"request/method": "POST", "request/postData": form}));
    let archive = import("Charles Proxy", &[page("/"), post]).archive;
    assert_eq!(archive.body(archive.test.exchanges[1].request.body).unwrap(), "q=a+b%26c&n=1");
}

#[test]
fn chromes_socket_messages_wait_for_what_the_page_sends() {
    let messages = json!([
        {"type": "receive", "time": 100.0, "opcode": 1, "data": "hello"},
        {"type": "send", "time": 100.1, "opcode": 1, "data": "more"},
        {"type": "receive", "time": 100.25, "opcode": 2, "data": "AP8="},
    ]);
    let socket = |url| with(page("/"), json!({"request/url": url, "response/status": 101}));
    let heard = with(socket("wss://a.test/feed?id=1"), json!({"_webSocketMessages": messages}));
    let imported = import("WebInspector", &[page("/"), heard, socket("wss://a.test/unheard")]);
    assert_eq!(flaws(&imported), [("unheard", Flaw::Missing)]);
    let test = imported.archive.test;
    let channel = &test.journals[0].channels[0];
    assert_eq!((test.exchanges.len(), &*channel.key), (1, "connection to //a.test/feed #1"));
    let events = Vec::from_iter(channel.events.iter().map(|it| (&*it.name, it.at_ms, it.sent, &*it.data)));
    assert_eq!(events, [("open", 0.0, 0, ""), ("message", 0.0, 0, "hello"), ("message", 250.0, 1, "\0ÿ")]);
}
