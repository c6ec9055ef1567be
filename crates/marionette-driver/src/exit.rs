//! How a command ends.

use std::{fmt::Display, process::ExitCode};

use webtest_results::{Run, Verdict};

use crate::terminal;

pub const HELP: &str = "Exit status: 0 all is well, 1 a test failed, 2 could not judge, 130 interrupted.";

/// An exit status. Of two, the greater one stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Success,
    Error,
    /// An error, with the status that the user chose for it.
    ErrorAs(u8),
    Failed,
    Interrupted,
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Error => Self::Error,
            verdict if verdict.is_failure() => Self::Failed,
            _ => Self::Success,
        }
    }
}

/// A run that judged nothing, or not all that it should have, is no success.
impl From<&Run> for Status {
    fn from(run: &Run) -> Self {
        let is_whole = run.unfinished() == 0 && run.count(Verdict::Skip) < run.tests.len();
        let least = if is_whole { Self::Success } else { Self::Error };
        run.tests.iter().map(|test| test.verdict.into()).fold(least, Self::max)
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(match status {
            Status::Success => 0,
            Status::Failed => 1,
            Status::Error => 2,
            Status::ErrorAs(code) => code,
            Status::Interrupted => 130,
        })
    }
}

/// What a command could not do, worded for the user.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Failure(String);

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self(message.to_string())
    }

    /// Prints the failure, and gives the status that it calls for.
    pub fn report(self) -> Status {
        terminal::error(self);
        Status::Error
    }
}

/// Names the file, address or option that an error is about.
pub trait About<T> {
    fn about(self, subject: impl Display) -> Result<T, Failure>;
}

impl<T, E: Display> About<T> for Result<T, E> {
    fn about(self, subject: impl Display) -> Result<T, Failure> {
        self.map_err(|error| Failure(format!("{subject}: {error}")))
    }
}

#[cfg(test)]
mod tests {
    use webtest_results::{TestResult, Verdict::*};

    use super::*;

    fn status(planned: usize, verdicts: &[Verdict]) -> Status {
        let tests = verdicts.iter().map(|&verdict| TestResult { verdict, ..TestResult::default() }).collect();
        Status::from(&Run { planned, tests, ..Run::default() })
    }

    #[test]
    fn a_failure_outranks_an_error() {
        assert_eq!(status(4, &[Pass, Flaky, Skip, ExpectedFail]), Status::Success);
        assert_eq!(status(2, &[Pass, Error]), Status::Error);
        for failure in [Fail, UnexpectedPass, Crash, Timeout] {
            assert_eq!(status(3, &[Error, failure, Pass]), Status::Failed);
        }
    }

    #[test]
    fn a_run_that_judged_too_little_is_an_error() {
        assert_eq!(status(0, &[]), Status::Error);
        assert_eq!(status(1, &[Skip]), Status::Error);
        assert_eq!(status(2, &[Pass]), Status::Error);
    }
}
