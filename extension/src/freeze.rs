//! Records a live page into an archive with a live baseline.

use std::rc::Rc;

use webtest_format::{Archive, Baseline, Browser, Environment, Journal, Source, StoredSnapshot, Test};
use webtest_protocol::{Deed, ProbeRequest, Route, Settled};

use crate::{
    api::{self, Result},
    container::Container,
    measure::{capture_tab, probe_tab},
    page::{Audience, Page},
    recorder::Recorder,
    tab,
};

/// A live page whose traffic is being recorded.
pub struct Recording {
    pub page: Page,
    pub archive: Archive,
    recorder: Rc<Recorder>,
    snapshots: Vec<StoredSnapshot>,
    /// Whether a person asked for it, in their own browser.
    is_personal: bool,
}

impl Recording {
    /// Loads the page that `test` describes, whose site has this `zoom`. `witness` hears of what a person does to it.
    pub async fn start(
        test: Test,
        route: Route,
        zoom: f64,
        witness: impl Fn(Deed) + 'static,
    ) -> Result<(Self, Settled)> {
        let is_personal = matches!(route, Route::Usual);
        let container = Container::new(&test, route).await?;
        let recorder = Recorder::start(&container, zoom)?;
        let audience = Audience::Recorder(recorder.clone(), Box::new(witness));
        let mut page = Page::open(container, &test.url, audience).await?;
        let settled = page.settle().await?;
        let mut test = Test { title: settled.title.clone(), ..test };
        if is_personal {
            // The person's own tab may have had less room, with the developer tools open, say.
            let Environment { viewport, viewport_fraction, pixel_ratio, .. } =
                tab::environment(page.tab).await?;
            test.environment = Environment { viewport, viewport_fraction, pixel_ratio, ..test.environment };
        }
        Ok((
            Self { page, archive: Archive::new(test), recorder, snapshots: Vec::new(), is_personal },
            settled,
        ))
    }

    /// Adds the page as it stands to the live baseline.
    pub async fn snapshot(&mut self) -> Result<()> {
        let ignore = &self.archive.test.rules.ignore;
        // The driver goes on to make a replayed baseline, so its live one is only there to be compared with.
        let (request, strips) = match self.is_personal {
            true => (ProbeRequest::full(ignore), usize::MAX),
            false => (ProbeRequest { quick: false, ..ProbeRequest::quick(ignore) }, 1),
        };
        // Laying everything out may start the last background images.
        let loaded = self.recorder.idle(true);
        self.snapshots.push(measure(&mut self.archive, self.page.tab, &request, loaded, strips).await?);
        Ok(())
    }

    /// Gives the archive, with its secrets still in it.
    pub async fn finish(mut self) -> Result<Archive> {
        self.archive.test.journals = fullest(self.page.journals.take());
        set_live_baseline(&mut self.archive.test, self.snapshots).await?;
        self.recorder.finish(&mut self.archive);
        Ok(self.archive)
    }
}

/// Of each realm, the journal that says most. A realm gives its own more than once, and may be loaded again.
fn fullest(journals: Vec<Journal>) -> Vec<Journal> {
    let size = |it: &Journal| {
        let events: usize = it.channels.iter().map(|channel| channel.events.len() + 1).sum();
        it.arrivals.len() + it.loads.len() + it.unfinished.len() + it.imports.len() + events
    };
    let mut kept = Vec::<Journal>::new();
    for journal in journals {
        match kept.iter_mut().find(|it| it.realm == journal.realm) {
            Some(earlier) if size(earlier) < size(&journal) => *earlier = journal,
            Some(_) => {}
            None => kept.push(journal),
        }
    }
    kept
}

/// Stores a tab's boxes and, once `loaded` is done, its screenshot. The snapshot has no name yet.
pub async fn measure(
    archive: &mut Archive,
    tab: f64,
    request: &ProbeRequest,
    loaded: impl Future<Output = ()>,
    most_strips: usize,
) -> Result<StoredSnapshot> {
    let snapshot = probe_tab(tab, request).await?.snapshot;
    loaded.await;
    let mut strips = Vec::new();
    for top in snapshot.page.strip_tops().take(most_strips) {
        strips.push(capture_tab(tab, snapshot.page, top).await?);
    }
    Ok(StoredSnapshot {
        name: String::new(),
        boxes: archive.add_blob(snapshot.encode()),
        screenshot: archive.add_strips(strips),
        fonts: Vec::new(),
        facts: Default::default(),
    })
}

/// Names the snapshots as the test's steps do, and makes them its live baseline.
pub async fn set_live_baseline(test: &mut Test, snapshots: Vec<StoredSnapshot>) -> Result<()> {
    let named = snapshots.into_iter().zip(test.scenes());
    let snapshots = named.map(|(it, (name, _))| StoredSnapshot { name: name.into(), ..it }).collect();
    test.set_baseline(Baseline { source: Source::Live, browser: this_browser().await?, snapshots });
    Ok(())
}

pub async fn this_browser() -> Result<Browser> {
    let platform = match api::text(&api::call("runtime.getPlatformInfo", &[]).await?, "os").as_str() {
        "mac" => "macos".into(),
        "win" => "windows".into(),
        other => other.into(),
    };
    let version = api::text(&api::call("runtime.getBrowserInfo", &[]).await?, "version");
    Ok(Browser { engine: "firefox".into(), platform, version, gaps: Vec::new() })
}
