//! Metrics in the terminal.

use console::{Term, style};
use webtest_metrics::{Row, Summary, table};

use crate::terminal::{count, escape};

/// What is printed besides the browsers, the warnings and the conclusion.
#[derive(Clone, Copy)]
pub struct Sections {
    pub table: bool,
    pub raw: bool,
}

impl Sections {
    pub const TABLE: Self = Self { table: true, raw: false };
}

pub fn print(out: &Term, summary: &Summary, sections: Sections) {
    let say = |line: String| _ = out.write_line(&line);
    summary.heading().into_iter().map(escape).for_each(say);
    for rows in summary.by_test().filter(|_| sections.table || sections.raw) {
        let test = rows[0].test;
        say(format!("\n{} ({})", style(escape(&test.name)).bold(), count(test.rounds.len(), "run")));
        if sections.table {
            aligned(summary, rows).for_each(say);
        }
        if sections.raw {
            rows.iter().flat_map(|row| table::raw(summary, row)).for_each(|line| say(format!("  {line}")));
        }
    }
    for warning in summary.warnings() {
        say(format!("\n{} {}", style("warning:").yellow().bold(), escape(warning)));
    }
    summary.conclusion().into_iter().for_each(|line| say(format!("\n{line}")));
}

/// The lines of one test's table. Its cells are all ASCII.
fn aligned(summary: &Summary, rows: &[Row]) -> impl Iterator<Item = String> {
    let lines: Vec<_> = [table::titles(summary)].into_iter().chain(rows.iter().map(table::cells)).collect();
    let width = |column: usize| lines.iter().map(|cells| cells[column].len()).max().unwrap_or_default();
    let widths: Vec<_> = (0..lines[0].len()).map(width).collect();
    let marks = [""].into_iter().chain(rows.iter().map(Row::mark));
    lines.into_iter().zip(marks).map(move |(cells, mark)| {
        let padded = cells.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| match column {
            0 => format!("  {cell:<width$}"),
            _ => format!("  {cell:>width$}"),
        });
        let line = padded.collect::<String>().trim_end().to_owned();
        if mark.is_empty() { line } else { style(line).bold().to_string() }
    })
}
