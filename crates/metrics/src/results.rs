//! The raw results, as they are stored.

use std::{
    collections::{BTreeSet, HashMap},
    fmt,
};

use serde::{Deserialize, Serialize};

use crate::{Metric, Sample};

/// The version of the file that this release writes.
const VERSION: u32 = 1;
/// The greatest value that Perfherder takes: 31 years, or a terabyte.
const MAX_VALUE: f64 = 1e12;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Results {
    /// Not `version`, so that it also tells this file from a layout run's.
    metrics_version: u32,
    /// One, or A and B.
    pub sides: Vec<Side>,
    pub tests: Vec<TestRuns>,
}

/// A browser, as it was set up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Side {
    /// Its engine and version, once it has said them.
    pub browser: String,
    pub program: String,
    /// Each as `NAME=VALUE`.
    pub prefs: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TestRuns {
    pub name: String,
    /// A sentence each.
    pub warnings: Vec<String>,
    /// In each round, every side has one run. They were made one straight after the other.
    pub rounds: Vec<Vec<Run>>,
}

/// The loads of a page in one start of the browser.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// The first one warms the browser up.
    pub loads: Vec<Sample>,
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("this is not a result of `webtest ab` or `webtest run --metrics`: {0}")]
    Json(#[from] serde_json::Error),
    #[error("these results have version {0}, and this webtest reads version {VERSION}")]
    Version(u32),
    #[error("these results are damaged: {0}")]
    Damaged(&'static str),
}

impl Results {
    pub fn new(sides: Vec<Side>) -> Self {
        Self { metrics_version: VERSION, sides, tests: Vec::new() }
    }

    pub fn from_json(text: &str) -> Result<Self, ReadError> {
        #[derive(Deserialize)]
        struct Head {
            metrics_version: u32,
        }
        let Head { metrics_version } = serde_json::from_str(text)?;
        if metrics_version != VERSION {
            return Err(ReadError::Version(metrics_version));
        }
        let results: Self = serde_json::from_str(text)?;
        let rounds = || results.tests.iter().flat_map(|test| &test.rounds);
        let mut values = rounds().flatten().flat_map(|run| &run.loads).flat_map(Sample::values);
        if !(1..=2).contains(&results.sides.len()) {
            return Err(ReadError::Damaged("there must be one side or two"));
        } else if rounds().any(|round| round.len() != results.sides.len()) {
            return Err(ReadError::Damaged("a round must have one run for each side"));
        } else if values.any(|value| !(0.0..=MAX_VALUE).contains(value)) {
            return Err(ReadError::Damaged("a value is negative or absurdly large"));
        }
        drop(values);
        Ok(results)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("results hold only plain data") + "\n"
    }

    /// Joins the results that have the same sides, and in them the runs of tests that have the same name.
    pub fn merge(all: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut merged: Vec<Self> = Vec::new();
        let mut places = HashMap::new();
        for Self { sides, tests, .. } in all {
            let group = merged.iter().position(|it| it.sides == sides).unwrap_or_else(|| {
                merged.push(Self::new(sides));
                merged.len() - 1
            });
            let known = &mut merged[group].tests;
            for TestRuns { name, mut warnings, rounds } in tests {
                let place = *places.entry((group, name.clone())).or_insert_with(|| {
                    known.push(TestRuns { name, ..TestRuns::default() });
                    known.len() - 1
                });
                warnings.retain(|it| !known[place].warnings.contains(it));
                known[place].warnings.extend(warnings);
                known[place].rounds.extend(rounds);
            }
        }
        merged
    }

    /// The letter of each side. A lone side has none.
    pub fn letters(&self) -> &'static [&'static str] {
        if self.sides.len() == 2 { &["A", "B"] } else { &[""] }
    }
}

impl TestRuns {
    /// The metrics that some load had, warm-ups aside.
    pub fn metrics(&self) -> BTreeSet<Metric> {
        let loads = self.rounds.iter().flatten().flat_map(|run| run.loads.iter().skip(1));
        loads.flat_map(Sample::keys).copied().collect()
    }
}

impl Run {
    /// Every value, the warm-up's included.
    pub fn raw(&self, metric: Metric) -> impl Iterator<Item = f64> {
        self.loads.iter().filter_map(move |load| load.get(&metric).copied())
    }

    pub fn warm(&self, metric: Metric) -> impl Iterator<Item = f64> {
        self.loads.iter().skip(1).filter_map(move |load| load.get(&metric).copied())
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", format!("{} ({})", self.browser, self.program).trim_start())?;
        self.prefs.iter().try_for_each(|pref| write!(f, " {pref}"))
    }
}
