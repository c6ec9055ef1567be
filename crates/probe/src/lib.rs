//! Reads a page's boxes, and the facts of the other checks, from inside the page.
//!
//! It runs as a content script in Firefox and as a plain script under WebDriver, so it reaches the
//! page only through [`dom`].

mod dom;
mod facts;
mod names;
mod styles;
mod walk;

use wasm_bindgen::prelude::*;
use webtest_protocol::ProbeRequest;

/// Takes an encoded [`ProbeRequest`] and gives an encoded [`Reading`](webtest_protocol::Reading).
#[wasm_bindgen]
pub fn probe(request: &[u8]) -> Result<Vec<u8>, String> {
    let request = ProbeRequest::decode(request).ok_or("the probe's request is malformed")?;
    Ok(walk::read(&request)?.encode())
}
