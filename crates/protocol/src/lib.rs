//! The messages between the driver, the extension, the shim and the probe.
//!
//! All four are built together, so nothing here is versioned or stored.

mod control;
mod probe;
mod route;
mod shim;

pub use control::*;
pub use probe::*;
pub use route::*;
pub use shim::*;
