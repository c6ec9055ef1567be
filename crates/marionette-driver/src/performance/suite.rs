//! `webtest run --metrics`: once the suite has been judged, the tests that passed are measured.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use console::Term;
use webtest_engine::ReplayOptions;
use webtest_metrics::{Expectations, Summary};
use webtest_results::Verdict;

use super::{Bench, DashboardArgs, Effort, MAX_REPEATS, Sections, clear, print};
use crate::{
    exit::{Failure, Status},
    runner::{Event, Runner},
    suite::Case,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Metrics")]
pub struct MetricsArgs {
    /// Then measure each test that passed on the real clock, and write the raw values to this file
    #[arg(long, value_name = "FILE")]
    metrics: Option<PathBuf>,
    /// How often to start the browser for each test's metrics
    #[arg(long, value_name = "N", default_value_t = 1, requires = "metrics")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=MAX_REPEATS))]
    runs: u16,
    /// How often to load the page in each run, after one load to warm up
    #[arg(long, value_name = "N", default_value_t = 3, requires = "metrics")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=MAX_REPEATS))]
    loads: u16,
    #[command(flatten)]
    dashboards: DashboardArgs,
}

/// Follows a run, to measure its passing tests afterwards.
pub struct Metrics<'a> {
    args: &'a MetricsArgs,
    bench: Bench,
    expected: Expectations,
    replay: ReplayOptions,
    cases: Vec<Case>,
    /// Their positions.
    passed: HashSet<usize>,
}

impl MetricsArgs {
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.dashboards.expected_metrics.as_deref().into_iter()
    }

    pub fn outputs(&self) -> impl Iterator<Item = &Path> {
        self.metrics.as_deref().into_iter().chain(self.dashboards.paths())
    }

    /// `None` if no metrics are asked for.
    pub fn begin(&self, runner: &Runner, cases: &[Case]) -> Result<Option<Metrics<'_>>, Failure> {
        let Some(file) = &self.metrics else {
            let unmet =
                Failure::new("--expected-metrics, --fuchsiaperf and --perfherder need --metrics FILE");
            return if self.dashboards.is_wanted() { Err(unmet) } else { Ok(None) };
        };
        let expected = self.dashboards.expectations()?;
        let bench = Bench::begin(vec![runner.browser.clone()], file.clone())?;
        clear(self.dashboards.paths())?;
        let (replay, cases) = (runner.replay.clone(), cases.to_vec());
        Ok(Some(Metrics { args: self, bench, expected, replay, cases, passed: HashSet::new() }))
    }
}

impl Metrics<'_> {
    pub fn record(&mut self, event: &Event) {
        if let Event::Finished(judgement) = event
            && let Some(browser) = &judgement.result.browser
        {
            self.bench.identify(0, browser);
            self.passed
                .extend((judgement.result.verdict == Verdict::Pass).then_some(judgement.result.position));
        }
    }

    pub async fn measure(self) -> Result<Status, Failure> {
        let Self { args, mut bench, expected, replay, cases, passed } = self;
        let tests = cases.into_iter().filter(|case| passed.contains(&case.position));
        let effort = Effort { runs: args.runs, loads: args.loads };
        bench.measure(tests.map(|case| (case, Vec::new())).collect(), &replay, effort).await?;
        let summary = Summary::of(&bench.results);
        // The standard output may hold one of the run's reports.
        print(&Term::stderr(), &summary, Sections::TABLE);
        Ok(bench.status.max(args.dashboards.publish(&summary, &expected)?))
    }
}
