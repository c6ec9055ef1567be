//! Turns a request into the recorded response, and keeps count.

use std::{
    collections::HashSet,
    future::pending,
    io,
    sync::{Mutex, MutexGuard},
};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http_body_util::{BodyExt, Full, Limited, StreamBody, combinators::UnsyncBoxBody};
use hyper::{
    Request, Response, StatusCode,
    body::{Frame, Incoming},
    ext::ReasonPhrase,
    header::{HeaderName, HeaderValue, LOCATION},
};
use replay::{Answer, Replayer};
use tokio::sync::RwLock;
use webtest_format::{Archive, ArchiveError, Ending, Exchange, Headers, Kind, MAX_ENTRY_BYTES};
use webtest_protocol::shim_script;
use webtest_results::{InexactRequest, Requests};

use super::{
    Injection,
    standalone::{Incident, Log},
    still,
    turns::Turns,
};

/// A page that asks for new URLs without end gets only this many listed.
const MAX_LISTED: usize = 500;

pub type Body = UnsyncBoxBody<Bytes, io::Error>;

pub struct Site {
    archive: Archive,
    shim: &'static str,
    injection: Option<Injection>,
    pub turns: Turns,
    ledger: Mutex<Ledger>,
    /// Each response holds this for reading while it is being made.
    busy: RwLock<()>,
}

struct Ledger {
    replayer: Replayer,
    requests: Requests,
    excused: HashSet<String>,
    damage: Option<ArchiveError>,
    log: Log,
}

impl Site {
    pub fn new(archive: Archive, shim: &'static str, injection: Option<Injection>) -> Self {
        let replayer = Replayer::new(archive.clone(), crate::now_ms());
        let ledger = Mutex::new(Ledger {
            replayer,
            requests: Requests::default(),
            excused: HashSet::new(),
            damage: None,
            log: Box::new(|_| {}),
        });
        Self { turns: Turns::new(&archive.test), archive, shim, injection, ledger, busy: RwLock::default() }
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().expect("nothing panics with the lock")
    }

    pub fn requests(&self) -> Result<Requests, ArchiveError> {
        let mut ledger = self.ledger();
        let mut requests = ledger.requests.clone();
        let is_excused =
            |it: &mut InexactRequest| it.answered_by.is_none() && ledger.excused.contains(&it.url);
        requests.missing -= requests.inexact.extract_if(.., is_excused).count();
        ledger.damage.take().map_or(Ok(requests), Err)
    }

    pub fn excuse(&self, urls: Vec<String>) {
        self.ledger().excused.extend(urls);
    }

    pub fn was_asked(&self) -> bool {
        self.ledger().requests != Requests::default()
    }

    /// Makes the site do for any number of loads, and tell of each request that it cannot answer.
    pub fn stand_alone(&self, log: Log) {
        let mut ledger = self.ledger();
        ledger.replayer.start_over_on_reload();
        ledger.log = log;
    }

    pub async fn rest(&self) {
        drop(self.busy.write().await);
    }

    pub async fn respond(&self, url: String, request: Request<Incoming>) -> io::Result<Response<Body>> {
        let (head, body) = request.into_parts();
        let body = Limited::new(body, MAX_ENTRY_BYTES as usize)
            .collect()
            .await
            .map_err(io::Error::other)?
            .to_bytes();
        let lines = head
            .headers
            .iter()
            .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()));
        let request = replay::Incoming {
            method: head.method.as_str(),
            url: &url,
            headers: &Headers(lines.collect()),
            body: &body,
        };
        let is_the_pages = self.injection.is_none() || !is_the_browsers_own(request.headers);
        let Some(mut answer) = is_the_pages.then(|| self.look_up(&request)).flatten() else {
            (self.ledger().log)(Incident::Miss { method: request.method, url: &url });
            let mut miss = Response::default();
            *miss.status_mut() = StatusCode::NOT_FOUND;
            return Ok(miss);
        };

        let exchange = &self.archive.test.exchanges[answer.exchange];
        if answer.status == 0 && stays_open(exchange) {
            pending::<()>().await;
        }
        self.turns.wait(&url, &exchange.request.url).await;
        let _busy = self.busy.read().await;
        let Ok(status) = StatusCode::from_u16(answer.status) else { return network_error() };
        let mut bytes = self.body(exchange, &answer).map_err(|error| {
            (self.ledger().log)(Incident::Damage(&error));
            self.ledger().damage = Some(error);
            io::ErrorKind::InvalidData
        })?;

        if let Some(injection) = &self.injection {
            answer.headers.0.retain(|(name, value)| !asks_for_password(name, value));
            match exchange.kind {
                Kind::Document | Kind::Frame => injection.apply(&request, &mut answer.headers, &mut bytes),
                Kind::Image if asks_for_image(request.headers) => bytes = still::first_frame(bytes),
                _ => {}
            }
        }

        // The replayer makes some answers up, such as a preflight's.
        let recorded = exchange.response.as_ref().filter(|it| it.status == answer.status);
        let mut response = Response::new(stream_of(bytes, recorded.is_some() && stays_open(exchange)));
        *response.status_mut() = status;
        for (name, value) in answer.headers.0 {
            if let (Ok(name), Ok(value)) =
                (HeaderName::try_from(name), HeaderValue::from_bytes(&header_bytes(&value)))
            {
                _ = response.headers_mut().try_append(name, value);
            }
        }
        if let Some(reason) = recorded.and_then(|it| ReasonPhrase::try_from(it.status_text.clone()).ok()) {
            response.extensions_mut().insert(reason);
        }
        Ok(response)
    }

    fn look_up(&self, request: &replay::Incoming) -> Option<Answer> {
        let Ledger { replayer, requests, .. } = &mut *self.ledger();
        let answer = replayer.answer(request);
        match &answer {
            Some(Answer { exact: true, .. }) => requests.exact += 1,
            Some(_) => requests.approximate += 1,
            None => requests.missing += 1,
        }
        if !answer.as_ref().is_some_and(|it| it.exact) && requests.inexact.len() < MAX_LISTED {
            let exchange = answer.as_ref().map(|it| &self.archive.test.exchanges[it.exchange]);
            let answered_by = exchange.map(|it| (it.request.url.clone(), it.kind));
            requests.inexact.push(InexactRequest {
                method: request.method.into(),
                url: request.url.into(),
                answered_by,
            });
        }
        answer
    }

    fn body(&self, exchange: &Exchange, answer: &Answer) -> Result<Bytes, ArchiveError> {
        let whole = answer.payload(&self.archive)?;
        if exchange.kind == Kind::Worker && answer.status == 200 {
            return Ok(
                replay::with_prelude(&whole, &shim_script(self.shim, &self.archive.test, false)).into()
            );
        }
        Ok(whole)
    }
}

/// Without the extension, all of a browser's traffic comes here. What no site has caused is its own,
/// unless it is a navigation.
fn is_the_browsers_own(headers: &Headers) -> bool {
    headers.get("sec-fetch-site") == Some("none") && headers.get("sec-fetch-mode") != Some("navigate")
}

/// A script that fetches an image gets all of it.
fn asks_for_image(headers: &Headers) -> bool {
    headers.get("accept").is_some_and(|types| types.starts_with("image/"))
}

/// WebDriver cannot dismiss the browser's prompt.
fn asks_for_password(header: &str, value: &str) -> bool {
    let scheme = value.split_ascii_whitespace().next().unwrap_or_default().to_ascii_lowercase();
    header.eq_ignore_ascii_case("www-authenticate")
        && ["basic", "digest", "negotiate", "ntlm"].contains(&&*scheme)
}

/// The shim knows not to wait for these. Anything else that stayed open would keep the page from loading.
fn stays_open(exchange: &Exchange) -> bool {
    exchange.ending == Ending::Open && exchange.kind == Kind::Fetch
}

/// A dropped connection would be retried ten times. A redirect to two places is a network error at once,
/// and for a browser that takes the first, so is one to `data:`.
fn network_error() -> io::Result<Response<Body>> {
    let redirect =
        Response::builder().status(StatusCode::FOUND).header(LOCATION, "data:,").header(LOCATION, "/b");
    redirect.body(Body::default()).map_err(io::Error::other)
}

fn stream_of(bytes: Bytes, endless: bool) -> Body {
    match endless {
        true => {
            StreamBody::new(stream::iter([Ok(Frame::data(bytes))]).chain(stream::pending())).boxed_unsync()
        }
        false => Full::new(bytes).map_err(|never| match never {}).boxed_unsync(),
    }
}

/// Firefox gives each byte of a header as one character.
fn header_bytes(value: &str) -> Vec<u8> {
    value.chars().map(u8::try_from).collect::<Result<_, _>>().unwrap_or_else(|_| value.into())
}
