//! The results of one browser, in the formats of performance dashboards.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use statrs::statistics::Statistics;
use webtest_format::Digest;

use crate::{Row, Summary};

/// The `test_suite` of every fuchsiaperf entry.
const SUITE: &str = "webtest";
/// What Perfherder's database holds of a suite's name.
const MAX_SUITE_CHARS: usize = 80;

/// Which values are published.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Values {
    /// Without warm-ups, and with all runs merged.
    #[default]
    Summarized,
    Raw,
}

/// The names of the series, as an expectation file lists them.
pub fn names(summary: &Summary) -> BTreeSet<String> {
    summary.rows.iter().map(|row| format!("{SUITE}: {}", label(row).escape_debug())).collect()
}

/// A summary has one entry with one value for each series. Raw results have an entry for each run.
pub fn fuchsiaperf(summary: &Summary, values: Values) -> Value {
    let entries = |row: &Row| {
        let lists = match values {
            Values::Summarized => row.sides[0].iter().map(|series| vec![series.average]).collect(),
            Values::Raw => raw_runs(row),
        };
        let (label, unit) = (label(row), row.metric.unit());
        lists
            .into_iter()
            .map(move |it| json!({"test_suite": SUITE, "label": label, "unit": unit, "values": it}))
    };
    summary.rows.iter().flat_map(entries).collect()
}

/// Each test is a suite, and each metric a subtest.
pub fn perfherder(summary: &Summary, values: Values, framework: &str) -> Value {
    let subtest = |row: &Row| {
        let replicates = match values {
            Values::Summarized => row.sides[0].as_ref()?.values.clone(),
            Values::Raw => raw_runs(row).concat(),
        };
        Some(json!({
            "name": row.metric,
            "unit": row.metric.unit(),
            "lowerIsBetter": true,
            "value": replicates.iter().mean(),
            "replicates": replicates,
        }))
    };
    let suite = |rows: &[Row]| {
        let subtests: Value = rows.iter().filter_map(subtest).collect();
        json!({"name": suite_name(&rows[0].test.name), "subtests": subtests})
    };
    json!({"framework": {"name": framework}, "suites": summary.by_test().map(suite).collect::<Value>()})
}

fn label(row: &Row) -> String {
    format!("{}/{}", row.test.name, row.metric)
}

fn raw_runs(row: &Row) -> Vec<Vec<f64>> {
    let runs = row.test.rounds.iter().map(|round| Vec::from_iter(round[0].raw(row.metric)));
    runs.filter(|values| !values.is_empty()).collect()
}

/// A name that is too long ends in a hash, so that it stays unique.
fn suite_name(name: &str) -> String {
    if name.chars().count() <= MAX_SUITE_CHARS {
        return name.into();
    }
    let hash = Digest::of(name.as_bytes()).to_string();
    format!("{name:.*}-{hash:.8}", MAX_SUITE_CHARS - 9)
}
