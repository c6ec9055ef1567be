//! The distribution of a row's runs, as SVG.

use std::fmt::Write;

use statrs::statistics::{Data, OrderStatistics, Statistics};

use crate::Row;

const WIDTH: f64 = 320.0;
/// Room for a side's letter on the left, and for half a dot on the right.
const MARGIN: f64 = 18.0;
/// The height of each side's lane, and of the scale's labels.
const LANE: usize = 20;

/// Each side has a lane, with a dot for each run, a box between the quartiles and a bar at the average.
pub fn svg(row: &Row, letters: &[&str]) -> String {
    let values = || row.sides.iter().flatten().flat_map(|series| &series.values);
    let (least, most) = (Statistics::min(values()), Statistics::max(values()));
    let x = |value: f64| {
        let share = if most > least { (value - least) / (most - least) } else { 0.5 };
        (MARGIN + share * (WIDTH - 2.0 * MARGIN)).round()
    };
    let axis = LANE * row.sides.len();
    let [from, to] = [least, most].map(|value| row.metric.show(value));
    let mut svg = format!(
        r#"<svg width="{WIDTH}" height="{}" role="img" aria-label="Runs from {from} to {to}">"#,
        axis + LANE
    );

    for (side, (series, letter)) in row.sides.iter().zip(letters).enumerate() {
        let Some(series) = series else { continue };
        let mut data = Data::new(series.values.clone());
        let (left, right) = (x(data.lower_quartile()), x(data.upper_quartile()));
        _ = write!(svg, r#"<g class="side{side}" transform="translate(0 {})">"#, side * LANE);
        _ = write!(svg, r#"<text y="14">{letter}</text>"#);
        _ = write!(svg, r#"<rect x="{left}" y="3" width="{}" height="14"/>"#, right - left);
        for &value in &series.values {
            let title = row.metric.show(value);
            _ = write!(svg, r#"<circle cx="{}" cy="10" r="3"><title>{title}</title></circle>"#, x(value));
        }
        _ = write!(svg, r#"<path d="M{} 1v18"/></g>"#, x(series.average));
    }

    let (end, baseline) = (WIDTH - MARGIN, axis + 14);
    _ = write!(svg, r#"<path class="axis" d="M{MARGIN} {axis}H{end}"/>"#);
    _ = write!(svg, r#"<text x="{MARGIN}" y="{baseline}">{from}</text>"#);
    svg + &format!(r#"<text x="{end}" y="{baseline}" text-anchor="end">{to}</text></svg>"#)
}
