//! Records a live page into an archive with a live baseline.

use webtest_format::{
    Archive, Baseline, Browser, Environment, LOAD_SNAPSHOT, Snapshot, Source, StoredSnapshot, Test,
};
use webtest_protocol::{ProbeRequest, Route, Settled};

use crate::{
    api::{self, Result},
    container::Container,
    measure::{capture_tab, probe_tab},
    page::{Audience, Page},
    recorder::Recorder,
    tab,
};

/// Loads the page that `test` describes, and fills in its traffic and baseline. Secrets are still in it.
pub async fn record(test: Test, route: Route) -> Result<(Archive, Settled)> {
    let is_personal = matches!(route, Route::Usual);
    let container = Container::new(&test, route).await?;
    let recorder = Recorder::start(&container)?;
    let mut page = Page::open(container, &test.url, Audience::Recorder(recorder.clone())).await?;
    let mut settled = page.settle().await?;

    // The driver goes on to make a replayed baseline, so its live one is only there to be compared with.
    let (request, strips) = match is_personal {
        true => (ProbeRequest::full(&test.rules.ignore), usize::MAX),
        false => (ProbeRequest { quick: false, ..ProbeRequest::quick(&test.rules.ignore) }, 1),
    };
    let snapshot = probe_tab(page.tab, &request).await?.snapshot;
    // Laying everything out may have started the last background images.
    recorder.idle(true).await;

    let mut archive = Archive::new(Test {
        title: settled.title.clone(),
        journals: std::mem::take(&mut settled.journals),
        ..test
    });
    if is_personal {
        // The person's own tab may have had less room, with the developer tools open, say.
        let Environment { viewport, viewport_fraction, pixel_ratio, .. } = tab::environment(page.tab).await?;
        archive.test.environment =
            Environment { viewport, viewport_fraction, pixel_ratio, ..archive.test.environment };
    }
    add_live_baseline(&mut archive, page.tab, &snapshot, strips).await?;
    recorder.finish(&mut archive);
    Ok((archive, settled))
}

/// Photographs the tab that `snapshot` was taken of, and makes the two a baseline.
pub async fn add_live_baseline(
    archive: &mut Archive,
    tab: f64,
    snapshot: &Snapshot,
    most_strips: usize,
) -> Result<()> {
    let mut strips = Vec::new();
    for top in snapshot.page.strip_tops().take(most_strips) {
        strips.push(capture_tab(tab, snapshot.page, top).await?);
    }
    let stored = StoredSnapshot {
        name: LOAD_SNAPSHOT.into(),
        boxes: archive.add_blob(snapshot.encode()),
        screenshot: archive.add_strips(strips),
        fonts: Vec::new(),
    };
    let browser = this_browser().await?;
    archive.test.set_baseline(Baseline { source: Source::Live, browser, snapshots: vec![stored] });
    Ok(())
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
