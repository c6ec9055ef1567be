mod common;

use common::*;
use replay::with_prelude;
use webtest_format::Headers;

const URL: &str = "https://a.test/x";
const DATE: (&str, &str) = ("Date", "Tue, 14 Nov 2023 22:13:20 GMT");

fn sent(recorded: &[(&str, &str)]) -> Headers {
    let mut recording = Recording::default();
    recording.reply(URL, 200, recorded, "body");
    recording.replay().ask("GET", URL, &[], "").unwrap().headers
}

#[test]
fn headers_of_the_wire_and_the_network_are_dropped() {
    let kept = [("Content-Type", "text/html"), ("Link", "</a.css>; rel=preload")];
    let dropped = [
        ("Content-Encoding", "br"),
        ("Content-Length", "2"),
        ("Connection", "X-Hop"),
        ("X-Hop", "1"),
        ("Alt-Svc", "h3=\":443\""),
        ("Link", "<https://b.test>; rel=preconnect"),
    ];
    assert_eq!(sent(&[&dropped[..], &kept].concat()), headers(&kept));
}

#[test]
fn cookies_live_as_long_as_they_did() {
    let recorded = "a=1; Expires=Wed, 15-Nov-23 22:13:20 GMT; Path=/\nb=; expires=Tue, 14 Nov 2023 22:13:19 GMT\nexpires=3";
    let expected = [
        "a=1; Expires=Fri, 15 Nov 2024 22:13:20 GMT; Path=/",
        "b=; expires=Thu, 01 Jan 1970 00:00:00 GMT",
        "expires=3",
    ];
    assert_eq!(sent(&[("Set-Cookie", recorded)]), headers(&expected.map(|it| ("Set-Cookie", it))));
}

#[test]
fn what_was_fresh_is_fresh_and_pages_see_the_recorded_date() {
    let minute = format!("max-age={}", YEAR_MS / 1000 + 60);
    for fresh in [("Cache-Control", "max-age=60"), ("Expires", "Tue, 14 Nov 2023 22:14:20 GMT")] {
        let sent = sent(&[DATE, fresh]);
        assert_eq!((sent.get("date"), sent.get("cache-control")), (Some(DATE.1), Some(&*minute)));
    }
    for stale in
        [("Cache-Control", "max-age=0"), ("Cache-Control", "no-cache, max-age=60"), ("Expires", "-1")]
    {
        assert_eq!(sent(&[DATE, stale]), headers(&[DATE, stale]));
    }
}

#[test]
fn a_304_has_the_body_of_its_twin() {
    let mut recording = Recording::default();
    recording.reply(URL, 200, &[("Content-Type", "text/css")], "full");
    recording.reply(URL, 304, &[], "");
    let mut replay = recording.replay();
    replay.get(URL);
    let second = replay.ask("GET", URL, &[], "").unwrap();
    assert_eq!(
        (second.exchange, second.status, second.headers.get("content-type")),
        (1, 200, Some("text/css"))
    );
    assert_eq!(replay.show(Some(second)), "full");
}

#[test]
fn ranges_are_cut_from_whatever_holds_them() {
    let mut recording = Recording::default();
    recording.get("https://a.test/whole", "0123456789");
    for (url, range, held, body) in [
        ("https://a.test/open", "bytes=0-", "bytes 0-9/10", "0123456789"),
        (URL, "bytes=0-3", "bytes 0-3/10", "0123"),
        (URL, "bytes=6-", "bytes 6-9/10", "6789"),
    ] {
        recording.reply(url, 206, &[("Content-Range", held)], body).request.headers =
            headers(&[("Range", range)]);
    }
    let mut replay = recording.replay();
    for (url, range, status, content_range, body) in [
        ("https://a.test/whole", "bytes=2-4", 206, "bytes 2-4/10", "234"),
        ("https://a.test/whole", "bytes=-2", 206, "bytes 8-9/10", "89"),
        ("https://a.test/whole", "bytes=10-", 416, "bytes */10", ""),
        (URL, "bytes=7-99", 206, "bytes 7-9/10", "789"),
        (URL, "bytes=1-", 206, "bytes 1-3/10", "123"),
    ] {
        let answer = replay.ask("GET", url, &[("range", range)], "").unwrap();
        assert_eq!((answer.status, answer.headers.get("content-range")), (status, Some(content_range)));
        assert_eq!(replay.show(Some(answer)), body);
    }
    assert_eq!(replay.get_with(URL, &[("range", "bytes=4-5")]), "miss");
    assert_eq!(replay.get(URL), "miss");
    assert_eq!(replay.ask("GET", "https://a.test/open", &[], "").unwrap().status, 200);
}

#[test]
fn head_and_preflight_are_answered_without_taking_a_turn() {
    let mut recording = Recording::default();
    recording.get(URL, "first");
    recording.get(URL, "second");
    recording.send("PUT", URL, "data", "stored");
    let mut replay = recording.replay();
    let head = replay.ask("HEAD", URL, &[], "").unwrap();
    assert_eq!((head.status, head.body), (200, None));
    let preflight = |method| [("Origin", "https://b.test"), ("Access-Control-Request-Method", method)];
    let allowed = replay.ask("OPTIONS", URL, &preflight("PUT"), "").unwrap();
    assert_eq!(allowed.headers.get("access-control-allow-origin"), Some("https://b.test"));
    assert_eq!(replay.ask("OPTIONS", URL, &preflight("DELETE"), ""), None);
    assert_eq!(replay.get(URL), "first");
}

#[test]
fn a_prelude_keeps_a_script_as_strict_as_it_was() {
    let run = |script: &str| String::from_utf8(with_prelude(script.as_bytes(), "p()")).unwrap();
    for strict in ["'use strict'", "/* a */ // b\n\"use strict\";f()", "'a\\''; 'use strict'\nf()"] {
        assert_eq!(run(strict), format!("\"use strict\";p()\n;{strict}"));
    }
    for sloppy in ["", "f(); 'use strict'", "// 'use strict'", "'use strict'\n.length", "'use strict"] {
        assert_eq!(run(sloppy), format!("p()\n;{sloppy}"));
    }
    assert_eq!(run("\u{feff}#!node\n'use strict'"), "\u{feff}\"use strict\";p()\n;//node\n'use strict'");
}
