//! The messages between the driver, the extension, its page, the shim and the probe.
//!
//! All are built together, so nothing here is versioned or stored.

mod control;
mod errand;
mod probe;
mod route;
mod shim;

pub use control::*;
pub use errand::*;
pub use probe::*;
pub use route::*;
pub use shim::*;
