//! Making recorded response headers fit to be sent on another day.

use webtest_format::Headers;

use crate::{dates, difference::Clock};

const DROPPED: &[&str] = &[
    // They describe the bytes on the wire, and the body is stored decoded.
    "content-encoding",
    "content-length",
    "transfer-encoding",
    "content-md5",
    "content-digest",
    "repr-digest",
    // They belong to one connection.
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-connection",
    "te",
    "trailer",
    "upgrade",
    // They make the browser open connections of its own.
    "alt-svc",
    "expect-ct",
    "nel",
    "report-to",
    "reporting-endpoints",
    // They outlast the test in the browser's profile.
    "public-key-pins",
    "strict-transport-security",
];

/// The headers to send in place of `recorded`.
pub fn prepare(recorded: &Headers, clock: Clock) -> Headers {
    let of_connection: Vec<_> = list(recorded, "connection").collect();
    let mut headers = Headers::default();
    for (name, lines) in &recorded.0 {
        let lower = name.to_ascii_lowercase();
        if !(DROPPED.contains(&lower.as_str()) || of_connection.contains(&lower) || name.starts_with(':')) {
            // Firefox reports repeated headers as one, with a line each.
            let lines = lines.split('\n').filter(|line| lower != "link" || !only_connects(line));
            headers.0.extend(lines.map(|line| (name.clone(), line.replace(['\r', '\0'], ""))));
        }
    }
    let then = (clock.frozen_at / 1000) as i64;
    let shift = (clock.now / 1000) as i64 - then;
    let served = headers.get("date").and_then(dates::parse);
    for (_, cookie) in headers.0.iter_mut().filter(|(name, _)| name.eq_ignore_ascii_case("set-cookie")) {
        *cookie = shift_cookie(cookie, served.unwrap_or(then), shift);
    }
    if shift > 0 {
        keep_fresh(&mut headers, served, then, shift);
    }
    headers
}

/// The comma-separated items of every header called `name`, in lower case.
pub fn list(headers: &Headers, name: &str) -> impl Iterator<Item = String> {
    let values = headers.0.iter().filter(move |(key, _)| key.eq_ignore_ascii_case(name));
    values.flat_map(|(_, value)| value.split(',')).map(|item| item.trim().to_ascii_lowercase())
}

fn only_connects(links: &str) -> bool {
    let is_hint = |link: &str| {
        link.split_once('>')
            .is_some_and(|(_, rel)| rel.contains("preconnect") || rel.contains("dns-prefetch"))
    };
    links.split('<').skip(1).all(is_hint)
}

fn shift_cookie(cookie: &str, served: i64, shift: i64) -> String {
    let shifted = |attribute: &str| {
        let (name, date) = attribute.split_once('=')?;
        let expires = dates::parse(date).filter(|_| name.trim().eq_ignore_ascii_case("expires"))?;
        Some(format!("{name}={}", dates::format(if expires > served { expires + shift } else { 0 })))
    };
    let mut pieces: Vec<_> = cookie.split(';').map(str::to_owned).collect();
    for attribute in &mut pieces[1..] {
        if let Some(new) = shifted(attribute) {
            *attribute = new;
        }
    }
    pieces.join(";")
}

/// Lets the browser cache what it could cache on the day. Pages read `Date` and `Last-Modified`, so
/// those stay, and the lifetime grows by as much as the response has aged.
fn keep_fresh(headers: &mut Headers, served: Option<i64>, then: i64, shift: i64) {
    const WEEK: i64 = 7 * 86_400;
    let date = |name| headers.get(name).map(|text| dates::parse(text).unwrap_or(0));
    let Some(served) = served else {
        if let Some(expires) = date("expires").filter(|&expires| expires > then) {
            headers.set("expires", dates::format(expires + shift));
        }
        return;
    };
    let (max_age, mut directives): (Vec<_>, Vec<_>) =
        list(headers, "cache-control").partition(|it| it.starts_with("max-age="));
    let lifetime = (max_age.first().map(|it| it["max-age=".len()..].parse().unwrap_or(0)))
        .or(date("expires").map(|expires| expires - served))
        .or(date("last-modified").map(|modified| ((served - modified) / 10).min(WEEK)))
        .unwrap_or(0);
    let age = headers.get("age").and_then(|it| it.parse().ok()).unwrap_or(0).max(then - served).max(0);
    if lifetime > age && !directives.iter().any(|it| it == "no-cache" || it == "no-store") {
        directives.push(format!("max-age={}", lifetime.saturating_add(shift).min(i32::MAX.into())));
        headers.set("cache-control", directives.join(", "));
    }
}
