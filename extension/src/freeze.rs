//! Records a live page into an archive with a live baseline.

use webtest_format::{Archive, Baseline, Browser, LOAD_SNAPSHOT, Source, StoredSnapshot, Test};
use webtest_protocol::{ProbeRequest, Route, Settled};

use crate::{
    api::{self, Result},
    container::Container,
    page::{Audience, Page},
    recorder::Recorder,
};

/// Loads the page that `test` describes, and fills in its traffic and baseline. Secrets are still in it.
pub async fn record(test: Test, route: Route) -> Result<(Archive, Settled)> {
    let container = Container::new(&test, route).await?;
    let recorder = Recorder::start(&container)?;
    let mut page = Page::open(container, &test.url, Audience::Recorder(recorder.clone())).await?;
    let mut settled = page.settle().await?;

    let snapshot = page.probe(&ProbeRequest::full(&test.rules.ignore)).await?;
    // Laying everything out may have started the last background images.
    recorder.idle(true).await;
    let mut strips = Vec::new();
    for top in snapshot.page.strip_tops() {
        strips.push(page.capture(snapshot.page, top).await?);
    }

    let mut archive = Archive::new(Test {
        title: settled.title.clone(),
        journals: std::mem::take(&mut settled.journals),
        ..test
    });
    recorder.finish(&mut archive);
    let stored = StoredSnapshot {
        name: LOAD_SNAPSHOT.into(),
        boxes: archive.add_blob(snapshot.encode()),
        screenshot: archive.add_strips(strips),
        fonts: Vec::new(),
    };
    archive.test.set_baseline(Baseline {
        source: Source::Live,
        browser: this_browser().await?,
        snapshots: vec![stored],
    });
    Ok((archive, settled))
}

pub async fn this_browser() -> Result<Browser> {
    let platform = match api::text(&api::call("runtime.getPlatformInfo", &[]).await?, "os").as_str() {
        "mac" => "macos".into(),
        "win" => "windows".into(),
        other => other.into(),
    };
    let version = api::text(&api::call("runtime.getBrowserInfo", &[]).await?, "version");
    Ok(Browser { engine: "firefox".into(), platform, version })
}
