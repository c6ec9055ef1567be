//! The toolbar button, its menu and the hotkeys. Each opens the extension's page, which does the rest.

use serde_json::json;
use wasm_bindgen::JsValue;

use crate::{
    api::{self, Listener},
    tab,
};

const PAGE: &str = "/extension/page.html";

/// Listens for as long as the result lives. Firefox for Android has no menus and no hotkeys.
pub fn listen() -> Vec<Listener> {
    let item = json!({"id": "open", "title": "Open a test…", "contexts": ["browser_action"]});
    _ = api::start("menus.create", &[api::to_js(&item)]);
    let open = |_, _| open_page("");
    let clicked = |tab: JsValue, _| match api::get(&tab, "id").as_f64() {
        Some(id) if tab::is_web_page(&tab) && tab::can_freeze() => open_page(&format!("?freeze={id}")),
        _ => open_page(""),
    };
    let listeners = [
        Listener::new("browserAction.onClicked", &[], clicked),
        Listener::new("menus.onClicked", &[], open),
        Listener::new("commands.onCommand", &[], open),
    ];
    listeners.into_iter().flatten().collect()
}

pub fn open_page(query: &str) -> JsValue {
    api::start("tabs.create", &[api::to_js(&json!({"url": format!("{PAGE}{query}")}))]).unwrap_or_default()
}

/// Marks the button for as long as it lives.
pub struct RecordingBadge;

impl RecordingBadge {
    pub fn show() -> Self {
        set_badge("REC");
        Self
    }
}

impl Drop for RecordingBadge {
    fn drop(&mut self) {
        set_badge("");
    }
}

fn set_badge(text: &str) {
    _ = api::start("browserAction.setBadgeText", &[api::to_js(&json!({"text": text}))]);
}
