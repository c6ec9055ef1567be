//! `webtest open`.

use std::{path::PathBuf, rc::Rc};

use tokio::task::LocalSet;
use webtest_engine::Service;
use webtest_format::Archive;
use webtest_results::TestResult;

use crate::{
    exit::{About, Failure, Status},
    options::{BrowserArgs, ReplayArgs},
    report::words,
    terminal::{escape, paint, say},
};

/// Start Firefox in a throwaway profile with the extension ready, and inspect a test in a live tab
#[derive(clap::Args)]
#[command(mut_arg("headed", |headed| headed.hide(true)))]
pub struct Args {
    /// The test to replay [default: none, to browse and freeze pages]
    file: Option<PathBuf>,
    #[command(flatten)]
    browser: BrowserArgs,
    #[command(flatten)]
    replay: ReplayArgs,
}

pub async fn run(args: Args) -> Result<Status, Failure> {
    let read =
        |path: PathBuf| Archive::open(&path).about(path.display()).map(|it| (path.display().to_string(), it));
    let test = args.file.map(read).transpose()?;
    let service = Service {
        browser: args.browser.options(),
        replay: args.replay.options()?,
        listener: Box::new(print),
    };
    let browsers = LocalSet::new();
    browsers.run_until(Rc::new(service).open(test)).await.map_err(Failure::new)?;
    say("Firefox is open. Close it, or press Ctrl-C, to end.");
    browsers.await;
    Ok(Status::Success)
}

fn print(result: &TestResult) {
    say(format_args!("{} {}", paint(result.verdict, result.verdict), escape(&result.name)));
    for line in result.message.iter().cloned().chain(words::leading_causes(result)) {
        say(format_args!("  {}", escape(line)));
    }
}
