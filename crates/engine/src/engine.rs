//! What every browser can do with a test.

use async_trait::async_trait;
use serde_json::Value;
use webtest_format::{Archive, Browser, Environment, Size, Strip};
use webtest_protocol::{Cue, ProbeRequest, Reading, Settled};

use crate::{Error, firefox::Firefox, proxy::ReplayProxy};

/// A running browser, with one page open at a time. Dropping it ends the browser.
#[async_trait]
pub trait Engine: Send {
    fn identity(&self) -> &Browser;

    /// What was last asked of the page, as a timeout puts it.
    fn stage(&self) -> &'static str;

    /// Whether it can replay in this environment without a restart.
    fn suits(&self, environment: &Environment) -> bool;

    /// Replays a test with clean storage and a user stylesheet, and waits until it has settled.
    async fn open(&mut self, archive: &Archive, css: Option<&str>) -> Result<Settled, Error>;

    /// The proxy that serves the open page.
    fn proxy(&self) -> Result<&ReplayProxy, Error>;

    /// Tells the top document's shim something, and waits until it, or the one that takes its
    /// place, next says that it has settled.
    async fn cue(&mut self, cue: &Cue) -> Result<Settled, Error>;

    /// Sends real input: the `actions` of WebDriver's Perform Actions.
    async fn perform(&mut self, actions: Value) -> Result<(), Error>;

    /// Gives the open page another viewport.
    async fn resize(&mut self, viewport: Size) -> Result<(), Error>;

    /// Reads the open page with all of its frames.
    async fn probe(&mut self, request: ProbeRequest) -> Result<Reading, Error>;

    /// Photographs the strip of the open page that starts at `top`.
    async fn capture(&mut self, page: Size, top: u32) -> Result<Strip, Error>;

    async fn capture_strips(&mut self, page: Size, tops: Vec<u32>) -> Result<Vec<Strip>, Error> {
        let mut strips = Vec::new();
        for top in tops {
            strips.push(self.capture(page, top).await?);
        }
        Ok(strips)
    }

    /// The system fonts that draw each sample: a `font-family` and some text.
    async fn resolve_fonts(&mut self, samples: &[(String, String)]) -> Result<Vec<Vec<String>>, Error>;

    /// Those of these fonts that the system has.
    async fn installed_fonts(&mut self, names: Vec<String>) -> Result<Vec<String>, Error>;

    async fn close_page(&mut self) -> Result<(), Error>;

    /// What the page and the browser have printed since the page was opened, and any crash dumps, by file name.
    fn logs(&self) -> Vec<(String, Vec<u8>)>;

    /// What a reader of the open page's result should know about this browser, a sentence each.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }

    /// Only a Firefox on this machine can record and be timed.
    fn firefox(&mut self) -> Result<&mut Firefox, Error> {
        Err(Error::NeedsFirefox)
    }
}
