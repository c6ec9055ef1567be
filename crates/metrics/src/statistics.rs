//! Whether two sides differ.

use statrs::{
    distribution::{ContinuousCDF, StudentsT},
    statistics::Statistics,
};

/// With fewer runs than this there is no telling noise from a difference.
pub const MIN_RUNS: usize = 3;
/// The confidence of one interval.
const CONFIDENCE: f64 = 0.95;
/// The chance that a whole table has any mark when its sides are alike.
const FALSE_ALARMS: f64 = 0.01;
/// Clocks tick and memory comes in pages, so runs that agree exactly prove no exact ratio.
const LEAST_ERROR: f64 = 0.002;

/// A's average over B's. Above 1, B is faster or smaller.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpeedUp {
    pub ratio: f64,
    /// The ends of the 95% confidence interval.
    pub low: f64,
    pub high: f64,
    /// The chance of a ratio this far from 1 if the sides are alike.
    pub p: f64,
    /// Whether the difference holds, allowing for the number of comparisons.
    pub marked: bool,
}

impl SpeedUp {
    /// A paired t-test on the logarithm of the ratio, whose error comes by the delta method. Each pair
    /// is A's and B's value in one round, so what slows a whole round cancels out.
    pub(crate) fn of(pairs: &[[f64; 2]]) -> Option<Self> {
        let [a, b] = [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).mean());
        if pairs.len() < MIN_RUNS || !(a / b).is_normal() {
            return None;
        }
        let count = pairs.len() as f64;
        let deviation = pairs.iter().map(|pair| pair[0] / a - pair[1] / b).std_dev();
        let (ratio, error) = (a / b, (deviation / count.sqrt()).max(LEAST_ERROR));
        let t = StudentsT::new(0.0, 1.0, count - 1.0).ok()?;
        let reach = (error * t.inverse_cdf((1.0 + CONFIDENCE) / 2.0)).exp();
        let p = 2.0 * t.sf(ratio.ln().abs() / error);
        Some(Self { ratio, low: ratio / reach, high: ratio * reach, p, marked: false })
    }

    /// Marks the differences that hold, by Holm's method.
    pub(crate) fn mark(mut all: Vec<&mut Self>) {
        all.sort_by(|one, other| one.p.total_cmp(&other.p));
        let count = all.len();
        for (rank, speed_up) in all.into_iter().enumerate() {
            if speed_up.p > FALSE_ALARMS / (count - rank) as f64 {
                break;
            }
            speed_up.marked = true;
        }
    }
}

#[cfg(test)]
mod tests {
    use statrs::distribution::LogNormal;

    use super::*;

    /// Skewed noise of about 10%, the same on every run of the tests.
    fn noise() -> impl FnMut() -> f64 {
        let (mut state, shape) = (1u64, LogNormal::new(0.0, 0.1).unwrap());
        move || {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            shape.inverse_cdf(((state >> 12) as f64 + 0.5) / (1u64 << 52) as f64)
        }
    }

    fn simulate(ratio: f64, noise: &mut impl FnMut() -> f64) -> SpeedUp {
        let round = |_| {
            let busy = noise().powi(2);
            [ratio * busy * noise(), busy * noise()]
        };
        SpeedUp::of(&(0..10).map(round).collect::<Vec<_>>()).unwrap()
    }

    #[test]
    fn the_interval_is_students() {
        // The standard error is 0.1 / sqrt(3), and the tables give t = 4.303.
        let found = SpeedUp::of(&[[18.0, 10.0], [20.0, 10.0], [22.0, 10.0]]).unwrap();
        assert_eq!(format!("{:.3} {:.3} {:.3}", found.low, found.ratio, found.high), "1.560 2.000 2.564");
    }

    #[test]
    fn nineteen_intervals_in_twenty_hold_the_truth() {
        let mut noise = noise();
        let all = (0..2000).map(|_| simulate(1.5, &mut noise));
        let hits = all.filter(|it| (it.low..it.high).contains(&1.5)).count();
        assert!((1860..1940).contains(&hits), "{hits}");
    }

    #[test]
    fn many_comparisons_raise_few_false_alarms_and_find_a_real_change() {
        let (mut noise, mut false_alarms) = (noise(), 0);
        for _ in 0..300 {
            let mut table: Vec<_> = (0..20).map(|_| simulate(1.0, &mut noise)).collect();
            table.push(simulate(0.5, &mut noise));
            SpeedUp::mark(table.iter_mut().collect());
            assert!(table.pop().unwrap().marked);
            false_alarms += usize::from(table.iter().any(|it| it.marked));
        }
        assert!(false_alarms <= 9, "{false_alarms}");
    }

    #[test]
    fn too_little_evidence_gives_no_verdict() {
        assert_eq!(SpeedUp::of(&[[1.0, 2.0]; 2]), None);
        assert_eq!(SpeedUp::of(&[[1.0, 0.0]; 5]), None);
        assert!(SpeedUp::of(&[[1000.0, 1001.0]; 5]).unwrap().p > 0.5);
    }
}
