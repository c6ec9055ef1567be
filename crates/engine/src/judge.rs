//! Replays a test and compares each of its snapshots with the baseline.

use webtest_format::{Archive, Baseline, Source};
use webtest_protocol::{ProbeRequest, Settled};
use webtest_results::{BaselineUsed, Screenshots, SnapshotResult, TestResult, Verdict};

use crate::{
    Error, ReplayOptions, Worker,
    compare::{Comparison, Expected},
    cross,
    engine::Engine,
    gaps,
    playback::Playback,
    remarks::{busy_note, count_unstable, misses_note, never_matched},
    stopwatch::Stopwatch,
    worker::Running,
};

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
        let mut attempt = Attempt::new(archive, options);
        let patience = options.patience(&archive.test);
        let run = async |Running(engine): &mut Running| attempt.run(engine.as_mut()).await;
        let outcome = self.with_browser(Some(&archive.test.environment), patience, run).await;

        let mut judgement = attempt.finish();
        if let Err(error) = outcome {
            (judgement.result.verdict, judgement.result.message) = (error.verdict(), Some(error.to_string()));
            judgement.logs = std::mem::take(&mut self.last_logs);
        }
        judgement
    }
}

/// Judges the page that is already open, as it stands, against the first snapshot.
pub(crate) async fn judge_open_page(
    engine: &mut dyn Engine,
    archive: &Archive,
    options: &ReplayOptions,
    settled: &Settled,
) -> Result<Judgement, Error> {
    let mut attempt = Attempt::new(archive, options);
    let baseline = attempt.choose_baseline(engine)?;
    attempt.compare(engine, baseline, archive.test.scenes()[0].0).await?;
    attempt.conclude(engine, settled)?;
    Ok(attempt.finish())
}

struct Attempt<'a> {
    archive: &'a Archive,
    options: &'a ReplayOptions,
    judgement: Judgement,
    /// The first comparison that failed, else the first with anything to show.
    shown: Comparison,
    /// See [`cross::missing_gutter`].
    gutter: u32,
    watch: Stopwatch,
}

impl<'a> Attempt<'a> {
    fn new(archive: &'a Archive, options: &'a ReplayOptions) -> Self {
        let ignored = [archive.test.rules.ignore.as_slice(), &options.ignore].concat();
        let result = TestResult { url: archive.test.url.clone(), ignored, ..TestResult::default() };
        let judgement = Judgement { result, ..Judgement::default() };
        Self {
            archive,
            options,
            judgement,
            shown: Comparison::default(),
            gutter: 0,
            watch: Stopwatch::start(),
        }
    }

    async fn run(&mut self, engine: &mut dyn Engine) -> Result<(), Error> {
        self.watch.lap("start");
        let baseline = self.choose_baseline(engine)?;
        self.gutter = cross::missing_gutter(self.archive, baseline, engine.identity())?;
        let archive = cross::narrowed(self.archive, self.gutter);
        let mut playback = Playback::new(engine.open(&archive, self.options.inject_css.as_deref()).await?);
        let [load, settle] = playback.settled.real_ms;
        self.watch.lap_with("container", &[("load", load), ("settle", settle)]);

        for (name, steps) in self.archive.test.scenes() {
            if !steps.is_empty() {
                let played = playback.play(engine, steps).await;
                self.watch.lap("steps");
                if let Err(error @ Error::Step { .. }) = played {
                    self.judgement.result.message = Some(error.to_string());
                    break;
                }
                played?;
            }
            self.compare(engine, baseline, name).await?;
        }
        self.conclude(engine, &playback.settled)?;
        engine.close_page().await
    }

    fn choose_baseline(&mut self, engine: &dyn Engine) -> Result<&'a Baseline, Error> {
        let (browser, result) = (engine.identity(), &mut self.judgement.result);
        result.browser = Some(browser.clone());
        let baseline = cross::choose(&self.archive.test, browser, self.options)?;
        result.notes.extend(gaps::note(browser).or_else(|| gaps::note(&baseline.browser)));
        result.baseline = Some(BaselineUsed { source: baseline.source, browser: baseline.browser.clone() });
        if baseline.source == Source::Live {
            result.notes.push(
                "Unverified: the baseline was seen on the live site, and no replay has confirmed it.".into(),
            );
        }
        Ok(baseline)
    }

    async fn compare(
        &mut self,
        engine: &mut dyn Engine,
        baseline: &Baseline,
        name: &str,
    ) -> Result<(), Error> {
        let (archive, options, result) = (self.archive, self.options, &mut self.judgement.result);
        let stored = baseline.snapshot(name).ok_or_else(|| Error::NoBaseline(engine.identity().clone()))?;
        let gaps = &[&baseline.browser.gaps[..], &engine.identity().gaps].concat();
        let mut boxes = gaps::leave_out(archive.snapshot(stored.boxes)?, gaps);
        boxes.boxes[0].rect.width -= self.gutter as f32;
        if baseline.browser.engine != engine.identity().engine {
            let now =
                gaps::leave_out(engine.probe(ProbeRequest::quick(&result.ignored)).await?.snapshot, gaps);
            result.agreement =
                Some(layout_diff::agreement(&boxes, &now).min(result.agreement.unwrap_or(1.0)));
        }
        result.boxes += boxes.boxes.len();
        result.unstable += count_unstable(&boxes);

        let expected = Expected { archive, stored, boxes, gaps, options, ignored: &result.ignored };
        let comparison = expected.compare(engine, &mut self.watch).await?;
        let failure = comparison.failure();
        if self.shown.is_empty() || self.shown.failure().is_none() && failure.is_some() {
            self.shown = comparison;
        }
        result.snapshots.push(SnapshotResult { name: name.into(), failure });
        Ok(())
    }

    fn conclude(&mut self, engine: &dyn Engine, settled: &Settled) -> Result<(), Error> {
        let result = &mut self.judgement.result;
        result.requests = engine.proxy()?.requests()?;
        result.message = never_matched(settled, self.archive).or(result.message.take());
        result.notes.extend(busy_note(settled));
        result.notes.extend(engine.notes());
        result.notes.extend(cross::gutter_note(self.gutter));
        result.verdict = Verdict::Pass;
        if self.shown.failure().is_some() || result.message.is_some() {
            result.verdict = Verdict::Fail;
            result.notes.extend(misses_note(&result.requests));
            self.judgement.logs = engine.logs();
        }
        if let Some(excuse) = self.shown.excuse.take() {
            (result.verdict, result.message) = (Verdict::Error, Some(excuse));
        }
        Ok(())
    }

    fn finish(self) -> Judgement {
        let mut result = TestResult { phases: self.watch.phases, ..self.judgement.result };
        Judgement { screenshots: self.shown.report(&mut result), result, logs: self.judgement.logs }
    }
}
