//! A WebDriver session as an [`Engine`].

use async_trait::async_trait;
use base64::{Engine as _, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use webtest_format::{Archive, Browser, Environment, Size, Strip};
use webtest_protocol::{Cue, ProbeRequest, Reading, Settled};

use super::{WebDriver, bridge::Scripts, chromium, target::Family};
use crate::{
    Error,
    assets::SHIM,
    engine::Engine,
    gaps,
    proxy::{Injection, ReplayProxy},
};

#[async_trait]
impl Engine for WebDriver {
    fn identity(&self) -> &Browser {
        &self.identity
    }

    fn stage(&self) -> &'static str {
        self.stage
    }

    fn suits(&self, environment: &Environment) -> bool {
        self.port.is_some() && *environment == self.environment
    }

    async fn open(&mut self, archive: &Archive, css: Option<&str>) -> Result<Settled, Error> {
        let port =
            self.port.take().ok_or_else(|| Error::Browser("a session replays only one page".into()))?;
        let test = &archive.test;
        if test.environment.viewport != self.environment.viewport {
            self.set_viewport(test.environment.viewport).await?;
        }
        let scripts = Scripts::new(test, css, &self.identity.gaps);
        if self.family == Family::Chromium {
            chromium::prepare_local_frames(&mut self.session, &scripts.bridge_and_shim("")).await?;
        }
        let theirs = scripts.clone();
        let injection =
            Injection::new(test.storage.cookies.clone(), move |origin| theirs.bridge_and_shim(origin));
        self.replay = Some((ReplayProxy::serve(port, archive, SHIM, Some(injection)), scripts));
        self.session.post("url", json!({"url": test.url})).await?;
        self.settle().await
    }

    fn proxy(&self) -> Result<&ReplayProxy, Error> {
        self.replay.as_ref().map(|it| &it.0).ok_or_else(|| Error::Browser("no replay is open".into()))
    }

    async fn cue(&mut self, cue: &Cue) -> Result<Settled, Error> {
        match self.call::<Value>("cue", json!(serde_json::to_string(cue)?)).await {
            // A document that is on its way out may not get it. The next one settles by itself.
            Ok(_) | Err(Error::Browser(_)) => self.settle().await,
            Err(error) => Err(error),
        }
    }

    async fn perform(&mut self, actions: Value) -> Result<(), Error> {
        self.session.post("actions", json!({"actions": actions})).await.map(drop)
    }

    async fn resize(&mut self, viewport: Size) -> Result<(), Error> {
        self.set_viewport(viewport).await
    }

    async fn probe(&mut self, request: ProbeRequest) -> Result<Reading, Error> {
        self.stage = "it had settled, and its boxes were being read";
        let reading = self.read_frame(&json!(BASE64_STANDARD.encode(request.encode()))).await?;
        let reading = reading.ok_or_else(|| Error::Browser("the browser shows an error page".into()))?;
        Ok(gaps::leave_out_of(reading, &self.identity.gaps))
    }

    async fn capture(&mut self, page: Size, top: u32) -> Result<Strip, Error> {
        Ok(self.capture_strips(page, vec![top]).await?.remove(0))
    }

    async fn capture_strips(&mut self, page: Size, tops: Vec<u32>) -> Result<Vec<Strip>, Error> {
        self.stage = "it had settled, and was being photographed";
        self.photograph(page, tops).await
    }

    /// The first family of each list that the system has. A remote Firefox names none, since a local one
    /// shares its baseline and would not find an alias such as `serif`.
    async fn resolve_fonts(&mut self, samples: &[(String, String)]) -> Result<Vec<Vec<String>>, Error> {
        let names =
            |list: &str| Vec::from_iter(list.split(',').map(|it| it.trim_matches([' ', '"']).to_owned()));
        let lists = Vec::from_iter(samples.iter().map(|it| names(&it.0)));
        let installed = match self.family {
            Family::Firefox => Vec::new(),
            _ => self.installed_fonts(lists.concat()).await?,
        };
        let first = |list: Vec<String>| Vec::from_iter(list.into_iter().find(|it| installed.contains(it)));
        Ok(lists.into_iter().map(first).collect())
    }

    async fn installed_fonts(&mut self, mut names: Vec<String>) -> Result<Vec<String>, Error> {
        names.sort();
        names.dedup();
        self.call("installedFonts", json!(names)).await
    }

    async fn close_page(&mut self) -> Result<(), Error> {
        self.session.end().await;
        self.replay = None;
        Ok(())
    }

    fn logs(&self) -> Vec<(String, Vec<u8>)> {
        self.session.server.iter().map(|server| ("browser.log".into(), server.process.log())).collect()
    }

    fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }
}
