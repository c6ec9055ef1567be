mod common;

use common::*;
use webtest_format::{Digest, Ending, Kind};

const URL: &str = "https://a.test/x";

fn replayed(recorded: &str, asked: &str) -> String {
    let mut recording = Recording::default();
    recording.get(&format!("https://{recorded}"), "hit");
    recording.replay().get(&format!("https://{asked}"))
}

#[test]
fn values_that_change_on_every_load_match_approximately() {
    for (recorded, asked) in [
        ("a.test/d?_=1", "a.test/d?_=2"),
        ("a.test/d", "a.test/d?_=1700000000123"),
        ("a.test/d?a=1&b=2", "a.test/d?b=2&a=1"),
        ("a.test/d?0.123456789012", "a.test/d?0.98765432109876"),
        ("a.test/d.json?when=1700000000123", "a.test/d.json?when=1700000000456"),
        ("a.test/d?at=2023-11-14T22:13:20.100Z", "a.test/d?at=2023-11-14T22:13:21.907Z"),
        ("a.test/d?x=k3j9x0q2m1z", "a.test/d?x=pwqzhtrkbvn"),
        ("a.test/d?x=3735928559", "a.test/d?x=912047361"),
        ("a.test/d?x=req-9f8a7c6d-1", "a.test/d?x=req-01b2e3f4-1"),
        (
            "a.test/s/0b9c1f0e-5d3a-4c11-9a7e-3f2d6b8c4a10/poll",
            "a.test/s/e7a4d2c9-81fb-4e6d-b035-c9e1a07f52bd/poll",
        ),
        ("a.test/p/1700000000123.gif", "a.test/p/1700000000999.gif"),
        ("9f8a7c6d5e4b.cdn.a.test/f.html", "01b2e3f4a5c6.cdn.a.test/f.html"),
    ] {
        assert_eq!(replayed(recorded, asked), "~hit", "{asked}");
    }
}

#[test]
fn another_resource_is_a_miss() {
    for (recorded, asked) in [
        ("a.test/a.js", "a.test/b.js"),
        ("a.test/a.js", "b.test/a.js"),
        ("a.test:81/a.js", "a.test:82/a.js"),
        ("en.a.test/", "de.a.test/"),
        ("a.test/app.9f8a7c6d.js", "a.test/app.01b2e3f4.js"),
        ("a.test/item/48291034", "a.test/item/48291035"),
        ("a.test/item?id=48291034", "a.test/item?id=73920111"),
        ("a.test/list?page=1&_=1", "a.test/list?page=2&_=2"),
        ("a.test/list", "a.test/list?cursor=9f8a7c6d5e4b"),
        ("a.test/list?t=news", "a.test/list?t=sport"),
        ("a.test/day?on=2023-11-14", "a.test/day?on=2023-11-15"),
        ("a.test/img/640x480/a.png", "a.test/img/1280x960/a.png"),
        ("a.test/docs/getElementById", "a.test/docs/querySelectorAll"),
        ("a.test/css?family=Roboto", "a.test/css?family=Ubuntu"),
    ] {
        assert_eq!(replayed(recorded, asked), "miss", "{asked}");
    }
}

#[test]
fn nearly_all_pairs_of_random_ids_match() {
    let id = |seed: u32, radix: u32, length: usize| -> String {
        let digits =
            Digest::of(&seed.to_le_bytes()).0.map(|it| char::from_digit(u32::from(it) % radix, radix));
        digits.into_iter().flatten().take(length).collect()
    };
    for (radix, length, allowed) in [(16, 32, 0), (16, 16, 0), (16, 8, 2), (10, 10, 2), (36, 11, 15)] {
        let url = |seed| format!("a.test/d?x={}", id(seed, radix, length));
        let misses = (0..500).filter(|n| replayed(&url(2 * n), &url(2 * n + 1)) == "miss").count();
        assert!(misses <= allowed, "{misses} of 500 with {length} digits in base {radix}");
    }
}

#[test]
fn an_id_that_came_back_exactly_was_not_random() {
    let mut recording = Recording::default();
    recording.get("https://a.test/user/9f8a7c6d5e4b", "Ann");
    let mut replay = recording.replay();
    assert_eq!(replay.get("https://a.test/user/9f8a7c6d5e4b"), "Ann");
    assert_eq!(replay.get("https://a.test/user/01b2e3f4a5c6"), "miss");
}

#[test]
fn polls_come_in_order_and_the_last_repeats() {
    let mut recording = Recording::default();
    for (n, reply) in ["one", "two", "done"].iter().enumerate() {
        recording.get(URL, reply);
        recording.get(&format!("{URL}/poll?_={n}"), reply);
    }
    let mut replay = recording.replay();
    assert_eq!([0; 4].map(|_| replay.get(URL)), ["one", "two", "done", "done"]);
    assert_eq!(
        [5, 6, 7, 8].map(|n| replay.get(&format!("{URL}/poll?_={n}"))),
        ["~one", "~two", "~done", "~done"]
    );
}

#[test]
fn each_of_thousands_of_similar_requests_gets_its_own_reply() {
    let url = |n: u32, buster: u32| format!("{URL}?row={}&column={}&_={buster}", n / 70, n % 70);
    let mut recording = Recording::default();
    for n in 0..4900 {
        recording.get(&url(n, n), &n.to_string());
    }
    let mut replay = recording.replay();
    for n in (0..4900).rev() {
        assert_eq!(replay.get(&url(n, n + 10_000)), format!("~{n}"));
    }
}

#[test]
fn each_body_gets_its_own_reply() {
    let form = |boundary: &str, value: &str| {
        format!(
            "--{boundary}\r\nContent-Disposition: form-data; name=\"n\"\r\n\r\n{value}\r\n--{boundary}--\r\n"
        )
    };
    let mut recording = Recording::default();
    recording.send("POST", URL, &form("111", "a"), "A");
    recording.send("POST", URL, &form("222", "b"), "B");
    recording.send("POST", URL, r#"{"op":"cart","page":1}"#, "cart");
    recording.send("POST", URL, r#"{"op":"user","trace":"9f8a7c6d5e4b"}"#, "user");
    let mut replay = recording.replay();
    assert_eq!(replay.post(URL, &form("333", "b")), "B");
    assert_eq!(replay.post(URL, &form("444", "a")), "A");
    assert_eq!(replay.post(URL, r#"{"trace":"01b2e3f4a5c6","op":"user"}"#), "~user");
    assert_eq!(replay.post(URL, r#"{ "page": 1, "op": "cart" }"#), "cart");
    assert_eq!(replay.post(URL, r#"{"op":"cart","page":2}"#), "miss");
    assert_eq!(replay.get(URL), "miss");
}

#[test]
fn an_upload_matches_a_recording_that_has_only_its_name() {
    let form = |rest: &str| format!("--b\r\nContent-Disposition: form-data; name=\"f\"{rest}\r\n--b--\r\n");
    let mut recording = Recording::default();
    recording.send("POST", URL, &form("\r\n\r\na.txt"), "stored");
    let mut replay = recording.replay();
    assert_eq!(replay.post(URL, &form("; filename=\"a.txt\"\r\n\r\ntext")), "~stored");
    assert_eq!(replay.post(URL, &form("; filename=\"b.txt\"\r\n\r\ntext")), "miss");
}

#[test]
fn schemes_match_loosely_and_never_loop() {
    let mut recording = Recording::default();
    recording.reply("http://a.test/x", 301, &[("Location", URL)], "moved");
    recording.get(URL, "page");
    recording.get("http://a.test/plain", "plain");
    recording.get("http://a.test/hop", "").response = None;
    recording.get("https://a.test/hop", "upgraded");
    recording.reply("http://a.test/cut", 301, &[("Location", "https://a.test/cut")], "moved");
    recording.get("https://a.test/frame", "frame").kind = Kind::Frame;
    let mut replay = recording.replay();
    assert_eq!([0; 2].map(|_| replay.get(URL)), ["page", "page"]);
    assert_eq!(replay.get("http://a.test/x"), "moved");
    assert_eq!(replay.get("https://a.test/plain"), "plain");
    assert_eq!(replay.get("http://a.test/hop"), "upgraded");
    assert_eq!(replay.get("https://a.test/cut"), "miss");
    let frame = replay.ask("GET", "http://a.test/frame", &[], "").unwrap();
    assert_eq!((frame.status, frame.headers.get("location")), (307, Some("https://a.test/frame")));
}

#[test]
fn twins_are_told_apart_by_accept_and_vary() {
    let mut recording = Recording::default();
    recording.get(URL, "html").request.headers = headers(&[("Accept", "text/html")]);
    recording.get(URL, "image").request.headers = headers(&[("Accept", "image/avif,*/*")]);
    for part in ["one", "two"] {
        recording.reply(URL, 200, &[("Vary", "X-Part")], part).request.headers = headers(&[("X-Part", part)]);
    }
    let mut replay = recording.replay();
    assert_eq!(replay.get_with(URL, &[("x-part", "two")]), "two");
    assert_eq!(replay.get_with(URL, &[("accept", "image/webp,*/*")]), "image");
    assert_eq!(replay.get_with(URL, &[("accept", "text/html")]), "html");
}

#[test]
fn a_failed_fetch_fails_again_but_an_abandoned_image_loads() {
    for (kind, first) in [(Kind::Fetch, 0), (Kind::Image, 200)] {
        let mut recording = Recording::default();
        let failed = recording.get(URL, "");
        (failed.kind, failed.response, failed.ending) =
            (kind, None, Ending::Failed("NS_BINDING_ABORTED".into()));
        recording.get(URL, "ok").kind = kind;
        assert_eq!(recording.replay().ask("GET", URL, &[], "").unwrap().status, first);
    }
}

#[test]
fn jsonp_calls_the_new_callback() {
    let mut recording = Recording::default();
    recording.get("https://a.test/x?callback=f", "typeof f === 'function' && f({f: 1})");
    recording.get("https://a.test/a.js?cb=1", "n = 1; f()");
    let mut replay = recording.replay();
    assert_eq!(replay.get("https://a.test/x?callback=g2"), "~typeof g2 === 'function' && g2({f: 1})");
    assert_eq!(replay.get("https://a.test/x?callback=alert(1)"), "miss");
    assert_eq!(replay.get("https://a.test/a.js?cb=2"), "~n = 1; f()");
}

#[test]
fn a_reload_starts_over_once_the_recorded_loads_are_used_up() {
    let (page, poll) = ("https://a.test/", "https://a.test/poll");
    let mut recording = Recording::default();
    for (document, reply) in [("signed out", "1"), ("signed in", "2")] {
        recording.get(page, document).kind = webtest_format::Kind::Document;
        recording.get(poll, reply);
    }
    let mut replay = recording.replay();
    replay.0.start_over_on_reload();
    for _ in 0..2 {
        assert_eq!(
            [page, poll, page, poll].map(|url| replay.get(url)),
            ["signed out", "1", "signed in", "2"]
        );
        assert_eq!(replay.get_with(page, &[("sec-fetch-dest", "empty")]), "signed in");
    }
}
