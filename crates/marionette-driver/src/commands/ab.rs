//! `webtest ab`.

use std::{
    fs::{self, File},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use webtest_engine::{BrowserOptions, Pref, ReplayOptions, Worker};
use webtest_metrics::{MIN_RUNS, Summary, TestRuns};
use webtest_results::Verdict;

use crate::{
    exit::{About, Failure, Status},
    options::{LaunchArgs, ReplayArgs},
    performance::{self, Bench, Effort, MAX_REPEATS, Sections, ViewArgs},
    report,
    suite::{Case, SuiteArgs},
    terminal::{self, escape},
};

/// Compare the performance of two browsers, or of two sets of preferences
///
/// The sides take turns, one test at a time. A marked difference does not change the exit status.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    suite: SuiteArgs,
    /// The Firefox of side A [default: the one that is installed]
    #[arg(long, value_name = "BROWSER")]
    a: Option<PathBuf>,
    /// The Firefox of side B [default: that of side A]
    #[arg(long, value_name = "BROWSER")]
    b: Option<PathBuf>,
    /// Set a preference on side A only (repeatable)
    #[arg(long, value_name = "NAME=VALUE")]
    a_pref: Vec<Pref>,
    /// Set a preference on side B only (repeatable)
    #[arg(long, value_name = "NAME=VALUE")]
    b_pref: Vec<Pref>,
    /// How often to start each side's browser for each test
    #[arg(long, value_name = "N", default_value_t = 10)]
    #[arg(value_parser = clap::value_parser!(u16).range(MIN_RUNS as i64..=MAX_REPEATS))]
    runs: u16,
    /// How often to load the page in each run, after one load to warm up
    #[arg(long, value_name = "N", default_value_t = 3)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=MAX_REPEATS))]
    loads: u16,
    /// Where the raw runs go; a # becomes the next free number
    #[arg(long, value_name = "FILE", default_value = "ABresults#.json")]
    result_file: String,
    #[command(flatten)]
    launch: LaunchArgs,
    #[command(flatten)]
    replay: ReplayArgs,
    #[command(flatten)]
    views: ViewArgs,
}

pub async fn run(args: Args) -> Result<Status, Failure> {
    let outputs = args.views.paths().chain([Path::new(&args.result_file)]);
    report::protect(args.suite.sources().iter().map(Path::new), outputs)?;
    let side = |program: Option<&PathBuf>, prefs: &[Pref]| {
        let mut browser = args.launch.options(program.cloned());
        browser.prefs.extend_from_slice(prefs);
        performance::describe(&browser).map(|_| browser)
    };
    let browsers =
        [side(args.a.as_ref(), &args.a_pref)?, side(args.b.as_ref().or(args.a.as_ref()), &args.b_pref)?];
    let (replay, cases) = (args.replay.options()?, args.suite.cases().await?);
    performance::clear(args.views.paths())?;
    let file = claim(&args.result_file).about(&args.result_file)?;

    let mut bench = Bench::begin(browsers.to_vec(), file.clone())?;
    let tests = compare_layouts(&mut bench, browsers, cases, &replay).await;
    bench.measure(tests, &replay, Effort { runs: args.runs, loads: args.loads }).await?;

    let (summary, out) = (Summary::of(&bench.results), performance::terminal_beside(args.views.paths()));
    performance::print(&out, &summary, Sections::TABLE);
    _ = out.write_line(&format!("The raw runs are in {}.", escape(file.display())));
    args.views.write(&summary)?;
    Ok(bench.status.max(if summary.rows.is_empty() { Status::Error } else { Status::Success }))
}

/// Creates the file with the first free number for the `#` in its name, so that no other run takes it.
fn claim(pattern: &str) -> io::Result<PathBuf> {
    let Some((start, end)) =
        pattern.rsplit_once('#').filter(|(_, end)| !end.contains(std::path::is_separator))
    else {
        return Ok(pattern.into());
    };
    Path::new(pattern).parent().map_or(Ok(()), fs::create_dir_all)?;
    let attempt = |number: u64| {
        let path = PathBuf::from(format!("{start}{number}{end}"));
        match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => None,
            created => Some(created.map(|_| path)),
        }
    };
    (1..).find_map(attempt).expect("the numbers do not run out")
}

/// Replays each test on both sides as a run would. Gives those that both can load, with their warnings.
async fn compare_layouts(
    bench: &mut Bench,
    browsers: [BrowserOptions; 2],
    cases: Vec<Case>,
    replay: &ReplayOptions,
) -> Vec<(Case, Vec<String>)> {
    let (progress, mut workers) = (terminal::progress(cases.len()), browsers.map(Worker::new));
    let mut tests = Vec::new();
    for case in cases {
        progress.set_message(escape(&case.name));
        let outcome = match case.reason_to_skip(&workers[0].options().expected()) {
            Some(reason) => Err((reason, Status::Success)),
            None => layout_warning(bench, &mut workers, &case, &case.options(replay)).await,
        };
        match outcome {
            Ok(warning) => tests.push((case, Vec::from_iter(warning))),
            Err((why, status)) => {
                bench.give_up(TestRuns { name: case.name, ..TestRuns::default() }, why, status)
            }
        }
        progress.inc(1);
    }
    for worker in workers {
        worker.close().await;
    }
    tests
}

/// Judges B against a baseline that A makes.
async fn layout_warning(
    bench: &mut Bench,
    [a, b]: &mut [Worker; 2],
    case: &Case,
    options: &ReplayOptions,
) -> Result<Option<String>, (String, Status)> {
    let mut archive = case.open().await.map_err(|failure| (failure.to_string(), Status::Error))?;
    let made = a.rebaseline(&mut archive, options).await;
    made.map_err(|error| (format!("{error}, on side A"), error.verdict().into()))?;
    let result = b.judge(&archive, options).await.result;
    if let (Some(baseline), Some(browser)) = (&result.baseline, &result.browser) {
        bench.identify(0, &baseline.browser);
        bench.identify(1, browser);
    }
    let message = result.message.clone().unwrap_or_default();
    match result.verdict {
        Verdict::Pass => Ok(None),
        Verdict::Fail => {
            let how = report::leading_causes(&result).next().unwrap_or(message);
            Ok(Some(format!("A and B laid the page out differently, so their work may differ. {how}")))
        }
        verdict => Err((format!("{message}, on side B"), verdict.into())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_result_file_takes_the_next_free_number() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        let claimed = |name: &str| claim(at(name).to_str().unwrap()).unwrap();
        assert_eq!(
            [claimed("new/AB#.json"), claimed("new/AB#.json")],
            [at("new/AB1.json"), at("new/AB2.json")]
        );
        assert_eq!(claimed("c#/AB.json"), at("c#/AB.json"));
    }
}
