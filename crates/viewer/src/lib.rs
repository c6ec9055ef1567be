//! The UI that explains a run, for the extension's page and for the HTML report.
//!
//! Built for wasm32 this crate is the UI: `mount` shows a run, and `show_report` shows the one that
//! the document holds. Built natively it writes such a document, with `report::write`.

mod bug_report;
mod embedded;
#[cfg(not(target_arch = "wasm32"))]
pub mod report;
#[cfg(target_arch = "wasm32")]
mod ui;
mod words;

pub use bug_report::bug_report;
#[cfg(target_arch = "wasm32")]
pub use ui::{add_stylesheet, mount, show_report, unmount, widgets};
