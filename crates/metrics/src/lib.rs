//! Performance results, with no I/O.
//!
//! [`Results`] holds every raw value and is what gets stored. [`Summary`] merges the values and
//! compares two sides, for [`table`] and [`html`] to show. [`export`] writes for dashboards, and
//! [`Expectations`] guards the names of their series.

mod expectations;
pub mod export;
pub mod html;
mod metric;
mod plot;
mod results;
mod statistics;
mod summary;
pub mod table;

pub use expectations::{Expectations, MisplacedDirective};
pub use metric::{Metric, Sample};
pub use results::{ReadError, Results, Run, Side, TestRuns};
pub use statistics::{MIN_RUNS, SpeedUp};
pub use summary::{Row, Series, Summary};
