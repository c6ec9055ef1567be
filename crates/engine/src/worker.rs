//! A browser that is started when needed, and replaced when it is of no more use.

use std::{path::PathBuf, time::Duration};

use layout_diff::Tolerance;
use webtest_checks::pixels::Fuzziness;
use webtest_format::{Check, Environment, Test};

use crate::{
    Error, Pref, Remote,
    engine::Engine,
    firefox::Firefox,
    webdriver::{Target, WebDriver},
};

#[derive(Clone, Debug, Default)]
pub struct BrowserOptions {
    /// `None` looks in the usual places.
    pub program: Option<PathBuf>,
    /// A WebDriver server to use in place of `program`.
    pub remote: Option<Remote>,
    pub prefs: Vec<Pref>,
    /// More arguments for the browser's command line.
    pub args: Vec<String>,
    /// Whether to accept any certificate while recording.
    pub insecure: bool,
    pub headed: bool,
    /// Whether pages run on the real clock. Such a browser is for measuring, and cannot judge.
    pub real_time: bool,
}

#[derive(Clone, Debug)]
pub struct ReplayOptions {
    /// A user stylesheet for every frame.
    pub inject_css: Option<String>,
    /// Those that decide the verdict.
    pub checks: Vec<Check>,
    pub tolerance: Tolerance,
    pub fuzziness: Fuzziness,
    /// Selectors to ignore besides the test's own.
    pub ignore: Vec<String>,
    /// The engine whose baseline to compare with, if not the browser's own.
    pub baseline: Option<String>,
    /// For a replay to reach each snapshot, not counting the browser's start.
    pub timeout: Duration,
}

impl Default for ReplayOptions {
    fn default() -> Self {
        Self {
            inject_css: None,
            checks: vec![Check::Layout],
            tolerance: Tolerance::default(),
            fuzziness: Fuzziness::default(),
            ignore: Vec::new(),
            baseline: None,
            timeout: Duration::from_secs(60),
        }
    }
}

impl ReplayOptions {
    /// How long a whole replay of this test may take.
    pub(crate) fn patience(&self, test: &Test) -> Duration {
        self.timeout.saturating_mul(test.scenes().len() as u32)
    }
}

/// Does one job at a time. Dropping it ends its browser and removes the profile.
pub struct Worker {
    options: BrowserOptions,
    engine: Option<Running>,
    record: StartRecord,
    was_lost: bool,
    /// What the last browser that had to be ended left behind.
    pub(crate) last_logs: Vec<(String, Vec<u8>)>,
}

/// Hides the trait object from a job's signature, where it would keep the compiler from proving the job `Send`.
pub(crate) struct Running(pub Box<dyn Engine>);

/// How starting the browser has gone so far.
enum StartRecord {
    Untried,
    HasStarted,
    NeverStarts { program: PathBuf, why: String },
}

impl Worker {
    pub fn new(options: BrowserOptions) -> Self {
        Self { options, engine: None, record: StartRecord::Untried, was_lost: false, last_logs: Vec::new() }
    }

    /// Does a job in a browser that has this environment, or any if none is given. After an error
    /// nobody knows what state the browser is in, so it is ended.
    pub(crate) async fn with_browser<T>(
        &mut self,
        environment: Option<&Environment>,
        patience: Duration,
        job: impl AsyncFnOnce(&mut Running) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.was_lost = false;
        let running = self.engine.take().filter(|engine| environment.is_none_or(|it| engine.0.suits(it)));
        let mut engine = match running {
            Some(engine) => engine,
            None => self.start(environment).await?,
        };
        let outcome = tokio::time::timeout(patience, job(&mut engine)).await;
        let outcome = outcome.unwrap_or(Err(Error::Timeout { patience, stage: engine.0.stage() }));
        self.was_lost = matches!(outcome, Err(Error::Lost(_)));
        match outcome {
            Ok(_) => self.engine = Some(engine),
            Err(_) => self.last_logs = engine.0.logs(),
        }
        outcome
    }

    pub fn options(&self) -> &BrowserOptions {
        &self.options
    }

    /// Whether the last job failed only because a remote browser's machine went away.
    pub fn was_lost(&self) -> bool {
        self.was_lost
    }

    /// Tries twice. A browser that has never started is then given up, since each try may take minutes.
    async fn start(&mut self, environment: Option<&Environment>) -> Result<Running, Error> {
        if let StartRecord::NeverStarts { program, why } = &self.record {
            return Err(Error::Start { program: program.clone(), why: why.clone() });
        }
        let mut started = start_once(&self.options, environment).await;
        if let Err(Error::Start { .. }) = started {
            started = start_once(&self.options, environment).await;
        }
        match (&started, &self.record) {
            (Ok(_), _) => self.record = StartRecord::HasStarted,
            (Err(Error::Start { program, why }), StartRecord::Untried) => {
                self.record = StartRecord::NeverStarts { program: program.clone(), why: why.clone() };
            }
            (Err(Error::Start { .. }), StartRecord::HasStarted) => {
                self.was_lost = self.options.remote.is_some()
            }
            _ => {}
        }
        Ok(Running(started?))
    }

    /// Like dropping it, but does not block the thread.
    pub async fn close(self) {
        _ = tokio::task::spawn_blocking(|| drop(self)).await;
    }
}

async fn start_once(
    options: &BrowserOptions,
    environment: Option<&Environment>,
) -> Result<Box<dyn Engine>, Error> {
    Ok(match (Target::of(options)?, environment) {
        (None, _) => Box::new(Firefox::start(options, environment).await?),
        (Some(target), Some(environment)) if !options.real_time => {
            Box::new(WebDriver::start(target, options, environment).await?)
        }
        _ => return Err(Error::NeedsFirefox),
    })
}
