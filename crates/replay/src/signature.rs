//! A request taken apart into the values that are compared.

use std::{collections::HashMap, hash::Hash, sync::Arc};

use crate::{
    body::Body,
    difference::{Role, may_vary},
    queues::hash,
};

/// Where in a request a value stands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Subdomain,
    Path,
    /// The last path segment, if it has an extension.
    FileName,
    Query,
    Body,
}

/// One value of a request.
#[derive(Hash)]
pub struct Part {
    /// The same for the corresponding part of another request.
    pub key: u64,
    pub place: Place,
    pub role: Role,
    pub value: String,
}

impl Part {
    pub fn new(place: Place, position: impl Hash, name: &str, value: String) -> Self {
        Self { key: hash((place, position)), place, role: Role::of(name), value }
    }
}

/// The parts of a query or form. The order of different names does not count.
pub fn fields(place: Place, pairs: impl IntoIterator<Item = (String, String)>) -> Vec<Part> {
    let mut seen = HashMap::<String, u32>::new();
    let part = |(name, value): (String, String)| {
        // In `?0.4711`, the name is the value.
        let (name, value) = if value.is_empty() { (value, name) } else { (name, value) };
        let count = seen.entry(name.clone()).or_default();
        *count += 1;
        Part::new(place, (&name, *count), &name, value)
    };
    pairs.into_iter().map(part).collect()
}

/// The URL from its host on, so that http and https are alike.
pub fn without_scheme(url: &str) -> &str {
    url.split_once("://").map_or(url, |(_, rest)| rest)
}

pub struct Signature {
    /// Equal for requests with the same method, URL and body, whatever their scheme.
    pub identity: u64,
    /// Equal for all requests that could be an approximate match.
    pub family: u64,
    /// Sorted by key, as the body's are.
    pub url: Vec<Part>,
    pub body: Arc<Body>,
}

impl Signature {
    pub fn new(method: &str, url: &str, body: Arc<Body>) -> Self {
        let url = without_scheme(url);
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let (host, path) = address.split_once('/').unwrap_or((address, ""));
        let labels: Vec<_> = host.rsplit('.').collect();
        let (site, subdomains) = labels.split_at(labels.len().min(2));
        let segments: Vec<_> = path.rsplit('/').collect();

        let mut parts = fields(Place::Query, form_urlencoded::parse(query.as_bytes()).into_owned());
        parts.extend((0..).zip(subdomains).map(|(at, &it)| Part::new(Place::Subdomain, at, "", it.into())));
        parts.extend((0..).zip(&segments).map(|(at, &segment)| {
            let place = if at == 0 && has_extension(segment) { Place::FileName } else { Place::Path };
            Part::new(place, at, "", segment.into())
        }));
        parts.sort_by_key(|part| part.key);
        Self {
            identity: hash((method, url, body.fingerprint)),
            family: hash((method, site, subdomains.len(), segments.len())),
            url: parts,
            body,
        }
    }

    /// A key for all that looks constant in the request. Its repeats nearly always share it.
    pub fn outline(&self) -> u64 {
        let constant = self.indexed_parts().filter(|part| !may_vary(part));
        hash((self.family, "outline", constant.collect::<Vec<_>>()))
    }

    /// A key for each value of the request.
    pub fn value_keys(&self) -> impl Iterator<Item = u64> {
        self.indexed_parts().map(|part| hash((self.family, part)))
    }

    /// Many exchanges may share one long body, so only its first parts are indexed.
    fn indexed_parts(&self) -> impl Iterator<Item = &Part> {
        self.url.iter().chain(self.body.parts.iter().take(256).filter(|part| part.value.len() <= 1024))
    }
}

fn has_extension(segment: &str) -> bool {
    segment.rsplit_once('.').is_some_and(|(_, it)| it.len() <= 5 && it.starts_with(char::is_alphabetic))
}
