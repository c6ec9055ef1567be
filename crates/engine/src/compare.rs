//! Compares the open page with one stored snapshot.

use layout_diff::{Cause, Diff};
use webtest_format::{Archive, ArchiveError, Gap, Rect, STRIP_HEIGHT, Screenshot, Snapshot, StoredSnapshot};
use webtest_protocol::ProbeRequest;
use webtest_results::{Screenshots, TestResult};

use crate::{Error, ReplayOptions, engine::Engine, fonts, gaps::leave_out, stopwatch::Stopwatch};

/// A page of up to this many strips is photographed whole when it differs.
const FEW_STRIPS: usize = 3;
/// Of a taller page, at most this many strips are: those with the most noticeable changes.
const MAX_STRIPS: usize = 8;

/// How the page differs from a snapshot.
#[derive(Default)]
pub struct Comparison {
    causes: Vec<Cause>,
    invisible: Vec<Cause>,
    screenshots: Option<Screenshots>,
    /// Why the differences say nothing about the browser.
    pub excuse: Option<String>,
}

impl Comparison {
    /// The most noticeable difference that fails the test, as a sentence.
    pub fn failure(&self) -> Option<String> {
        self.causes.first().map(|cause| cause.sentence.clone())
    }

    /// Whether it has anything to show, even if it passed.
    pub fn is_empty(&self) -> bool {
        self.causes.is_empty() && self.invisible.is_empty()
    }

    /// Makes this the comparison that a result tells of, and gives its screenshots.
    pub fn report(self, result: &mut TestResult) -> Option<Screenshots> {
        (result.causes, result.invisible) = (self.causes, self.invisible);
        self.screenshots
    }
}

/// What the page should be like.
pub struct Expected<'a> {
    pub archive: &'a Archive,
    pub stored: &'a StoredSnapshot,
    pub boxes: Snapshot,
    /// What either browser cannot measure.
    pub gaps: &'a [Gap],
    pub options: &'a ReplayOptions,
    /// The selectors of the test and of the options.
    pub ignored: &'a [String],
}

impl Expected<'_> {
    pub async fn compare(&self, engine: &mut dyn Engine, watch: &mut Stopwatch) -> Result<Comparison, Error> {
        let quick = leave_out(engine.probe(ProbeRequest::quick(self.ignored)).await?.snapshot, self.gaps);
        watch.lap("probe");
        let differs = layout_diff::differs(&self.boxes, &quick, self.options.tolerance);
        watch.lap("diff");
        if !differs {
            return Ok(Comparison::default());
        }
        engine.proxy()?.rest().await;
        let comparison = self.explain(engine).await?;
        watch.lap("explain");
        Ok(comparison)
    }

    /// Finds the causes of a difference, and which of them can be seen.
    async fn explain(&self, engine: &mut dyn Engine) -> Result<Comparison, Error> {
        let before = &self.boxes;
        let request =
            ProbeRequest { properties: before.properties.clone(), ..ProbeRequest::full(self.ignored) };
        let after = leave_out(engine.probe(request).await?.snapshot, self.gaps);
        let mut diff = layout_diff::compare(before, &after, self.options.tolerance);

        let wanted = wanted_strips(&diff, before, &after);
        let tops = after.page.strip_tops().filter(|top| wanted.contains(top)).collect();
        let now = Screenshot { page: after.page, strips: engine.capture_strips(after.page, tops).await? };
        let then = stored_screenshot(self.archive, self.stored, before, &wanted)?;
        diff.confirm(&then, &now);

        Ok(Comparison {
            excuse: self.excuse(engine, &diff.causes).await?,
            screenshots: (!diff.causes.is_empty()).then_some(Screenshots { before: then, after: now }),
            causes: diff.causes,
            invisible: diff.invisible,
        })
    }

    /// A failure that a missing font explains says nothing about the browser.
    async fn excuse(&self, engine: &mut dyn Engine, causes: &[Cause]) -> Result<Option<String>, Error> {
        let Ok(firefox) = engine.firefox() else { return Ok(None) };
        let missing =
            fonts::missing_for(causes, &self.boxes, &self.stored.fonts, &firefox.installed_fonts().await?);
        let names = Some(Vec::from_iter(missing).join(", ")).filter(|names| !names.is_empty());
        Ok(names.map(|names| {
            format!("this machine lacks the font {names}, which every change involves: install it, or use --against")
        }))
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
