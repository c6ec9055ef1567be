//! The Firefox extension: it records a page, and loads a test through the driver's replay proxy.

mod api;
mod container;
mod control;
mod freeze;
mod page;
mod recorder;
mod upload;

use wasm_bindgen::prelude::*;

/// The background page.
#[wasm_bindgen]
pub async fn background() {
    if let Err(error) = control::obey_driver().await {
        web_sys::console::error_1(&error.to_string().into());
    }
}
