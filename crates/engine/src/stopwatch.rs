//! Where an attempt's time goes.

use std::time::{Duration, Instant};

pub struct Stopwatch {
    since: Instant,
    /// Each phase with its milliseconds.
    pub phases: Vec<(String, f64)>,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { since: Instant::now(), phases: Vec::new() }
    }

    pub fn lap(&mut self, name: &str) {
        self.lap_with(name, &[]);
    }

    /// Ends a stretch of time, of which the page has timed some `parts` in milliseconds. The rest goes to `name`.
    pub fn lap_with(&mut self, name: &str, parts: &[(&str, f64)]) {
        let mut rest = std::mem::replace(&mut self.since, Instant::now()).elapsed();
        let parts = Vec::from_iter(parts.iter().map(|&(name, ms)| {
            let part = Duration::try_from_secs_f64(ms / 1e3).unwrap_or_default();
            rest = rest.saturating_sub(part);
            (name, part)
        }));
        for (name, time) in [(name, rest)].into_iter().chain(parts) {
            self.phases.push((name.into(), (time.as_secs_f64() * 1e4).round() / 10.0));
        }
    }
}
