//! Reads the run that `report::write` put in the document.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use sycamore::web::document;
use wasm_bindgen::prelude::*;
use webtest_format::{Screenshot, Strip};
use webtest_results::Screenshots;

use crate::embedded::{self, Picture};

/// Shows the run that the current document holds.
#[wasm_bindgen]
pub fn show_report() -> Result<(), JsError> {
    let (parent, json) = (document().get_element_by_id("report"))
        .zip(text_of(embedded::RUN))
        .ok_or_else(|| JsError::new("the document holds no run"))?;
    super::mount(&parent, serde_json::from_str(&json)?, screenshots);
    Ok(())
}

fn screenshots(test: usize) -> Option<Screenshots> {
    let [before, after]: [Picture; 2] = serde_json::from_str(&text_of(&embedded::pictures_id(test))?).ok()?;
    Some(Screenshots { before: screenshot(before), after: screenshot(after) })
}

fn screenshot(Picture { page, strips }: Picture) -> Screenshot {
    let strips = strips.into_iter().filter_map(|(top, height, number)| {
        let png = BASE64_STANDARD.decode(text_of(&embedded::png_id(number))?).ok()?;
        Some(Strip { top, height, png: png.into() })
    });
    Screenshot { page, strips: strips.collect() }
}

fn text_of(id: &str) -> Option<String> {
    document().get_element_by_id(id)?.text_content()
}
