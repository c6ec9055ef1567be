//! Compares the open page with one stored snapshot.

use layout_diff::{Cause, Diff};
use webtest_checks::{Page, pixels};
use webtest_format::{
    Archive, ArchiveError, Check, Fact, Facts, Gap, Rect, STRIP_HEIGHT, Screenshot, Snapshot, StoredSnapshot,
};
use webtest_protocol::{ProbeRequest, Reading};
use webtest_results::{Finding, Screenshots, TestResult};

use crate::{
    Error, ReplayOptions,
    engine::Engine,
    error::if_photographed,
    facts, fonts,
    gaps::leave_out_of,
    repaint::{Picture, Repainted},
    stopwatch::Stopwatch,
};

/// A page of up to this many strips is photographed whole when it differs.
const FEW_STRIPS: usize = 3;
/// Of a taller page, at most this many strips are: those with the most noticeable changes.
const MAX_STRIPS: usize = 8;

/// How the page differs from a snapshot.
#[derive(Default)]
pub struct Comparison {
    causes: Vec<Cause>,
    invisible: Vec<Cause>,
    checks: Vec<Check>,
    masked_facts: usize,
    findings: Vec<Finding>,
    hints: Vec<Finding>,
    screenshots: Option<Screenshots>,
    /// Why the differences say nothing about the browser.
    pub excuse: Option<String>,
}

impl Comparison {
    /// The most noticeable difference that fails the test, as a sentence.
    pub fn failure(&self) -> Option<String> {
        let cause = self.causes.first().map(|it| &it.sentence);
        cause.or(self.findings.first().map(|it| &it.sentence)).cloned()
    }

    /// Whether it has anything to show, even if it passed.
    pub fn is_empty(&self) -> bool {
        self.failure().is_none() && self.invisible.is_empty()
    }

    /// Makes this the comparison that a result tells of, and gives its screenshots.
    pub fn report(self, result: &mut TestResult) -> Option<Screenshots> {
        (result.causes, result.invisible) = (self.causes, self.invisible);
        (result.checks, result.findings, result.hints) = (self.checks, self.findings, self.hints);
        result.masked_facts = self.masked_facts;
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
        let checks = Vec::from_iter(Check::ALL.into_iter().filter(|it| self.options.checks.contains(it)));
        if let Some(&lacking) =
            checks.iter().find(|&&it| it != Check::Layout && !self.stored.facts.contains_key(it.name()))
        {
            return Err(Error::NoFacts(lacking));
        }
        let stored = self.stored_facts(&checks)?;
        let masked_facts = webtest_checks::count_masked(&stored);
        let quick = self.read(engine, ProbeRequest::quick(self.ignored), &stored).await?;
        match quick.real_ms {
            Some(ms) => watch.lap_with("transfer", &[("probe", ms)]),
            None => watch.lap("probe"),
        }
        let moved = checks.contains(&Check::Layout)
            && layout_diff::differs(&self.boxes, &quick.snapshot, self.options.tolerance);
        let differs = moved || !self.findings(&stored, &quick, None).is_empty();
        watch.lap("diff");
        let mut repainted = None;
        if let Some(facts) = stored.get(&Check::Pixels) {
            repainted = self.compare_pixels(engine, facts, &quick).await?;
            watch.lap("pixels");
        }
        if !differs && repainted.is_none() {
            return Ok(Comparison { checks, masked_facts, ..Comparison::default() });
        }
        engine.proxy()?.rest().await;
        let comparison = self.explain(engine, stored, moved, repainted).await?;
        watch.lap("explain");
        Ok(Comparison { checks, masked_facts, ..comparison })
    }

    /// Those of `checks` that the baseline has.
    fn stored_facts(&self, checks: &[Check]) -> Result<Facts, Error> {
        let digests =
            Vec::from_iter(checks.iter().filter_map(|&it| Some((it, *self.stored.facts.get(it.name())?))));
        if digests.is_empty() {
            return Ok(Facts::new());
        }
        let mut stored =
            Reading { snapshot: self.archive.snapshot(self.stored.boxes)?, ..Reading::default() };
        for (check, digest) in digests {
            stored.facts.insert(check, self.archive.facts(digest, stored.snapshot.boxes.len())?);
        }
        Ok(leave_out_of(stored, self.gaps).facts)
    }

    async fn read(
        &self,
        engine: &mut dyn Engine,
        request: ProbeRequest,
        stored: &Facts,
    ) -> Result<Reading, Error> {
        let checks = Vec::from_iter(stored.keys().copied());
        Ok(leave_out_of(facts::read(engine, self.archive, request, &checks).await?, self.gaps))
    }

    /// How the screenshot differs, if that is by more than the fuzziness allows.
    async fn compare_pixels(
        &self,
        engine: &mut dyn Engine,
        facts: &[Fact],
        now: &Reading,
    ) -> Result<Option<Repainted>, Error> {
        let [before, after] = &Page::pair(&self.boxes, &now.snapshot);
        let masks =
            [pixels::masks(before, facts), pixels::masks(after, now.facts_of(Check::Pixels))].concat();
        let picture = Picture { archive: self.archive, tiles: &self.stored.screenshot, facts, masks };
        let (page, fuzziness) = (now.snapshot.page, self.options.fuzziness);
        let repainted = picture.compare(engine, page, Some(fuzziness)).await?;
        Ok((page != self.boxes.page || !fuzziness.allows(&repainted.diff)).then_some(repainted))
    }

    fn findings(&self, stored: &Facts, now: &Reading, repainted: Option<&Repainted>) -> Vec<Finding> {
        if stored.is_empty() {
            return Vec::new();
        }
        let [before, after] = &Page::pair(&self.boxes, &now.snapshot);
        let mut findings = Vec::new();
        for (&check, facts) in stored {
            findings.extend(webtest_checks::compare(check, (before, facts), (after, now.facts_of(check))));
        }
        if let Some(Repainted { diff, is_partial }) = repainted {
            findings.extend(pixels::findings([before, after], diff, *is_partial));
        }
        findings
    }

    /// Names the differences, finds the causes if boxes have `moved`, and tells which of those can be seen.
    async fn explain(
        &self,
        engine: &mut dyn Engine,
        mut stored: Facts,
        moved: bool,
        repainted: Option<Repainted>,
    ) -> Result<Comparison, Error> {
        let before = &self.boxes;
        stored.extend(self.stored_facts(&[Check::Console])?);
        let request =
            ProbeRequest { properties: before.properties.clone(), ..ProbeRequest::full(self.ignored) };
        let reading = self.read(engine, request, &stored).await?;
        let (findings, mut hints): (Vec<_>, Vec<_>) =
            (self.findings(&stored, &reading, repainted.as_ref()).into_iter())
                .partition(|it| self.options.checks.contains(&it.check));
        let after = reading.snapshot;
        let mut diff = if moved {
            layout_diff::compare(before, &after, self.options.tolerance)
        } else {
            Diff::default()
        };

        let wanted = wanted_strips(&diff, &findings, before, &after);
        let tops = after.page.strip_tops().filter(|top| wanted.contains(top)).collect();
        let strips = if_photographed(engine.capture_strips(after.page, tops).await)?.unwrap_or_default();
        let now = Screenshot { page: after.page, strips };
        let then = stored_screenshot(self.archive, self.stored, before, &wanted)?;
        diff.confirm(&then, &now);

        let fails = !diff.causes.is_empty() || !findings.is_empty();
        hints.retain(|it| fails && webtest_checks::is_error(it));
        // A missing font changes pixels as well as boxes, but no other check's facts.
        let may_be_fonts = findings.iter().all(|it| it.check == Check::Pixels);
        Ok(Comparison {
            excuse: self.excuse(engine, &diff.causes).await?.filter(|_| may_be_fonts),
            screenshots: fails.then_some(Screenshots { before: then, after: now }),
            causes: diff.causes,
            invisible: diff.invisible,
            findings,
            hints,
            ..Comparison::default()
        })
    }

    /// A failure that a missing font explains says nothing about the browser.
    async fn excuse(&self, engine: &mut dyn Engine, causes: &[Cause]) -> Result<Option<String>, Error> {
        // Engines know a font by different names.
        if self.options.baseline.as_ref().is_some_and(|it| *it != engine.identity().engine) {
            return Ok(None);
        }
        let used = &self.stored.fonts;
        let installed =
            engine.installed_fonts(used.iter().flat_map(|it| it.resolved.clone()).collect()).await?;
        let missing = fonts::missing_for(causes, &self.boxes, used, &installed);
        let names = Some(Vec::from_iter(missing).join(", ")).filter(|names| !names.is_empty());
        Ok(names.map(|names| {
            format!("this machine lacks the font {names}, which every change involves: install it, or use --against")
        }))
    }
}

/// The tops of the strips that are worth photographing.
fn wanted_strips(diff: &Diff, findings: &[Finding], before: &Snapshot, after: &Snapshot) -> Vec<u32> {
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
    let causes = causes.chain(findings.iter().flat_map(|it| [it.before, it.after]).flatten());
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
