//! A tab in a container, and its shim.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use futures_channel::mpsc;
use futures_util::{FutureExt, StreamExt};
use serde_json::json;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::spawn_local;
use webtest_format::Journal;
use webtest_protocol::{Cue, Deed, Notice, Settled};

use crate::{
    api::{self, Error, Listener, Result},
    container::Container,
    recorder::Recorder,
};

/// The `frameId` of a tab's top document.
pub const TOP: f64 = 0.0;

/// Who hears what the shim says.
pub enum Audience {
    Recorder(Rc<Recorder>, Box<dyn Fn(Deed)>),
    /// Called with each URL that the page has seen load.
    Proxy(Box<dyn Fn(String)>),
}

/// Dropping it closes the tab and deletes the container.
pub struct Page {
    pub tab: f64,
    /// All that its documents have given, in order.
    pub journals: Rc<RefCell<Vec<Journal>>>,
    /// Whether each document goes on in real time once it has settled.
    runs_on: Rc<Cell<bool>>,
    outcomes: mpsc::UnboundedReceiver<Result<Settled>>,
    _listeners: [Listener; 2],
    container: Option<Container>,
}

impl Page {
    /// Opens `url` in a new tab of the current window. It is in front, since Firefox starves other tabs.
    pub async fn open(container: Container, url: &str, audience: Audience) -> Result<Self> {
        let (report, outcomes) = mpsc::unbounded();
        if let Audience::Recorder(recorder, _) = &audience {
            let report = report.clone();
            recorder.on_failure(move |error| _ = report.unbounded_send(Err(error)));
        }

        let (store, settled) = (container.id.clone(), report.clone());
        let (journals, runs_on) = (Rc::new(RefCell::new(Vec::new())), Rc::new(Cell::new(false)));
        let (kept, is_running) = (journals.clone(), runs_on.clone());
        let notices = Listener::new("runtime.onMessage", &[], move |message, sender| {
            if api::text(&sender, "tab.cookieStoreId") != store {
                return JsValue::UNDEFINED;
            }
            let from_top =
                api::get(&sender, "frameId") == TOP && api::get(&sender, "tab.openerTabId").is_undefined();
            let tab = api::get(&sender, "tab.id").as_f64().unwrap_or_default();
            match (serde_json::from_str(&api::text(&message, "notice")), &audience) {
                (Ok(Notice::Settled(mut outcome)), _) if from_top => {
                    kept.borrow_mut().append(&mut outcome.journals);
                    match is_running.get() {
                        true => spawn_local(async move { _ = tell(tab, "resume").await }),
                        false => _ = settled.unbounded_send(Ok(outcome)),
                    }
                }
                (Ok(Notice::Journal(journal)), _) if from_top => kept.borrow_mut().push(journal),
                (Ok(Notice::Deed(deed)), Audience::Recorder(_, witness)) if from_top => witness(deed),
                (Ok(Notice::Loaded(url)), Audience::Proxy(tell)) => tell(url),
                (Ok(Notice::Worker(url)), Audience::Recorder(recorder, _)) => recorder.expect_worker(url),
                (Ok(Notice::Idle { patient }), Audience::Recorder(recorder, _)) => {
                    let recorder = recorder.clone();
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
        Ok(Self {
            tab,
            journals,
            runs_on,
            outcomes,
            _listeners: [notices, removal],
            container: Some(container),
        })
    }

    /// Waits until the page has reached its snapshot instant, where its clock stays.
    pub async fn settle(&mut self) -> Result<Settled> {
        self.outcomes.next().await.expect("the listeners hold senders")
    }

    pub async fn cue(&mut self, cue: &Cue) -> Result<Settled> {
        if let Cue::Prepare(_) = cue {
            // A document that came by itself since the last step has said that it settled.
            while let Some(Some(earlier)) = self.outcomes.next().now_or_never() {
                earlier?;
            }
        }
        // A document that is on its way out may not get it. The next one settles by itself.
        _ = tell(self.tab, cue).await;
        self.settle().await
    }

    pub async fn resume(&self) -> Result<()> {
        tell(self.tab, "resume").await
    }

    /// Sets whether the page, and each that follows it in the tab, goes on in real time.
    pub async fn keep_running(&self, running: bool) -> Result<()> {
        self.runs_on.set(running);
        if running { self.resume().await } else { Ok(()) }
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

async fn tell(tab: f64, what: impl serde::Serialize) -> Result<()> {
    api::call("tabs.sendMessage", &[json!(tab), json!({"tell": what}), json!({"frameId": TOP})])
        .await
        .map(drop)
}
