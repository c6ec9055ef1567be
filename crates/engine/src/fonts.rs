//! Tells a machine that lacks a font from a browser that has changed.

use std::collections::{BTreeMap, BTreeSet};

use layout_diff::Cause;
use webtest_format::{FontUse, Snapshot};

use crate::{Error, engine::Engine};

/// Enough distinct characters to meet every script on a page.
const MAX_SAMPLE: usize = 2000;

/// The system fonts that a page's text is drawn in.
pub async fn in_use(engine: &mut dyn Engine, snapshot: &Snapshot) -> Result<Vec<FontUse>, Error> {
    let mut characters = BTreeMap::<_, BTreeSet<char>>::new();
    for it in snapshot.boxes.iter().filter(|it| it.text != 0) {
        if let Some(family) = snapshot.style_of(it, "font-family") {
            characters.entry(family).or_default().extend(snapshot.str(it.text).chars());
        }
    }
    let is_web_font = |name: &str| {
        snapshot
            .web_fonts
            .iter()
            .any(|font| font.loaded && font.family.eq_ignore_ascii_case(name.trim_matches([' ', '"'])))
    };
    let samples: Vec<(String, String)> = characters
        .into_iter()
        .filter(|(family, _)| !family.split(',').any(is_web_font))
        .map(|(family, all)| (family.into(), all.iter().step_by(all.len().div_ceil(MAX_SAMPLE)).collect()))
        .collect();
    let resolved = engine.resolve_fonts(&samples).await?;
    Ok(samples
        .into_iter()
        .zip(resolved)
        .map(|((font_family, _), resolved)| FontUse { font_family, resolved })
        .collect())
}

/// The fonts that this machine lacks, if every cause is a box with text that the baseline drew in one of them.
pub fn missing_for(
    causes: &[Cause],
    baseline: &Snapshot,
    used: &[FontUse],
    installed: &[String],
) -> BTreeSet<String> {
    let is_missing = |name: &&String| !installed.contains(name);
    let lacking: BTreeMap<_, Vec<_>> = used
        .iter()
        .map(|it| (it.font_family.as_str(), it.resolved.iter().filter(is_missing).collect()))
        .collect();

    let mut blamed = BTreeSet::new();
    for cause in causes {
        // A style that changed is not the work of a missing font.
        let Some(start) = cause
            .before
            .as_ref()
            .filter(|_| cause.after.is_some() && cause.styles.is_empty())
            .map(|it| it.index)
        else {
            return BTreeSet::new();
        };
        let inside = baseline.boxes[start as usize + 1..].iter().take_while(|it| it.parent >= start);
        let texts = inside.chain([&baseline.boxes[start as usize]]).filter(|it| it.text != 0);
        let fonts: BTreeSet<_> = texts
            .filter_map(|it| lacking.get(baseline.style_of(it, "font-family")?))
            .flatten()
            .copied()
            .cloned()
            .collect();
        if fonts.is_empty() {
            return fonts;
        }
        blamed.extend(fonts);
    }
    blamed
}
