//! Readies a recording for leaving the extension.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use sycamore::web::window;
use wasm_bindgen::prelude::*;
use webtest_format::{Archive, Packing};

use crate::errand::Result;

pub fn redact(archive: &mut Archive) -> Result<u32> {
    let mut entropy = [0; _];
    window().crypto()?.get_random_values_with_u8_array(&mut entropy)?;
    Ok(archive.redact(entropy)?)
}

/// The finished file in base64, since WebDriver carries only JSON.
#[wasm_bindgen]
pub fn seal(recording: Vec<u8>, keep_secrets: bool) -> Result<String, JsError> {
    let mut archive = Archive::from_bytes(recording)?;
    if !keep_secrets {
        redact(&mut archive)?;
    }
    Ok(BASE64_STANDARD.encode(archive.to_bytes(Packing::Compressed)?))
}
