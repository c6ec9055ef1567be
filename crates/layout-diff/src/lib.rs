//! Two layout snapshots in, ranked causes out.

mod cause;

pub use cause::*;
