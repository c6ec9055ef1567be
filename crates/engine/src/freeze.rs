//! Records a page, and checks the recording by replaying it.

use std::time::Duration;

use layout_diff::Tolerance;
use url::Url;
use webtest_format::{Archive, Ending, Environment, Kind, Rules, Size, Snapshot, Step, Test};
use webtest_protocol::{Route, Settled};
use webtest_results::Requests;

use crate::{
    Error, Measured, ReplayOptions, Upstream, Worker,
    flaws::flaw,
    playback::Playback,
    remarks::{busy_note, misses_note, never_matched, some_of},
    worker::Running,
};

/// The share of the live layout that a replay must bring back.
const MIN_FIDELITY: f64 = 0.95;

#[derive(Clone, Debug)]
pub struct FreezeOptions {
    pub viewport: Size,
    pub upstream: Upstream,
    pub ignore: Vec<String>,
    pub wait_for: Option<String>,
    pub steps: Vec<Step>,
    pub keep_secrets: bool,
    /// For the recording, and again for each replay.
    pub timeout: Duration,
}

impl Default for FreezeOptions {
    fn default() -> Self {
        Self {
            viewport: Environment::default().viewport,
            upstream: Upstream::default(),
            ignore: Vec::new(),
            wait_for: None,
            steps: Vec::new(),
            keep_secrets: false,
            timeout: Duration::from_secs(120),
        }
    }
}

#[derive(Debug)]
pub struct Frozen {
    pub archive: Archive,
    /// The share of the live layout that the replay brought back, from 0 to 1, in the worst snapshot.
    pub fidelity: f64,
    pub measured: Measured,
    /// Why this is not a good test, a sentence each.
    pub problems: Vec<String>,
    pub notes: Vec<String>,
}

impl Worker {
    /// Records `url`, replaces its secrets, and gives it a baseline from a replay.
    pub async fn freeze(&mut self, url: &str, options: &FreezeOptions) -> Result<Frozen, Error> {
        let parsed = Url::parse(url).ok().filter(|it| matches!(it.scheme(), "http" | "https"));
        let url = parsed.ok_or_else(|| Error::Url(url.into()))?.into();
        let rules =
            Rules { ignore: options.ignore.clone(), wait_for: options.wait_for.clone(), ..Rules::default() };
        let test = Test { url, rules, steps: options.steps.clone(), ..Test::default() };
        let record = async |Running(engine): &mut Running| {
            let firefox = engine.firefox()?;
            let environment = firefox.environment(options.viewport).await?;
            let test = Test { environment, frozen_at: crate::now_ms(), ..test.clone() };
            let mut playback = Playback::new(
                firefox.record(test.clone(), Route::Live(options.upstream.0.clone().into())).await?,
            );
            for (_, steps) in test.scenes() {
                playback.play(firefox, steps).await?;
                firefox.record_snapshot().await?;
            }
            let mut archive = firefox.finish_recording().await?;
            playback.mark_passwords(&mut archive.test.steps);
            Ok((archive, playback.settled))
        };
        let (mut archive, settled) = self
            .with_browser(None, options.timeout.saturating_mul(test.scenes().len() as u32), record)
            .await
            .map_err(advise)?;
        match options.keep_secrets {
            true => archive.redact_typed_passwords(crate::random())?,
            false => _ = archive.redact(crate::random())?,
        }

        self.verify(archive, &settled, options.timeout).await
    }

    /// Gives a recording a baseline from a replay, and says how well that matches the live page.
    pub(crate) async fn verify(
        &mut self,
        mut archive: Archive,
        settled: &Settled,
        timeout: Duration,
    ) -> Result<Frozen, Error> {
        let live =
            archive.test.baselines.first().ok_or(Error::Browser("the recording has no baseline".into()))?;
        let live: Vec<_> =
            live.snapshots.iter().map(|it| archive.snapshot(it.boxes)).collect::<Result<_, _>>()?;
        let replay = ReplayOptions { timeout, ..ReplayOptions::default() };
        let (replayed, requests) = self.measure(&mut archive, &replay).await?;
        let (measured, flaw) = (Measured::of(&replayed), flaw(&replayed));
        let pairs = live.iter().zip(&replayed).map(|(live, it)| (layout_diff::agreement(live, it), live, it));
        let (fidelity, live, replayed) = pairs
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .ok_or(Error::Browser("the recording has no snapshot".into()))?;

        let problems = [
            http_error(&archive.test),
            flaw,
            never_matched(settled, &archive),
            (fidelity < MIN_FIDELITY).then(|| infidelity(live, replayed, &requests, &archive.test)),
        ];
        let notes = [busy_note(settled), failures_note(&archive.test)];
        let [problems, notes] = [&problems[..], &notes].map(|it| it.iter().flatten().cloned().collect());
        Ok(Frozen { archive, fidelity, measured, problems, notes })
    }
}

fn advise(error: Error) -> Error {
    match error {
        Error::Browser(why) if why.to_lowercase().contains("cert") || why.contains("ISSUER") => {
            Error::Browser(format!("{why} (for a self-signed development site, use --insecure)"))
        }
        other => other,
    }
}

fn http_error(test: &Test) -> Option<String> {
    let documents = test.exchanges.iter().filter(|it| it.kind == Kind::Document);
    let (url, response) =
        documents.filter_map(|it| Some((&it.request.url, it.response.as_ref()?))).next_back()?;
    (response.status >= 400).then(|| format!("{url} answered with HTTP error {}.", response.status))
}

pub(crate) fn failures_note(test: &Test) -> Option<String> {
    let failed = test
        .exchanges
        .iter()
        .filter(|it| matches!(&it.ending, Ending::Failed(why) if !why.contains("ABORT")));
    let urls = some_of(failed.filter(|it| it.response.is_none()).map(|it| it.request.url.clone()))?;
    Some(format!("These requests failed, and will fail on every replay: {urls}."))
}

fn infidelity(live: &Snapshot, replayed: &Snapshot, requests: &Requests, test: &Test) -> String {
    let causes = layout_diff::compare(live, replayed, Tolerance::default()).causes;
    let what = some_of(causes.into_iter().map(|cause| cause.sentence.trim_end_matches('.').into()));
    let why = misses_note(requests).unwrap_or_else(|| match test.secrets_replaced {
        _ if requests.approximate > 0 => "It asked for other URLs than it had on the live site.".into(),
        Some(1..) => "The page may depend on a secret that was replaced: --keep-secrets will tell.".into(),
        _ => "Every request was answered, so the page may depend on `crypto` or on a race: --ignore leaves a part out.".into(),
    });
    format!("The replay differs from the live page: {}. {why}", what.unwrap_or("hidden parts changed".into()))
}
