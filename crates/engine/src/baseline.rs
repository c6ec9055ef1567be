//! Makes a baseline from replays.

use layout_diff::Tolerance;
use webtest_checks::{Page, pixels};
use webtest_format::{Archive, Baseline, Check, Facts, FontUse, Snapshot, Source, StoredSnapshot, Strip};
use webtest_protocol::{ProbeRequest, Reading};
use webtest_results::Requests;

use crate::{
    Error, ReplayOptions, Worker, engine::Engine, error::if_photographed, facts, flaws::flaw, fonts,
    playback::Playback, remarks::count_unstable, repaint::Picture, worker::Running,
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

fn has_flawed_baseline(archive: &Archive) -> Result<bool, Error> {
    for baseline in &archive.test.baselines {
        let snapshots = baseline.snapshots.iter().map(|it| archive.snapshot(it.boxes));
        if flaw(&snapshots.collect::<Result<Vec<_>, _>>()?).is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// One snapshot of a baseline in the making.
struct Draft {
    name: String,
    boxes: Snapshot,
    fonts: Vec<FontUse>,
    strips: Vec<Strip>,
    facts: Facts,
}

impl Draft {
    async fn take(engine: &mut dyn Engine, archive: &Archive, name: &str) -> Result<Self, Error> {
        let request = ProbeRequest::full(&archive.test.rules.ignore);
        let Reading { snapshot: boxes, mut facts, .. } =
            facts::read(engine, archive, request, &Check::ALL).await?;
        let fonts = fonts::in_use(engine, &boxes).await?;
        engine.proxy()?.rest().await;
        let strips = engine.capture_strips(boxes.page, boxes.page.strip_tops().collect()).await;
        let strips = if_photographed(strips)?.unwrap_or_default();
        facts.entry(Check::Pixels).or_default().extend(strips.iter().map(pixels::fingerprint));
        Ok(Self { name: name.into(), boxes, fonts, strips, facts })
    }

    /// Marks what another replay shows to be unstable, and tells whether there was anything new.
    async fn check(&mut self, engine: &mut dyn Engine, archive: &Archive) -> Result<bool, Error> {
        let request = ProbeRequest::quick(&archive.test.rules.ignore);
        let other = facts::read(engine, archive, request, &Check::ALL).await?;
        let mut differs = layout_diff::differs(&self.boxes, &other.snapshot, Tolerance::default());
        if differs {
            layout_diff::mark_unstable(&mut self.boxes, &other.snapshot);
        }
        for (&check, facts) in &other.facts {
            differs |= webtest_checks::mark_unstable(check, self.facts.entry(check).or_default(), facts);
        }
        let repainted = if_photographed(self.check_pixels(engine, &other.snapshot).await)?;
        if repainted.is_none() {
            // What varies in it is unknown.
            self.strips.clear();
        }
        Ok(repainted == Some(true) || differs)
    }

    async fn check_pixels(&mut self, engine: &mut dyn Engine, other: &Snapshot) -> Result<bool, Error> {
        let (facts, doubtful) =
            (self.facts.entry(Check::Pixels).or_default(), pixels::doubtful_strips(&self.boxes));
        let archive = &mut Archive::default();
        let tiles = &archive
            .add_strips(self.strips.iter().filter(|it| doubtful.contains(&it.top)).cloned().collect());
        let masks = pixels::masks(&Page::pair(&self.boxes, other)[0], facts);
        let diff = Picture { archive, tiles, facts, masks }.compare(engine, other.page, None).await?.diff;
        pixels::mark_unstable(&self.boxes, facts, &diff);
        Ok(diff.count > 0)
    }

    fn store(mut self, archive: &mut Archive) -> (StoredSnapshot, Snapshot) {
        if self.strips.is_empty() {
            // Else the check would compare nothing, and pass.
            self.facts.remove(&Check::Pixels);
        }
        let (boxes, screenshot) = (archive.add_blob(self.boxes.encode()), archive.add_strips(self.strips));
        let facts =
            self.facts.iter().map(|(check, facts)| (check.to_string(), archive.add_facts(facts))).collect();
        (StoredSnapshot { name: self.name, boxes, screenshot, fonts: self.fonts, facts }, self.boxes)
    }
}

impl Worker {
    /// Sets the archive's replayed baseline for this engine and platform. One that would let a broken page
    /// pass is refused, unless the test was frozen and kept that way.
    pub async fn rebaseline(
        &mut self,
        archive: &mut Archive,
        options: &ReplayOptions,
    ) -> Result<Measured, Error> {
        let mut renewed = archive.clone();
        let snapshots = self.measure(&mut renewed, options).await?.0;
        if let Some(flaw) = flaw(&snapshots)
            && !has_flawed_baseline(archive)?
        {
            return Err(Error::Flawed(flaw));
        }
        *archive = renewed;
        Ok(Measured::of(&snapshots))
    }

    /// Sets that baseline whatever it is like, and gives the boxes of each snapshot and how the first replay was answered.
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
                drafts.push(Draft::take(engine.as_mut(), source, name).await?);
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
                    differs |= draft.check(engine.as_mut(), source).await?;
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
