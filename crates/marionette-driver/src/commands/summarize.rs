//! `webtest summarize`.

use std::path::PathBuf;

use webtest_metrics::{Results, Summary};

use crate::{
    exit::{About, Failure, Status},
    files,
    performance::{self, DashboardArgs, Sections, ViewArgs},
    report,
};

/// Print saved metrics or A/B results again, or export them
///
/// Each run's first value, its warm-up, is dropped. Files from the same browsers are merged.
#[derive(clap::Args)]
pub struct Args {
    /// What `webtest ab` or `webtest run --metrics` wrote
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Leave out the table
    #[arg(long)]
    no_table: bool,
    /// Print every value of every run
    #[arg(long)]
    raw: bool,
    #[command(flatten)]
    views: ViewArgs,
    #[command(flatten)]
    dashboards: DashboardArgs,
}

pub async fn run(args: Args) -> Result<Status, Failure> {
    let outputs = args.views.paths().chain(args.dashboards.paths());
    let inputs = args.files.iter().chain(&args.dashboards.expected_metrics);
    report::protect(inputs.map(PathBuf::as_path), outputs.clone())?;
    let expected = args.dashboards.expectations()?;
    let merged = Results::merge(read_all(&args.files)?);
    if merged.len() > 1 && (args.dashboards.is_wanted() || args.views.paths().next().is_some()) {
        return Err(Failure::new(
            "these files are from different browsers or preferences: export each alone",
        ));
    }
    if args.dashboards.is_wanted() && merged[0].sides.len() > 1 {
        return Err(Failure::new(
            "a dashboard takes the results of `webtest run --metrics`, not of an A/B run",
        ));
    }
    performance::clear(outputs.clone())?;

    let (out, mut status) = (performance::terminal_beside(outputs), Status::Success);
    for (index, results) in merged.iter().enumerate() {
        _ = out.write_str(if index > 0 { "\n" } else { "" });
        let summary = Summary::of(results);
        performance::print(&out, &summary, Sections { table: !args.no_table, raw: args.raw });
        args.views.write(&summary)?;
        status = status.max(args.dashboards.publish(&summary, &expected)?);
    }
    Ok(status)
}

/// Runs that were counted twice would make a difference look surer than it is.
fn read_all(paths: &[PathBuf]) -> Result<Vec<Results>, Failure> {
    let mut all = Vec::new();
    for path in paths {
        let results = Results::from_json(&files::read_text(path)?).about(path.display())?;
        if results.tests.iter().any(|test| !test.rounds.is_empty()) && all.contains(&results) {
            return Err("these results were given twice").about(path.display());
        }
        all.push(results);
    }
    Ok(all)
}
