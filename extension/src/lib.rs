//! The Firefox extension: it records a page, and loads a test through the driver's replay proxy.

mod api;
mod container;
mod control;
mod driver;
mod errands;
mod freeze;
mod interaction;
mod measure;
mod page;
mod recorder;
mod session;
mod tab;
mod toolbar;
mod upload;
mod zoom;

use wasm_bindgen::prelude::*;

/// The background page.
#[wasm_bindgen]
pub async fn background() {
    // These listen for as long as the extension runs.
    std::mem::forget((toolbar::listen(), errands::listen()));
    if let Err(error) = control::obey_driver().await {
        web_sys::console::error_1(&error.to_string().into());
    }
}
