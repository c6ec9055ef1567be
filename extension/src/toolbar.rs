//! The toolbar button, its menu and the hotkeys. Most open the extension's page, which does the rest.

use std::cell::Cell;

use serde_json::json;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::spawn_local;

use crate::{
    api::{self, Error, Listener, Result},
    interaction, tab,
};

const PAGE: &str = "/extension/page.html";

/// Listens for as long as the result lives. Firefox for Android has no menus and no hotkeys.
pub fn listen() -> Vec<Listener> {
    for (id, title) in [("interact", "Record interactions"), ("open", "Open a test…")] {
        _ = api::start(
            "menus.create",
            &[api::to_js(&json!({"id": id, "title": title, "contexts": ["browser_action"]}))],
        );
    }
    let listeners = [
        Listener::new("browserAction.onClicked", &[], |tab, _| record(&tab, "freeze")),
        Listener::new("menus.onClicked", &[], |item, tab| match api::text(&item, "menuItemId").as_str() {
            "interact" if !interaction::is_under_way() => record(&tab, "interact"),
            _ => open_page(""),
        }),
        Listener::new("commands.onCommand", &[], |_, _| open_page("")),
    ];
    listeners.into_iter().flatten().collect()
}

/// Starts to record a tab in the given way. While interactions are recorded, takes a snapshot instead.
fn record(tab: &JsValue, how: &str) -> JsValue {
    match api::get(tab, "id").as_f64() {
        _ if interaction::is_under_way() => {
            spawn_local(async { _ = interaction::snapshot().await.map_err(|_| open_page("")) });
            JsValue::UNDEFINED
        }
        Some(id) if tab::is_web_page(tab) && tab::can_freeze() => open_page(&format!("?{how}={id}")),
        _ => open_page(""),
    }
}

pub fn open_page(query: &str) -> JsValue {
    api::start("tabs.create", &[api::to_js(&json!({"url": format!("{PAGE}{query}")}))]).unwrap_or_default()
}

thread_local!(static IS_RECORDING: Cell<bool> = const { Cell::new(false) });

/// Marks the button for as long as it lives.
pub struct RecordingBadge;

impl RecordingBadge {
    /// Fails if there is one already: a recording needs its tab in front, so two would starve each other.
    pub fn show() -> Result<Self> {
        if IS_RECORDING.replace(true) {
            return Err(Error("another page is being recorded".into()));
        }
        set_badge("REC");
        Ok(Self)
    }

    pub fn count(&self, snapshots: usize) {
        set_badge(&snapshots.to_string());
    }
}

impl Drop for RecordingBadge {
    fn drop(&mut self) {
        IS_RECORDING.set(false);
        set_badge("");
    }
}

fn set_badge(text: &str) {
    _ = api::start("browserAction.setBadgeText", &[api::to_js(&json!({"text": text}))]);
}
