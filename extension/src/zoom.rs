//! A tab's zoom, which Firefox applies only after a document has begun.

use serde_json::json;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;

use crate::api;

const POLL_MS: i32 = 10;
/// A page that redirects to another site gets that site's zoom, so the wait must end.
const MAX_POLLS: usize = 200;

/// On Android tabs have none.
pub async fn of(tab: f64) -> f64 {
    api::call("tabs.getZoom", &[json!(tab)]).await.unwrap_or_default().as_f64().unwrap_or(1.0)
}

/// Keeps a document's body in its stream filter until the tab has this zoom. Else the page's first
/// scripts would see another viewport than they do on replay.
pub fn hold_until(filter: &JsValue, tab: f64, zoom: f64) {
    let stream = filter.clone();
    let hold = Closure::once_into_js(move || {
        _ = api::invoke(&stream, "suspend", &[]);
        spawn_local(async move {
            for _ in 0..MAX_POLLS {
                let is_zoomed = of(tab).await == zoom;
                // The page's process hears of it a moment later.
                api::sleep(POLL_MS).await;
                if is_zoomed {
                    break;
                }
            }
            _ = api::invoke(&stream, "resume", &[]);
        });
    });
    api::set(filter, "onstart", &hold);
}
