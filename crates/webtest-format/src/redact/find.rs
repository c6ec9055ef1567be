//! Finding the credentials in an archive.

use std::collections::{BTreeSet, HashSet};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use memchr::{memchr3_iter, memmem};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::judge::{Hint, is_distinctive, is_flag, is_token_byte, looks_random};
use crate::{Action, Archive, ArchiveError, Headers, Kind, Storage, Test};

/// How deep values may lie in one another, as JSON in base64 in a cookie does.
const MAX_DEPTH: u8 = 6;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Secret {
    pub value: String,
    /// What must come before a value that is too plain to be told by itself, such as `password=`.
    pub context: String,
    /// Even with its context, it could be markup or code.
    pub is_common: bool,
}

/// Who wrote a value, and how deep inside others it lies.
#[derive(Clone, Copy)]
struct Origin {
    /// Replies hold translations and schemas, in which `"password"` has a value that is none.
    is_reply: bool,
    depth: u8,
}

const CLIENT: Origin = Origin { is_reply: false, depth: 0 };
const SERVER: Origin = Origin { is_reply: true, depth: 0 };

pub fn find_secrets(archive: &Archive) -> Result<BTreeSet<Secret>, ArchiveError> {
    let test = &archive.test;
    let mut finder = Finder { typed: typed_passwords(test), ..Finder::default() };
    typed_passwords(test).iter().for_each(|password| finder.add("password", password));
    let mut read = HashSet::new();
    finder.url(&test.url, CLIENT);
    finder.storage(&test.storage);
    for exchange in &test.exchanges {
        finder.url(&exchange.request.url, CLIENT);
        finder.headers(&exchange.request.headers, CLIENT);
        if read.insert((exchange.request.body, false)) {
            finder.request_body(&String::from_utf8_lossy(&archive.body(exchange.request.body)?));
        }
        let Some(response) = &exchange.response else { continue };
        finder.headers(&response.headers, SERVER);
        if !matches!(exchange.kind, Kind::Image | Kind::Font | Kind::Media)
            && read.insert((response.body, true))
        {
            finder.field("", &String::from_utf8_lossy(&archive.body(response.body)?), Hint::None, SERVER);
        }
    }
    for event in test.journals.iter().flat_map(|it| &it.channels).flat_map(|it| &it.events) {
        // Socket.IO and its like put a number before the JSON.
        finder.field("", event.data.trim_start_matches(|c: char| c.is_ascii_digit()), Hint::None, SERVER);
    }
    Ok(finder.secrets)
}

pub fn typed_passwords(test: &Test) -> HashSet<String> {
    let typed = test.steps.iter().filter_map(|step| match &step.action {
        Action::Type { text, password: true, .. } => Some(text.trim()),
        _ => None,
    });
    typed.filter(|text| !text.is_empty()).map(str::to_owned).collect()
}

#[derive(Default)]
struct Finder {
    /// What was typed into password fields, which is a secret under any name.
    typed: HashSet<String>,
    secrets: BTreeSet<Secret>,
    /// How many were found, repeats included.
    finds: usize,
}

impl Finder {
    fn add(&mut self, name: &str, value: &str) {
        let is_common = !is_distinctive(value);
        let context = if is_common { format!("{name}=") } else { String::new() };
        self.finds += 1;
        self.secrets.insert(Secret { value: value.into(), context, is_common });
    }

    /// Looks at a value that is a credential however plain it is.
    fn certain(&mut self, name: &str, value: &str) {
        self.field(name, value, Hint::Password, CLIENT);
    }

    /// Looks at a named value, and into it if it has a structure that a page may rely on.
    fn field(&mut self, name: &str, value: &str, least: Hint, origin: Origin) {
        if !origin.is_reply && self.typed.contains(value.trim()) {
            return self.add(name, value.trim());
        }
        let hint = Hint::of(name).max(least);
        let (value, finds) = (value.trim(), self.finds);
        let inner = Origin { depth: origin.depth + 1, ..origin };
        if origin.depth < MAX_DEPTH {
            if let Some(json) = embedded_json(value) {
                self.json(name, &json, hint, inner);
                if self.finds > finds
                    || json.is_string()
                    || !value.bytes().all(is_token_byte)
                    || value.starts_with('%')
                {
                    return;
                }
            } else if let Some(login) = basic_login(value).filter(|_| hint >= Hint::Topic) {
                return self.login(&login, inner);
            } else if let Some(token) = value.strip_prefix("Bearer ") {
                return self.field("Bearer", token, hint.max(Hint::Topic), inner);
            } else if (value.starts_with("http") || value.starts_with(['/', '?', '#']))
                && !value.contains(char::is_whitespace)
            {
                self.url(value, inner);
            }
            self.text(value, inner);
        }
        let accepted = match hint {
            Hint::Vague if origin.is_reply => false,
            Hint::Token | Hint::Password if origin.is_reply => {
                Hint::Topic.accepts(value)
                    && (value.contains(|c: char| c.is_ascii_digit()) || is_credential_field(name))
                    || looks_random(value)
            }
            Hint::Topic if origin.is_reply => looks_random(value),
            _ => hint.accepts(value),
        };
        if accepted && !(self.finds > finds && value.contains("eyJ")) {
            self.add(name, value);
        }
    }

    /// `hint` is that of the value's own name. What lies inside a credential is under suspicion too.
    fn json(&mut self, name: &str, root: &Value, hint: Hint, origin: Origin) {
        let mut pending = vec![(name, root, hint)];
        while let Some((name, value, hint)) = pending.pop() {
            match value {
                Value::String(text) => self.field(name, text, hint, origin),
                Value::Number(number) if hint == Hint::Password && !origin.is_reply => {
                    self.certain(name, &number.to_string())
                }
                Value::Array(items) => pending.extend(items.iter().map(|item| (name, item, hint))),
                Value::Object(map) => {
                    let label = ["name", "key"].iter().find_map(|it| map.get(*it)?.as_str()).unwrap_or(name);
                    let around = if hint > Hint::Vague { Hint::Vague } else { Hint::None };
                    pending.extend(map.iter().map(|(key, value)| {
                        let own =
                            if key == "value" { Hint::of(label).min(Hint::Token) } else { Hint::of(key) };
                        (key.as_str(), value, own.max(around))
                    }));
                }
                _ => {}
            }
        }
    }

    /// Looks through markup, code or prose for JWTs, and for random values that follow a telling name.
    fn text(&mut self, text: &str, origin: Origin) {
        let bytes = text.as_bytes();
        let run = |from: usize, test: fn(u8) -> bool| {
            &text[from..from + bytes[from..].iter().take_while(|&&it| test(it)).count()]
        };
        let mut end = 0;
        for start in memmem::find_iter(bytes, "eyJ") {
            if start >= end {
                let token = run(start, |byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
                self.jwt(token, origin);
                end = start + token.len();
            }
        }
        for at in memchr3_iter(b'=', b':', b'>', bytes) {
            let start = at + 1 + run(at + 1, |byte| b" \"'`\\".contains(&byte)).len();
            let value = run(start, |byte| byte != b'=' && is_token_byte(byte));
            if !looks_random(value) || value.starts_with("eyJ") {
                continue;
            }
            let (name, before) = last_name(&text[..at]);
            // `<meta name="csrf-token" content="…">`, and a hidden input.
            let name = if ["content", "value"].contains(&name) { tag_name_attribute(before) } else { name };
            let is_parameter =
                (before.is_empty() || before.ends_with(['?', '&', '#']) || before.ends_with("&amp;"))
                    && !text[start + value.len()..].starts_with(['(', '[']);
            let is_element = bytes[at] == b'>'
                && before.ends_with(['<', ':'])
                && text[start + value.len()..].starts_with("</");
            let is_literal = is_parameter || is_element || text[..start].ends_with(['"', '\'', '`']);
            if is_literal && Hint::of(name) >= Hint::Token {
                self.add(name, value);
            }
        }
    }

    /// The signature is what makes a JWT a credential. Its claims stay readable, but for secret ones.
    fn jwt(&mut self, token: &str, origin: Origin) {
        let segments: Vec<_> = token.split('.').take(5).collect();
        if segments.len() < 3 || embedded_json(segments[0]).is_none() {
            return;
        }
        for segment in segments {
            match embedded_json(segment) {
                Some(claims) => {
                    self.json("", &claims, Hint::None, Origin { is_reply: true, ..origin });
                    self.field("jti", claims["jti"].as_str().unwrap_or_default(), Hint::Topic, origin);
                }
                None if segment.len() >= 8 => self.add("", segment),
                None => {}
            }
        }
    }

    fn url(&mut self, url: &str, origin: Origin) {
        let (address, rest) = url.split_once(['?', '#']).unwrap_or((url, ""));
        let authority = address.split_once("://").and_then(|(_, it)| it.split('/').next());
        if let Some((userinfo, _)) = authority.and_then(|it| it.rsplit_once('@')) {
            self.login(&decode(userinfo), origin);
        }
        // `/cart;jsessionid=…`
        for parameter in address.split([';', '/']).filter(|it| it.contains('=')).chain(rest.split(['?', '#']))
        {
            self.form(parameter, origin);
        }
        // `/reset-password/…`
        let path = authority.and_then(|it| address.split_once(it)).map_or(address, |(_, path)| path);
        for (name, value) in path.split('/').zip(path.split('/').skip(1)) {
            if looks_random(value) && !value.contains('.') && Hint::of(name) >= Hint::Token {
                self.add(name, value);
            }
        }
        self.text(address, origin);
    }

    fn form(&mut self, form: &str, origin: Origin) {
        for pair in form.split('&') {
            let (name, value) = pair.split_once('=').unwrap_or(("", pair));
            let name = decode(name);
            // A `+` is a space in a password, but in a token it is base64 that was not escaped.
            let value = if Hint::of(&name) == Hint::Password {
                decode(&value.replace('+', " "))
            } else {
                decode(value)
            };
            self.field(&name, &value, Hint::None, origin);
        }
    }

    /// `user:password`. Some services take their key as the user.
    fn login(&mut self, login: &str, origin: Origin) {
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        self.field("", user, if password.len() <= 1 { Hint::Topic } else { Hint::Vague }, origin);
        if is_distinctive(password) {
            self.add("", password);
        } else if !is_flag(password) {
            self.secrets.insert(Secret {
                value: password.into(),
                context: format!("{user}:"),
                is_common: false,
            });
        }
    }

    fn headers(&mut self, headers: &Headers, origin: Origin) {
        for (name, value) in &headers.0 {
            match name.to_ascii_lowercase().as_str() {
                "authorization" | "proxy-authorization" => self.authorization(name, value),
                "cookie" => value.split(';').for_each(|pair| self.cookie_pair(pair, false)),
                "set-cookie" => value.lines().for_each(|line| {
                    let http_only = line.to_ascii_lowercase().contains("httponly");
                    self.cookie_pair(line.split(';').next().unwrap_or(line), http_only);
                }),
                "sec-websocket-protocol" => {
                    value.split(',').for_each(|it| self.field("", it, Hint::Vague, CLIENT))
                }
                "sec-websocket-key" | "www-authenticate" | "surrogate-key" | "x-cache-key" => {}
                lower if lower.starts_with("access-control-") => {}
                _ if !origin.is_reply && Hint::of(name) >= Hint::Token && !value.contains(' ') => {
                    self.certain(name, value)
                }
                _ => self.field(name, value, Hint::None, origin),
            }
        }
    }

    fn authorization(&mut self, name: &str, value: &str) {
        let (scheme, credentials) = value.trim().split_once(' ').unwrap_or((name, value));
        match basic_login(value) {
            Some(login) => self.login(&login, CLIENT),
            // Digest, OAuth 1 and signed requests: `name="value", …`.
            None if credentials.trim_end_matches('=').contains('=') => {
                for (name, value) in credentials.split(',').filter_map(|it| it.split_once('=')) {
                    self.field(name.trim(), value.trim().trim_matches('"'), Hint::Vague, CLIENT);
                }
            }
            None => self.certain(scheme, credentials),
        }
    }

    fn cookie_pair(&mut self, pair: &str, http_only: bool) {
        let (name, value) = pair.split_once('=').unwrap_or(("", pair));
        self.cookie(name.trim(), value.trim(), http_only);
    }

    /// A session cookie can have any name, so every cookie is under suspicion.
    fn cookie(&mut self, name: &str, value: &str, http_only: bool) {
        let (value, hint) = (value.trim_matches('"'), Hint::of(name));
        if name.to_ascii_lowercase().contains("consent") {
            // Pages decode these to decide whether to show a banner.
        } else if hint >= Hint::Token
            || hint == Hint::Topic && (http_only || name.ends_with("sid") || name.ends_with("session"))
        {
            self.certain(name, value);
        } else if http_only || hint == Hint::Topic {
            self.field(name, value, Hint::Topic, CLIENT);
        } else if embedded_json(value).is_some() {
            self.field(name, value, Hint::None, CLIENT);
        } else {
            for piece in decode(value).split(['&', '|', ':', ',']) {
                let (key, piece) = piece.trim_end_matches('=').split_once('=').unwrap_or((name, piece));
                self.field(key, piece, Hint::Vague, CLIENT);
            }
        }
    }

    fn request_body(&mut self, body: &str) {
        if let Some(boundary) = body.lines().next().filter(|line| line.starts_with("--")) {
            for (head, value) in body.split(boundary).filter_map(|part| part.split_once("\r\n\r\n")) {
                let name = head.split_once(" name=\"").and_then(|(_, rest)| rest.split('"').next());
                self.field(name.unwrap_or_default(), value, Hint::None, CLIENT);
            }
        } else if body.starts_with(['{', '[']) || body.trim().contains(char::is_whitespace) {
            self.field("", body, Hint::None, CLIENT);
        } else {
            self.form(body, CLIENT);
        }
    }

    fn storage(&mut self, storage: &Storage) {
        for cookie in &storage.cookies {
            self.cookie(&cookie.name, &cookie.value, cookie.http_only);
        }
        for origin in &storage.origins {
            for (key, value) in origin.local.iter().chain(&origin.session) {
                self.field(key, value, Hint::None, CLIENT);
            }
            for store in origin.databases.iter().flat_map(|database| &database.stores) {
                let around = Hint::of(store.name.trim_end_matches('s')).min(Hint::Topic);
                for (key, value) in &store.records {
                    let name = key.as_str().unwrap_or_default();
                    self.json(name, value, Hint::of(name).max(around), CLIENT);
                }
            }
        }
    }
}

/// Whether a reply's field is one that OAuth or a session layer defines.
fn is_credential_field(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["access", "refresh", "id", "auth", "csrf", "session", "api", "client"]
        .iter()
        .any(|it| name.starts_with(it))
}

/// The JSON object, list or string that a value holds: as it is, percent-encoded or in base64.
fn embedded_json(value: &str) -> Option<Value> {
    let value = value.trim_start_matches("base64-").trim_start_matches(['\u{feff}']);
    match value.as_bytes() {
        [b'{' | b'[' | b'"', ..] => serde_json::from_str(value).ok(),
        [b'%', ..] => serde_json::from_str(&decode(value)).ok(),
        [b'e', b'y', b'J', ..] => serde_json::from_slice(&decode_base64(&decode(value))?).ok(),
        _ => None,
    }
}

/// The `user:password` in `Basic …`.
fn basic_login(value: &str) -> Option<String> {
    let (_, encoded) =
        value.trim().split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("basic"))?;
    String::from_utf8(decode_base64(encoded.trim())?).ok().filter(|login| login.contains(':'))
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn decode_base64(text: &str) -> Option<Vec<u8>> {
    URL_SAFE_NO_PAD.decode(text.trim_end_matches('=').replace('+', "-").replace('/', "_")).ok()
}

/// The name that `text` ends with, quotes aside, and what comes before it.
fn last_name(text: &str) -> (&str, &str) {
    let text = text.trim_end_matches([' ', '"', '\'', '\\']);
    let before = text.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "-_".contains(c));
    (&text[before.len()..], before)
}

/// The `name` attribute of the tag that `markup` ends within.
fn tag_name_attribute(markup: &str) -> &str {
    let near = &markup[markup.ceil_char_boundary(markup.len().saturating_sub(256))..];
    let name = near.rsplit('<').next().and_then(|tag| tag.split_once(" name="));
    name.and_then(|(_, rest)| rest.trim_start_matches(['"', '\'']).split(['"', '\'', ' ']).next())
        .unwrap_or_default()
}
