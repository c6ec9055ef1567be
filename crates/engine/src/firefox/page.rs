//! Firefox as an [`Engine`].

use std::fs;

use async_trait::async_trait;
use serde_json::{Value, json};
use webtest_format::{Archive, Browser, Environment, STRIP_HEIGHT, Size, Strip, Test};
use webtest_protocol::{Command, Cue, ProbeRequest, Reading, Settled};

use super::Firefox;
use crate::{
    Error,
    assets::{REAL_TIME_SHIM, SHIM},
    engine::Engine,
    proxy::ReplayProxy,
};

#[async_trait]
impl Engine for Firefox {
    fn identity(&self) -> &Browser {
        &self.identity
    }

    fn stage(&self) -> &'static str {
        self.stage
    }

    fn suits(&self, environment: &Environment) -> bool {
        let Environment { viewport, viewport_fraction, .. } = *environment;
        *environment == Environment { viewport, viewport_fraction, ..self.environment.clone() }
    }

    async fn open(&mut self, archive: &Archive, css: Option<&str>) -> Result<Settled, Error> {
        let proxy = ReplayProxy::start(archive, if self.real_time { REAL_TIME_SHIM } else { SHIM }).await?;
        let port = self.proxy.insert(proxy).port;
        self.dress(&archive.test.environment, css).await?;
        let test = Test { exchanges: Vec::new(), baselines: Vec::new(), ..archive.test.clone() };
        Ok(self.command(Command::Open { test, port }).await?.settled)
    }

    fn proxy(&self) -> Result<&ReplayProxy, Error> {
        self.proxy.as_ref().ok_or_else(|| Error::Browser("no replay is open".into()))
    }

    async fn cue(&mut self, cue: &Cue) -> Result<Settled, Error> {
        Ok(self.command(Command::Cue(cue.clone())).await?.settled)
    }

    async fn perform(&mut self, actions: Value) -> Result<(), Error> {
        self.marionette.turn_to_newest_tab().await?;
        self.marionette.call("WebDriver:PerformActions", json!({"actions": actions})).await?;
        // Else two clicks in one place would be a double click or not, as the machine is fast or slow.
        self.marionette.call("WebDriver:ReleaseActions", json!({})).await.map(drop)
    }

    async fn resize(&mut self, viewport: Size) -> Result<(), Error> {
        self.set_viewport(viewport.width.into(), viewport.height.into()).await
    }

    async fn probe(&mut self, request: ProbeRequest) -> Result<Reading, Error> {
        let bytes = self.command(Command::Probe(request)).await?.payload;
        Reading::decode(&bytes).ok_or_else(|| Error::Browser("the probe's answer is malformed".into()))
    }

    async fn capture(&mut self, page: Size, top: u32) -> Result<Strip, Error> {
        let png = self.command(Command::Capture { page, top }).await?.payload;
        Ok(Strip { top, height: STRIP_HEIGHT.min(page.height - top), png })
    }

    async fn resolve_fonts(&mut self, samples: &[(String, String)]) -> Result<Vec<Vec<String>>, Error> {
        let mut resolved: Vec<Vec<String>> = self.chrome("resolveFonts", json!([samples])).await?;
        // Firefox does not list every name that it draws with, and could never find those again.
        let installed = self.installed_fonts(resolved.concat()).await?;
        resolved.iter_mut().for_each(|names| names.retain(|name| installed.contains(name)));
        Ok(resolved)
    }

    async fn installed_fonts(&mut self, mut names: Vec<String>) -> Result<Vec<String>, Error> {
        let all: Vec<String> = self.chrome("installedFonts", json!([])).await?;
        names.retain(|name| all.iter().any(|it| it.eq_ignore_ascii_case(name)));
        Ok(names)
    }

    async fn close_page(&mut self) -> Result<(), Error> {
        self.command(Command::Close).await?;
        self.proxy = None;
        Ok(())
    }

    fn logs(&self) -> Vec<(String, Vec<u8>)> {
        let log = self.process.log();
        let is_console = |line: &&[u8]| line.starts_with(b"console.") || line.starts_with(b"JavaScript ");
        let console =
            log.split_inclusive(|&byte| byte == b'\n').filter(is_console).flatten().copied().collect();
        let dumps = fs::read_dir(self.process.folder().join("minidumps")).into_iter().flatten().flatten();
        let dumps = dumps
            .filter_map(|dump| Some((dump.file_name().into_string().ok()?, fs::read(dump.path()).ok()?)));
        [("console.log".into(), console), ("browser.log".into(), log)].into_iter().chain(dumps).collect()
    }

    fn firefox(&mut self) -> Result<&mut Firefox, Error> {
        Ok(self)
    }
}
