//! What is measured.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};

/// Less is better for all. Memory is in bytes, and the rest are in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Metric {
    FirstContentfulPaint,
    LargestContentfulPaint,
    DomContentLoaded,
    Load,
    Reflow,
    CpuTime,
    Memory,
}

/// What one load of a page gave. A page that paints nothing has no paint times.
pub type Sample = BTreeMap<Metric, f64>;

impl Metric {
    /// The unit of stored and exported values.
    pub fn unit(self) -> &'static str {
        if self == Self::Memory { "bytes" } else { "ms" }
    }

    /// A value for people, with its unit.
    pub fn show(self, value: f64) -> String {
        let (value, unit) = if self == Self::Memory { (value / 1e6, "MB") } else { (value, "ms") };
        format!("{value:.*} {unit}", if value < 10.0 { 2 } else { 1 })
    }
}

/// The same word as in the JSON.
impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
