//! Makes a test of traffic that another tool has recorded.

use std::collections::BTreeSet;

use url::Url;
use webtest_format::Archive;

use crate::{Error, Measured, ReplayOptions, Worker, flaws::flaw, freeze::failures_note, remarks::some_of};

/// What the first replays of such traffic showed. There is no live layout to hold them against.
#[derive(Debug)]
pub struct Adopted {
    pub measured: Measured,
    /// Why this is not a good test, a sentence each.
    pub problems: Vec<String>,
    pub notes: Vec<String>,
}

impl Worker {
    /// Replaces the archive's secrets unless told to keep them, and gives it a baseline from a replay.
    pub async fn adopt(
        &mut self,
        archive: &mut Archive,
        keep_secrets: bool,
        options: &ReplayOptions,
    ) -> Result<Adopted, Error> {
        if !keep_secrets {
            archive.redact(crate::random())?;
        }
        let (snapshots, requests) = self.measure(archive, options).await?;
        let measured = Measured::of(&snapshots);
        let missed = requests.inexact.iter().filter(|it| it.answered_by.is_none());
        // Only a browser that shows its tabs asks for an icon.
        let missed = missed.filter(|it| !it.url.ends_with("/favicon.ico"));
        let (code, other): (BTreeSet<_>, BTreeSet<_>) =
            missed.map(|it| it.url.clone()).partition(|url| is_own_code(url, &archive.test.url));
        let [code, other] = [code, other].map(|urls| some_of(urls.into_iter()));
        let notes = [
            other.map(|urls| format!("The page asked for what was not recorded, and got 404: {urls}.")),
            failures_note(&archive.test),
        ];
        let problems = [
            flaw(&snapshots),
            code.map(|urls| format!("The recording lacks some of the page's own scripts or styles: {urls}.")),
        ];
        let [problems, notes] = [&problems[..], &notes].map(|it| it.iter().flatten().cloned().collect());
        Ok(Adopted { measured, problems, notes })
    }
}

/// What other hosts send is often a tracker's, and differs from load to load.
fn is_own_code(url: &str, page: &str) -> bool {
    let (Ok(url), Ok(page)) = (Url::parse(url), Url::parse(page)) else { return false };
    url.host() == page.host() && [".css", ".js", ".mjs"].iter().any(|ending| url.path().ends_with(ending))
}
