//! Compares one engine with the baseline of another.

use std::borrow::Cow;

use webtest_format::{Archive, ArchiveError, Baseline, Browser, Gap, Test};

use crate::{Error, ReplayOptions};

/// The browser's own baseline, or that of the engine which the options name.
pub fn choose<'a>(test: &'a Test, browser: &Browser, options: &ReplayOptions) -> Result<&'a Baseline, Error> {
    let engine = options.baseline.clone().unwrap_or_else(|| browser.engine.clone());
    let wanted = Browser { engine, ..browser.clone() };
    test.baseline_for(&wanted).ok_or(Error::NoBaseline(wanted))
}

/// How much of the viewport's width the baseline gave to a scrollbar that takes no room in `browser`.
pub fn missing_gutter(
    archive: &Archive,
    baseline: &Baseline,
    browser: &Browser,
) -> Result<u32, ArchiveError> {
    let lacks = |it: &Browser| it.gaps.contains(&Gap::Scrollbars);
    let Some(first) = baseline.snapshots.first().filter(|_| lacks(browser) && !lacks(&baseline.browser))
    else {
        return Ok(0);
    };
    let gutter = archive.test.environment.scrollbar_width.round() as f32;
    Ok(match &archive.snapshot(first.boxes)?.boxes[..] {
        [document, root, ..] if (document.rect.width - root.rect.width - gutter).abs() < 1.0 => gutter as u32,
        _ => 0,
    })
}

/// The test in a viewport that is narrower by `gutter`, so that its page has the baseline's width.
pub fn narrowed(archive: &Archive, gutter: u32) -> Cow<'_, Archive> {
    let mut archive = Cow::Borrowed(archive);
    if gutter > 0 {
        let width = &mut archive.to_mut().test.environment.viewport.width;
        *width = width.saturating_sub(gutter).max(1);
    }
    archive
}

pub fn gutter_note(gutter: u32) -> Option<String> {
    (gutter > 0).then(|| {
        format!("This browser's scrollbars take no room, so its viewport was made {gutter} px narrower.")
    })
}
