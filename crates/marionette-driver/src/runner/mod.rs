//! Judges a suite in parallel, as a stream of events.

mod attempts;
mod queue;

use std::{path::PathBuf, sync::Arc, time::Instant};

pub use attempts::judge_with_retries;
use tokio::sync::mpsc::Sender;
use webtest_engine::{BrowserOptions, Judgement, ReplayOptions, Worker};
use webtest_format::Archive;
use webtest_results::{TestResult, Verdict};

use self::queue::Queue;
use crate::{
    exit::{About, Failure},
    jobs::{self, Jobs},
    suite::Case,
};

/// Every test starts and then finishes, even one that is skipped or cannot be opened.
pub enum Event {
    Started(String),
    Finished(Box<Judgement>),
}

pub struct Runner {
    pub browser: BrowserOptions,
    pub replay: ReplayOptions,
    pub retries: u32,
    /// The known-good browser that makes each baseline afresh.
    pub against: Option<PathBuf>,
}

impl Runner {
    pub async fn run(self, cases: Vec<Case>, jobs: &Jobs, on_event: impl FnMut(Event)) {
        let count = jobs.count(cases.len(), if self.against.is_some() { 2 } else { 1 });
        let (queue, runner) = (Arc::new(Queue::new(cases, self.browser.expected())), Arc::new(self));
        jobs::in_parallel(count, |events| runner.clone().job(queue.clone(), events), on_event).await;
    }

    async fn job(self: Arc<Self>, queue: Arc<Queue>, events: Sender<Event>) {
        let mut worker = Worker::new(self.browser.clone());
        let mut reference = self.against.clone().map(Reference::new);
        let mut environment = None;
        while let Some((case, opened)) = queue.next(&mut environment).await {
            let _ = events.send(Event::Started(case.name.clone())).await;
            let started = Instant::now();
            let mut judgement = match opened {
                Ok(archive) => self.judge(&case, archive, &mut worker, reference.as_mut()).await,
                Err(NotRun::Skipped(reason)) => unjudged(Verdict::Skip, reason),
                Err(NotRun::Unreadable(failure)) => unjudged(Verdict::Error, failure.to_string()),
            };
            let seconds = started.elapsed().as_secs_f64();
            judgement.result =
                TestResult { name: case.name, position: case.position, seconds, ..judgement.result };
            let _ = events.send(Event::Finished(Box::new(judgement))).await;
        }
        tokio::join!(worker.close(), async {
            if let Some(reference) = reference {
                reference.close().await;
            }
        });
    }

    async fn judge(
        &self,
        case: &Case,
        mut archive: Archive,
        worker: &mut Worker,
        reference: Option<&mut Reference>,
    ) -> Judgement {
        let options = case.options(&self.replay);
        if let Some(reference) = reference
            && let Err(failure) = reference.set_baseline(&mut archive, &options).await
        {
            return unjudged(Verdict::Error, failure.to_string());
        }
        judge_with_retries(worker, &archive, &options, self.retries, case.entry.expected_fail.as_deref())
            .await
    }
}

/// Why a test never reaches a browser.
enum NotRun {
    Skipped(String),
    Unreadable(Failure),
}

fn unjudged(verdict: Verdict, message: String) -> Judgement {
    let result = TestResult { verdict, message: Some(message), ..TestResult::default() };
    Judgement { result, screenshots: None, logs: Vec::new() }
}

/// The known-good browser of `--against`. What is on trial, preferences and injected CSS included,
/// does not apply to it.
pub struct Reference(Worker);

impl Reference {
    pub fn new(program: PathBuf) -> Self {
        Self(Worker::new(BrowserOptions { program: Some(program), ..BrowserOptions::default() }))
    }

    pub async fn set_baseline(
        &mut self,
        archive: &mut Archive,
        options: &ReplayOptions,
    ) -> Result<(), Failure> {
        let options = ReplayOptions { inject_css: None, ..options.clone() };
        self.0.rebaseline(archive, &options).await.map(drop).about("the --against browser made no baseline")
    }

    pub async fn close(self) {
        self.0.close().await;
    }
}
