//! From several attempts at a test to its one verdict.

use webtest_engine::{Judgement, ReplayOptions, Worker};
use webtest_format::Archive;
use webtest_results::{TestResult, Verdict};

/// How often one attempt is begun again because the machine that ran it went away.
const MAX_LOSSES: usize = 3;

/// Tries a test until it passes or `retries` are spent. `expected_fail` is why it is known to fail.
pub async fn judge_with_retries(
    worker: &mut Worker,
    archive: &Archive,
    options: &ReplayOptions,
    retries: u32,
    expected_fail: Option<&str>,
) -> Judgement {
    let mut kept = attempt(worker, archive, options).await;
    let mut verdicts = vec![kept.result.verdict];
    while verdicts.len() <= retries as usize && is_worth_retrying(&verdicts, expected_fail.is_some()) {
        let attempt = attempt(worker, archive, options).await;
        verdicts.push(attempt.result.verdict);
        if weight(attempt.result.verdict) > weight(kept.result.verdict) {
            kept = attempt;
        }
    }
    conclude(&mut kept.result, &verdicts, expected_fail);
    kept
}

/// Losing a Grid's node says nothing about the test, so it spends none of the test's retries.
async fn attempt(worker: &mut Worker, archive: &Archive, options: &ReplayOptions) -> Judgement {
    let mut judgement = worker.judge(archive, options).await;
    let mut losses = Vec::new();
    while worker.was_lost() && losses.len() < MAX_LOSSES {
        losses
            .push(format!("It was begun again after this: {}", judgement.result.message.unwrap_or_default()));
        judgement = worker.judge(archive, options).await;
    }
    judgement.result.notes.extend(losses);
    judgement
}

fn is_worth_retrying(verdicts: &[Verdict], is_expected_to_fail: bool) -> bool {
    match verdicts.last() {
        Some(Verdict::Fail) => !is_expected_to_fail,
        last => matches!(last, Some(Verdict::Crash | Verdict::Timeout)),
    }
}

/// The attempt that says most against the browser is the one that is reported.
fn weight(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::Crash => 3,
        Verdict::Fail => 2,
        Verdict::Timeout => 1,
        _ => 0,
    }
}

/// Turns the result of the weightiest attempt into the result of the test.
fn conclude(result: &mut TestResult, verdicts: &[Verdict], expected_fail: Option<&str>) {
    result.attempts = verdicts.len() as u32;
    if verdicts.iter().any(|&verdict| verdict != result.verdict) {
        let verdicts: Vec<_> = verdicts.iter().map(Verdict::to_string).collect();
        result.notes.push(format!("The attempts differed: {}.", verdicts.join(", then ")));
    }
    let passed = verdicts.last() == Some(&Verdict::Pass);
    match (result.verdict, expected_fail) {
        (Verdict::Crash, _) => {}
        (_, Some(reason)) if passed => {
            result.verdict = Verdict::UnexpectedPass;
            result.message = Some(format!("it passes, but the manifest expects it to fail: {reason}"));
        }
        (Verdict::Fail, Some(reason)) => {
            result.verdict = Verdict::ExpectedFail;
            result.message = Some(reason.into());
        }
        (Verdict::Fail | Verdict::Timeout, None) if passed => result.verdict = Verdict::Flaky,
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use Verdict::*;

    use super::*;

    fn verdict(verdicts: &[Verdict], expected_fail: Option<&str>) -> Verdict {
        let verdict = *verdicts.iter().max_by_key(|&&verdict| weight(verdict)).unwrap();
        let mut result = TestResult { verdict, ..TestResult::default() };
        conclude(&mut result, verdicts, expected_fail);
        result.verdict
    }

    #[test]
    fn a_pass_on_a_retry_is_flaky_but_a_crash_stands() {
        assert_eq!(verdict(&[Pass], None), Pass);
        assert_eq!(verdict(&[Fail, Pass], None), Flaky);
        assert_eq!(verdict(&[Timeout, Pass], None), Flaky);
        assert_eq!(verdict(&[Crash, Pass], None), Crash);
        assert_eq!(verdict(&[Fail, Crash, Pass], None), Crash);
    }

    #[test]
    fn a_retry_that_says_less_does_not_hide_a_failure() {
        assert_eq!(verdict(&[Fail, Error], None), Fail);
        assert_eq!(verdict(&[Fail, Timeout], None), Fail);
    }

    #[test]
    fn only_a_layout_change_can_be_expected() {
        assert_eq!(verdict(&[Fail], Some("bug")), ExpectedFail);
        assert_eq!(verdict(&[Pass], Some("bug")), UnexpectedPass);
        for other in [Crash, Timeout, Error] {
            assert_eq!(verdict(&[other], Some("bug")), other);
        }
    }
}
