//! Results that need no replay: a test on its own, and the layouts of two archives compared.

use layout_diff::Tolerance;
use webtest_format::{Archive, Browser, Flags, Rect, STRIP_HEIGHT, Screenshot, Snapshot, Tile};
use webtest_results::{BaselineUsed, Screenshots, TestResult, Verdict};

use crate::errand::{Error, Result};

/// Of a tall page, only the strips above this and those with a change are unpacked, since each takes a while.
const ALWAYS_SHOWN: u32 = 6 * STRIP_HEIGHT;

/// What the viewer shows.
pub type Shown = (TestResult, Option<Screenshots>);

/// One of an archive's baselines, decoded.
pub struct Layout<'a> {
    archive: &'a Archive,
    baseline: BaselineUsed,
    boxes: Snapshot,
    tiles: &'a [Tile],
}

impl<'a> Layout<'a> {
    /// The baseline that a run in `browser` would use, or any if there is none for it.
    pub fn of(archive: &'a Archive, browser: &Browser) -> Result<Self> {
        let baseline = archive.test.baseline_for(browser).or(archive.test.baselines.first());
        let (baseline, stored) = baseline
            .and_then(|baseline| Some((baseline, baseline.snapshots.first()?)))
            .ok_or(Error("the test has no baseline: make one with `webtest accept`".into()))?;
        let boxes = archive.snapshot(stored.boxes)?;
        let baseline = BaselineUsed { source: baseline.source, browser: baseline.browser.clone() };
        Ok(Self { archive, baseline, boxes, tiles: &stored.screenshot })
    }

    fn screenshot(&self, changes: &[Rect]) -> Result<Screenshot> {
        let shows = |tile: &Tile, area: &Rect| {
            area.bottom() >= tile.top as f32 && area.y < tile.top as f32 + tile.height as f32
        };
        let wanted = self
            .tiles
            .iter()
            .filter(|tile| tile.top < ALWAYS_SHOWN || changes.iter().any(|area| shows(tile, area)));
        Ok(Screenshot { page: self.boxes.page, strips: self.archive.strips(wanted)? })
    }

    /// The layout with no comparison.
    pub fn alone(self) -> Result<Shown> {
        Ok((self.result(), Some(Screenshots { before: self.screenshot(&[])?, after: Screenshot::default() })))
    }

    pub fn compared_with(self, other: Layout) -> Result<Shown> {
        let mut diff = layout_diff::compare(&self.boxes, &other.boxes, Tolerance::default());
        let changes = diff.regions();
        let (before, after) = (self.screenshot(&changes)?, other.screenshot(&changes)?);
        diff.confirm(&before, &after);
        let result = TestResult {
            verdict: if diff.causes.is_empty() { Verdict::Pass } else { Verdict::Fail },
            notes: self.unlike(&other),
            browser: Some(other.baseline.browser),
            causes: diff.causes,
            invisible: diff.invisible,
            ..self.result()
        };
        Ok((result, Some(Screenshots { before, after })))
    }

    fn result(&self) -> TestResult {
        TestResult {
            verdict: Verdict::Skip,
            url: self.archive.test.url.clone(),
            baseline: Some(self.baseline.clone()),
            boxes: self.boxes.boxes.len(),
            unstable: self.boxes.boxes.iter().filter(|it| it.flags.has(Flags::UNSTABLE)).count(),
            ignored: self.archive.test.rules.ignore.clone(),
            ..TestResult::default()
        }
    }

    /// How the two differ in ways that would move boxes by themselves.
    fn unlike(&self, other: &Layout) -> Vec<String> {
        let [old, new] = [self, other].map(|Layout { archive, .. }| {
            let environment = &archive.test.environment;
            [
                ("address", archive.test.url.clone()),
                ("viewport", environment.viewport.to_string()),
                ("pixel ratio or zoom", environment.pixel_ratio.to_string()),
                ("scrollbar width", environment.scrollbar_width.to_string()),
            ]
        });
        let unlike = old.into_iter().zip(new).filter(|(old, new)| old != new);
        unlike
            .map(|((what, old), (_, new))| {
                format!("The {what} differs: `{old}` in the baseline, and `{new}` now.")
            })
            .collect()
    }
}
