//! Serves a person who uses the extension: replays their tests, and keeps one open for inspection.

use std::rc::Rc;

use bytes::Bytes;
use tokio::task::spawn_local;
use webtest_format::{Archive, Packing};
use webtest_protocol::{RELEASE, Request, Role, Settled, answer, encode_screenshots, refusal, unframe};
use webtest_results::TestResult;

use crate::{
    BrowserOptions, Error, Judgement, ReplayOptions, Worker, engine::Engine, firefox::Firefox,
    judge::judge_open_page, playback::Playback,
};

/// What makes a browser with no test fit for browsing. The user's own preferences still win.
const BROWSING_PREFS: [&str; 3] = [
    "network.proxy.type=5",
    "layout.css.devPixelsPerPx=\"-1\"",
    "layout.css.prefers-color-scheme.content-override=2",
];

/// Answers the extension's requests. It must run in a tokio `LocalSet`, where each browser that it opens
/// is a task that ends when the person closes that browser.
pub struct Service {
    pub browser: BrowserOptions,
    pub replay: ReplayOptions,
    /// Hears the result of each comparison of a live tab.
    pub listener: Box<dyn Fn(&TestResult)>,
}

/// A test that a browser keeps open.
struct Live {
    name: String,
    archive: Archive,
    tab: Option<Tab>,
}

struct Tab {
    settled: Settled,
    /// Where the page was scrolled to when it settled.
    scroll: (f32, f32),
}

impl Service {
    /// Starts a headed Firefox on the extension's page, with the named test in a live tab if there is one.
    pub async fn open(self: &Rc<Self>, test: Option<(String, Archive)>) -> Result<(), Error> {
        let mut options = BrowserOptions { headed: true, ..self.browser.clone() };
        if test.is_none() {
            options.prefs.splice(..0, BROWSING_PREFS.iter().filter_map(|pref| pref.parse().ok()));
        }
        let firefox =
            Firefox::start(&options, test.as_ref().map(|(_, archive)| &archive.test.environment)).await?;
        let live = test.map(|(name, archive)| Live { name, archive, tab: None });
        spawn_local(Box::pin(Rc::clone(self).attend(firefox, live)));
        Ok(())
    }

    /// Answers a request that came from a person's own browser.
    pub async fn answer(self: &Rc<Self>, request: Bytes) -> Vec<u8> {
        self.respond(request, Role::Host, None).await.unwrap_or_else(refusal)
    }

    async fn attend(self: Rc<Self>, mut firefox: Firefox, mut live: Option<Live>) {
        let role = if live.is_some() { Role::Live } else { Role::Launcher };
        let mut answer = Vec::new();
        loop {
            let Ok(request) = firefox.attend(&answer).await else { return };
            let live = live.as_mut().map(|live| (&mut firefox, live));
            answer = self.respond(request, role, live).await.unwrap_or_else(refusal);
        }
    }

    async fn respond(
        self: &Rc<Self>,
        frame: Bytes,
        role: Role,
        live: Option<(&mut Firefox, &mut Live)>,
    ) -> Result<Vec<u8>, Error> {
        let (request, payload_at) = unframe(&frame)?;
        let archive = || Archive::from_bytes(frame.slice(payload_at..));
        let worker = || Worker::new(BrowserOptions { headed: false, ..self.browser.clone() });
        match request {
            Request::Hello => Ok(answer(&(RELEASE, role), &[])),
            Request::Verify => {
                let frozen = worker().verify(archive()?, &Settled::default(), self.replay.timeout).await?;
                let fidelity =
                    format!("A replay brought back {}% of the layout.", (frozen.fidelity * 100.0).floor());
                let notes = [frozen.problems, vec![fidelity], frozen.notes].concat();
                Ok(answer(&notes, &frozen.archive.to_bytes(Packing::Compressed)?))
            }
            Request::Judge => Ok(judged(&worker().judge(&archive()?, &self.replay).await)),
            Request::Inspect { name } => self.open(Some((name, archive()?))).await.map(|()| answer(&(), &[])),
            Request::Replay | Request::Compare => {
                let (firefox, live) = live.ok_or(Error::Browser("this browser has no live tab".into()))?;
                let comparing = live.compare(firefox, &self.replay, matches!(request, Request::Replay));
                let patience = self.replay.timeout;
                let judgement = tokio::time::timeout(patience, comparing)
                    .await
                    .map_err(|_| Error::Timeout { patience, stage: firefox.stage() })??;
                (self.listener)(&judgement.result);
                Ok(judged(&judgement))
            }
        }
    }
}

impl Live {
    /// Judges the tab, which if `afresh` is first loaded and brought to its first snapshot, and lets it run on in real time.
    async fn compare(
        &mut self,
        firefox: &mut Firefox,
        options: &ReplayOptions,
        afresh: bool,
    ) -> Result<Judgement, Error> {
        let tab = match &mut self.tab {
            Some(tab) if !afresh => tab,
            tab => {
                firefox.close_page().await?;
                let mut playback =
                    Playback::new(firefox.open(&self.archive, options.inject_css.as_deref()).await?);
                playback.play(firefox, self.archive.test.scenes()[0].1).await?;
                tab.insert(Tab { settled: playback.settled, scroll: firefox.scroll(None).await? })
            }
        };
        // Scrolling moves fixed boxes, so the page is measured where the baseline was.
        let was = firefox.scroll(Some(tab.scroll)).await?;
        let mut judgement = judge_open_page(firefox, &self.archive, options, &tab.settled).await?;
        firefox.scroll(Some(was)).await?;
        judgement.result.name.clone_from(&self.name);
        firefox.resume().await?;
        Ok(judgement)
    }
}

fn judged(Judgement { result, screenshots, .. }: &Judgement) -> Vec<u8> {
    let payload = screenshots.as_ref().map(|it| encode_screenshots([&it.before, &it.after]));
    answer(result, &payload.unwrap_or_default())
}
