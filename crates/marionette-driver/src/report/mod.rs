//! Every report is a [`Reporter`] that listens to the one stream of events.

mod artifacts;
mod html;
mod json;
mod junit;
mod mozilla;
mod output;
mod view;
pub mod words;

use std::{
    io,
    path::{Path, PathBuf},
    time::{Instant, SystemTime},
};

pub use artifacts::Artifacts;
use chrono::{DateTime, Utc};
use webtest_engine::Judgement;
use webtest_results::{RESULTS_VERSION, Run};
pub use words::leading_causes;

pub use self::output::Output;
use self::view::View;
use crate::{
    exit::{About, Failure, Status},
    files::has_extension,
    runner::Event,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Reports")]
pub struct ReportArgs {
    /// Write the results as JSON, as they come (for any report, - is the standard output)
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write one page that shows every difference
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write a wptreport, as web-platform-tests does
    #[arg(long, value_name = "FILE")]
    wptreport: Option<PathBuf>,
    /// Write a raw mozlog, as the results come
    #[arg(long, value_name = "FILE")]
    mozlog: Option<PathBuf>,
}

type Begin = fn(Output, &Run, &[&str]) -> io::Result<Box<dyn Reporter>>;

impl ReportArgs {
    fn wanted(&self) -> impl Iterator<Item = (&Path, Begin)> {
        let all: [(_, Begin); _] = [
            (&self.json, json::begin),
            (&self.junit, junit::begin),
            (&self.wptreport, mozilla::begin_wptreport),
            (&self.mozlog, mozilla::begin_mozlog),
            (&self.html, html::begin),
        ];
        all.into_iter().filter_map(|(path, begin)| Some((path.as_deref()?, begin)))
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.wanted().map(|(path, _)| path)
    }
}

/// Refuses to write a report over a test, over one of `inputs`, or over another report.
pub fn protect<'a, 'b>(
    inputs: impl IntoIterator<Item = &'a Path>,
    reports: impl Iterator<Item = &'b Path>,
) -> Result<(), Failure> {
    let identity = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    let mut taken: Vec<_> = inputs.into_iter().map(identity).collect();
    for path in reports {
        if has_extension(path, "webtest")
            || path.ends_with("webtests.json")
            || taken.contains(&identity(path))
        {
            return Err("a report must not replace a test, an input or another report").about(path.display());
        }
        taken.push(identity(path));
    }
    Ok(())
}

trait Reporter {
    fn started(&mut self, _name: &str) -> io::Result<()> {
        Ok(())
    }

    fn finished(&mut self, _judgement: &Judgement) -> io::Result<()> {
        Ok(())
    }

    /// `run` has its tests in the order of the suite.
    fn end(self: Box<Self>, run: &Run) -> io::Result<()>;
}

/// The reports of one run. Dropping this, as an interruption does, ends them with the results so far.
pub struct Reports {
    run: Run,
    began: Instant,
    /// `None` once the reports have ended.
    view: Option<View>,
    artifacts: Option<Artifacts>,
    reporters: Vec<(PathBuf, Box<dyn Reporter>)>,
    /// An error, once something could not be written. The run and the other reports go on.
    status: Status,
}

impl Reports {
    /// Opens every report, so that a path that cannot be written is known before any test runs.
    pub fn begin(
        args: &ReportArgs,
        artifacts: Option<Artifacts>,
        plan: Run,
        names: &[&str],
    ) -> Result<Self, Failure> {
        let run = Run { version: RESULTS_VERSION, ..plan };
        let reporters = args.wanted().map(|(path, begin)| {
            let reporter = Output::create(path).and_then(|output| begin(output, &run, names));
            Ok((path.to_owned(), reporter.about(path.display())?))
        });
        let reporters = reporters.collect::<Result<_, Failure>>()?;
        let is_stdout_taken = args.wanted().any(|(path, _)| Output::is_stdout(path));
        let view = Some(View::new(run.planned, is_stdout_taken));
        Ok(Self { run, began: Instant::now(), view, artifacts, reporters, status: Status::Success })
    }

    pub fn record(&mut self, event: Event) {
        let Self { view: Some(view), reporters, status, .. } = self else { return };
        let mut complain = |view: &View, failure: Failure| *status = view.aside(|| failure.report());
        let event = match (event, &self.artifacts) {
            (Event::Finished(mut judgement), Some(artifacts)) => {
                artifacts.save(&mut judgement).unwrap_or_else(|failure| complain(view, failure));
                Event::Finished(judgement)
            }
            (event, _) => event,
        };
        reporters.retain_mut(|(path, reporter)| {
            let written = match &event {
                Event::Started(name) => reporter.started(name),
                Event::Finished(judgement) => reporter.finished(judgement),
            };
            written.about(path.display()).map_err(|failure| complain(view, failure)).is_ok()
        });
        match event {
            Event::Started(name) => view.started(name),
            Event::Finished(judgement) => {
                view.finished(&judgement.result);
                self.run.tests.push(judgement.result);
            }
        }
    }

    pub fn end(mut self) -> Status {
        self.write_endings();
        self.status.max(Status::from(&self.run))
    }

    fn write_endings(&mut self) {
        let Some(view) = self.view.take() else { return };
        self.run.seconds = self.run.seconds.max(self.began.elapsed().as_secs_f64());
        self.run.tests.sort_by_key(|test| test.position);
        view.end(&self.run);
        for (path, reporter) in self.reporters.drain(..) {
            if let Err(failure) = reporter.end(&self.run).about(path.display()) {
                self.status = failure.report();
            }
        }
    }
}

impl Drop for Reports {
    fn drop(&mut self) {
        self.write_endings();
    }
}

/// Milliseconds since 1970.
pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}

pub fn timestamp(milliseconds: u64) -> DateTime<Utc> {
    DateTime::from_timestamp_millis(milliseconds as i64).unwrap_or_default()
}
