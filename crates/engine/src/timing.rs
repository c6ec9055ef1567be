//! Replays a test on the real clock, to measure its performance.

use webtest_format::Archive;
use webtest_metrics::Run;

use crate::{BrowserOptions, Error, Pref, ReplayOptions, Worker, engine::Engine, worker::Running};

/// A browser that is measured has these, unless the user says otherwise.
const PREFS: &[&str] = &[
    // Else times are rounded to a millisecond, at random.
    "privacy.reduceTimerPrecision=false",
];

/// Starts a browser, loads a test once to warm it up and then `loads` times more, and ends it.
pub async fn time_run(
    browser: &BrowserOptions,
    archive: &Archive,
    options: &ReplayOptions,
    loads: usize,
) -> Result<Run, Error> {
    let ours = PREFS.iter().map(|pref| pref.parse::<Pref>().expect("it has a name and a value"));
    let prefs = ours.chain(browser.prefs.iter().cloned()).collect();
    let mut worker = Worker::new(BrowserOptions { prefs, real_time: true, ..browser.clone() });

    // With no recorded order, no response waits for its turn.
    let mut archive = archive.clone();
    archive.test.journals.iter_mut().for_each(|journal| journal.loads.clear());
    let environment = Some(&archive.test.environment);

    let mut run = Run::default();
    for _ in 0..=loads {
        let rest = async |Running(engine): &mut Running| engine.firefox()?.come_to_rest().await;
        let before = worker.with_browser(environment, ReplayOptions::default().timeout, rest).await?;
        let load = async |Running(engine): &mut Running| {
            let firefox = engine.firefox()?;
            firefox.open(&archive, options.inject_css.as_deref()).await?;
            let sample = firefox.sample(&before).await?;
            firefox.proxy()?.requests()?;
            firefox.close_page().await.map(|()| sample)
        };
        run.loads.push(worker.with_browser(environment, options.timeout, load).await?);
    }
    worker.close().await;
    Ok(run)
}
