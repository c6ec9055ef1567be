//! `webtest accept`.

use webtest_engine::{ReplayOptions, Worker, find_browser};
use webtest_format::{Digest, Packing, Source, write_atomically};
use webtest_results::{TestResult, Verdict};

use crate::{
    exit::{About, Failure, Status},
    jobs::{self, Jobs, Task, blocking},
    options::{EngineArgs, ReplayArgs},
    suite::{Case, SuiteArgs, manifest::Location},
    terminal::{self, count, escape, paint, say},
};

/// Store the present layout as the baseline for this engine and platform
///
/// Other baselines stay in the file. Tests that already pass against such a baseline are left as they are.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    suite: SuiteArgs,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    browser: EngineArgs,
    #[command(flatten)]
    replay: ReplayArgs,
}

pub async fn run(args: Args) -> Result<Status, Failure> {
    let (browser, options) = (args.browser.options()?, args.replay.options()?);
    let cases = args.suite.cases().await?;
    if browser.remote.is_none() {
        find_browser(browser.program.as_deref()).map_err(Failure::new)?;
    }
    let tasks: Vec<_> =
        cases.into_iter().map(|case| Accept { options: case.options(&options), case }).collect();
    let progress = terminal::progress(tasks.len());
    let mut status = Status::Success;
    jobs::perform_all(tasks, &args.jobs, &browser, |(name, outcome)| {
        progress.inc(1);
        progress.suspend(|| match outcome {
            Ok(Outcome::Left(why)) => say(format!("unchanged {}: {}", escape(name), escape(why))),
            Ok(Outcome::Accepted(details)) => {
                say(format!("{}  {}", paint(Verdict::Pass, "accepted"), escape(name)));
                details.iter().for_each(|line| say(format!("    {}", escape(line))));
            }
            Err(failure) => status = failure.report(),
        });
    })
    .await;
    Ok(status)
}

struct Accept {
    case: Case,
    options: ReplayOptions,
}

enum Outcome {
    /// The file was not touched, for this reason.
    Left(String),
    /// The file has a new baseline, and these sentences describe it.
    Accepted(Vec<String>),
}

impl Task for Accept {
    type Output = (String, Result<Outcome, Failure>);

    async fn perform(self, worker: &mut Worker) -> Self::Output {
        (self.case.name.clone(), accept(&self.case, self.options, worker).await)
    }
}

async fn accept(case: &Case, options: ReplayOptions, worker: &mut Worker) -> Result<Outcome, Failure> {
    let known_bad = case.entry.expected_fail.as_ref().map(|why| format!("it is expected to fail: {why}"));
    if let Some(reason) = case.reason_to_skip(&worker.options().expected()).or(known_bad) {
        return Ok(Outcome::Left(reason));
    }
    let path = match case.location.clone()? {
        Location::File(path) => path,
        remote => return Err("only a local file can be changed: download it first").about(remote),
    };
    let mut archive = case.open().await?;
    let before = worker.judge(&archive, &options).await.result;
    if before.verdict == Verdict::Pass && used_own_baseline(&before) {
        return Ok(Outcome::Left("it passes".into()));
    }
    if matches!(before.verdict, Verdict::Crash | Verdict::Timeout) {
        return Err(before.message.unwrap_or_else(|| before.verdict.to_string())).about(path.display());
    }
    // What a manifest or one command ignores must not be ignored by the file for good.
    let options = ReplayOptions { ignore: Vec::new(), ..options };
    let measured = worker.rebaseline(&mut archive, &options).await.about(path.display())?;
    let baseline = before.browser.as_ref().and_then(|it| archive.test.baseline_for(it));
    let lacks_screenshot = baseline.is_some_and(|it| it.snapshots.iter().any(|it| it.screenshot.is_empty()));
    let sha256 = blocking(move || {
        let bytes = archive.to_bytes(Packing::Compressed).about(path.display())?;
        write_atomically(&path, &bytes).about(path.display()).map(|()| Digest::of(&bytes))
    });
    let sha256 = sha256.await?;

    let mut details = vec![format!("{}, {} unstable.", count(measured.boxes, "box"), measured.unstable)];
    if lacks_screenshot {
        details.push("The browser gave no screenshot, so `pixels` cannot be checked.".into());
    }
    details.extend(crate::report::leading_causes(&before));
    if case.entry.sha256.is_some() {
        details.push(format!("Set its sha256 in the manifest to {sha256}."));
    }
    Ok(Outcome::Accepted(details))
}

fn used_own_baseline(result: &TestResult) -> bool {
    let both = result.baseline.as_ref().zip(result.browser.as_ref());
    both.is_some_and(|(used, browser)| {
        used.source == Source::Replayed && used.browser.platform == browser.platform
    })
}
