//! Working in several browsers at once.

use std::{
    num::NonZeroUsize,
    sync::{Arc, Mutex},
};

use tokio::{sync::mpsc, task::JoinSet};
use webtest_engine::{BrowserOptions, Worker};

/// What one browser needs for a heavy page.
const MEMORY_PER_BROWSER: u64 = 1 << 30;

#[derive(clap::Args)]
pub struct Jobs {
    /// How many pages to work on at once [default: one for each core, as memory allows]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl Jobs {
    /// How many jobs to start for `tasks`, if each job runs that many `browsers`.
    pub fn count(&self, tasks: usize, browsers: u64) -> usize {
        let suited = || {
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            let room = spare_memory().map_or(cores, |bytes| (bytes / MEMORY_PER_BROWSER / browsers) as usize);
            room.clamp(1, cores)
        };
        self.jobs.map_or_else(suited, usize::from).min(tasks)
    }
}

fn spare_memory() -> Option<u64> {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_memory();
    Some(system.available_memory().min(system.cgroup_limits().map_or(u64::MAX, |group| group.total_memory)))
}

/// Runs `count` jobs to their end, and hands what they send to `on_event`. Dropping this cancels them.
pub async fn in_parallel<E, F>(count: usize, job: impl Fn(mpsc::Sender<E>) -> F, mut on_event: impl FnMut(E))
where
    F: Future<Output = ()> + Send + 'static,
{
    // Events may hold screenshots, so only a few can wait.
    let (sender, mut events) = mpsc::channel(2 * count + 1);
    let jobs: JoinSet<()> = (0..count).map(|_| job(sender.clone())).collect();
    drop(sender);
    while let Some(event) = events.recv().await {
        on_event(event);
    }
    jobs.join_all().await;
}

/// Work that needs a browser and nothing else.
pub trait Task: Send + 'static {
    type Output: Send;

    fn perform(self, worker: &mut Worker) -> impl Future<Output = Self::Output> + Send;
}

/// Shares `tasks` among browsers, and hands each one's output to `on_output` as it comes.
pub async fn perform_all<T: Task>(
    tasks: Vec<T>,
    jobs: &Jobs,
    browser: &BrowserOptions,
    on_output: impl FnMut(T::Output),
) {
    let count = jobs.count(tasks.len(), 1);
    let tasks = Arc::new(Mutex::new(tasks.into_iter()));
    let job = |outputs: mpsc::Sender<T::Output>| {
        let (tasks, mut worker) = (tasks.clone(), Worker::new(browser.clone()));
        async move {
            let next = || tasks.lock().expect("taking a task cannot panic").next();
            while let Some(task) = next() {
                let _ = outputs.send(task.perform(&mut worker).await).await;
            }
            worker.close().await;
        }
    };
    in_parallel(count, job, on_output).await;
}

/// Does slow file work off the async threads. It is finished even if the command is interrupted.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(output) => output,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop the caller.
        Err(Err(_)) => std::future::pending().await,
    }
}
