//! Makes a baseline from replays.

use layout_diff::Tolerance;
use webtest_format::{Archive, Baseline, FontUse, Snapshot, Source, StoredSnapshot, Strip};
use webtest_protocol::ProbeRequest;
use webtest_results::Requests;

use crate::{
    Error, ReplayOptions, Worker, engine::Engine, fonts, playback::Playback, remarks::count_unstable,
    worker::Running,
};

/// A page is replayed until one replay shows nothing new, but no more often than this.
const MAX_CHECKS: usize = 5;

/// The size of a new baseline.
#[derive(Clone, Copy, Debug)]
pub struct Measured {
    pub boxes: usize,
    pub unstable: usize,
}

impl Measured {
    pub(crate) fn of(snapshots: &[Snapshot]) -> Self {
        let boxes = snapshots.iter().map(|it| it.boxes.len()).sum();
        Self { boxes, unstable: snapshots.iter().map(count_unstable).sum() }
    }
}

/// One snapshot of a baseline in the making.
struct Draft {
    name: String,
    boxes: Snapshot,
    fonts: Vec<FontUse>,
    strips: Vec<Strip>,
}

impl Draft {
    async fn take(engine: &mut dyn Engine, name: &str, ignore: &[String]) -> Result<Self, Error> {
        let boxes = engine.probe(ProbeRequest::full(ignore)).await?.snapshot;
        let fonts = fonts::in_use(engine, &boxes).await?;
        engine.proxy()?.rest().await;
        let strips = engine.capture_strips(boxes.page, boxes.page.strip_tops().collect()).await?;
        Ok(Self { name: name.into(), boxes, fonts, strips })
    }

    /// Marks what another replay shows to be unstable, and tells whether there was anything new.
    async fn check(&mut self, engine: &mut dyn Engine, ignore: &[String]) -> Result<bool, Error> {
        let other = engine.probe(ProbeRequest::quick(ignore)).await?.snapshot;
        let differs = layout_diff::differs(&self.boxes, &other, Tolerance::default());
        if differs {
            layout_diff::mark_unstable(&mut self.boxes, &other);
        }
        Ok(differs)
    }

    fn store(self, archive: &mut Archive) -> (StoredSnapshot, Snapshot) {
        let (boxes, screenshot) = (archive.add_blob(self.boxes.encode()), archive.add_strips(self.strips));
        (StoredSnapshot { name: self.name, boxes, screenshot, fonts: self.fonts }, self.boxes)
    }
}

impl Worker {
    /// Sets the archive's replayed baseline for this engine and platform.
    pub async fn rebaseline(
        &mut self,
        archive: &mut Archive,
        options: &ReplayOptions,
    ) -> Result<Measured, Error> {
        Ok(Measured::of(&self.measure(archive, options).await?.0))
    }

    /// Does that, and gives the boxes of each snapshot and how the first replay was answered.
    pub(crate) async fn measure(
        &mut self,
        archive: &mut Archive,
        options: &ReplayOptions,
    ) -> Result<(Vec<Snapshot>, Requests), Error> {
        let source = &*archive;
        let (test, css) = (&source.test, options.inject_css.as_deref());
        let (environment, patience) = (Some(&test.environment), options.patience(test));
        let first = async |Running(engine): &mut Running| {
            let (mut playback, mut drafts) = (Playback::new(engine.open(source, css).await?), Vec::new());
            for (name, steps) in test.scenes() {
                playback.play(engine.as_mut(), steps).await?;
                drafts.push(Draft::take(engine.as_mut(), name, &test.rules.ignore).await?);
            }
            let requests = engine.proxy()?.requests()?;
            engine.close_page().await?;
            Ok((drafts, requests, engine.identity().clone()))
        };
        let (mut drafts, requests, browser) = self.with_browser(environment, patience, first).await?;

        for _ in 0..MAX_CHECKS {
            let again = async |Running(engine): &mut Running| {
                let (mut playback, mut differs) = (Playback::new(engine.open(source, css).await?), false);
                for (draft, (_, steps)) in drafts.iter_mut().zip(test.scenes()) {
                    playback.play(engine.as_mut(), steps).await?;
                    differs |= draft.check(engine.as_mut(), &test.rules.ignore).await?;
                }
                engine.close_page().await.map(|()| differs)
            };
            if !self.with_browser(environment, patience, again).await? {
                break;
            }
        }

        let (snapshots, boxes) = drafts.into_iter().map(|draft| draft.store(archive)).unzip();
        archive.test.set_baseline(Baseline { source: Source::Replayed, browser, snapshots });
        let mut loose = archive.clone();
        let packing = tokio::task::spawn_blocking(|| loose.pack_screenshots().map(|()| loose));
        *archive = packing.await.map_err(std::io::Error::from)??;
        Ok((boxes, requests))
    }
}
