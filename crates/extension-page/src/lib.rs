//! The extension's page, where a person freezes, opens and compares tests.
//!
//! It is a module of its own so that the background page, which every run starts, stays small. It
//! touches no tab itself: for that it sends errands to the background page.

#![cfg(target_arch = "wasm32")]

mod bar;
mod compare;
mod desk;
mod errand;
mod files;
mod record;
mod seal;

use sycamore::prelude::*;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn show_page() {
    webtest_viewer::add_stylesheet();
    sycamore::render(|| {
        let desk = desk::Desk::new();
        on_mount(move || desk.work(desk.start()));
        bar::view(desk)
    });
}
