//! `webtest merge`.

use std::{
    collections::{BTreeSet, HashSet},
    path::{Path, PathBuf},
};

use serde::Deserialize;
use webtest_engine::Judgement;
use webtest_results::{RESULTS_VERSION, Run, TestResult};

use crate::{
    exit::{About, Failure, Status},
    files,
    report::{self, Artifacts, ReportArgs, Reports},
    runner::Event,
};

/// Join the results of several runs or shards, and report them as one run
///
/// The exit status is that of the joined run. A missing shard is an error.
#[derive(clap::Args)]
pub struct Args {
    /// Files that `webtest run --json` wrote
    #[arg(value_name = "RESULTS", required = true)]
    files: Vec<PathBuf>,
    /// The folder with the artifacts of all the runs, which gives --html its screenshots
    #[arg(long, value_name = "DIR")]
    artifacts: Option<PathBuf>,
    #[command(flatten)]
    reports: ReportArgs,
}

pub async fn run(args: Args) -> Result<Status, Failure> {
    report::protect(args.files.iter().map(PathBuf::as_path), args.reports.paths())?;
    let artifacts = args.artifacts.as_deref().map(Artifacts::open).transpose()?;
    let read = |path: &PathBuf| read(path).unwrap_or_else(|failure| lost(path.display(), failure));
    let mut joined = join(args.files.iter().map(read).collect())?;
    let tests = std::mem::take(&mut joined.tests);
    let names: Vec<_> = tests.iter().map(|test| test.name.as_str()).collect();
    let mut reports = Reports::begin(&args.reports, None, joined, &names)?;
    let mut status = Status::Success;
    for mut result in tests {
        let mut screenshots = None;
        if let (Some(artifacts), Some(folder)) = (&artifacts, &mut result.artifacts) {
            *folder = artifacts.folder(&result.name);
            screenshots =
                artifacts.screenshots(&result.name).map_err(|it| status = it.report()).ok().flatten();
        }
        reports.record(Event::Started(result.name.clone()));
        reports.record(Event::Finished(Box::new(Judgement { result, screenshots, logs: Vec::new() })));
    }
    Ok(reports.end().max(status))
}

fn read(path: &Path) -> Result<Run, Failure> {
    #[derive(Deserialize)]
    struct Version {
        version: u32,
    }
    let text = files::read_text(path)?;
    let subject = format!("{}: these are not the results of a run", path.display());
    match serde_json::from_str(&text).about(&subject)? {
        Version { version: ..=RESULTS_VERSION } => serde_json::from_str(&text).about(subject),
        _ => Err("a newer webtest wrote these results: upgrade webtest").about(path.display()),
    }
}

/// A run of one error, which stands in for results that are missing.
fn lost(name: impl ToString, why: impl ToString) -> Run {
    let (name, message) = (name.to_string(), Some(why.to_string()));
    let test = TestResult { name, message, position: usize::MAX, ..TestResult::default() };
    Run { planned: 1, tests: vec![test], ..Run::default() }
}

fn join(mut runs: Vec<Run>) -> Result<Run, Failure> {
    runs.extend(missing_shards(&runs));
    let is_sharded = runs.iter().any(|run| run.shard.is_some());
    let mut joined = Run {
        started_at: runs.iter().map(|run| run.started_at).filter(|&time| time > 0).min().unwrap_or_default(),
        seconds: runs.iter().map(|run| run.seconds).fold(0.0, f64::max),
        planned: runs.iter().map(|run| run.planned.max(run.tests.len())).fold(0, usize::saturating_add),
        ..Run::default()
    };
    for mut run in runs {
        run.tests.sort_by_key(|test| test.position);
        joined.tests.append(&mut run.tests);
    }
    if is_sharded {
        joined.tests.sort_by_key(|test| test.position);
    }
    let mut names = HashSet::new();
    for (position, test) in joined.tests.iter_mut().enumerate() {
        test.position = position;
        if !names.insert(test.name.clone()) {
            return Err("this test has two results: is a file or a shard given twice?").about(&test.name);
        }
    }
    Ok(joined)
}

fn missing_shards(runs: &[Run]) -> Option<Run> {
    /// How many of them are named.
    const NAMED: usize = 20;
    let count = runs.iter().filter_map(|run| run.shard).map(|shard| shard.count).max()?;
    let shards = runs.iter().filter_map(|run| run.shard).filter(|shard| shard.count == count);
    let given: BTreeSet<_> = shards.map(|shard| shard.index).collect();
    let missing = (1..=count).filter(|index| !given.contains(index)).take(NAMED);
    let missing: Vec<_> = missing.map(|index| format!("{index}/{count}")).collect();
    (!missing.is_empty())
        .then(|| lost("missing shards", format!("no results for shard {}", missing.join(", "))))
}
