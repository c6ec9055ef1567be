//! Tells when a baseline would check next to nothing.

use webtest_format::{Flags, Snapshot};

use crate::Measured;

/// The share of a baseline's boxes that may be unstable.
const MAX_UNSTABLE: f64 = 0.05;

/// Why a broken page would pass against these snapshots.
pub fn flaw(snapshots: &[Snapshot]) -> Option<String> {
    if snapshots.iter().any(is_blank) {
        return Some("The page is blank.".into());
    }
    let Measured { boxes, unstable } = Measured::of(snapshots);
    (unstable as f64 > MAX_UNSTABLE * boxes as f64)
        .then(|| "Too much of the page differs from one replay to the next, and would go unchecked.".into())
}

/// Whether nothing but the canvas is painted.
fn is_blank(snapshot: &Snapshot) -> bool {
    const PAINTERS: &[&str] = &[
        "img", "svg", "canvas", "video", "iframe", "object", "embed", "input", "button", "select",
        "textarea", "progress", "meter",
    ];
    const NO_PAINT: &[(&str, &[&str])] = &[
        ("background-color", &["rgba(0, 0, 0, 0)"]),
        ("background-image", &["none"]),
        ("border-width", &["0px"]),
        ("::before", &["none", "normal"]),
        ("::after", &["none", "normal"]),
    ];
    !snapshot.boxes.iter().any(|it| {
        let tag = snapshot.str(it.tag);
        let styled = NO_PAINT
            .iter()
            .any(|(name, blanks)| snapshot.style_of(it, name).is_some_and(|value| !blanks.contains(&value)));
        let shown = !it.flags.has(Flags::BOXLESS) && it.rect.width > 0.0 && it.rect.height > 0.0;
        shown && (it.text != 0 || PAINTERS.contains(&tag) || styled && !matches!(tag, "html" | "body"))
    })
}
