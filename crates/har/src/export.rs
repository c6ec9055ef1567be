//! Writes an archive's traffic as HAR 1.2, in such a way that Playwright's `routeFromHAR` replays it.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    io::{self, Cursor, Write},
};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use chrono::{DateTime, SecondsFormat};
use replay::Replayer;
use serde_json::{Value, json};
use url::Url;
use webtest_format::{Archive, Digest, Ending, Exchange, Headers, Kind, Response};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use crate::{
    Error, MAX_HAR_BYTES, kind,
    text::{self, Remedy},
};

const PAGE: &str = "page_1";

/// Where the bodies go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Into the JSON, as every tool reads it.
    Json,
    /// Beside the JSON in a zip, each once, as Playwright reads it.
    Zip,
}

pub struct Exported {
    pub bytes: Vec<u8>,
    pub entries: usize,
}

/// Requests that failed are left out: Playwright aborts what it does not find, and would answer a
/// status of 0 with 200.
pub fn export(archive: &Archive, form: Form) -> Result<Exported, Error> {
    let test = &archive.test;
    let replayer = Replayer::new(archive.clone(), test.frozen_at);
    let mut writer = Entries { archive, form, attached: BTreeSet::new() };
    let creator = json!({"name": "webtest", "version": env!("CARGO_PKG_VERSION")});
    let page =
        json!({"id": PAGE, "title": test.url, "startedDateTime": date(test.frozen_at), "pageTimings": {}});
    let mut json = Vec::new();
    write!(json, r#"{{"log":{{"version":"1.2","creator":{creator},"pages":[{page}],"entries":["#)?;

    let completed = test.exchanges.iter().filter(|it| it.ending == Ending::Complete && it.response.is_some());
    let completed: HashSet<_> = completed.map(|it| (&it.request.method, &it.request.url)).collect();
    let mut entries = 0;
    for (index, exchange) in test.exchanges.iter().enumerate() {
        let response = replayer.recorded(index);
        let is_waiting = exchange.ending == Ending::Open && exchange.kind == Kind::Fetch;
        let is_superseded = exchange.ending != Ending::Complete
            && completed.contains(&(&exchange.request.method, &exchange.request.url));
        if (response.is_some() || is_waiting) && !is_superseded {
            json.extend(if entries == 0 { "\n" } else { ",\n" }.bytes());
            serde_json::to_writer(&mut json, &writer.entry(exchange, response)?).map_err(io::Error::from)?;
            entries += 1;
        }
        if json.len() as u64 > MAX_HAR_BYTES {
            return Err(Error::TooLargeToWrite);
        }
    }
    json.extend(b"\n]}}\n");
    Ok(Exported { bytes: if form == Form::Zip { writer.zip(&json)? } else { json }, entries })
}

struct Entries<'a> {
    archive: &'a Archive,
    form: Form,
    attached: BTreeSet<Digest>,
}

impl Entries<'_> {
    fn entry(&mut self, exchange: &Exchange, response: Option<Response>) -> Result<Value, Error> {
        let Exchange { request, started_ms, ended_ms, .. } = exchange;
        let query = Url::parse(&request.url).map_or(Vec::new(), |url| {
            url.query_pairs().map(|(name, value)| json!({"name": name, "value": value})).collect()
        });
        // Playwright keeps a request waiting for a status of -1.
        let status = response.as_ref().map_or(-1, |it| i32::from(it.status));
        let response = response.unwrap_or_default();
        let time = ended_ms.saturating_sub(*started_ms);
        let mut entry = json!({
            "pageref": PAGE,
            "startedDateTime": date(self.archive.test.frozen_at.saturating_add((*started_ms).into())),
            "time": time,
            "timings": {"send": 0, "wait": time, "receive": 0},
            "cache": {},
            "_resourceType": kind::name(exchange.kind),
            "request": message(&request.headers),
            "response": message(&response.headers),
        });
        let (asked, given) = ("request", "response");
        entry[asked]["method"] = request.method.as_str().into();
        entry[asked]["url"] = request.url.as_str().into();
        entry[asked]["queryString"] = query.into();
        if request.body.is_some() {
            entry[asked]["postData"] = self.content(request.body, &request.headers)?;
        }
        entry[given]["status"] = status.into();
        entry[given]["statusText"] = response.status_text.into();
        entry[given]["redirectURL"] = response.headers.get("location").unwrap_or_default().into();
        entry[given]["content"] = self.content(response.body, &response.headers)?;
        Ok(entry)
    }

    /// Text only where no reader could make other bytes of it.
    fn content(&mut self, digest: Option<Digest>, headers: &Headers) -> Result<Value, Error> {
        let body = self.archive.body(digest)?;
        let content_type = headers.get("content-type").unwrap_or_default();
        let mut content = json!({"mimeType": content_type, "size": body.len()});
        let as_text =
            || str::from_utf8(&body).ok().filter(|it| text::remedy(it, content_type) == Remedy::None);
        if let Some(digest) = digest.filter(|_| self.form == Form::Zip) {
            self.attached.insert(digest);
            content["_file"] = digest.to_string().into();
        } else if let Some(text) = as_text() {
            content["text"] = text.into();
        } else {
            (content["encoding"], content["text"]) = ("base64".into(), BASE64_STANDARD.encode(&body).into());
        }
        Ok(content)
    }

    fn zip(&self, json: &[u8]) -> Result<Vec<u8>, Error> {
        let options = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Deflated);
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        zip.start_file("har.har", options)?;
        zip.write_all(json)?;
        for &digest in &self.attached {
            zip.start_file(digest.to_string(), options)?;
            zip.write_all(&self.archive.blob(digest)?)?;
        }
        Ok(zip.finish()?.into_inner())
    }
}

/// What requests and responses have in common. Repeated headers other than `Set-Cookie` are joined,
/// since Playwright would keep only the last.
fn message(headers: &Headers) -> Value {
    let (mut lines, mut places) = (Vec::<(&str, String)>::new(), HashMap::new());
    for (name, value) in &headers.0 {
        let place = *places.entry(name.to_ascii_lowercase()).or_insert(lines.len());
        match lines.get_mut(place).filter(|_| !name.eq_ignore_ascii_case("set-cookie")) {
            Some((_, joined)) => joined.extend([", ", value]),
            None => lines.push((name, value.clone())),
        }
    }
    let headers = Value::from_iter(lines.iter().map(|(name, value)| json!({"name": name, "value": value})));
    json!({"httpVersion": "HTTP/1.1", "headers": headers, "cookies": [], "headersSize": -1, "bodySize": -1})
}

fn date(ms: u64) -> String {
    let time = DateTime::from_timestamp_millis(ms as i64).unwrap_or_default();
    time.to_rfc3339_opts(SecondsFormat::Millis, true)
}
