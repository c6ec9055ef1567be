//! The UI that explains a run, for the extension's page and for the HTML report.

mod embedded;
#[cfg(not(target_arch = "wasm32"))]
pub mod report;

#[cfg(target_arch = "wasm32")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn show_report() {}
