//! The order of work: the largest archives first, and those of one environment together.
//!
//! A change of environment restarts the browser, and only an open archive tells which one it needs.
//! So a job that opens an archive of another environment closes it again and sets it aside.

use std::{
    cmp::Reverse,
    collections::VecDeque,
    sync::{Mutex, MutexGuard},
};

use webtest_format::{Archive, Browser, Environment};

use super::NotRun;
use crate::suite::Case;

/// How many tests in a row a job sets aside before it changes its environment.
const LOOK_AHEAD: usize = 16;

pub struct Queue {
    waiting: Mutex<Waiting>,
    /// What a manifest may rule a test out for.
    browser: Browser,
}

struct Waiting {
    unopened: VecDeque<Case>,
    /// No group is empty.
    aside: Vec<(Environment, VecDeque<Case>)>,
}

impl Queue {
    pub fn new(mut cases: Vec<Case>, browser: Browser) -> Self {
        cases.sort_by_cached_key(|case| Reverse(case.size().unwrap_or(u64::MAX)));
        Self { waiting: Mutex::new(Waiting { unopened: cases.into(), aside: Vec::new() }), browser }
    }

    /// The next test for a job whose browser is in the environment `current`, which is updated.
    pub async fn next(&self, current: &mut Option<Environment>) -> Option<(Case, Result<Archive, NotRun>)> {
        let mut looked = 0;
        loop {
            let (case, is_unopened) = self.waiting().take(current.as_ref(), looked < LOOK_AHEAD)?;
            let opened = match case.reason_to_skip(&self.browser) {
                Some(reason) => Err(NotRun::Skipped(reason)),
                None => case.open().await.map_err(NotRun::Unreadable),
            };
            if let Ok(archive) = &opened {
                let needed = &archive.test.environment;
                if is_unopened && current.as_ref().is_some_and(|current| current != needed) {
                    self.waiting().set_aside(needed, case);
                    looked += 1;
                    continue;
                }
                *current = Some(needed.clone());
            }
            return Some((case, opened));
        }
    }

    fn waiting(&self) -> MutexGuard<'_, Waiting> {
        self.waiting.lock().expect("nothing panics with the queue locked")
    }
}

impl Waiting {
    /// A test of the `current` environment, else an unopened one, else one of the largest group.
    /// Also tells whether it is unopened.
    fn take(&mut self, current: Option<&Environment>, may_look: bool) -> Option<(Case, bool)> {
        let own = self.aside.iter().position(|(environment, _)| Some(environment) == current);
        let largest = || (0..self.aside.len()).max_by_key(|&group| self.aside[group].1.len());
        let must_change = !may_look || self.unopened.is_empty();
        let Some(group) = own.or_else(|| must_change.then(largest)?) else {
            return Some((self.unopened.pop_front()?, true));
        };
        let case = self.aside[group].1.pop_front()?;
        if self.aside[group].1.is_empty() {
            self.aside.swap_remove(group);
        }
        Some((case, false))
    }

    fn set_aside(&mut self, needed: &Environment, case: Case) {
        match self.aside.iter_mut().find(|(environment, _)| environment == needed) {
            Some((_, cases)) => cases.push_back(case),
            None => self.aside.push((needed.clone(), [case].into())),
        }
    }
}

#[cfg(test)]
mod tests {
    use webtest_format::{Packing, Test};

    use super::*;
    use crate::suite::manifest::Location;

    #[tokio::test]
    async fn the_largest_come_first_and_an_environment_stays_together() {
        let folder = tempfile::tempdir().unwrap();
        let case = |size: usize| {
            let environment = Environment { dark: size % 2 == 1, ..Environment::default() };
            let title = "x".repeat(size * 100);
            let archive =
                Archive::new(Test { url: "http://a.test/".into(), title, environment, ..Test::default() });
            let path = folder.path().join(size.to_string());
            std::fs::write(&path, archive.to_bytes(Packing::Plain).unwrap()).unwrap();
            Case::new(size.to_string(), Ok(Location::File(path)))
        };
        let queue = Queue::new((1..=6).map(case).collect(), Browser::default());
        let (mut current, mut order) = (None, String::new());
        while let Some((case, _)) = queue.next(&mut current).await {
            order += &case.name;
        }
        assert_eq!(order, "642531");
    }
}
