//! A tab in a container: it settles, gives its boxes and is photographed.

use std::rc::Rc;

use base64::{Engine, prelude::BASE64_STANDARD};
use futures_channel::mpsc;
use futures_util::StreamExt;
use js_sys::Uint8Array;
use serde_json::json;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::spawn_local;
use webtest_format::{MAX_STRIP_WIDTH, STRIP_HEIGHT, Size, Snapshot, Strip};
use webtest_protocol::{Notice, ProbeRequest, Reading, Settled};

use crate::{
    api::{self, Error, Listener, Result},
    container::Container,
    recorder::Recorder,
};

/// The `frameId` of a tab's top document.
const TOP: f64 = 0.0;

/// Who hears what the shim says.
pub enum Audience {
    Recorder(Rc<Recorder>),
    /// Called with each URL that the page has seen load.
    Proxy(Box<dyn Fn(String)>),
}

/// Dropping it closes the tab and deletes the container.
pub struct Page {
    pub tab: f64,
    outcomes: mpsc::UnboundedReceiver<Result<Settled>>,
    _listeners: [Listener; 2],
    container: Option<Container>,
}

impl Page {
    /// Opens `url` in a new tab of the current window. It is in front, since Firefox starves other tabs.
    pub async fn open(container: Container, url: &str, audience: Audience) -> Result<Self> {
        let (report, outcomes) = mpsc::unbounded();
        if let Audience::Recorder(recorder) = &audience {
            let report = report.clone();
            recorder.on_failure(move |error| _ = report.unbounded_send(Err(error)));
        }

        let (store, settled) = (container.id.clone(), report.clone());
        let notices = Listener::new("runtime.onMessage", &[], move |message, sender| {
            if api::text(&sender, "tab.cookieStoreId") != store {
                return JsValue::UNDEFINED;
            }
            let from_top =
                api::get(&sender, "frameId") == TOP && api::get(&sender, "tab.openerTabId").is_undefined();
            match (serde_json::from_str(&api::text(&message, "notice")), &audience) {
                (Ok(Notice::Settled(outcome)), _) if from_top => _ = settled.unbounded_send(Ok(outcome)),
                (Ok(Notice::Loaded(url)), Audience::Proxy(tell)) => tell(url),
                (Ok(Notice::Worker(url)), Audience::Recorder(recorder)) => recorder.expect_worker(url),
                (Ok(Notice::Idle { patient }), Audience::Recorder(recorder)) => {
                    let (recorder, tab) =
                        (recorder.clone(), api::get(&sender, "tab.id").as_f64().unwrap_or_default());
                    spawn_local(async move {
                        recorder.idle(patient).await;
                        _ = tell(tab, "idle").await;
                    });
                }
                _ => {}
            }
            JsValue::UNDEFINED
        })?;

        let created = api::call("tabs.create", &[json!({"url": url, "cookieStoreId": container.id})]).await?;
        let tab = api::get(&created, "id").as_f64().unwrap_or_default();
        let removal = Listener::new("tabs.onRemoved", &[], move |removed, _| {
            if removed == tab {
                _ = report.unbounded_send(Err(Error("the page's tab was closed".into())));
            }
            JsValue::UNDEFINED
        })?;
        Ok(Self { tab, outcomes, _listeners: [notices, removal], container: Some(container) })
    }

    /// Waits until the page has reached its snapshot instant, where its clock stays.
    pub async fn settle(&mut self) -> Result<Settled> {
        self.outcomes.next().await.expect("the listeners hold senders")
    }

    pub async fn resume(&self) -> Result<()> {
        tell(self.tab, "resume").await
    }

    pub async fn probe(&self, request: &ProbeRequest) -> Result<Snapshot> {
        probe_tab(self.tab, request).await
    }

    pub async fn capture(&self, page: Size, top: u32) -> Result<Strip> {
        capture_tab(self.tab, page, top).await
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        let Some(container) = self.container.take() else { return };
        // The container's route must outlast its tabs, of which the page may have opened more.
        spawn_local(async move {
            let tabs =
                api::call("tabs.query", &[json!({"cookieStoreId": container.id})]).await.unwrap_or_default();
            for tab in js_sys::Array::from(&tabs) {
                _ = api::call("tabs.remove", &[json!(api::get(&tab, "id").as_f64())]).await;
            }
        });
    }
}

async fn tell(tab: f64, what: &str) -> Result<()> {
    api::call("tabs.sendMessage", &[json!(tab), json!({"tell": what}), json!({"frameId": TOP})])
        .await
        .map(drop)
}

/// Reads the boxes of a tab whose frames have the content script.
pub async fn probe_tab(tab: f64, request: &ProbeRequest) -> Result<Snapshot> {
    let message = api::to_js(&json!({}));
    api::set(&message, "wasm", &api::file("extension/dist/probe.wasm").await?.into());
    api::set(&message, "request", &Uint8Array::from(request.encode().as_slice()));
    probe_frame(tab, TOP, &message).await
}

async fn probe_frame(tab: f64, frame: f64, message: &JsValue) -> Result<Snapshot> {
    let target = api::to_js(&json!({"frameId": frame}));
    let reply = api::wait(api::start("tabs.sendMessage", &[tab.into(), message.clone(), target])?).await?;
    let Reading { mut snapshot, frames } =
        Reading::decode(&Uint8Array::new(&reply).to_vec()).ok_or(Error("the probe gave no answer".into()))?;
    for slot in frames.into_iter().rev() {
        match Box::pin(probe_frame(tab, slot.id, message)).await {
            Ok(inner) => slot.graft(&mut snapshot, inner),
            // The browser's own pages, such as a network error's, get no content script.
            Err(error) if error.0.contains("Receiving end does not exist") => {}
            Err(error) => return Err(error),
        }
    }
    Ok(snapshot)
}

/// Photographs the strip of a tab's page that starts at `top`.
pub async fn capture_tab(tab: f64, page: Size, top: u32) -> Result<Strip> {
    let height = STRIP_HEIGHT.min(page.height - top);
    let rect = json!({"x": 0, "y": top, "width": page.width.min(MAX_STRIP_WIDTH), "height": height});
    // Firefox multiplies the scale by the tab's zoom. On Android tabs have none.
    let zoom = api::call("tabs.getZoom", &[json!(tab)]).await.unwrap_or_default().as_f64().unwrap_or(1.0);
    let url = api::call("tabs.captureTab", &[json!(tab), json!({"rect": rect, "scale": 1.0 / zoom})]).await?;
    let png = url.as_string().and_then(|url| BASE64_STANDARD.decode(url.split_once(',')?.1).ok());
    Ok(Strip { top, height, png: png.ok_or(Error("Firefox gave no screenshot".into()))?.into() })
}
