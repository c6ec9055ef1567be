//! Replays a test and compares it with its baseline.

use std::time::{Duration, Instant};

use layout_diff::Diff;
use webtest_format::{
    Archive, ArchiveError, Flags, LOAD_SNAPSHOT, Rect, STRIP_HEIGHT, Screenshot, Snapshot, Source,
    StoredSnapshot,
};
use webtest_protocol::{ProbeRequest, Settled};
use webtest_results::{BaselineUsed, Requests, Screenshots, TestResult, Verdict};

use crate::{Error, ReplayOptions, Worker, firefox::Firefox, fonts, proxy::ReplayProxy};

/// A page of up to this many strips is photographed whole when it differs.
const FEW_STRIPS: usize = 3;
/// Of a taller page, at most this many strips are: those with the most noticeable changes.
const MAX_STRIPS: usize = 8;

/// One attempt at one test.
#[derive(Debug, Default)]
pub struct Judgement {
    /// All but the name, the number of attempts and the time.
    pub result: TestResult,
    pub screenshots: Option<Screenshots>,
    /// File names and contents. A pass has none.
    pub logs: Vec<(String, Vec<u8>)>,
}

impl Worker {
    pub async fn judge(&mut self, archive: &Archive, options: &ReplayOptions) -> Judgement {
        let test = &archive.test;
        let mut attempt = Attempt::new(archive, options);
        let outcome = self
            .with_browser(Some(&test.environment), options.timeout, async |firefox| {
                attempt.run(firefox).await
            })
            .await;

        let mut judgement = attempt.judgement;
        if let Err(error) = outcome {
            (judgement.result.verdict, judgement.result.message) = (error.verdict(), Some(error.to_string()));
            judgement.logs = std::mem::take(&mut self.last_logs);
        }
        judgement
    }
}

/// Judges the page that is already open, as it stands.
pub(crate) async fn judge_open_page(
    firefox: &mut Firefox,
    archive: &Archive,
    options: &ReplayOptions,
    proxy: &ReplayProxy,
    settled: &Settled,
) -> Result<Judgement, Error> {
    let mut attempt = Attempt::new(archive, options);
    let (before, stored) = attempt.choose_baseline(firefox)?;
    attempt.compare(firefox, &before, stored, proxy, settled).await?;
    Ok(attempt.judgement)
}

struct Attempt<'a> {
    archive: &'a Archive,
    options: &'a ReplayOptions,
    judgement: Judgement,
    lap: Instant,
}

impl<'a> Attempt<'a> {
    fn new(archive: &'a Archive, options: &'a ReplayOptions) -> Self {
        let ignored = [archive.test.rules.ignore.as_slice(), &options.ignore].concat();
        let result = TestResult { url: archive.test.url.clone(), ignored, ..TestResult::default() };
        Self {
            archive,
            options,
            judgement: Judgement { result, ..Judgement::default() },
            lap: Instant::now(),
        }
    }

    fn phase(&mut self, name: &str) {
        self.phases(name, &[]);
    }

    /// Ends a stretch of time, of which the page has timed some `parts`. The rest goes to `name`.
    fn phases(&mut self, name: &str, parts: &[(&str, Duration)]) {
        let elapsed = std::mem::replace(&mut self.lap, Instant::now()).elapsed();
        let rest = parts.iter().fold(elapsed, |rest, (_, part)| rest.saturating_sub(*part));
        for (name, time) in [(name, rest)].iter().chain(parts) {
            self.judgement.result.phases.push((name.to_string(), (time.as_secs_f64() * 1e4).round() / 10.0));
        }
    }

    async fn run(&mut self, firefox: &mut Firefox) -> Result<(), Error> {
        self.phase("start");
        let (before, stored) = self.choose_baseline(firefox)?;
        let proxy = ReplayProxy::start(self.archive).await?;
        let settled = firefox.open(&self.archive.test, &proxy, self.options.inject_css.as_deref()).await?;
        let [load, settle] =
            settled.real_ms.map(|ms| Duration::try_from_secs_f64(ms / 1e3).unwrap_or_default());
        self.phases("container", &[("load", load), ("settle", settle)]);
        self.compare(firefox, &before, stored, &proxy, &settled).await?;
        firefox.close_page().await
    }

    fn choose_baseline(&mut self, firefox: &Firefox) -> Result<(Snapshot, &'a StoredSnapshot), Error> {
        let (archive, result) = (self.archive, &mut self.judgement.result);
        result.browser = Some(firefox.identity.clone());
        let no_baseline = || Error::NoBaseline(firefox.identity.clone());
        let baseline = archive.test.baseline_for(&firefox.identity).ok_or_else(no_baseline)?;
        let stored = baseline.snapshot(LOAD_SNAPSHOT).ok_or_else(no_baseline)?;
        let before = archive.snapshot(stored.boxes)?;
        result.baseline = Some(BaselineUsed { source: baseline.source, browser: baseline.browser.clone() });
        (result.boxes, result.unstable) = (before.boxes.len(), count_unstable(&before));
        if baseline.source == Source::Live {
            result.notes.push(
                "Unverified: the baseline was seen on the live site, and no replay has confirmed it.".into(),
            );
        }
        Ok((before, stored))
    }

    async fn compare(
        &mut self,
        firefox: &mut Firefox,
        before: &Snapshot,
        stored: &StoredSnapshot,
        proxy: &ReplayProxy,
        settled: &Settled,
    ) -> Result<(), Error> {
        let quick = firefox.probe(ProbeRequest::quick(&self.judgement.result.ignored)).await?;
        self.phase("probe");
        let differs = layout_diff::differs(before, &quick, self.options.tolerance);
        self.phase("diff");
        if differs {
            proxy.rest().await;
            self.explain(firefox, before, stored).await?;
            self.phase("explain");
        }

        self.judgement.result.requests = proxy.requests()?;
        self.conclude(settled);
        if self.judgement.result.verdict == Verdict::Fail {
            self.excuse(firefox, before, stored).await?;
            self.judgement.logs = firefox.logs();
        }
        Ok(())
    }

    /// Finds the causes of a difference, and which of them can be seen.
    async fn explain(
        &mut self,
        firefox: &mut Firefox,
        before: &Snapshot,
        stored: &StoredSnapshot,
    ) -> Result<(), Error> {
        let result = &mut self.judgement.result;
        let request =
            ProbeRequest { properties: before.properties.clone(), ..ProbeRequest::full(&result.ignored) };
        let after = firefox.probe(request).await?;
        let mut diff = layout_diff::compare(before, &after, self.options.tolerance);

        let wanted = wanted_strips(&diff, before, &after);
        let tops = after.page.strip_tops().filter(|top| wanted.contains(top)).collect();
        let now = Screenshot { page: after.page, strips: firefox.capture_strips(after.page, tops).await? };
        let then = stored_screenshot(self.archive, stored, before, &wanted)?;
        diff.confirm(&then, &now);

        (result.causes, result.invisible) = (diff.causes, diff.invisible);
        self.judgement.screenshots =
            (!result.causes.is_empty()).then_some(Screenshots { before: then, after: now });
        Ok(())
    }

    fn conclude(&mut self, settled: &Settled) {
        let result = &mut self.judgement.result;
        result.message = never_matched(settled, self.archive);
        let failed = !result.causes.is_empty() || result.message.is_some();
        result.verdict = if failed { Verdict::Fail } else { Verdict::Pass };
        result.notes.extend(busy_note(settled));
        result.notes.extend(misses_note(&result.requests).filter(|_| failed));
    }

    /// A failure that a missing font explains says nothing about the browser.
    async fn excuse(
        &mut self,
        firefox: &mut Firefox,
        before: &Snapshot,
        stored: &StoredSnapshot,
    ) -> Result<(), Error> {
        let result = &mut self.judgement.result;
        let missing =
            fonts::missing_for(&result.causes, before, &stored.fonts, &firefox.installed_fonts().await?);
        if !missing.is_empty() {
            let names = Vec::from_iter(missing).join(", ");
            result.verdict = Verdict::Error;
            result.message = Some(format!(
                "this machine lacks the font {names}, which every change involves: install it, or use --against"
            ));
        }
        Ok(())
    }
}

/// The tops of the strips that are worth photographing.
fn wanted_strips(diff: &Diff, before: &Snapshot, after: &Snapshot) -> Vec<u32> {
    let taller = if before.page.height > after.page.height { before.page } else { after.page };
    let all: Vec<_> = taller.strip_tops().collect();
    if all.len() <= FEW_STRIPS {
        return all;
    }
    let touched = |area: Rect| {
        all.iter()
            .copied()
            .filter(move |&top| area.bottom() >= top as f32 && area.y < (top + STRIP_HEIGHT) as f32)
    };
    let causes =
        diff.causes.iter().flat_map(|cause| [&cause.before, &cause.after]).flatten().map(|state| state.rect);
    let mut wanted = Vec::new();
    for top in
        causes.flat_map(|area| touched(area).take(1)).chain(diff.regions().into_iter().flat_map(touched))
    {
        if wanted.len() < MAX_STRIPS && !wanted.contains(&top) {
            wanted.push(top);
        }
    }
    wanted
}

fn stored_screenshot(
    archive: &Archive,
    stored: &StoredSnapshot,
    boxes: &Snapshot,
    tops: &[u32],
) -> Result<Screenshot, ArchiveError> {
    let tiles = stored.screenshot.iter().filter(|tile| tops.contains(&tile.top));
    Ok(Screenshot { page: boxes.page, strips: archive.strips(tiles)? })
}

pub fn count_unstable(snapshot: &Snapshot) -> usize {
    snapshot.boxes.iter().filter(|it| it.flags.has(Flags::UNSTABLE)).count()
}

pub fn never_matched(settled: &Settled, archive: &Archive) -> Option<String> {
    let selector = archive.test.rules.wait_for.as_ref().filter(|_| settled.still_waiting)?;
    Some(format!("The selector to wait for, `{selector}`, never matched a rendered element."))
}

pub fn busy_note(settled: &Settled) -> Option<String> {
    let busy = some_of(settled.busy.iter().map(|key| key.trim_end_matches(" #1").replace(" //", " ")))?;
    Some(format!("The page never went quiet, and was measured without waiting for: {busy}."))
}

pub fn misses_note(requests: &Requests) -> Option<String> {
    let missed = requests.inexact.iter().filter(|request| request.answered_by.is_none());
    let urls = some_of(missed.map(|request| format!("{} {}", request.method, request.url)))?;
    Some(format!("Requests that are missing from the archive may explain this: {urls}."))
}

/// The first few items and how many more there are, or `None` if there are none.
pub fn some_of(mut items: impl Iterator<Item = String>) -> Option<String> {
    let listed = Vec::from_iter(items.by_ref().take(3)).join(", ");
    match items.count() {
        0 => Some(listed).filter(|it| !it.is_empty()),
        more => Some(format!("{listed} and {more} more")),
    }
}
