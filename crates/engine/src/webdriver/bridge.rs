//! The driver's end of the bridge: the scripts that a document gets, its notices, and the probe.

use std::{sync::Arc, time::Duration};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::time::sleep;
use webtest_format::{Gap, OriginStorage, Test};
use webtest_protocol::{Notice, Reading, Settled, shim_script};

use super::{WebDriver, chromium, target::Family};
use crate::{
    Error,
    assets::{BRIDGE, PROBE_WASM, SHIM},
    engine::Engine,
};

const POLL: Duration = Duration::from_millis(20);
/// A script fails while its document is being replaced, but not this many times in a row.
const MAX_FAILED_POLLS: usize = 100;
/// Frames of other origins are followed this deep.
const MAX_FRAME_DEPTH: usize = 32;

/// Calls a function of the bridge, or says why there is none.
const CALL: &str = "const { name, argument } = arguments[0];
    return window.__webtestBridge ? { value: __webtestBridge[name](argument) ?? null }
        : { bare: { protocol: location.protocol, origin: location.origin, loaded: document.readyState === 'complete' } };";

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Answer<T> {
    Value(T),
    /// The proxy has not put the bridge into this document: it is not HTML, or not from the network.
    Bare {
        protocol: String,
        origin: String,
        loaded: bool,
    },
}

/// What runs first in a test's documents.
#[derive(Clone)]
pub struct Scripts(Arc<Parts>);

struct Parts {
    config: Value,
    storage: Vec<OriginStorage>,
    shim: String,
}

impl Scripts {
    pub fn new(test: &Test, css: Option<&str>, gaps: &[Gap]) -> Self {
        let config = json!({
            "wasm": BASE64_STANDARD.encode(PROBE_WASM),
            "css": css,
            "environment": test.environment,
            "measures_text": !gaps.contains(&Gap::Text),
        });
        Self(Arc::new(Parts {
            config,
            storage: test.storage.origins.clone(),
            shim: shim_script(SHIM, test, false),
        }))
    }

    fn bridge(&self, origin: &str) -> String {
        let storage = json!(self.0.storage.iter().find(|it| it.origin == origin));
        format!("({BRIDGE})({{ ...{}, storage: {storage} }});\n", self.0.config)
    }

    pub fn bridge_and_shim(&self, origin: &str) -> String {
        self.bridge(origin) + &self.0.shim
    }
}

impl WebDriver {
    async fn ask<T: DeserializeOwned>(&mut self, name: &str, argument: Value) -> Result<Answer<T>, Error> {
        let call = json!({"name": name, "argument": argument});
        // Only WebDriver can refer to an element, or run a script in a frame.
        if self.family == Family::Chromium && self.depth == 0 && name != "frame" {
            return chromium::run_in_top(&mut self.session, CALL, call).await;
        }
        self.session.run(CALL, call).await
    }

    /// Calls a function of the current frame's bridge.
    pub(super) async fn call<T: DeserializeOwned>(
        &mut self,
        name: &str,
        argument: Value,
    ) -> Result<T, Error> {
        match self.ask(name, argument).await? {
            Answer::Value(value) => Ok(value),
            Answer::Bare { .. } => Err(Error::Browser("the page has navigated away".into())),
        }
    }

    fn scripts(&self) -> Scripts {
        self.replay.as_ref().expect("only an open page is given scripts").1.clone()
    }

    /// Passes the shim's notices on until the top document has settled.
    pub(super) async fn settle(&mut self) -> Result<Settled, Error> {
        self.stage = "it was still replaying, so a script may be in an endless loop";
        let mut failures = 0;
        loop {
            let notices = match self.poll().await {
                Err(Error::Browser(_)) if failures < MAX_FAILED_POLLS => {
                    failures += 1;
                    String::new()
                }
                answer => {
                    failures = 0;
                    answer?
                }
            };
            for notice in notices.lines().filter_map(|line| serde_json::from_str(line).ok()) {
                match notice {
                    Notice::Settled(settled) => return self.excuse_icons().await.map(|()| settled),
                    Notice::Loaded(url) => self.proxy()?.loaded(url),
                    _ => {}
                }
            }
            if notices.is_empty() {
                sleep(POLL).await;
            }
        }
    }

    /// The recording has no icons, since Firefox is told not to load them.
    async fn excuse_icons(&mut self) -> Result<(), Error> {
        if let Answer::Value(urls) = self.ask::<String>("icons", Value::Null).await? {
            self.proxy()?.excuse(urls.lines().map(str::to_owned).collect());
        }
        Ok(())
    }

    /// The notices since the last poll, one on each line.
    async fn poll(&mut self) -> Result<String, Error> {
        match self.ask("notices", Value::Null).await? {
            Answer::Value(notices) => return Ok(notices),
            Answer::Bare { loaded: false, .. } => {}
            Answer::Bare { protocol, origin, .. } if protocol.starts_with("http") => {
                if !self.proxy()?.was_asked() {
                    return Err(Error::Browser("the browser does not use the replay proxy".into()));
                }
                let script = self.scripts().bridge_and_shim(&origin);
                self.session
                    .run::<Value>(&format!("if (!window.__webtestBridge) {{\n{script}}}"), Value::Null)
                    .await?;
            }
            Answer::Bare { protocol, .. } if protocol == "chrome-error:" => {
                return Err(Error::Browser(match self.proxy()?.was_asked() {
                    true => "the browser shows an error page in place of the test's".into(),
                    false => {
                        "the browser cannot reach the replay proxy: see --proxy-address and --proxy-allow"
                            .into()
                    }
                }));
            }
            Answer::Bare { .. } => {}
        }
        Ok(String::new())
    }

    /// Reads the current frame and those in it. `None` for one of the browser's own pages.
    pub(super) async fn read_frame(&mut self, request: &Value) -> Result<Option<Reading>, Error> {
        let encoded: String = match self.ask("probe", request.clone()).await? {
            Answer::Value(encoded) => encoded,
            Answer::Bare { protocol, .. } if protocol == "chrome-error:" => return Ok(None),
            Answer::Bare { .. } => {
                self.session.run::<Value>(&self.scripts().bridge(""), Value::Null).await?;
                self.call("probe", request.clone()).await?
            }
        };
        let reading = BASE64_STANDARD.decode(encoded).ok().and_then(|bytes| Reading::decode(&bytes));
        let mut reading = reading.ok_or_else(|| Error::Browser("the probe's answer is malformed".into()))?;
        for slot in std::mem::take(&mut reading.frames).into_iter().rev() {
            match self.read_inner_frame(slot.id, request).await {
                Ok(inner) => inner.into_iter().for_each(|inner| reading.graft(slot, inner)),
                Err(Error::Browser(why)) => {
                    self.note(format!("A frame was left out, because it could not be read: {why}"))
                }
                Err(error) => return Err(error),
            }
        }
        Ok(Some(reading))
    }

    async fn read_inner_frame(&mut self, id: f64, request: &Value) -> Result<Option<Reading>, Error> {
        if self.depth >= MAX_FRAME_DEPTH {
            return Err(Error::Browser(format!("it is inside more than {MAX_FRAME_DEPTH} others")));
        }
        let element: Value = self.call("frame", json!(id)).await?;
        self.session.post("frame", json!({"id": element})).await?;
        self.depth += 1;
        let inner = Box::pin(self.read_frame(request)).await;
        self.depth -= 1;
        self.session.post("frame/parent", json!({})).await?;
        inner
    }

    pub(super) fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}
