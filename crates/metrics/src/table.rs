//! A summary as cells for people, and as tab-separated text for a spreadsheet.

use csv::{QuoteStyle, WriterBuilder};

use crate::{Row, Series, Summary};

/// The titles of the columns of [`cells`].
pub fn titles(summary: &Summary) -> Vec<String> {
    let mut titles = vec!["Metric".to_owned()];
    for letter in summary.results.letters() {
        titles.extend([format!("Average {letter}").trim_end().into(), "Noise".into()]);
    }
    if summary.results.sides.len() == 2 {
        titles.extend(["Speed-up", "95% interval", ""].map(String::from));
    }
    titles
}

pub fn cells(row: &Row) -> Vec<String> {
    let or_dash = |cell: Option<String>| cell.unwrap_or("-".into());
    let mut cells = vec![row.metric.to_string()];
    for series in row.sides.iter().map(Option::as_ref) {
        cells.push(or_dash(series.map(|it| row.metric.show(it.average))));
        cells.push(or_dash(series.and_then(|it| it.noise).map(|noise| format!("{noise:.1}%"))));
    }
    if row.sides.len() == 2 {
        cells.push(or_dash(row.speed_up.map(|it| format!("{:.2}x", it.ratio))));
        cells.push(or_dash(row.speed_up.map(|it| format!("{:.2} to {:.2}", it.low, it.high))));
        cells.push(row.mark().into());
    }
    cells
}

/// Every value of a row, a line for each side. A run's warm-up is in brackets.
pub fn raw(summary: &Summary, row: &Row) -> Vec<String> {
    let value = |(index, load): (usize, &crate::Sample)| {
        let value = load.get(&row.metric).map_or("-".into(), |&value| rounded(value));
        if index == 0 { format!("({value})") } else { value }
    };
    let line = |(side, letter): (usize, &&str)| {
        let runs = row.test.rounds.iter().filter_map(|round| round.get(side));
        let runs = runs.map(|run| Vec::from_iter(run.loads.iter().enumerate().map(value)).join(" "));
        let title = format!("{} in {} {letter}", row.metric, row.metric.unit());
        format!("{}: {}", title.trim_end(), Vec::from_iter(runs).join("; "))
    };
    summary.results.letters().iter().enumerate().map(line).collect()
}

/// A line for each row, with numbers in the stored units.
pub fn tsv(summary: &Summary) -> Vec<u8> {
    let is_ab = summary.results.sides.len() == 2;
    let mut titles = ["Test", "Metric", "Unit"].map(String::from).to_vec();
    for letter in summary.results.letters() {
        titles.extend(["Runs", "Average", "Noise %"].map(|it| format!("{letter} {it}").trim_start().into()));
    }
    if is_ab {
        titles.extend(["Speed-up", "95% low", "95% high", "Mark"].map(String::from));
    }
    titles.push("Warnings".into());

    let record = |row: &Row| {
        let number = |value: Option<f64>| value.map(rounded).unwrap_or_default();
        let mut cells = vec![as_text(&row.test.name), row.metric.to_string(), row.metric.unit().into()];
        for series in row.sides.iter().map(Option::as_ref) {
            let figures = |it: &Series| [Some(it.values.len() as f64), Some(it.average), it.noise];
            cells.extend(series.map(figures).unwrap_or_default().map(number));
        }
        if is_ab {
            let figures = row.speed_up.map(|it| [it.ratio, it.low, it.high].map(Some));
            cells.extend(figures.unwrap_or_default().map(number));
            cells.push(row.mark().into());
        }
        cells.push(as_text(&row.test.warnings.join(" ")));
        cells
    };
    // Quotes keep a cell whole where a spreadsheet also splits at commas.
    let mut writer =
        WriterBuilder::new().delimiter(b'\t').quote_style(QuoteStyle::NonNumeric).from_writer(Vec::new());
    for cells in [titles].into_iter().chain(summary.rows.iter().map(record)) {
        writer.write_record(cells).expect("all records have the same length");
    }
    writer.into_inner().expect("memory can be written")
}

/// Behind an apostrophe, no spreadsheet sees a formula, a number or a date.
fn as_text(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("'{}", text.escape_debug()) }
}

fn rounded(value: f64) -> String {
    ((value * 1e3).round() / 1e3).to_string()
}
