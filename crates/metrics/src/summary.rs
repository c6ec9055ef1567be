//! Raw results without their warm-ups, merged and compared.

use statrs::statistics::Statistics;

use crate::{Metric, Results, Run, SpeedUp, TestRuns};

pub struct Summary<'a> {
    pub results: &'a Results,
    /// Test by test.
    pub rows: Vec<Row<'a>>,
}

/// One metric of one test.
pub struct Row<'a> {
    pub test: &'a TestRuns,
    pub metric: Metric,
    /// For each side, unless it lacks the metric.
    pub sides: Vec<Option<Series>>,
    pub speed_up: Option<SpeedUp>,
}

pub struct Series {
    /// Each run's average. Loads in one browser are not independent, so a run counts once.
    pub values: Vec<f64>,
    pub average: f64,
    /// The standard deviation in percent of the average, if there are several runs.
    pub noise: Option<f64>,
}

impl<'a> Summary<'a> {
    pub fn of(results: &'a Results) -> Self {
        let rows_of = |test: &'a TestRuns| {
            test.metrics().into_iter().map(move |metric| Row::of(test, metric, results.sides.len()))
        };
        let mut rows: Vec<_> = results.tests.iter().flat_map(rows_of).collect();
        SpeedUp::mark(rows.iter_mut().filter_map(|row| row.speed_up.as_mut()).collect());
        Self { results, rows }
    }

    /// The rows of each test that has any.
    pub fn by_test(&self) -> impl Iterator<Item = &[Row<'a>]> {
        self.rows.chunk_by(|one, other| std::ptr::eq(one.test, other.test))
    }

    /// What was compared, a line each.
    pub fn heading(&self) -> Vec<String> {
        let sides = self.results.letters().iter().zip(&self.results.sides);
        sides
            .map(|(letter, side)| format!("{letter}{}{side}", if letter.is_empty() { "" } else { ": " }))
            .collect()
    }

    /// Every warning, with its test's name.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let tests = self.results.tests.iter();
        tests.flat_map(|test| test.warnings.iter().map(|warning| format!("{}: {warning}", test.name)))
    }

    /// The outcome of an A/B run, in words.
    pub fn conclusion(&self) -> Option<String> {
        let compared = self.rows.iter().filter(|row| row.speed_up.is_some()).count();
        let marked = self.rows.iter().filter(|row| !row.mark().is_empty()).count();
        (compared > 0).then(|| {
            format!("Marked differences: {marked} of {compared}. A speed-up above 1 means that B takes less.")
        })
    }
}

impl<'a> Row<'a> {
    fn of(test: &'a TestRuns, metric: Metric, sides: usize) -> Self {
        let value = |run: &Run| Some(run.warm(metric).mean()).filter(|mean| !mean.is_nan());
        let series =
            |side| Series::of(test.rounds.iter().filter_map(|round| value(round.get(side)?)).collect());
        let pair = |round: &Vec<Run>| Some([value(round.first()?)?, value(round.get(1)?)?]);
        let pairs: Vec<_> = test.rounds.iter().filter_map(pair).collect();
        Self { test, metric, sides: (0..sides).map(series).collect(), speed_up: SpeedUp::of(&pairs) }
    }

    /// Empty unless the difference holds.
    pub fn mark(&self) -> &'static str {
        match self.speed_up {
            Some(SpeedUp { marked: true, ratio, .. }) if ratio > 1.0 => "B is better",
            Some(SpeedUp { marked: true, .. }) => "B is worse",
            _ => "",
        }
    }
}

impl Series {
    fn of(values: Vec<f64>) -> Option<Self> {
        let average = values.iter().mean();
        let noise = Some(100.0 * values.iter().std_dev() / average).filter(|it| it.is_finite());
        (!values.is_empty()).then_some(Self { values, average, noise })
    }
}
