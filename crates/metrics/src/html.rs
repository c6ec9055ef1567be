//! A summary as one page with no script.

use std::fmt::Write;

use html_escape::encode_text;

use crate::{Summary, plot, table};

pub fn report(summary: &Summary) -> String {
    let mut page = include_str!("head.html").to_owned();
    for line in summary.heading().into_iter().chain(summary.conclusion()) {
        _ = writeln!(page, "<p>{}</p>", encode_text(&line));
    }
    for warning in summary.warnings() {
        _ = writeln!(page, r#"<p class="warning">Warning: {}</p>"#, encode_text(&warning));
    }
    let titles = table::titles(summary).join("<th>");
    for rows in summary.by_test() {
        _ = writeln!(page, "<h2>{}</h2>", encode_text(&rows[0].test.name));
        _ = writeln!(page, "<table><tr><th>{titles}<th>Runs, middle half and average");
        for row in rows {
            let class = if row.mark().is_empty() { "" } else { r#" class="marked""# };
            let plot = plot::svg(row, summary.results.letters());
            _ = writeln!(page, "<tr{class}><td>{}<td>{plot}", table::cells(row).join("<td>"));
        }
        page += "</table>\n";
    }
    page
}
