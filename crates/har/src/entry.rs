//! One entry of a HAR, as an exchange.

use bytes::Bytes;
use url::Url;
use webtest_format::{Archive, Ending, Exchange, Headers, Request, Response};

use crate::{
    Error, Flaw, body,
    model::{self, Entry, Pair, Writer},
    source::Attachments,
};

/// The address as a browser would ask a server for it, if it is a web address at all.
pub fn plain_url(text: &str) -> Option<Url> {
    let mut url =
        Url::parse(text).ok().filter(|it| matches!(it.scheme(), "http" | "https" | "ws" | "wss"))?;
    url.set_fragment(None);
    url.set_username("").and(url.set_password(None)).ok()?;
    Some(url)
}

/// Moves the bodies of entries into an archive.
pub struct Converter {
    pub archive: Archive,
    pub attachments: Attachments,
    pub writer: Writer,
}

impl Converter {
    /// The exchange has no kind and no times yet.
    pub fn exchange(&mut self, entry: &mut Entry, url: Url) -> Result<(Exchange, Option<Flaw>), Error> {
        let sent =
            body::of_request(entry.request.post_data.take().unwrap_or_default(), &mut self.attachments)?;
        let request = Request {
            method: entry.request.method.to_ascii_uppercase(),
            url: url.into(),
            headers: self.headers(entry.request.headers.take()),
            body: self.archive.add_body(sent),
        };
        let given = entry.response.take().unwrap_or_default();
        let mut exchange = Exchange { request, ..Exchange::default() };
        let status = given.status.unwrap_or_default() as u16;
        if !(200..1000).contains(&status) {
            let why = if given.error.is_empty() { "no response" } else { &given.error };
            exchange.ending = Ending::Failed(why.into());
            return Ok((exchange, None));
        }
        let (response, flaw) = self.response(given, status, &exchange.request.method)?;
        exchange.response = Some(response);
        Ok((exchange, flaw))
    }

    fn response(
        &mut self,
        given: model::Response,
        status: u16,
        method: &str,
    ) -> Result<(Response, Option<Flaw>), Error> {
        let (content, mut headers) = (given.content.unwrap_or_default(), self.headers(given.headers));
        // What came from a cache may lack its headers.
        let mime_type = if content.mime_type.contains('/') { &*content.mime_type } else { "" };
        for (name, value) in [("content-type", mime_type), ("location", &given.redirect_url)] {
            if headers.get(name).is_none() && !value.is_empty() {
                headers.set(name, value);
            }
        }
        let mut response = Response { status, status_text: given.status_text.0, headers, body: None };
        let is_bodiless = matches!(method, "HEAD" | "OPTIONS") || matches!(status, 204 | 205);
        let (bytes, mut flaw) = match response.is_redirect() {
            true => (Bytes::new(), None),
            false => body::of_response(content, &mut response.headers, self.writer, &mut self.attachments)?,
        };
        if status == 304 && bytes.is_empty() {
            flaw = Some(Flaw::Missing);
        } else if status == 304 {
            // The body is the cached one, which a replay's browser does not have.
            (response.status, response.status_text) = (200, "OK".into());
        }
        response.body = self.archive.add_body(bytes);
        Ok((response, flaw.filter(|_| !is_bodiless)))
    }

    /// A line for each value, and none for the pseudo-headers of HTTP/2.
    pub fn headers(&self, pairs: Option<Vec<Pair>>) -> Headers {
        let mut headers = Headers::default();
        for Pair { name, value } in pairs.into_iter().flatten().filter(|it| !it.name.starts_with(':')) {
            let lines = match self.writer == Writer::Safari && name.eq_ignore_ascii_case("set-cookie") {
                true => split_cookies(&value),
                false => value.split('\n').collect(),
            };
            headers.0.extend(lines.into_iter().map(|line| (name.0.clone(), line.trim().into())));
        }
        headers
    }
}

/// Safari joins cookies with commas. The comma in a date is not followed by `name=`.
fn split_cookies(joined: &str) -> Vec<&str> {
    let (mut cookies, mut start) = (Vec::new(), 0);
    for (comma, _) in joined.match_indices(", ") {
        let rest = &joined[comma + 2..];
        if rest.find(['=', ';', ',', ' ']).is_some_and(|end| rest[end..].starts_with('=')) {
            cookies.push(&joined[start..comma]);
            start = comma + 2;
        }
    }
    cookies.push(&joined[start..]);
    cookies
}
