use webtest_format::{Ending, Exchange, Headers, Kind, Request};
use webtest_har::{Form, export};

use super::*;

fn add(archive: &mut Archive, path: &str, status: u16, lines: &[(&str, &str)], body: &[u8]) {
    let headers = Headers(lines.iter().map(|&(name, value)| (name.into(), value.into())).collect());
    let exchange = Exchange {
        kind: if path == "/" { Kind::Document } else { Kind::Fetch },
        request: Request { method: "GET".into(), url: format!("https://a.test{path}"), ..Request::default() },
        response: Some(Response {
            status,
            headers,
            body: archive.add_body(body.to_vec()),
            ..Response::default()
        })
        .filter(|_| status > 0),
        ..Exchange::default()
    };
    archive.test.exchanges.push(exchange);
}

#[test]
fn every_byte_survives_the_round_trip() {
    let bodies: [(&str, &[u8]); 7] = [
        ("text/html", "<meta charset=utf-8>é".as_bytes()),
        ("text/css; charset=utf-8", "\u{feff}é".as_bytes()),
        ("text/plain; charset=latin1", "é".as_bytes()),
        ("text/plain; charset=latin1", b"\xE9"),
        ("text/plain; charset=utf-16le", b"a\0"),
        ("image/png", b"\x89PNG"),
        ("text/plain", b""),
    ];
    let mut archive = Archive::default();
    for (depth, (content_type, bytes)) in bodies.iter().enumerate() {
        add(&mut archive, &format!("/{}", "a".repeat(depth)), 200, &[("content-type", content_type)], bytes);
    }
    archive.test.exchanges[1].request.body = archive.add_body(&b"\xFF\0"[..]);
    for form in [Form::Json, Form::Zip] {
        let back = open(export(&archive, form).unwrap().bytes).unwrap().import(0);
        assert_eq!((&back.archive.test.exchanges, flaws(&back)), (&archive.test.exchanges, vec![]));
    }
}

#[test]
fn the_entries_suit_a_reader_that_takes_the_first_match() {
    let mut archive = Archive::default();
    let lines = [
        ("Content-Encoding", "br"),
        ("Vary", "a"),
        ("Set-Cookie", "a=1"),
        ("vary", "b"),
        ("Set-Cookie", "b=2"),
    ];
    for (path, status) in [("/refused", 0), ("/poll", 0), ("/a", 200), ("/a", 200), ("/a", 304)] {
        add(&mut archive, path, status, &lines, if status == 200 { b"whole" } else { b"" });
    }
    let aborted = || Ending::Failed("NS_BINDING_ABORTED".into());
    for (exchange, ending) in archive.test.exchanges.iter_mut().zip([aborted(), Ending::Open, aborted()]) {
        exchange.ending = ending;
    }
    let har: Value = serde_json::from_slice(&export(&archive, Form::Json).unwrap().bytes).unwrap();
    let responses =
        Vec::from_iter(har["log"]["entries"].as_array().unwrap().iter().map(|it| &it["response"]));
    let answers = Value::from_iter(responses.iter().map(|it| json!([it["status"], it["content"]["text"]])));
    assert_eq!(answers, json!([[-1, ""], [200, "whole"], [200, "whole"]]));
    assert_eq!(
        responses[1]["headers"],
        headers(&[("Vary", "a, b"), ("Set-Cookie", "a=1"), ("Set-Cookie", "b=2")])
    );
}
