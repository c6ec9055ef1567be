mod common;

use base64::{
    Engine,
    engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD},
};
use common::*;
use memchr::memmem;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::prelude::*;
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256, Sha384};
use webtest_format::*;

const ENTROPY: [u8; 32] = [7; 32];
const URL: &str = "https://a.test/api";
const SECRET: &str = "q7Zk2mXv9Rt4Lp8wB3nD";

fn received(archive: &Archive, index: usize) -> String {
    let body = archive.body(archive.test.exchanges[index].response.as_ref().unwrap().body).unwrap();
    String::from_utf8(body.into()).unwrap()
}

fn holds(archive: &Archive, text: &str) -> bool {
    unpack(archive).iter().any(|(_, bytes)| memmem::find(bytes, text.as_bytes()).is_some())
}

fn send_header(archive: &mut Archive, name: &str, value: &str) {
    add(archive, URL, "", "").request.headers = headers(&[(name, value)]);
}

fn store(archive: &mut Archive, key: &str, value: &str) {
    let local = vec![(key.into(), value.into())];
    archive.test.storage.origins.push(OriginStorage { local, ..OriginStorage::default() });
}

/// Plants `SECRET` in a page that also shows it, and checks that no entry has it afterwards.
#[track_caller]
fn assert_found(place: &str, plant: impl Fn(&mut Archive)) {
    let mut archive = archive(SECRET);
    archive.test.title = SECRET.into();
    plant(&mut archive);
    assert_eq!(archive.redact(ENTROPY).unwrap(), 1, "{place}");
    assert_eq!(archive.test.secrets_replaced, Some(1));
    assert!(!holds(&archive, SECRET), "{place}");
    let shown = archive.snapshot(archive.test.baselines[0].snapshots[0].boxes).unwrap();
    assert_eq!((shown.str(3), received(&archive, 0)), (&*archive.test.title, format!("<p>{}", shown.str(3))));
}

#[test]
fn credentials_are_found_in_headers_and_urls() {
    let basic = format!("Basic {}", STANDARD.encode(format!("ann:{SECRET}")));
    for (name, value) in [
        ("Authorization", "Bearer $"),
        ("Authorization", "$"),
        ("Authorization", "Digest username=\"ann\", response=\"$\""),
        ("Proxy-Authorization", &basic),
        ("X-API-Key", "$"),
        ("X-CSRFToken", "$"),
        ("Cookie", "theme=dark; PHPSESSID=$"),
        ("Cookie", "u=$"),
        ("Set-Cookie", "lang=en\nu=$; HttpOnly"),
        ("Referer", "https://a.test/?token=$"),
        ("Location", "/back#access_token=$&token_type=bearer"),
    ] {
        assert_found(value, |archive| send_header(archive, name, &value.replace('$', SECRET)));
    }
    for url in [
        "https://a.test/?key=$",
        "https://ann:$@a.test/",
        "https://a.test/#/in?id_token=$",
        "https://a.test/reset-password/$/confirm",
        "https://a.test/cart;jsessionid=$",
        "https://a.test/?next=%2Fhome%3Fapi_key%3D$",
    ] {
        assert_found(url, |archive| archive.test.url = url.replace('$', SECRET));
    }
}

#[test]
fn credentials_are_found_in_bodies() {
    for sent in [
        "user=ann&user%5Bpassword%5D=$",
        r#"{"variables":{"input":{"newPassword":"$"}}}"#,
        "--b\r\nContent-Disposition: form-data; name=\"csrf\"\r\n\r\n$\r\n--b--\r\n",
    ] {
        assert_found(sent, |archive| _ = add(archive, URL, &sent.replace('$', SECRET), ""));
    }
    for reply in [
        r#"{"data":[{"access_token":"$","token_type":"Bearer"}]}"#,
        r#"<meta name="csrf-token" content="$">"#,
        "<script>start({apiKey: '$'})</script>",
        r#"<a href="/out?a=1&amp;token=$">"#,
    ] {
        assert_found(reply, |archive| _ = add(archive, URL, "", reply.replace('$', SECRET)));
    }
}

#[test]
fn credentials_are_found_in_xml() {
    for xml in ["<reply><accessToken>$</accessToken></reply>", "<wsse:Password>$</wsse:Password>"] {
        assert_found(xml, |archive| _ = add(archive, URL, "", xml.replace('$', SECRET)));
    }
}

#[test]
fn credentials_are_found_in_storage_and_journals() {
    let nested = json!({"auth": json!({"user": "ann", "refreshToken": SECRET}).to_string()}).to_string();
    assert_found("plain", |archive| store(archive, "authToken", SECRET));
    assert_found("login", |archive| {
        store(archive, "auth", &format!("Basic {}", STANDARD.encode(format!("a:{SECRET}"))))
    });
    assert_found("nested", |archive| store(archive, "persist:root", &nested));
    assert_found("base64", |archive| store(archive, "state", &STANDARD.encode(&nested)));
    assert_found("cookie", |archive| {
        archive.test.storage.cookies.push(Cookie {
            name: "sid".into(),
            value: SECRET.into(),
            ..Cookie::default()
        });
    });
    assert_found("database", |archive| {
        let records = vec![(json!(1), json!({"name": "token", "value": SECRET}))];
        let stores = vec![ObjectStore { records, ..ObjectStore::default() }];
        let databases = vec![Database { stores, ..Database::default() }];
        archive.test.storage.origins.push(OriginStorage { databases, ..OriginStorage::default() });
    });
    assert_found("frame", |archive| {
        let data = format!(r#"42["hello",{{"token":"{SECRET}"}}]"#);
        let events = vec![ChannelEvent { data, ..ChannelEvent::default() }];
        let channels = vec![Channel { events, ..Channel::default() }];
        archive.test.journals.push(Journal { channels, ..Journal::default() });
    });
}

/// The ways in which a page may spell `value`.
fn spellings(value: &str) -> String {
    let percent = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
    let each = |escape: fn(u32) -> String| -> String {
        value.chars().map(|c| if c.is_ascii_alphanumeric() { c.into() } else { escape(c.into()) }).collect()
    };
    let mut all = vec![
        value.into(),
        percent(value),
        percent(&percent(value)),
        percent(value).replace("%20", "+"),
        json!(json!(value).to_string().replace('/', "\\/")).to_string(),
        each(|c| format!("\\u{c:04x}")),
        each(|c| format!("&#{c};")),
        each(|c| format!("&amp;#x{c:X};")),
        hex::encode(value),
        hex::encode_upper(value),
    ];
    for (before, after) in [("", ""), ("a", "z"), ("ab", "yz"), ("abc:", "")] {
        let text = format!("{before}{value}{after}");
        all.extend([percent(&STANDARD.encode(&text)), STANDARD.encode(&text), URL_SAFE_NO_PAD.encode(&text)]);
    }
    all.join("\n")
}

proptest! {
    #[test]
    fn a_page_that_encodes_the_stand_in_sends_what_the_archive_holds(
        secret in "[g-z][0-9][A-Z][a-zA-Z0-9+/=_.~!?>< -]{6,30}[a-z0-9]{3}",
        entropy in any::<[u8; 32]>(),
    ) {
        // Hexadecimal with no letter does not tell which case the page writes.
        prop_assume!(hex::encode(&secret) != hex::encode_upper(&secret));
        let mut archive = archive("Hello");
        store(&mut archive, "password", &secret);
        add(&mut archive, URL, "", spellings(&secret));
        archive.redact(entropy).unwrap();
        let stand_in = &archive.test.storage.origins[0].local[0].1;
        let shape = |text: &str| text.replace(char::is_lowercase, "a").replace(char::is_uppercase, "A").replace(char::is_numeric, "0");
        prop_assert_ne!(stand_in, &secret);
        prop_assert_eq!(shape(stand_in), shape(&secret));
        prop_assert_eq!(received(&archive, 1), spellings(stand_in));
    }

    #[test]
    fn any_text_can_be_redacted(text in r#"(token|eyJ|password|[%\\&#;=:"{}?/@ .ué日]|[a-c0-9]{1,9}|http://|\r\n|--){0,24}"#) {
        let mut archive = archive(&text);
        add(&mut archive, &text, &text, text.clone()).request.headers = headers(&[("Cookie", &text), ("Authorization", &text)]);
        store(&mut archive, "password", &text);
        archive.redact(ENTROPY).unwrap();
        prop_assert!(Archive::from_bytes(archive.to_bytes(Packing::Plain).unwrap()).is_ok());
    }
}

#[test]
fn a_password_beyond_ascii_goes_in_every_spelling() {
    let mut archive = archive("Hello");
    let password = "пароль-größe";
    add(&mut archive, URL, &json!({"password": password}).to_string(), spellings(password));
    archive.redact(ENTROPY).unwrap();
    assert_eq!(spellings(password).lines().find(|spelling| holds(&archive, spelling)), None);
}

#[test]
fn a_short_password_goes_from_the_page_too() {
    let mut archive = archive("密码是hunter2。");
    add(&mut archive, URL, "password=hunter2", "");
    archive.redact(ENTROPY).unwrap();
    assert!(!holds(&archive, "hunter2"));
}

#[test]
fn the_stand_in_depends_on_the_entropy() {
    let [one, two] = [1, 2].map(|byte| {
        let mut archive = archive("Hello");
        store(&mut archive, "token", SECRET);
        archive.redact([byte; 32]).unwrap();
        archive.test.storage
    });
    assert_ne!(one, two);
}

#[test]
fn a_jwt_keeps_its_claims_and_loses_its_signature() {
    let claims = json!({"exp": 1_900_000_000, "name": "Ann", "sid": SECRET});
    let parts = [r#"{"alg":"HS256"}"#.into(), claims.to_string().into(), Sha256::digest("key").to_vec()];
    let jwt = parts.each_ref().map(|part| URL_SAFE_NO_PAD.encode(part)).join(".");
    let mut archive = archive(&jwt);
    send_header(&mut archive, "Authorization", &format!("Bearer {jwt}"));
    archive.redact(ENTROPY).unwrap();

    let jwt = archive.test.exchanges[1].request.headers.0[0].1.strip_prefix("Bearer ").unwrap();
    assert_eq!(received(&archive, 0), format!("<p>{jwt}"));
    let after: Vec<_> = jwt.split('.').map(|part| URL_SAFE_NO_PAD.decode(part).unwrap()).collect();
    let read: Value = serde_json::from_slice(&after[1]).unwrap();
    assert_eq!((&after[0], &read["exp"], &read["name"]), (&parts[0], &claims["exp"], &claims["name"]));
    assert!(after[2] != parts[2] && read["sid"] != SECRET);
}

#[test]
fn a_common_word_is_replaced_only_where_it_is_the_secret() {
    let page = "<input type=password name=password><script>send({password: password, sid: abc})</script>";
    let mut archive = archive(page);
    add(&mut archive, URL, "user=ann&password=password", "").request.headers = headers(&[
        ("Cookie", "theme=dark; sid=abc; logged_in=true"),
        ("Authorization", "Basic YW5uOnBhc3N3b3Jk"),
    ]);
    archive.test.storage.cookies.push(Cookie {
        name: "sid".into(),
        value: "abc".into(),
        ..Cookie::default()
    });
    assert_eq!(archive.redact(ENTROPY).unwrap(), 2);

    assert_eq!(received(&archive, 0), format!("<p>{page}"));
    let request = &archive.test.exchanges[1].request;
    let body = archive.body(request.body).unwrap();
    let password = str::from_utf8(&body).unwrap().strip_prefix("user=ann&password=").unwrap();
    let sid = &archive.test.storage.cookies[0].value;
    assert!(password != "password" && sid != "abc");
    let cookie = format!("theme=dark; sid={sid}; logged_in=true");
    let basic = format!("Basic {}", STANDARD.encode(format!("ann:{password}")));
    assert_eq!(request.headers, headers(&[("Cookie", &cookie), ("Authorization", &basic)]));
}

#[test]
fn chance_matches_are_left_alone() {
    let mut archive = archive("[4,8,2,9,1,0,3,4,7] 14829103470 xhunter2");
    add(&mut archive, URL, "password=482910347&old_password=hunter2", b"\x89PNG\0hunter2\0").kind =
        Kind::Image;
    let replies =
        |archive: &Archive| Vec::from_iter(archive.test.exchanges.iter().map(|it| it.response.clone()));
    let before = replies(&archive);
    assert_eq!(archive.redact(ENTROPY).unwrap(), 2);
    assert_eq!(replies(&archive), before);
}

#[test]
fn a_site_with_no_credentials_is_unchanged() {
    let mut archive = archive("Enter your password");
    store(&mut archive, "auth", r#"{"status":"loggedOut","token":null}"#);
    store(&mut archive, "form", r#"{"showPassword":"never","password_reset":"requested"}"#);
    store(&mut archive, "session_start", "1700000000000");
    send_header(&mut archive, "Cookie", "theme=dark; lang=en-US; tz=America/New_York; session=active");
    for (url, reply) in [
        (
            "https://a.test/app.js?v=3f9a8c7d6e5b4a39281706f5e4d3c2b1",
            "token=nextToken2Of3Kinds4();t={token:'keyword.operator'}",
        ),
        (
            "https://a.test/sort?key=name&code=en&author=ann1984",
            r#"{"password":"Wachtwoord","token":"punctuation.definition"}"#,
        ),
        ("https://a.test/list.json", r#"[{"key":"3f9a8c7d6e5b4a39281706f5e4d3c2b1","tokenizer":"utf8mb4"}]"#),
    ] {
        add(&mut archive, url, "", reply);
    }
    let before = archive.test.clone();
    archive.redact(ENTROPY).unwrap();
    assert_eq!(archive.test, Test { secrets_replaced: Some(0), ..before });
}

#[test]
fn hashes_follow_the_scripts_that_they_name() {
    let page = |script: &str| {
        let integrity = STANDARD.encode(Sha384::digest(script));
        format!("<script src=a.js integrity='sha384-{integrity}'></script><SCRIPT>{script};</SCRIPT>")
    };
    let policy = |script: &str| {
        let hash = STANDARD.encode(Sha256::digest(format!("{script};")));
        headers(&[("Content-Security-Policy", &format!("script-src 'sha256-{hash}'"))])
    };
    let script = format!("start({{token: '{SECRET}'}})");
    let mut archive = archive("Hello");
    add(&mut archive, URL, "", page(&script)).response.as_mut().unwrap().headers = policy(&script);
    add(&mut archive, "https://a.test/a.js", "", script);
    archive.redact(ENTROPY).unwrap();

    let script = received(&archive, 2);
    assert!(!holds(&archive, SECRET));
    assert_eq!(received(&archive, 1), page(&script));
    assert_eq!(archive.test.exchanges[1].response.as_ref().unwrap().headers, policy(&script));
}
