//! Keeps racing scripts and images in their recorded order. A page cannot put off a script that has
//! arrived, so each is kept back here until the page has seen the one before it load.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use tokio::{sync::watch, time::timeout};
use webtest_format::Test;

/// A page that has loaded nothing for this long is not going to load what is being waited for.
const STALL: Duration = Duration::from_secs(2);

pub struct Turns {
    /// For a recorded URL, the one that must load first.
    after: HashMap<String, String>,
    progress: watch::Sender<Progress>,
}

#[derive(Default)]
struct Progress {
    loaded: HashSet<String>,
    /// The recorded URL that answered a request, where they differ.
    recorded_as: HashMap<String, String>,
}

impl Turns {
    pub fn new(test: &Test) -> Self {
        let first: HashMap<_, _> = test.exchanges.iter().rev().map(|it| (&it.request.url, it)).collect();
        let pairs = test.journals.iter().flat_map(|journal| journal.loads.windows(2));
        // One that had arrived before the other was asked for was not in a race with it.
        let raced = |pair: &&[String]| {
            first
                .get(&pair[0])
                .zip(first.get(&pair[1]))
                .is_some_and(|(winner, loser)| winner.started_ms <= loser.ended_ms)
        };
        let after = pairs.filter(raced).map(|pair| (pair[1].clone(), pair[0].clone())).collect();
        Self { after, progress: watch::Sender::default() }
    }

    /// Waits until a request for `url` may be given the response that was recorded for `recorded`.
    pub async fn wait(&self, url: &str, recorded: &str) {
        if url != recorded && !self.after.is_empty() {
            self.progress.send_modify(|it| _ = it.recorded_as.insert(url.into(), recorded.into()));
        }
        let Some(earlier) = self.after.get(recorded) else { return };
        let mut progress = self.progress.subscribe();
        while !progress.borrow_and_update().loaded.contains(earlier) {
            if timeout(STALL, progress.changed()).await.is_err() {
                return;
            }
        }
    }

    pub fn loaded(&self, url: String) {
        self.progress
            .send_modify(|it| _ = it.loaded.insert(it.recorded_as.get(&url).cloned().unwrap_or(url)));
    }
}
