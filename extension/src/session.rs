//! Records the ordinary tabs of a browser that another tool is driving. `loaders/record.js` calls this.
//!
//! The pages get no shim, since that tool's script expects real time.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use js_sys::Date;
use serde_json::json;
use wasm_bindgen::prelude::*;
use web_sys::Url;
use webtest_format::{Archive, Ending, OriginStorage, Packing, Storage, Test};

use crate::{
    api::{self, Error, Listener, Result},
    recorder::Recorder,
    tab,
    toolbar::RecordingBadge,
};

/// Tells what an origin has stored, before the page's scripts can change it, and then again with its
/// databases, which take a while to read.
const TELL_STORAGE: &str = "
    const teller = `${Math.random()}`;
    const early = { origin, local: Object.entries(localStorage), session: Object.entries(sessionStorage) };
    const tell = ({ databases }) =>
        browser.runtime.sendMessage({ teller, storage: JSON.stringify({ ...early, databases }) });
    tell({ databases: [] });
    readStorage().then(tell);";

/// Each origin's storage as its first document found it, and the name that this document gave itself.
type Origins = BTreeMap<String, (String, OriginStorage)>;

thread_local!(static SESSION: RefCell<Option<Session>> = const { RefCell::new(None) });

struct Session {
    test: Test,
    recorder: Rc<Recorder>,
    origins: Rc<RefCell<Origins>>,
    /// Each change of a tab, as its new address and its new title. Either may be empty.
    changes: Rc<RefCell<Vec<[String; 2]>>>,
    script: JsValue,
    _listeners: [Listener; 2],
    _badge: RecordingBadge,
}

/// `environment` is JSON.
#[wasm_bindgen]
pub async fn start_session(environment: String) -> Result<(), JsError> {
    let session = Session::start(&environment).await.map_err(|error| JsError::new(&error.0))?;
    SESSION.set(Some(session));
    Ok(())
}

/// Gives an archive that has no baseline, and still has its secrets.
#[wasm_bindgen]
pub async fn stop_session() -> Result<Vec<u8>, JsError> {
    let session =
        SESSION.take().ok_or_else(|| JsError::new("nothing is being recorded: call start() first"))?;
    session.finish().await.map_err(|error| JsError::new(&error.0))
}

impl Session {
    async fn start(environment: &str) -> Result<Self> {
        let _badge = RecordingBadge::show()?;
        let test = Test {
            frozen_at: Date::now() as u64,
            environment: serde_json::from_str(environment)?,
            storage: Storage { cookies: tab::cookies("firefox-default").await?, origins: Vec::new() },
            ..Test::default()
        };
        let origins = Rc::<RefCell<Origins>>::default();
        let storage = Listener::new("runtime.onMessage", &[], {
            let origins = origins.clone();
            move |message, sender| {
                note_storage(&mut origins.borrow_mut(), &message, &sender);
                JsValue::UNDEFINED
            }
        })?;
        let changes = Rc::<RefCell<Vec<_>>>::default();
        let tabs = Listener::new("tabs.onUpdated", &[json!({"properties": ["url", "title"]})], {
            let changes = changes.clone();
            move |_, change| {
                changes.borrow_mut().push(["url", "title"].map(|name| api::text(&change, name)));
                JsValue::UNDEFINED
            }
        })?;
        let recorder = Recorder::everywhere()?;
        // What comes from a page's memory cache raises no event. This empties that cache.
        api::call("webRequest.handlerBehaviorChanged", &[]).await?;
        let code = format!("{{{}\n{TELL_STORAGE}}} null", api::text_file("extension/dist/storage.js").await?);
        let options = json!({
            "matches": ["http://*/*", "https://*/*"],
            "js": [{"code": code}],
            "runAt": "document_start",
            "allFrames": true,
        });
        let script = api::call("contentScripts.register", &[options]).await?;
        Ok(Self { test, recorder, origins, changes, script, _listeners: [storage, tabs], _badge })
    }

    async fn finish(mut self) -> Result<Vec<u8>> {
        self.recorder.idle(true).await;
        let mut archive = Archive::new(std::mem::take(&mut self.test));
        self.recorder.finish(&mut archive);
        let test = &mut archive.test;
        let first = test.exchanges.iter().find(|it| it.shows_a_page());
        test.url =
            first.ok_or(Error("no page was loaded between start() and stop()".into()))?.request.url.clone();
        describe(test, &self.changes.take());
        // With no shim there is no journal, from which a replay would know not to wait for these.
        for exchange in test.exchanges.iter_mut().filter(|it| it.ending == Ending::Open) {
            exchange.ending = Ending::Failed("ABORTED at the end of the recording".into());
        }
        test.storage.origins = self.origins.take().into_values().map(|(_, storage)| storage).collect();
        test.storage
            .origins
            .retain(|it| !(it.local.is_empty() && it.session.is_empty() && it.databases.is_empty()));
        tab::keep_sent_cookies(test);
        Ok(archive.to_bytes(Packing::Plain)?)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        _ = api::invoke(&self.script, "unregister", &[]);
    }
}

/// A frame may speak only for its own origin.
fn note_storage(origins: &mut Origins, message: &JsValue, sender: &JsValue) {
    let teller = api::text(message, "teller");
    if let Ok(storage) = serde_json::from_str::<OriginStorage>(&api::text(message, "storage"))
        && Url::new(&api::text(sender, "url")).is_ok_and(|url| url.origin() == storage.origin)
        && origins.get(&storage.origin).is_none_or(|(first, _)| *first == teller)
    {
        origins.insert(storage.origin.clone(), (teller, storage));
    }
}

/// Gives the test what no request shows: the fragment of its address, and its title.
fn describe(test: &mut Test, changes: &[[String; 2]]) {
    let Some(arrival) = changes.iter().position(|[url, _]| url.split('#').next() == Some(&test.url)) else {
        return;
    };
    test.url.clone_from(&changes[arrival][0]);
    let stay = changes[arrival + 1..].iter().take_while(|[url, _]| url.is_empty());
    test.title = stay.last().map(|[_, title]| title.clone()).unwrap_or_default();
}
