//! The `.webtest` archive: a frozen page's traffic, environment and layout in one zip.
//!
//! [`Archive`] reads and writes the file. Its [`Test`] names everything large by [`Digest`].
//! `docs/format.md` specifies the bytes.

mod archive;
mod environment;
mod journal;
mod properties;
mod redact;
mod screenshot;
mod snapshot;
mod step;
mod storage;
mod test;
mod traffic;

pub use archive::*;
pub use environment::*;
pub use journal::*;
pub use properties::*;
pub use screenshot::*;
pub use snapshot::*;
pub use step::*;
pub use storage::*;
pub use test::*;
pub use traffic::*;
