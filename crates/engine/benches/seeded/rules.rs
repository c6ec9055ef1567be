//! Draws one CSS rule for one element of a page.

use fastrand::Rng;
use webtest_format::{Flags, LayoutBox, Snapshot};

pub const FAMILIES: [&str; 8] = ["size", "spacing", "position", "font", "display", "opacity", "flex", "grid"];

pub struct Rule {
    pub family: &'static str,
    /// The element's index in the baseline.
    pub element: u32,
    pub css: String,
}

/// Any family is as likely as another, and so is any element of the top document that it applies to.
pub fn draw(page: &Snapshot, rng: &mut Rng) -> Option<Rule> {
    let family = rng.choice(FAMILIES)?;
    let display = |it: &LayoutBox| page.style_of(it, "display").unwrap_or_default();
    let parent = |it: &LayoutBox| &page.boxes[it.parent as usize];
    let is_element = |it: &LayoutBox| !page.str(it.tag).starts_with('#');
    let mut children = vec![0; page.boxes.len()];
    page.boxes.iter().filter(|it| is_element(it)).for_each(|it| children[it.parent as usize] += 1);
    let applies = |index: usize| {
        let it = &page.boxes[index];
        let shown = it.rect.width > 0.0 && it.rect.height > 0.0 && !it.flags.has(Flags::UNSTABLE);
        is_element(it)
            && shown
            && match family {
                "size" => display(it) != "inline" || matches!(page.str(it.tag), "img" | "svg" | "canvas"),
                "flex" => display(it).ends_with("flex") || display(parent(it)).ends_with("flex"),
                "grid" => display(it).ends_with("grid") || (display(it) == "block" && children[index] > 1),
                _ => true,
            }
    };
    let candidates: Vec<_> = (0..page.boxes.len()).filter(|&index| applies(index)).collect();
    let index = rng.choice(candidates)?;
    let (selector, within) = layout_diff::selector(page, index as u32);

    let it = &page.boxes[index];
    let px = rng.u32(4..=40);
    let side = rng.choice(["top", "right", "bottom", "left"])?;
    let scale = rng.choice([0.5, 0.75, 1.25, 1.5])?;
    let [width, height] = [it.rect.width, it.rect.height].map(|size| (size * scale).round());
    let options = match family {
        "size" => vec![
            format!("width: {width}px"),
            format!("height: {height}px"),
            format!("max-width: {}px", (it.rect.width * 0.6).round()),
            format!("min-height: {}px", it.rect.height.round() + px as f32),
        ],
        "spacing" => vec![
            format!("margin-{side}: {px}px"),
            format!("margin: {px}px"),
            format!("padding-{side}: {px}px"),
            format!("padding: {px}px"),
            format!("border-{side}: {}px solid", px / 4),
        ],
        "position" => vec![
            format!("position: relative; {side}: {px}px"),
            format!("transform: translate({px}px, {}px)", px / 2),
            "position: absolute".into(),
            "float: right".into(),
            "text-align: right".into(),
        ],
        "font" => vec![
            format!("font-size: {}px", 8 + px / 2),
            format!("line-height: {}px", 12 + px),
            format!("letter-spacing: {}px", 1 + px / 16),
            "font-weight: 900".into(),
            "font-style: italic".into(),
            "font-family: monospace".into(),
        ],
        "display" => {
            ["none", "block", "inline", "inline-block", "flex"].map(|it| format!("display: {it}")).into()
        }
        "opacity" => vec!["opacity: 0".into(), "opacity: 0.5".into(), "visibility: hidden".into()],
        "flex" if display(it).ends_with("flex") => vec![
            "flex-direction: column".into(),
            "flex-direction: row-reverse".into(),
            "justify-content: flex-end".into(),
            "align-items: flex-end".into(),
            format!("gap: {px}px"),
        ],
        "flex" => vec![
            "flex-grow: 3".into(),
            format!("flex: 0 0 {width}px"),
            "order: 9".into(),
            "align-self: flex-end".into(),
        ],
        _ => vec![
            "display: grid; grid-template-columns: 1fr 2fr".into(),
            format!("display: grid; gap: {px}px"),
            "display: grid; grid-auto-flow: column".into(),
        ],
    };
    let css = format!("{selector} {{ {} !important }}", rng.choice(options)?.replace(';', " !important;"));
    within.is_empty().then_some(Rule { family, element: index as u32, css })
}
