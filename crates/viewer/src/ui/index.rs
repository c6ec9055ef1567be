//! A run arranged for browsing: its tests in order of urgency, their keys and their shared causes.

use std::collections::BTreeMap;

use layout_diff::Group;
use webtest_results::{Run, TestResult, Verdict};

use super::route::Route;

/// Every verdict, most urgent first.
pub const VERDICTS: [Verdict; Verdict::ALL.len()] = {
    use Verdict::*;
    [Crash, Fail, Timeout, UnexpectedPass, Error, Flaky, ExpectedFail, Pass, Skip]
};

pub struct Index {
    pub run: Run,
    /// What names each test in an address: its name, with a number if an earlier test has that too.
    pub keys: Vec<String>,
    /// The causes that several failed tests share.
    pub groups: Vec<Group>,
}

impl Index {
    pub fn new(run: Run) -> Self {
        let mut seen = BTreeMap::new();
        let keys =
            run.tests.iter().map(|test| match seen.entry(&test.name).and_modify(|n| *n += 1).or_insert(1) {
                1 if !test.name.is_empty() => test.name.clone(),
                nth => format!("{}~{nth}", test.name),
            });
        let keys = keys.collect();
        Self { groups: run.shared_causes(), run, keys }
    }

    /// The test that a key opens. The only test of a run is always open.
    pub fn find(&self, key: &str) -> Option<usize> {
        if self.keys.len() == 1 { Some(0) } else { self.keys.iter().position(|it| it == key) }
    }

    /// The tests that pass the route's filters, most urgent first.
    pub fn listed(&self, route: &Route) -> Vec<usize> {
        let group = self.groups.iter().find(|group| group.label == route.group);
        let search = route.search.to_lowercase();
        let verdicts =
            VERDICTS.iter().filter(|it| route.verdict.is_empty() || route.verdict == it.to_string());
        verdicts
            .flat_map(|verdict| self.run.tests.iter().enumerate().filter(|(_, it)| it.verdict == *verdict))
            .filter(|(at, _)| group.is_none_or(|group| group.tests.binary_search(at).is_ok()))
            .filter(|(_, test)| search.split_whitespace().all(|word| mentions(test, word)))
            .map(|(at, _)| at)
            .collect()
    }
}

fn mentions(test: &TestResult, word: &str) -> bool {
    let causes = test.causes.iter().flat_map(|cause| {
        [&cause.sentence, &cause.selector].into_iter().chain(cause.styles.iter().map(|style| &style.property))
    });
    let findings =
        test.findings.iter().chain(&test.hints).flat_map(|it| it.selector.iter().chain([&it.sentence]));
    let mut texts = [&test.name, &test.url].into_iter().chain(&test.message).chain(causes).chain(findings);
    texts.any(|text| text.to_lowercase().contains(word))
}
