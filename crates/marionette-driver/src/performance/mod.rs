//! Measures tests on the real clock, one at a time, and tells the results.

mod outputs;
mod print;
mod suite;

use std::path::PathBuf;

use indicatif::ProgressBar;
pub use outputs::{DashboardArgs, ViewArgs, clear, terminal_beside};
pub use print::{Sections, print};
pub use suite::MetricsArgs;
use webtest_engine::{BrowserOptions, ReplayOptions, find_browser, time_run};
use webtest_format::{Browser, write_atomically};
use webtest_metrics::{Results, Run, Side, TestRuns};

use crate::{
    exit::{About, Failure, Status},
    report::Output,
    suite::Case,
    terminal::{self, escape},
};

/// How many runs or loads may be asked for.
pub const MAX_REPEATS: i64 = 1000;

/// Measures one browser or two. The file always holds every round that has ended.
pub struct Bench {
    pub results: Results,
    /// The worst that has happened to a test.
    pub status: Status,
    browsers: Vec<BrowserOptions>,
    file: PathBuf,
}

/// How much is measured of each test.
#[derive(Clone, Copy)]
pub struct Effort {
    /// Starts of each browser.
    pub runs: u16,
    /// In each run, besides the warm-up.
    pub loads: u16,
}

pub fn describe(browser: &BrowserOptions) -> Result<Side, Failure> {
    let program = find_browser(browser.program.as_deref()).map_err(Failure::new)?;
    let prefs = browser.prefs.iter().map(ToString::to_string).collect();
    Ok(Side { browser: String::new(), program: program.display().to_string(), prefs })
}

impl Bench {
    /// Writes the file at once, so that an earlier one is never taken for this one.
    pub fn begin(browsers: Vec<BrowserOptions>, file: PathBuf) -> Result<Self, Failure> {
        if Output::is_stdout(&file) || file.exists() && !file.is_file() {
            return Err("the raw results need a regular file").about(file.display());
        }
        let results = Results::new(browsers.iter().map(describe).collect::<Result<_, _>>()?);
        let bench = Self { results, status: Status::Success, browsers, file };
        bench.save().map(|()| bench)
    }

    pub fn identify(&mut self, side: usize, browser: &Browser) {
        self.results.sides[side].browser = format!("{} {}", browser.engine, browser.version);
    }

    /// Notes a test that cannot be measured, or measured no further.
    pub fn give_up(&mut self, mut test: TestRuns, why: impl std::fmt::Display, status: Status) {
        test.warnings.push(format!("Could not be measured: {why}"));
        self.results.tests.push(test);
        self.status = self.status.max(status);
    }

    /// Measures each test, and keeps the warnings that it comes with.
    pub async fn measure(
        &mut self,
        tests: Vec<(Case, Vec<String>)>,
        replay: &ReplayOptions,
        effort: Effort,
    ) -> Result<(), Failure> {
        let progress = terminal::progress(tests.len() * usize::from(effort.runs));
        for (case, warnings) in tests {
            progress.set_message(escape(&case.name));
            self.results.tests.push(TestRuns { name: case.name.clone(), warnings, rounds: Vec::new() });
            if let Some((why, status)) = self.rounds(&case, &case.options(replay), effort, &progress).await? {
                let test = self.results.tests.pop().expect("it was just added");
                self.give_up(test, why, status);
            }
        }
        self.save()
    }

    /// Adds rounds to the last test. Gives the reason, if they end early.
    async fn rounds(
        &mut self,
        case: &Case,
        options: &ReplayOptions,
        effort: Effort,
        progress: &ProgressBar,
    ) -> Result<Option<(String, Status)>, Failure> {
        let archive = match case.open().await {
            Ok(archive) => archive,
            Err(failure) => return Ok(Some((failure.to_string(), Status::Error))),
        };
        let mut order: Vec<_> = (0..self.browsers.len()).collect();
        for _ in 0..effort.runs {
            let mut round = vec![Run::default(); order.len()];
            for &side in &order {
                round[side] =
                    match time_run(&self.browsers[side], &archive, options, effort.loads.into()).await {
                        Ok(run) => run,
                        Err(error) => {
                            let why = format!("{error}, in {}", self.results.sides[side]);
                            return Ok(Some((why, error.verdict().into())));
                        }
                    };
            }
            // The sides take turns to go first, so that a drift in the machine's speed favours neither.
            order.reverse();
            self.results.tests.last_mut().expect("the caller added it").rounds.push(round);
            self.save()?;
            progress.inc(1);
        }
        Ok(None)
    }

    fn save(&self) -> Result<(), Failure> {
        write_atomically(&self.file, self.results.to_json().as_bytes()).about(self.file.display())
    }
}
