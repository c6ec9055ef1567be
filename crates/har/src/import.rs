//! Makes one page of a HAR into a test.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use chrono::{DateTime, FixedOffset};
use url::Url;
use webtest_format::{Archive, Channel, Cookie, Environment, Exchange, Kind, Request, Test};

use crate::{
    Error, Flaw, channels,
    entry::{Converter, plain_url},
    kind::Kinds,
    model::Entry,
    source,
};

/// A HAR that has been read, and holds at least one page.
pub struct Har {
    /// Holds the bodies.
    archive: Archive,
    items: Vec<Item>,
    /// The position in `items` of each page's document, and its address.
    pages: Vec<(usize, String)>,
}

struct Item {
    exchange: Exchange,
    /// In milliseconds since 1970.
    started: u64,
    lasted_ms: u32,
    /// The `pageref`, which for Playwright stands for a tab.
    page: String,
    flaw: Option<Flaw>,
    channel: Option<Channel>,
}

/// A test with no baseline, and with its secrets.
pub struct Imported {
    pub archive: Archive,
    /// Those of the page itself, each once.
    pub flawed: Vec<Flawed>,
}

/// An entry whose body is not all there, in that entry or in any other.
#[derive(Debug, PartialEq, Eq)]
pub struct Flawed {
    pub url: String,
    pub kind: Kind,
    pub flaw: Flaw,
}

impl Har {
    /// Reads a HAR: plain, gzipped, or in a zip.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let (log, attachments) = source::open(path)?;
        let mut converter = Converter { archive: Archive::default(), attachments, writer: log.writer() };
        let titles: HashMap<_, _> = log.pages.into_iter().flatten().map(|it| (it.id, it.title)).collect();
        let addresses: HashMap<_, _> = titles.iter().map(|(id, title)| (id, plain_url(title))).collect();
        let (mut items, mut pages, mut kinds) = (Vec::new(), Vec::new(), Kinds::default());
        let mut has_tunnels = false;
        for (started, mut entry) in in_order(log.entries) {
            let is_tunnel = &*entry.request.method == "CONNECT";
            has_tunnels |= is_tunnel;
            let Some(url) = plain_url(&entry.request.url).filter(|_| !is_tunnel) else { continue };
            let is_socket = url.scheme().starts_with("ws");
            let channel = channels::channel(&mut entry, is_socket, &mut converter)?;
            let (mut exchange, mut flaw) = converter.exchange(&mut entry, url)?;
            if is_socket || channel.is_some() {
                flaw = channel.is_none().then_some(Flaw::Missing);
            }
            let address = addresses.get(&entry.pageref).and_then(|it| Some(it.as_ref()?.as_str()));
            exchange.kind = kinds.of(&entry, &exchange, address);
            if exchange.shows_a_page() {
                // Only these still have the fragment.
                let is_titled = address == Some(&exchange.request.url);
                let full = if is_titled { &titles[&entry.pageref] } else { &entry.request.url };
                let fragment = Url::parse(full).ok().and_then(|it| Some(format!("#{}", it.fragment()?)));
                pages.push((items.len(), exchange.request.url.clone() + &fragment.unwrap_or_default()));
            }
            let lasted_ms = entry.time.unwrap_or_default() as u32;
            items.push(Item { exchange, started, lasted_ms, page: entry.pageref.0, flaw, channel });
        }
        if pages.is_empty() {
            return Err(if has_tunnels { Error::OnlyTunnels } else { Error::NoPage });
        }
        mend(&mut items);
        Ok(Self { archive: converter.archive, items, pages })
    }

    /// The address of each page that was loaded, in order.
    pub fn pages(&self) -> Vec<&str> {
        self.pages.iter().map(|(_, address)| address.as_str()).collect()
    }

    /// Makes a test of one of the [`pages`](Self::pages). It holds all that came from that page on,
    /// and those earlier files that a browser may have had in its cache.
    ///
    /// # Panics
    /// If there is no such page.
    pub fn import(self, page: usize) -> Imported {
        let Self { mut archive, items: mut earlier, pages } = self;
        let (start, address) = pages[page].clone();
        let mut items = earlier.split_off(start);
        // A test opens its page with a GET, even if a form led there.
        let document = &mut items[0].exchange.request;
        if document.method != "GET" {
            (document.method, document.body) = ("GET".into(), None);
        }

        let Item { exchange: Exchange { request: document, .. }, started, page, .. } = &items[0];
        let of_this_tab = items[1..].iter().filter(|it| it.page == *page || it.page.is_empty());
        let own =
            || items[..1].iter().chain(of_this_tab.clone().take_while(|it| !it.exchange.shows_a_page()));
        let connections = own().filter_map(|it| Some((&*it.exchange.request.url, it.channel.as_ref()?)));
        let mut named = HashSet::new();
        let flawed = own().filter_map(|Item { exchange: Exchange { kind, request, .. }, flaw, .. }| {
            Some(Flawed { flaw: (*flaw)?, url: request.url.clone(), kind: *kind })
                .filter(|_| named.insert(&request.url))
        });
        let flawed = flawed.collect();
        let mut test = Test {
            journals: channels::journal(&address, connections).into_iter().collect(),
            url: address,
            frozen_at: *started,
            environment: environment(document),
            ..Test::default()
        };
        test.storage.cookies = cookies(document);

        let mut known: HashSet<_> = items.iter().map(|it| it.exchange.request.url.clone()).collect();
        let cached = earlier.into_iter().rev().filter(|it| {
            is_cacheable(&it.exchange) && it.flaw.is_none() && known.insert(it.exchange.request.url.clone())
        });
        for Item { exchange, started, lasted_ms, .. } in items.into_iter().chain(cached) {
            let started_ms = u32::try_from(started.saturating_sub(test.frozen_at)).unwrap_or(u32::MAX);
            let ended_ms = started_ms.saturating_add(lasted_ms);
            if exchange.request.url.starts_with("http") {
                test.exchanges.push(Exchange { started_ms, ended_ms, ..exchange });
            }
        }
        archive.test = test;
        Imported { archive, flawed }
    }
}

/// Each entry with its start. One that has none, as in Safari what came from memory, stays behind the one before.
fn in_order(entries: Vec<Entry>) -> Vec<(u64, Entry)> {
    let start = |entry: &Entry| {
        let time: DateTime<FixedOffset> = entry.started_date_time.parse().ok()?;
        u64::try_from(time.timestamp_millis()).ok()
    };
    let mut last = entries.iter().find_map(start).unwrap_or_default();
    let timed = entries.into_iter().map(|entry| {
        last = start(&entry).unwrap_or(last);
        (last, entry)
    });
    let mut timed: Vec<_> = timed.collect();
    timed.sort_by_key(|(started, _)| *started);
    timed
}

/// Gives a `GET` that lacks its body the whole response to another `GET` of the same URL.
fn mend(items: &mut [Item]) {
    let status = |item: &Item| {
        item.exchange.response.as_ref().filter(|_| item.exchange.request.method == "GET").map(|it| it.status)
    };
    let is_whole = |item: &Item| item.flaw.is_none() && status(item) == Some(200);
    let mut latest = HashMap::new();
    // The nearest earlier one is what a cache held. Failing that, a later one will do.
    for index in (0..items.len()).chain((0..items.len()).rev()) {
        let item = &items[index];
        if is_whole(item) {
            latest.insert(item.exchange.request.url.clone(), index);
        } else if let (Some(200 | 304), Some(&twin)) = (status(item), latest.get(&item.exchange.request.url))
        {
            (items[index].exchange.response, items[index].flaw) =
                (items[twin].exchange.response.clone(), None);
        }
    }
}

fn is_cacheable(Exchange { kind, request, response, .. }: &Exchange) -> bool {
    let is_file = !matches!(kind, Kind::Document | Kind::Frame | Kind::Fetch | Kind::Other);
    request.method == "GET" && response.as_ref().is_some_and(|it| is_file || it.is_redirect())
}

/// The server answered this browser and these languages, and scripts chose what to load by them.
fn environment(document: &Request) -> Environment {
    let mut environment = Environment::default();
    let header = |name| document.headers.get(name).unwrap_or_default();
    let agent = Environment { user_agent: header("user-agent").into(), ..environment.clone() };
    if agent.user_agent.starts_with("Mozilla/") && agent.invalid_field().is_none() {
        environment = agent;
    }
    let tags =
        header("accept-language").split(',').filter_map(|it| Some(it.split(';').next()?.trim().into()));
    let spoken = Environment { languages: tags.collect(), ..environment.clone() };
    if spoken.invalid_field().is_none() { spoken } else { environment }
}

/// What the browser held for the page's host.
fn cookies(document: &Request) -> Vec<Cookie> {
    let Ok(url) = Url::parse(&document.url) else { return Vec::new() };
    let lines = document.headers.0.iter().filter(|(name, _)| name.eq_ignore_ascii_case("cookie"));
    let pairs = lines.flat_map(|(_, line)| line.split(';')).filter_map(|pair| pair.trim().split_once('='));
    let cookies = pairs.map(|(name, value)| Cookie {
        name: name.into(),
        value: value.into(),
        domain: url.host_str().unwrap_or_default().into(),
        path: "/".into(),
        secure: url.scheme() == "https",
        same_site: "unspecified".into(),
        ..Cookie::default()
    });
    cookies.collect()
}
