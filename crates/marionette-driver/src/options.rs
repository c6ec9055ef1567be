//! Options that several commands share.

use std::{path::PathBuf, time::Duration};

use layout_diff::Tolerance;
use webtest_checks::pixels::Fuzziness;
use webtest_engine::{BrowserOptions, Pref, ReplayOptions};

use crate::{
    exit::Failure,
    files,
    remote::RemoteArgs,
    suite::manifest::{Checks, Distance, Seconds},
};

/// Which browser to start, and how.
#[derive(clap::Args)]
#[command(next_help_heading = "Browser")]
pub struct BrowserArgs {
    /// The Firefox to use [default: the one that is installed]
    #[arg(long, value_name = "PATH")]
    browser: Option<PathBuf>,
    #[command(flatten)]
    launch: LaunchArgs,
}

impl BrowserArgs {
    pub fn options(&self) -> BrowserOptions {
        self.launch.options(self.browser.clone())
    }
}

/// Which browser to replay in: any engine, here or on another machine.
#[derive(clap::Args)]
#[command(next_help_heading = "Browser")]
pub struct EngineArgs {
    /// A Firefox, Chromium, Chrome, servoshell or WebKitGTK MiniBrowser [default: the installed Firefox]
    #[arg(long, value_name = "PATH", conflicts_with = "webdriver")]
    browser: Option<PathBuf>,
    #[command(flatten)]
    launch: LaunchArgs,
    #[command(flatten)]
    remote: RemoteArgs,
}

impl EngineArgs {
    pub fn options(&self) -> Result<BrowserOptions, Failure> {
        Ok(BrowserOptions { remote: self.remote.remote()?, ..self.launch.options(self.browser.clone()) })
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Browser")]
pub struct LaunchArgs {
    /// Set a preference of Firefox or Servo (repeatable)
    #[arg(long = "pref", value_name = "NAME=VALUE")]
    prefs: Vec<Pref>,
    /// Add an argument to the browser's command line (repeatable)
    #[arg(long = "browser-arg", value_name = "ARG", allow_hyphen_values = true)]
    browser_args: Vec<String>,
    /// Show the browser's window
    #[arg(long)]
    headed: bool,
}

impl LaunchArgs {
    pub fn options(&self, program: Option<PathBuf>) -> BrowserOptions {
        let (prefs, args) = (self.prefs.clone(), self.browser_args.clone());
        BrowserOptions { program, prefs, args, headed: self.headed, ..Default::default() }
    }
}

/// How a page is replayed and compared.
#[derive(clap::Args)]
#[command(next_help_heading = "Replay")]
pub struct ReplayArgs {
    /// What decides the verdict: any of layout, markup, console, css, pixels and media, or all
    #[arg(long, value_name = "LIST", default_value = "layout")]
    check: Checks,
    /// For pixels, how far a channel may differ and how many pixels may, as in a reftest
    #[arg(long, value_name = "DIFFERENCE;PIXELS", default_value_t)]
    fuzzy: Fuzziness,
    /// How far a box may stray, in CSS pixels; with 0 any difference fails
    #[arg(long, value_name = "PIXELS", default_value_t = Distance(Tolerance::default().distance))]
    tolerance: Distance,
    /// How many boxes may stray further than that
    #[arg(long, value_name = "N", default_value_t = Tolerance::default().boxes)]
    tolerance_boxes: usize,
    /// Leave matching elements out of the comparison (repeatable)
    #[arg(long, value_name = "SELECTOR")]
    ignore: Vec<String>,
    /// Add a user stylesheet to every frame
    #[arg(long, value_name = "FILE")]
    inject_css: Option<PathBuf>,
    /// Give up on a page after this long
    #[arg(long, value_name = "SECONDS", default_value_t = Seconds::from(ReplayOptions::default().timeout))]
    timeout: Seconds,
}

impl ReplayArgs {
    pub fn options(&self) -> Result<ReplayOptions, Failure> {
        Ok(ReplayOptions {
            inject_css: self.inject_css.as_deref().map(files::read_text).transpose()?,
            checks: self.check.0.clone(),
            fuzziness: self.fuzzy,
            tolerance: Tolerance { distance: self.tolerance.0, boxes: self.tolerance_boxes },
            ignore: self.ignore.clone(),
            baseline: None,
            timeout: Duration::from(self.timeout),
        })
    }
}

/// How a verdict is reached.
#[derive(clap::Args)]
#[command(next_help_heading = "Replay")]
pub struct JudgeArgs {
    #[command(flatten)]
    replay: ReplayArgs,
    /// How often to try again after a failure; a pass on a retry is `flaky`
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub retries: u32,
    /// Make each baseline afresh in this known-good browser, without --pref and --inject-css
    #[arg(long, value_name = "OLD_BROWSER")]
    pub against: Option<PathBuf>,
    /// Compare with the baseline of another engine, such as firefox, and give the share of boxes that agree
    #[arg(long, value_name = "ENGINE")]
    baseline: Option<String>,
}

impl JudgeArgs {
    pub fn options(&self) -> Result<ReplayOptions, Failure> {
        Ok(ReplayOptions { baseline: self.baseline.clone(), ..self.replay.options()? })
    }
}
