//! `--junit`.

use std::{
    io::{self, BufWriter, Write},
    time::Duration,
};

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestRerun, TestSuite};
use webtest_results::{Run, TestResult, Verdict};

use super::{Output, Reporter, timestamp, words};
use crate::terminal::escape;

struct Junit(Output);

pub fn begin(output: Output, _: &Run, _: &[&str]) -> io::Result<Box<dyn Reporter>> {
    Ok(Box::new(Junit(output)))
}

impl Reporter for Junit {
    fn end(self: Box<Self>, run: &Run) -> io::Result<()> {
        // JUnit has no other way to say that a run was cut short.
        let cut = words::unfinished(run).map(|why| TestResult {
            name: "the rest of the run".into(),
            message: Some(why),
            ..Default::default()
        });
        let mut suite = TestSuite::new("webtest");
        suite.set_timestamp(timestamp(run.started_at)).set_time(duration(run.seconds));
        suite.add_test_cases(run.tests.iter().chain(&cut).map(case));
        let mut report = Report::new("webtest");
        report.set_time(duration(run.seconds)).add_test_suite(suite);
        let mut out = BufWriter::new(self.0);
        report.serialize(&mut out).map_err(io::Error::other)?;
        out.flush()
    }
}

fn case(test: &TestResult) -> TestCase {
    let mut status = match test.verdict {
        Verdict::Pass | Verdict::Flaky => TestCaseStatus::success(),
        Verdict::Skip | Verdict::ExpectedFail => TestCaseStatus::skipped(),
        Verdict::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
        _ => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    let headline = xml_text(words::headline(test).unwrap_or_default());
    let details: Vec<_> = words::details(test).map(|line| xml_text(&line)).collect();
    if test.verdict == Verdict::Flaky {
        let mut attempt = TestRerun::new(NonSuccessKind::Failure);
        attempt.set_type("flaky").set_message(headline).set_description(details.join("\n"));
        status.add_rerun(attempt);
    } else {
        status.set_type(test.verdict.to_string()).set_message(headline).set_description(details.join("\n"));
    }
    let mut case = TestCase::new(xml_text(&test.name), status);
    case.set_classname("webtest").set_time(duration(test.seconds));
    case
}

/// XML cannot hold these two characters, even escaped.
fn xml_text(text: &str) -> String {
    escape(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}
