//! Reads a tab's boxes, and photographs it.

use base64::{Engine, prelude::BASE64_STANDARD};
use js_sys::Uint8Array;
use serde_json::json;
use wasm_bindgen::JsValue;
use webtest_format::{MAX_STRIP_WIDTH, STRIP_HEIGHT, Size, Strip};
use webtest_protocol::{ProbeRequest, Reading};

use crate::{
    api::{self, Error, Result},
    page::TOP,
    zoom,
};

/// Reads the boxes of a tab whose frames have the content script.
pub async fn probe_tab(tab: f64, request: &ProbeRequest) -> Result<Reading> {
    let message = api::to_js(&json!({}));
    api::set(&message, "wasm", &api::file("extension/dist/probe.wasm").await?.into());
    api::set(&message, "request", &Uint8Array::from(request.encode().as_slice()));
    probe_frame(tab, TOP, &message).await
}

async fn probe_frame(tab: f64, frame: f64, message: &JsValue) -> Result<Reading> {
    let target = api::to_js(&json!({"frameId": frame}));
    let reply = api::wait(api::start("tabs.sendMessage", &[tab.into(), message.clone(), target])?).await?;
    let bytes = Uint8Array::new(&api::get(&reply, "reading")).to_vec();
    let mut reading = Reading::decode(&bytes).ok_or(Error("the probe gave no answer".into()))?;
    reading.real_ms = api::get(&reply, "ms").as_f64();
    for slot in std::mem::take(&mut reading.frames).into_iter().rev() {
        match Box::pin(probe_frame(tab, slot.id, message)).await {
            Ok(inner) => reading.graft(slot, inner),
            // The browser's own pages, such as a network error's, get no content script.
            Err(error) if error.0.contains("Receiving end does not exist") => {}
            Err(error) => return Err(error),
        }
    }
    Ok(reading)
}

/// Photographs the strip of a tab's page that starts at `top`.
pub async fn capture_tab(tab: f64, page: Size, top: u32) -> Result<Strip> {
    let height = STRIP_HEIGHT.min(page.height - top);
    let rect = json!({"x": 0, "y": top, "width": page.width.min(MAX_STRIP_WIDTH), "height": height});
    // Firefox multiplies the scale by the tab's zoom.
    let scale = 1.0 / zoom::of(tab).await;
    let url = api::call("tabs.captureTab", &[json!(tab), json!({"rect": rect, "scale": scale})]).await?;
    let png = url.as_string().and_then(|url| BASE64_STANDARD.decode(url.split_once(',')?.1).ok());
    Ok(Strip { top, height, png: png.ok_or(Error("Firefox gave no screenshot".into()))?.into() })
}
