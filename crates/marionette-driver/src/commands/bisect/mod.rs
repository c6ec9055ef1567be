//! `webtest bisect`.

mod search;

use std::{ffi::OsString, path::PathBuf};

use webtest_engine::Worker;
use webtest_results::Verdict;

use self::search::{Finding, Mark};
use crate::{
    exit::{Failure, Status},
    options::{JudgeArgs, LaunchArgs},
    report::leading_causes,
    runner::{Reference, judge_with_retries},
    suite::Selection,
    terminal::{escape, paint, say},
};

/// Find the first build in which a test fails
///
/// Builds that do not start are stepped over. Exits with 0 if it finds the build, 1 if the list has
/// no good build followed by a bad one, and 2 if no build can judge the test.
#[derive(clap::Args)]
pub struct Args {
    /// The test, or a manifest of which --filter leaves one test
    test: OsString,
    /// The browsers, oldest first
    #[arg(value_name = "BUILD", required = true, num_args = 2..)]
    builds: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    launch: LaunchArgs,
    #[command(flatten)]
    judge: JudgeArgs,
}

pub async fn run(args: Args) -> Result<Status, Failure> {
    let cases = args.selection.cases(&[args.test]).await?;
    let [case] = &cases[..] else {
        return Err(Failure::new(format!(
            "bisect takes one test, not {}: choose with --filter",
            cases.len()
        )));
    };
    let options = case.options(&args.judge.options()?);
    let mut archive = case.open().await?;
    if let Some(mut reference) = args.judge.against.map(Reference::new) {
        reference.set_baseline(&mut archive, &options).await?;
        reference.close().await;
    }

    let path = |build: usize| escape(args.builds[build].display());
    let mut causes = vec![Vec::new(); args.builds.len()];
    let finding = search::first_bad(args.builds.len(), async |build| {
        let mut worker = Worker::new(args.launch.options(Some(args.builds[build].clone())));
        let result =
            judge_with_retries(&mut worker, &archive, &options, args.judge.retries, None).await.result;
        worker.close().await;
        let (mark, word) = match result.verdict {
            Verdict::Error => (Mark::Unusable, "skip"),
            verdict if verdict.is_failure() => (Mark::Bad, "bad "),
            _ => (Mark::Good, "good"),
        };
        let message = result.message.as_ref().map(|it| format!(": {}", escape(it))).unwrap_or_default();
        say(format!("{} {} ({}{message})", paint(result.verdict, word), path(build), result.verdict));
        causes[build] = leading_causes(&result).collect();
        mark
    });

    match finding.await {
        Finding::Between { good, bad } => {
            say(format!("\nlast good build: {}\nfirst bad build: {}", path(good), path(bad)));
            causes[bad].iter().for_each(|cause| say(format!("    {}", escape(cause))));
            for skipped in good + 1..bad {
                say(format!("The change may have come earlier, in {}, which was skipped.", path(skipped)));
            }
            Ok(Status::Success)
        }
        Finding::StartsBad(oldest) => {
            let oldest = path(oldest);
            say(format!(
                "\nThe test fails in the oldest build. To find where it changed, add --against {oldest}"
            ));
            Ok(Status::Failed)
        }
        Finding::EndsGood(newest) => {
            say(format!("\nThe test passes in {}, the newest build that could judge it.", path(newest)));
            Ok(Status::Failed)
        }
        Finding::NothingUsable => Err(Failure::new("no build could judge the test")),
    }
}
