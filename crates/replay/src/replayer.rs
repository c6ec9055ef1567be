//! Choosing the exchange that answers a request.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use webtest_format::{Archive, Digest, Ending, Exchange, Headers, Kind, Response};

use crate::{
    Answer,
    body::Body,
    difference::{Clock, Distance, Role, is_callback},
    headers,
    queues::{Queues, hash},
    range::{Cut, Piece},
    signature::{Place, Signature, without_scheme},
};

/// How many of a request's rarest values are looked up for an approximate match.
const RARE_VALUES: usize = 3;

/// A request that the browser makes during a replay.
#[derive(Clone, Copy, Debug)]
pub struct Incoming<'a> {
    pub method: &'a str,
    /// Absolute, with no fragment and no default port.
    pub url: &'a str,
    pub headers: &'a Headers,
    pub body: &'a [u8],
}

/// Answers the requests of one replay. It remembers what it has served, so each replay needs its own.
pub struct Replayer {
    archive: Archive,
    clock: Clock,
    /// One for each exchange.
    entries: Vec<Entry>,
    queues: Queues,
    /// The lengths of the bodies that ranges were cut from.
    lengths: HashMap<Option<Digest>, u64>,
    /// Whether loading a page once more than it was recorded starts the replay over.
    looping: bool,
}

struct Entry {
    signature: Signature,
    /// For a 304, the exchange that has the body.
    full_twin: Option<usize>,
    served: Served,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Served {
    Never,
    Approximately,
    Exactly,
}

/// What is being looked for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Search {
    Exact,
    Approximate,
    /// The request that a preflight announces, whose body is not known yet.
    AnyBody,
}

/// Orders candidates: the least wins, and earlier fields count for more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    ids: u32,
    /// Following it again would only bring a browser that upgrades URLs back here.
    repeated_downgrade: bool,
    other_scheme: bool,
    other_variant: usize,
    /// The browser gave up on a subresource, and may have loaded it again.
    broken: bool,
    other_range: bool,
    served: bool,
    noise: u32,
    /// The first that is left, or else the last.
    turn: isize,
}

impl Replayer {
    /// `now_ms` is the real time, by which the browser will judge cookies and caches.
    pub fn new(archive: Archive, now_ms: u64) -> Self {
        let mut bodies = HashMap::new();
        let entries = archive.test.exchanges.iter().map(|Exchange { request, .. }| {
            // A body that cannot be read counts as one that was not recorded.
            let read = || Arc::new(Body::new(&archive.body(request.body).unwrap_or_default()));
            let body = bodies.entry(request.body).or_insert_with(read).clone();
            let signature = Signature::new(&request.method, &request.url, body);
            Entry { signature, full_twin: None, served: Served::Never }
        });
        let entries = entries.collect();
        let clock = Clock { frozen_at: archive.test.frozen_at, now: now_ms };
        let mut replayer = Self {
            archive,
            clock,
            entries,
            queues: Queues::default(),
            lengths: HashMap::new(),
            looping: false,
        };
        replayer.index();
        replayer
    }

    /// Makes one replayer do for any number of loads: when a page is asked for whose recorded loads
    /// have all been served, it forgets what it has served.
    pub fn start_over_on_reload(&mut self) {
        self.looping = true;
    }

    /// The response of the exchange at `index`, fit to be sent to a browser that has nothing cached.
    pub fn recorded(&self, index: usize) -> Option<Response> {
        let response = self.full_response(&Headers::default(), index)?;
        Some(Response { headers: headers::prepare(&response.headers, self.clock), ..response })
    }

    pub fn archive(&self) -> &Archive {
        &self.archive
    }

    /// The recorded response to `request`, or `None` if nothing like it was recorded.
    pub fn answer(&mut self, request: &Incoming) -> Option<Answer> {
        let signature = Signature::new(request.method, request.url, Arc::new(Body::new(request.body)));
        let Some((index, search)) = self.find(request, &signature, Search::Approximate) else {
            return match request.method {
                "HEAD" => self.head_from_get(request),
                "OPTIONS" => self.preflight(request),
                _ => None,
            };
        };
        let exact = search == Search::Exact;
        let exchange = &self.archive.test.exchanges[index];
        let is_reload = exchange.kind == Kind::Document
            && self.entries[index].served != Served::Never
            && request.headers.get("sec-fetch-dest").is_none_or(|it| it == "document");
        if self.looping && is_reload {
            self.entries.iter_mut().for_each(|entry| entry.served = Served::Never);
            self.queues.rewind();
            return self.answer(request);
        }
        if matches!(exchange.kind, Kind::Document | Kind::Frame)
            && is_https(&exchange.request.url)
            && !is_https(request.url)
        {
            // The document must get the origin that it had.
            let location = ("location".into(), format!("https://{}", without_scheme(request.url)));
            let headers = Headers(vec![location]);
            return Some(Answer { exchange: index, exact, status: 307, headers, ..Answer::default() });
        }
        let entry = &mut self.entries[index];
        entry.served = entry.served.max(if exact { Served::Exactly } else { Served::Approximately });
        let callback = renamed_callback(&entry.signature, &signature);
        Some(Answer { callback, ..self.respond(request, index, exact) })
    }

    fn index(&mut self) {
        let exchanges = &self.archive.test.exchanges;
        let mut answered_securely = HashSet::new();
        let mut full = HashMap::new();
        for (index, (exchange, entry)) in exchanges.iter().zip(&self.entries).enumerate() {
            if exchange.response.is_some() && is_https(&exchange.request.url) {
                answered_securely.insert(entry.signature.identity);
            }
            if status(exchange) == 200 {
                full.entry(entry.signature.identity).or_insert(index);
            }
        }
        for (index, (exchange, entry)) in exchanges.iter().zip(&mut self.entries).enumerate() {
            let (request, signature) = (&exchange.request, &entry.signature);
            match status(exchange) {
                200 => _ = full.insert(signature.identity, index),
                304 => entry.full_twin = full.get(&signature.identity).copied(),
                // The hop that Firefox leaves behind when it upgrades a URL by itself.
                0 if !is_https(&request.url) && answered_securely.contains(&signature.identity) => continue,
                _ => {}
            }
            let variant = variant_key(signature, &request.url, &request.headers);
            for key in
                [variant, signature.identity, signature.outline()].into_iter().chain(signature.value_keys())
            {
                self.queues.push(key, index);
            }
        }
    }

    /// Looks for the very request, then by the `looser` search.
    fn find(&mut self, request: &Incoming, signature: &Signature, looser: Search) -> Option<(usize, Search)> {
        [Search::Exact, looser].into_iter().find_map(|search| {
            let keys = if search == Search::Exact {
                vec![variant_key(signature, request.url, request.headers), signature.identity]
            } else {
                let mut keys: Vec<_> =
                    signature.value_keys().filter(|&key| self.queues.len(key) > 0).collect();
                keys.sort_by_key(|&key| self.queues.len(key));
                keys.truncate(RARE_VALUES);
                keys.extend([signature.outline()]);
                keys
            };
            let candidates =
                self.queues.candidates(&keys, |index| self.entries[index].served != Served::Never);
            let mut ranked: Vec<_> = candidates
                .into_iter()
                .filter_map(|it| Some((self.rank(request, signature, it, search)?, it)))
                .collect();
            ranked.sort_unstable();
            let (_, best) = ranked.into_iter().find(|&(_, index)| self.cut(request, index).is_ok())?;
            Some((best, search))
        })
    }

    /// `None` if the exchange must not answer.
    fn rank(&self, request: &Incoming, signature: &Signature, index: usize, search: Search) -> Option<Rank> {
        let (exchange, entry) = (&self.archive.test.exchanges[index], &self.entries[index]);
        let distance = match search {
            Search::Exact => Distance::default(),
            _ => self.distance(signature, &entry.signature, search)?,
        };
        // What was asked for by its recorded name was not named at random.
        let is_another_thing = distance.ids > 0 && entry.served == Served::Exactly;
        let is_another_page = distance.path_ids > 0 && exchange.kind == Kind::Document;
        let other_scheme = is_https(request.url) != is_https(&exchange.request.url);
        let location = exchange.response.as_ref().and_then(|response| response.headers.get("location"));
        let changes_scheme = location.is_some_and(|to| {
            let from = &exchange.request.url;
            (300..400).contains(&status(exchange)) && to != from && without_scheme(to) == without_scheme(from)
        });
        let served = entry.served != Served::Never;
        (!(is_another_thing || is_another_page || other_scheme && changes_scheme)).then(|| Rank {
            ids: distance.ids,
            repeated_downgrade: served && changes_scheme && is_https(request.url),
            other_scheme,
            other_variant: variant_distance(request.headers, exchange),
            broken: exchange.kind != Kind::Fetch && matches!(exchange.ending, Ending::Failed(_)),
            other_range: request.headers.get("range") != exchange.request.headers.get("range"),
            served,
            noise: if served { 0 } else { distance.noise },
            turn: if served { -(index as isize) } else { index as isize },
        })
    }

    fn distance(&self, wanted: &Signature, recorded: &Signature, search: Search) -> Option<Distance> {
        let url = self.clock.distance(&wanted.url, &recorded.url)?;
        if search == Search::AnyBody || wanted.body.fingerprint == recorded.body.fingerprint {
            Some(url)
        } else if recorded.body.parts.is_empty() {
            // A recorder cannot read every upload.
            Some(url + Distance::ID)
        } else {
            Some(url + self.clock.distance(&wanted.body.parts, &recorded.body.parts)?)
        }
    }

    /// How the exchange's body must be cut for the request, if at all.
    fn cut(&mut self, request: &Incoming, index: usize) -> Result<Option<Cut>, LacksRange> {
        let exchange = &self.archive.test.exchanges[index];
        let range = request.headers.get("range");
        let same_range = range == exchange.request.headers.get("range");
        let complete = exchange.ending == Ending::Complete;
        let Some(response) = exchange.response.as_ref().filter(|response| match response.status {
            200 => range.is_some() && !same_range && complete,
            206 => !(same_range && complete),
            _ => false,
        }) else {
            return Ok(None);
        };
        let measure = || self.archive.body(response.body).map_or(0, |body| body.len() as u64);
        let length = *self.lengths.entry(response.body).or_insert_with(measure);
        match Piece::of(response, length).and_then(|piece| piece.cut(range)) {
            None if !same_range => Err(LacksRange),
            cut => Ok(cut),
        }
    }

    fn respond(&mut self, request: &Incoming, index: usize, exact: bool) -> Answer {
        let cut = self.cut(request, index);
        let mut answer = Answer { exchange: index, exact, ..Answer::default() };
        let Some(response) = self.full_response(request.headers, index) else { return answer };
        (answer.status, answer.body) = (response.status, response.body);
        answer.headers = headers::prepare(&response.headers, self.clock);
        if let Ok(Some(cut)) = cut {
            cut.apply(&mut answer);
        }
        let allowed = response.headers.get(ALLOW_ORIGIN);
        if let Some(origin) = request.headers.get("origin")
            && allowed.is_some_and(|allowed| allowed != origin)
            && allowed == self.archive.test.exchanges[index].request.headers.get("origin")
        {
            answer.headers.set(ALLOW_ORIGIN, origin);
        }
        if request.method == "HEAD" {
            (answer.body, answer.range) = (None, None);
            // Here the length is what the page asked for, and frames nothing.
            if let Some(length) = response.headers.get("content-length") {
                answer.headers.set("content-length", length);
            }
        }
        answer
    }

    /// The exchange's response, with a 304 made whole unless the request says that it has the body.
    fn full_response(&self, asked: &Headers, index: usize) -> Option<Response> {
        let response = |index: usize| self.archive.test.exchanges[index].response.clone();
        let own = response(index)?;
        let is_conditional = ["if-none-match", "if-modified-since"].iter().any(|it| asked.get(it).is_some());
        if own.status == 304 && own.body.is_some() {
            return Some(Response { status: 200, ..own });
        }
        let Some(mut full) = self.entries[index].full_twin.filter(|_| !is_conditional).and_then(response)
        else {
            return Some(own);
        };
        let updated: HashSet<_> = own.headers.0.iter().map(|(name, _)| name.to_ascii_lowercase()).collect();
        full.headers.0.retain(|(name, _)| !updated.contains(&name.to_ascii_lowercase()));
        full.headers.0.extend(own.headers.0);
        Some(full)
    }

    /// Answers from the `GET` of the same URL, which keeps its turn.
    fn head_from_get(&mut self, request: &Incoming) -> Option<Answer> {
        let signature = Signature::new("GET", request.url, Arc::default());
        let (index, search) = self.find(request, &signature, Search::Approximate)?;
        Some(self.respond(request, index, search == Search::Exact))
    }

    /// Allows a request that was recorded without its preflight.
    fn preflight(&mut self, request: &Incoming) -> Option<Answer> {
        let method = request.headers.get("access-control-request-method")?;
        let signature = Signature::new(method, request.url, Arc::default());
        let (index, _) = self.find(request, &signature, Search::AnyBody)?;
        let allowed = [
            (ALLOW_ORIGIN, request.headers.get("origin")),
            ("access-control-allow-methods", Some(method)),
            ("access-control-allow-headers", request.headers.get("access-control-request-headers")),
            ("access-control-allow-credentials", Some("true")),
        ];
        let allowed = allowed.into_iter().filter_map(|(name, value)| Some((name.into(), value?.into())));
        Some(Answer {
            exchange: index,
            exact: without_scheme(request.url)
                == without_scheme(&self.archive.test.exchanges[index].request.url),
            status: 204,
            headers: Headers(allowed.collect()),
            ..Answer::default()
        })
    }
}

const ALLOW_ORIGIN: &str = "access-control-allow-origin";

/// The exchange holds another part of the resource than the one asked for.
struct LacksRange;

fn is_https(url: &str) -> bool {
    url.starts_with("https:")
}

fn status(exchange: &Exchange) -> u16 {
    exchange.response.as_ref().map_or(0, |response| response.status)
}

/// A key that tells apart the commonest twins of one URL.
fn variant_key(signature: &Signature, url: &str, headers: &Headers) -> u64 {
    hash((signature.identity, is_https(url), headers.get("range"), headers.get("accept")))
}

/// How many of the headers that choose between twins differ from the recorded ones.
fn variant_distance(wanted: &Headers, exchange: &Exchange) -> usize {
    let recorded = &exchange.request.headers;
    let varying = exchange.response.iter().flat_map(|response| headers::list(&response.headers, "vary"));
    // These differ between builds or between loads, and the order of the requests says more.
    let telling = varying
        .filter(|name| !["accept", "accept-encoding", "cookie", "user-agent"].contains(&name.as_str()));
    let names = telling.chain(["accept", "access-control-request-method"].map(String::from));
    // Builds accept different formats of one kind: `image/avif,…` and `image/webp,…`.
    let kind = |headers: &Headers| headers.get("accept").and_then(|it| it.split('/').next()).map(hash);
    names.filter(|name| wanted.get(name) != recorded.get(name)).count()
        + usize::from(kind(wanted) != kind(recorded))
}

fn renamed_callback(recorded: &Signature, wanted: &Signature) -> Option<(String, String)> {
    let callback = |signature: &Signature| {
        let part =
            signature.url.iter().find(|part| part.role == Role::Callback && part.place == Place::Query)?;
        // `cb` is also the name of a cache buster.
        let is_name = is_callback(&part.value) && !part.value.starts_with(|c: char| c.is_ascii_digit());
        is_name.then(|| part.value.clone())
    };
    Some((callback(recorded)?, callback(wanted)?)).filter(|(recorded, wanted)| recorded != wanted)
}
