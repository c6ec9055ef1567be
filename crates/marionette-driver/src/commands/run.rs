//! `webtest run`.

use std::path::{Path, PathBuf};

use webtest_results::{Run, Shard};

use crate::{
    device::{DeviceArgs, Portable},
    exit::{Failure, Status},
    jobs::Jobs,
    options::{EngineArgs, JudgeArgs},
    performance::MetricsArgs,
    report::{self, Artifacts, ReportArgs, Reports, now},
    runner::Runner,
    suite::{self, SuiteArgs},
};

/// Replay frozen pages offline and report what moved
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    suite: SuiteArgs,
    /// Run only part I of N; `webtest merge` joins the results
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Exit with this status in place of 2; `git bisect run` skips a commit on 125
    #[arg(long, value_name = "STATUS", value_parser = clap::value_parser!(u8).range(1..))]
    error_status: Option<u8>,
    #[command(flatten)]
    runner: Portable<RunnerArgs>,
    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    reports: ReportArgs,
    /// Save the screenshots and logs of each test that does not pass in this folder
    #[arg(long, value_name = "DIR", help_heading = "Reports")]
    artifacts: Option<PathBuf>,
    #[command(flatten)]
    metrics: MetricsArgs,
}

/// The options that apply where the browser is. With `--ssh`, all of them go to the device.
#[derive(clap::Args)]
pub struct RunnerArgs {
    #[command(flatten)]
    pub jobs: Jobs,
    #[command(flatten)]
    browser: EngineArgs,
    #[command(flatten)]
    judge: JudgeArgs,
}

impl RunnerArgs {
    pub fn runner(&self) -> Result<Runner, Failure> {
        Ok(Runner {
            browser: self.browser.options()?,
            replay: self.judge.options()?,
            retries: self.judge.retries,
            against: self.judge.against.clone(),
        })
    }
}

pub async fn run(args: Args) -> Result<Status, Failure> {
    Ok(match (run_suite(&args).await.unwrap_or_else(Failure::report), args.error_status) {
        (Status::Error, Some(code)) => Status::ErrorAs(code),
        (status, _) => status,
    })
}

async fn run_suite(args: &Args) -> Result<Status, Failure> {
    let outputs = args.reports.paths().chain(args.metrics.outputs());
    report::protect(args.suite.sources().iter().map(Path::new).chain(args.metrics.inputs()), outputs)?;
    let runner = args.runner.parsed.runner()?;
    let mut cases = args.suite.cases().await?;
    if let Some(shard) = args.shard {
        suite::keep_shard(&mut cases, shard);
    }
    let plan = Run { started_at: now(), planned: cases.len(), shard: args.shard, ..Run::default() };
    let names: Vec<_> = cases.iter().map(|case| case.name.as_str()).collect();
    let artifacts = args.artifacts.as_deref().map(Artifacts::create).transpose()?;
    let mut metrics = args.metrics.begin(&runner, &cases)?;
    let device = args.device.prepare(&args.runner, &cases).await?;
    let mut reports = Reports::begin(&args.reports, artifacts, plan, &names)?;
    let record = |event| {
        metrics.iter_mut().for_each(|metrics| metrics.record(&event));
        reports.record(event);
    };
    let ending = match device {
        Some(device) => device.run(&cases, record).await,
        None => {
            runner.run(cases, &args.runner.parsed.jobs, record).await;
            Ok(())
        }
    };
    let status = reports.end().max(ending.map_or_else(Failure::report, |()| Status::Success));
    Ok(match metrics {
        Some(metrics) => status.max(metrics.measure().await.unwrap_or_else(Failure::report)),
        None => status,
    })
}
