//! Trims a person's window to a viewport that a replay can have.
//!
//! A test stores its viewport in whole CSS pixels. With zoom, several sizes in device pixels round to
//! one of those, a replay gets only one of them, and a fraction of a pixel is enough to rewrap a line.

use serde_json::{Value, json};

use crate::{
    api::{self, Result},
    tab::evaluate,
};

/// The most that is taken off a side, in the screen's units.
const MAX_TRIM: u32 = 4;
/// How long a resized window takes to lay its tabs out.
const RESIZE_MS: i32 = 200;

/// Dropping it gives the window its size back.
pub struct Trimmed {
    window: Value,
    /// The sides that were changed, with their old lengths.
    was: Value,
    /// False if the window could not be resized enough, as a maximized one cannot.
    pub exact: bool,
}

impl Trimmed {
    pub async fn around(tab: f64, window: Option<f64>) -> Result<Self> {
        // Only the tab in front follows its window's size, and the recording opens in the window in front.
        api::call("tabs.update", &[json!(tab), json!({"active": true})]).await?;
        api::call("windows.update", &[json!(window), json!({"focused": true})]).await?;
        api::sleep(RESIZE_MS).await;
        let mut trimmed = Self { window: json!(window), was: json!({}), exact: true };
        let details = api::call("windows.get", &[json!(window)]).await?;
        let max_trim = if api::text(&details, "state") == "normal" { MAX_TRIM } else { 0 };
        for (side, inner) in [("width", "innerWidth"), ("height", "innerHeight")] {
            let length = api::get(&details, side).as_f64().unwrap_or_default();
            let mut trims = 1..=max_trim;
            while !is_repeatable(tab, side, inner).await? {
                let Some(trim) = trims.next() else {
                    trimmed.exact = false;
                    break;
                };
                trimmed.was[side] = json!(length);
                api::call("windows.update", &[json!(window), json!({side: length - f64::from(trim)})])
                    .await?;
                api::sleep(RESIZE_MS).await;
            }
        }
        Ok(trimmed)
    }
}

impl Drop for Trimmed {
    fn drop(&mut self) {
        _ = api::start("windows.update", &[api::to_js(&self.window), api::to_js(&self.was)]);
    }
}

/// Whether a side has as many device pixels as its rounded length would be given. Only a media query
/// sees the length unrounded.
async fn is_repeatable(tab: f64, side: &str, inner: &str) -> Result<bool> {
    let bound = format!(
        "const bound = (slack) => (Math.round({inner} * devicePixelRatio) + slack) / devicePixelRatio;"
    );
    evaluate(tab, &bound, &format!("matchMedia(`(${{bound(-0.5)}}px < {side} < ${{bound(0.5)}}px)`).matches"))
        .await
}
