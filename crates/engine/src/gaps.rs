//! Leaves out of a snapshot what an engine cannot measure.

use webtest_format::{Browser, Gap, LayoutBox, Snapshot, TEXT};
use webtest_protocol::Reading;

/// The snapshot as a browser with these gaps would have taken it.
pub fn leave_out(snapshot: Snapshot, gaps: &[Gap]) -> Snapshot {
    leave_out_of(Reading { snapshot, ..Reading::default() }, gaps).snapshot
}

/// The same for a reading, whose facts move to the nearest box that stays.
pub fn leave_out_of(mut reading: Reading, gaps: &[Gap]) -> Reading {
    let snapshot = &mut reading.snapshot;
    let (no_text, no_svg) = (gaps.contains(&Gap::Text), gaps.contains(&Gap::Svg));
    if !no_text && !no_svg {
        return reading;
    }
    let all = std::mem::take(&mut snapshot.boxes);
    // For each box its new index, or `None` if it is left out.
    let mut places: Vec<Option<u32>> = Vec::with_capacity(all.len());
    let mut own_texts: Vec<Vec<u32>> = Vec::new();
    for it in &all {
        let place = |index: u32| places.get(index as usize).copied().unwrap_or(Some(0));
        let in_svg = no_svg && snapshot.str(all[it.parent as usize].tag) == "svg";
        let kept = match place(it.parent).filter(|_| !in_svg) {
            Some(parent) if no_text && snapshot.str(it.tag) == TEXT => {
                own_texts[parent as usize].push(it.text);
                None
            }
            Some(parent) => {
                Some(LayoutBox { parent, dom_parent: place(it.dom_parent).unwrap_or(parent), ..*it })
            }
            None => None,
        };
        places.push(kept.map(|_| snapshot.boxes.len() as u32));
        own_texts.extend(kept.map(|_| Vec::new()));
        snapshot.boxes.extend(kept);
    }
    for (index, texts) in own_texts.iter().enumerate().filter(|(_, texts)| !texts.is_empty()) {
        let joined = Vec::from_iter(texts.iter().map(|&text| snapshot.str(text))).join(" ");
        snapshot.boxes[index].text = snapshot.strings.len() as u32;
        snapshot.strings.push(joined);
    }
    for (index, it) in all.iter().enumerate() {
        places[index] = places[index].or(places[it.parent as usize]);
    }
    for fact in reading.facts.values_mut().flatten() {
        fact.place = places[fact.place as usize].unwrap_or(0);
    }
    reading
}

/// Says what a browser's gaps leave out of a comparison.
pub fn note(Browser { engine, version, gaps, .. }: &Browser) -> Option<String> {
    let parts = gaps.iter().filter_map(|gap| match gap {
        Gap::Text => Some("where text sits inside its element"),
        Gap::Svg => Some("the shapes inside SVG"),
        Gap::Scrollbars => None,
    });
    let parts = Some(Vec::from_iter(parts).join(", and ")).filter(|it| !it.is_empty())?;
    Some(format!("Left out, because {engine} {version} cannot measure it: {parts}."))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From each box's parent, tag and text.
    fn snapshot(boxes: &[(u32, &str, &str)]) -> Snapshot {
        let mut snapshot =
            Snapshot { strings: vec![String::new()], styles: vec![vec![]], ..Snapshot::default() };
        for &(parent, tag, text) in boxes {
            let at = snapshot.strings.len() as u32;
            snapshot.strings.extend([tag.into(), text.into()]);
            snapshot.boxes.push(LayoutBox {
                parent,
                dom_parent: parent,
                tag: at,
                text: at + 1,
                ..Default::default()
            });
        }
        snapshot
    }

    fn outline(snapshot: &Snapshot) -> Vec<(u32, &str, &str)> {
        assert!(snapshot.is_sound());
        snapshot.boxes.iter().map(|it| (it.parent, snapshot.str(it.tag), snapshot.str(it.text))).collect()
    }

    #[test]
    fn text_moves_to_its_element_and_an_svg_is_emptied() {
        let page = snapshot(&[
            (0, "#document", ""),
            (0, "p", ""),
            (1, TEXT, "One"),
            (1, "svg", ""),
            (3, "text", ""),
            (4, TEXT, "Label"),
            (1, "b", ""),
            (6, TEXT, "Bold"),
            (1, TEXT, "two"),
        ]);
        let gaps = [Gap::Text, Gap::Svg];
        let left = leave_out(page.clone(), &gaps);
        assert_eq!(
            outline(&left),
            [(0, "#document", ""), (0, "p", "One two"), (1, "svg", ""), (1, "b", "Bold")]
        );
        assert_eq!(leave_out(left.clone(), &gaps), left);
        assert_eq!(leave_out(page.clone(), &[Gap::Svg]).boxes.len(), 7);
        assert_eq!(leave_out(page.clone(), &[Gap::Scrollbars]), page);
    }
}
