//! `webtest inspect`.

use std::{collections::BTreeMap, ffi::OsString, fmt::Display};

use indicatif::HumanBytes;
use serde::Serialize;
use webtest_format::{
    Archive, ArchiveError, Baseline, Browser, Digest, Ending, Environment, Exchange, Flags, Kind, Rules,
    Size, Source, Step,
};

use crate::{
    exit::{About, Failure, Status},
    report::timestamp,
    suite::{Case, manifest::Location},
    terminal::{count, escape, say},
};

/// Show what a test holds
#[derive(clap::Args)]
pub struct Args {
    /// The test, as a path or URL
    test: OsString,
    /// List every request
    #[arg(long)]
    requests: bool,
    /// Print everything as JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args) -> Result<Status, Failure> {
    let location = Location::parse(&args.test).about(args.test.display())?;
    let case = Case::new(location.file_name(), Ok(location.clone()));
    let bytes = case.read().await?;
    let archive = case.parse(bytes.clone()).await?;
    let contents = Contents::of(&archive, &bytes).about(location)?;
    if args.json {
        say(serde_json::to_string_pretty(&contents).map_err(Failure::new)?);
    } else {
        contents.print(args.requests);
    }
    Ok(Status::Success)
}

#[derive(Serialize)]
struct Contents<'a> {
    url: &'a str,
    title: &'a str,
    frozen_at: String,
    bytes: u64,
    sha256: Digest,
    environment: &'a Environment,
    rules: &'a Rules,
    steps: &'a [Step],
    secrets_replaced: Option<u32>,
    cookies: usize,
    storage_origins: Vec<&'a str>,
    baselines: Vec<Layout<'a>>,
    requests: Vec<Request<'a>>,
}

/// One snapshot of one baseline.
#[derive(Serialize)]
struct Layout<'a> {
    source: Source,
    browser: &'a Browser,
    snapshot: &'a str,
    page: Size,
    boxes: usize,
    unstable: usize,
    /// Those beside `layout` that it has data for.
    checks: Vec<&'a str>,
}

#[derive(Serialize)]
struct Request<'a> {
    method: &'a str,
    url: &'a str,
    kind: Kind,
    status: Option<u16>,
    ending: &'a Ending,
    bytes: u64,
}

impl<'a> Contents<'a> {
    fn of(archive: &'a Archive, file: &[u8]) -> Result<Self, ArchiveError> {
        let test = &archive.test;
        // Reading every blob, once, also finds any damage.
        let mut sizes: BTreeMap<Digest, u64> = test.digests().map(|digest| (digest, 0)).collect();
        for (digest, size) in &mut sizes {
            *size = archive.blob(*digest)?.len() as u64;
        }
        let layouts = test.baselines.iter().flat_map(|baseline| Layout::all_of(archive, baseline));
        Ok(Self {
            url: &test.url,
            title: &test.title,
            frozen_at: timestamp(test.frozen_at).to_rfc3339_opts(chrono::SecondsFormat::Secs, true),
            bytes: file.len() as u64,
            sha256: Digest::of(file),
            environment: &test.environment,
            rules: &test.rules,
            steps: &test.steps,
            secrets_replaced: test.secrets_replaced,
            cookies: test.storage.cookies.len(),
            storage_origins: test.storage.origins.iter().map(|it| it.origin.as_str()).collect(),
            baselines: layouts.collect::<Result<_, _>>()?,
            requests: test.exchanges.iter().map(|exchange| Request::of(exchange, &sizes)).collect(),
        })
    }

    fn print(&self, list_requests: bool) {
        fn row(label: &str, value: impl Display) {
            say(format!("{label:<12} {}", escape(value)));
        }
        let Environment { viewport, pixel_ratio, locale, time_zone, dark, .. } = self.environment;
        let scheme = if *dark { "dark" } else { "light" };
        row("URL", self.url);
        row("Title", self.title);
        row("Frozen", &self.frozen_at);
        row("File", format!("{}, SHA-256 {}", HumanBytes(self.bytes), self.sha256));
        row("Environment", format!("{viewport} at {pixel_ratio}x, {scheme}, {locale}, {time_zone}"));
        self.rules.ignore.iter().for_each(|selector| row("Ignores", selector));
        self.rules.wait_for.iter().for_each(|selector| row("Waits for", selector));
        self.steps.iter().for_each(|step| row("Step", &step.action));
        let origins = count(self.storage_origins.len(), "origin");
        row("Storage", format!("{}, site data of {origins}", count(self.cookies, "cookie")));
        row(
            "Credentials",
            self.secrets_replaced.map_or("kept in the file".into(), |it| format!("{it} replaced")),
        );
        self.baselines.iter().for_each(|layout| row("Baseline", layout));

        let mut origins: BTreeMap<String, (usize, u64)> = BTreeMap::new();
        for request in &self.requests {
            let origin = url::Url::parse(request.url).map(|url| url.origin().ascii_serialization());
            let (requests, bytes) = origins.entry(origin.unwrap_or_default()).or_default();
            (*requests, *bytes) = (*requests + 1, *bytes + request.bytes);
        }
        row("Requests", self.requests.len());
        if list_requests {
            self.requests.iter().for_each(|request| row("", request));
        } else {
            for (origin, (requests, bytes)) in origins {
                row("", format!("{origin}: {}, {}", count(requests, "request"), HumanBytes(bytes)));
            }
        }
    }
}

impl<'a> Layout<'a> {
    fn all_of(
        archive: &'a Archive,
        baseline: &'a Baseline,
    ) -> impl Iterator<Item = Result<Self, ArchiveError>> {
        baseline.snapshots.iter().map(|stored| {
            let snapshot = archive.snapshot(stored.boxes)?;
            Ok(Self {
                source: baseline.source,
                browser: &baseline.browser,
                snapshot: &stored.name,
                page: snapshot.page,
                boxes: snapshot.boxes.len(),
                unstable: snapshot.boxes.iter().filter(|it| it.flags.has(Flags::UNSTABLE)).count(),
                checks: stored.facts.keys().map(String::as_str).collect(),
            })
        })
    }
}

impl Display for Layout<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { browser: Browser { engine, version, platform, .. }, snapshot, page, unstable, .. } = self;
        self.source.serialize(&mut *f)?;
        let boxes = count(self.boxes, "box");
        write!(
            f,
            " in {engine} {version} on {platform}, at {snapshot}: {page} px, {boxes}, {unstable} unstable"
        )?;
        if self.checks.is_empty() { Ok(()) } else { write!(f, "; also {}", self.checks.join(", ")) }
    }
}

impl<'a> Request<'a> {
    fn of(exchange: &'a Exchange, sizes: &BTreeMap<Digest, u64>) -> Self {
        let response = exchange.response.as_ref();
        Self {
            method: &exchange.request.method,
            url: &exchange.request.url,
            kind: exchange.kind,
            status: response.map(|response| response.status),
            ending: &exchange.ending,
            bytes: response.and_then(|response| response.body).map_or(0, |body| sizes[&body]),
        }
    }
}

impl Display for Request<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let status = self.status.map_or("---".into(), |status| status.to_string());
        write!(f, "{status} {:>11} {} {}", HumanBytes(self.bytes).to_string(), self.method, self.url)?;
        match self.ending {
            Ending::Complete => Ok(()),
            Ending::Open => write!(f, " (still open)"),
            Ending::Failed(why) => write!(f, " ({why})"),
        }
    }
}
