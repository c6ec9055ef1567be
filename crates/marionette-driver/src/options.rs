//! Options that several commands share.

use std::{path::PathBuf, time::Duration};

use layout_diff::Tolerance;
use webtest_engine::{BrowserOptions, Pref, ReplayOptions};

use crate::{
    exit::Failure,
    files,
    suite::manifest::{Distance, Seconds},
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

#[derive(clap::Args)]
#[command(next_help_heading = "Browser")]
pub struct LaunchArgs {
    /// Set a Firefox preference (repeatable)
    #[arg(long = "pref", value_name = "NAME=VALUE")]
    prefs: Vec<Pref>,
    /// Show the browser's window
    #[arg(long)]
    headed: bool,
}

impl LaunchArgs {
    pub fn options(&self, program: Option<PathBuf>) -> BrowserOptions {
        BrowserOptions { program, prefs: self.prefs.clone(), headed: self.headed, ..Default::default() }
    }
}

/// How a page is replayed and compared.
#[derive(clap::Args)]
#[command(next_help_heading = "Replay")]
pub struct ReplayArgs {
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
            tolerance: Tolerance { distance: self.tolerance.0, boxes: self.tolerance_boxes },
            ignore: self.ignore.clone(),
            timeout: Duration::from(self.timeout),
        })
    }
}

/// How a verdict is reached.
#[derive(clap::Args)]
#[command(next_help_heading = "Replay")]
pub struct JudgeArgs {
    #[command(flatten)]
    pub replay: ReplayArgs,
    /// How often to try again after a failure; a pass on a retry is `flaky`
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub retries: u32,
    /// Make each baseline afresh in this known-good browser, without --pref and --inject-css
    #[arg(long, value_name = "OLD_BROWSER")]
    pub against: Option<PathBuf>,
}
