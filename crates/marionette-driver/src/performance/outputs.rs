//! The files that metrics are written to, for people and for dashboards.

use std::{
    env,
    io::Write,
    path::{Path, PathBuf},
};

use console::Term;
use webtest_format::write_atomically;
use webtest_metrics::{Expectations, Summary, export, html, table};

use crate::{
    exit::{About, Failure, Status},
    files,
    report::Output,
    terminal::{self, escape},
};

const DEST_DIR: &str = "WEBTEST_EXPECTED_METRIC_NAMES_DEST_DIR";

#[derive(clap::Args)]
#[command(next_help_heading = "Reports")]
pub struct ViewArgs {
    /// Write tab-separated text for a spreadsheet (- is the standard output)
    #[arg(long, value_name = "FILE")]
    tsv: Option<PathBuf>,
    /// Write one page with the tables and plots of the distributions
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl ViewArgs {
    pub fn paths(&self) -> impl Iterator<Item = &Path> + Clone {
        [&self.tsv, &self.html].into_iter().filter_map(Option::as_deref)
    }

    pub fn write(&self, summary: &Summary) -> Result<(), Failure> {
        write(&self.tsv, || table::tsv(summary))?;
        write(&self.html, || html::report(summary).into())
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Metrics")]
pub struct DashboardArgs {
    /// Fail unless the metrics have the names that this file lists
    ///
    /// If WEBTEST_EXPECTED_METRIC_NAMES_DEST_DIR names a folder, an updated file is written there instead.
    #[arg(long, value_name = "FILE")]
    pub expected_metrics: Option<PathBuf>,
    /// Write the metrics as fuchsiaperf JSON
    #[arg(long, value_name = "FILE")]
    fuchsiaperf: Option<PathBuf>,
    /// Write the metrics as Perfherder JSON
    #[arg(long, value_name = "FILE")]
    perfherder: Option<PathBuf>,
    /// The framework that Perfherder is to file them under
    #[arg(long, value_name = "NAME", default_value = "webtest", requires = "perfherder")]
    perfherder_framework: String,
}

impl DashboardArgs {
    pub fn is_wanted(&self) -> bool {
        self.expected_metrics.is_some() || self.paths().next().is_some()
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> + Clone {
        [&self.fuchsiaperf, &self.perfherder].into_iter().filter_map(Option::as_deref)
    }

    /// An update may be the file's first version.
    pub fn expectations(&self) -> Result<Expectations, Failure> {
        match self.expected_metrics.as_deref().filter(|path| path.exists() || dest_dir().is_none()) {
            Some(path) => Expectations::parse(&files::read_text(path)?).about(path.display()),
            None => Ok(Expectations::default()),
        }
    }

    /// Exports the metrics, unless their names are not as expected.
    pub fn publish(&self, summary: &Summary, expected: &Expectations) -> Result<Status, Failure> {
        let tell = |line: String| _ = Term::stderr().write_line(&escape(line));
        if let Some(path) = &self.expected_metrics {
            let names = export::names(summary);
            let difference = expected.difference(&names);
            if let Some(folder) = dest_dir() {
                let updated = folder.join(path.file_name().unwrap_or_default());
                write_atomically(&updated, expected.updated(&names).as_bytes()).about(updated.display())?;
                tell(format!("Wrote the names of the metrics to {}.", updated.display()));
            } else if !difference.is_empty() {
                terminal::error(format!("the metrics are not those that {} lists", path.display()));
                difference.into_iter().for_each(tell);
                tell(format!("If that is intended, set {DEST_DIR} to the file's folder and run this again."));
                return Ok(Status::Failed);
            }
        }
        let (values, framework) = (expected.values, &self.perfherder_framework);
        write(&self.fuchsiaperf, || format!("{:#}\n", export::fuchsiaperf(summary, values)).into())?;
        // On one line, as a log's `PERFHERDER_DATA:` must be.
        write(&self.perfherder, || format!("{}\n", export::perfherder(summary, values, framework)).into())?;
        Ok(Status::Success)
    }
}

fn dest_dir() -> Option<PathBuf> {
    env::var_os(DEST_DIR).filter(|it| !it.is_empty()).map(PathBuf::from)
}

fn write(path: &Option<PathBuf>, contents: impl FnOnce() -> Vec<u8>) -> Result<(), Failure> {
    let Some(path) = path else { return Ok(()) };
    Output::create(path).and_then(|mut output| output.write_all(&contents())).about(path.display())
}

/// Empties the files, so that one that cannot be written is known early and an old one is not taken for new.
pub fn clear<'a>(mut paths: impl Iterator<Item = &'a Path>) -> Result<(), Failure> {
    paths.try_for_each(|path| Output::create(path).map(drop).about(path.display()))
}

/// The standard output, unless a report goes there.
pub fn terminal_beside<'a>(mut paths: impl Iterator<Item = &'a Path>) -> Term {
    if paths.any(Output::is_stdout) { Term::stderr() } else { Term::stdout() }
}
