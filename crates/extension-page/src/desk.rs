//! What the page knows, and what a person can have it do.

use std::rc::Rc;

use sycamore::prelude::*;
use wasm_bindgen::{JsCast as _, JsValue};
use wasm_bindgen_futures::spawn_local;
use web_sys::{File, UrlSearchParams};
use webtest_format::Archive;
use webtest_protocol::{Errand, RELEASE, Request, Role, Survey, decode_screenshots};
use webtest_results::{Run, Screenshots, TestResult};

use crate::{
    compare::{Layout, Shown},
    errand::{self, Error, Result, ask_driver},
    files::TestFile,
};

#[derive(Clone, Copy)]
pub struct Desk {
    pub survey: Signal<Survey>,
    /// `None` until it is known, or if there is no driver.
    pub role: Signal<Option<Role>>,
    /// Why there is no offline replay.
    pub hint: Signal<String>,
    /// The test that is open.
    pub test: Signal<Option<Rc<TestFile>>>,
    pub busy: Signal<bool>,
    pub status: Signal<String>,
    pub error: Signal<String>,
    pub viewer: NodeRef,
}

impl Desk {
    pub fn new() -> Self {
        Self {
            survey: Signal::default(),
            role: Signal::default(),
            hint: Signal::default(),
            test: Signal::default(),
            busy: Signal::default(),
            status: Signal::default(),
            error: Signal::default(),
            viewer: create_node_ref(),
        }
    }

    /// Does a job, unless another is under way, and then says what it gives or why it failed.
    pub fn work(self, job: impl Future<Output = Result<String>> + 'static) {
        if self.busy.replace(true) {
            return;
        }
        self.error.set(String::new());
        spawn_local(async move {
            self.status.set(job.await.unwrap_or_else(|why| {
                self.error.set(format!("That did not work: {why}"));
                String::new()
            }));
            self.busy.set(false);
        });
    }

    pub fn tell(self, progress: &str) {
        self.status.set(progress.into());
    }

    pub async fn look_around(self) -> Result<()> {
        self.survey.set(errand::run(&Errand::Survey).await?.0);
        Ok(())
    }

    pub async fn start(self) -> Result<String> {
        let location = window().location();
        let query = UrlSearchParams::new_with_str(&location.search()?)?;
        let [to_freeze, to_use] =
            ["freeze", "interact"].map(|how| query.get(how).and_then(|tab| tab.parse().ok()));
        // Reloading or restoring this page must not record anything.
        window().history()?.replace_state_with_url(&JsValue::NULL, "", Some(&location.pathname()?))?;
        self.look_around().await?;
        self.greet().await;
        match (to_freeze, to_use) {
            (Some(tab), _) => self.freeze(tab).await,
            (_, Some(tab)) => self.interact(tab).await,
            _ if self.role.get() == Some(Role::Live) => self.live(Request::Replay).await,
            _ => Ok(String::new()),
        }
    }

    async fn greet(self) {
        let (role, hint) = match ask_driver::<(String, Role)>(&Request::Hello, &[]).await {
            Ok(((release, role), _)) if release == RELEASE => (Some(role), String::new()),
            Ok(((release, _), _)) => (
                None,
                format!(
                    "To replay tests offline, use one release: the extension is {RELEASE} and the `webtest` command is {release}."
                ),
            ),
            Err(_) if self.survey.with(|it| it.can_freeze) => (
                None,
                "To replay tests offline, install the `webtest` command and run `webtest setup`.".into(),
            ),
            Err(_) => (
                None,
                "Firefox for Android cannot freeze or replay pages, but it can view and compare tests."
                    .into(),
            ),
        };
        self.role.set(role);
        self.hint.set(hint);
    }

    /// Opens one file, or compares two.
    pub async fn open(self, files: Vec<File>) -> Result<String> {
        let (first, second) = match files.as_slice() {
            [first] => (first, None),
            [first, second] => (first, Some(second)),
            _ => return Err(Error("choose one test to open, or two to compare".into())),
        };
        self.tell("Reading…");
        let Some(second) = second else {
            self.hold(TestFile::read(first.clone()).await?);
            return self.replay().await;
        };
        let mut both = [TestFile::read(first.clone()).await?, TestFile::read(second.clone()).await?];
        both.sort_by_key(|it| it.archive.test.frozen_at);
        let [older, newer] = both;
        self.hold(older);
        self.compare(&newer.name, &newer.archive)
    }

    /// Shows the open test, and replays it if there is a driver.
    pub async fn replay(self) -> Result<String> {
        let test = self.open_test()?;
        self.show(&test.name, self.layout(&test.archive)?.alone()?);
        if self.role.get().is_none() {
            self.greet().await;
        }
        match self.role.get() {
            None => Ok(String::new()),
            Some(Role::Launcher | Role::Live) => self.inspect().await,
            Some(Role::Host) => {
                self.tell("Replaying offline…");
                self.show(&test.name, judged(&Request::Judge, &test.bytes().await?).await?);
                Ok("Replayed offline.".into())
            }
        }
    }

    pub async fn inspect(self) -> Result<String> {
        let test = self.open_test()?;
        self.tell("Starting a Firefox for the test…");
        ask_driver::<()>(&Request::Inspect { name: test.name.clone() }, &test.bytes().await?).await?;
        Ok(format!("{} is open in a window of its own.", test.name))
    }

    /// Has the driver replay or measure the live tab.
    pub async fn live(self, request: Request) -> Result<String> {
        self.tell(if matches!(request, Request::Replay) { "Replaying offline…" } else { "Comparing…" });
        let shown = judged(&request, &[]).await;
        errand::run::<()>(&Errand::Surface).await?;
        let shown = shown?;
        self.show(&shown.0.name.clone(), shown);
        Ok("The page is live in its own tab. Inspect or change it there, and compare again.".into())
    }

    pub async fn compare_with_file(self, file: File) -> Result<String> {
        self.tell("Comparing…");
        let other = TestFile::read(file).await?;
        self.compare(&other.name, &other.archive)
    }

    pub async fn compare_with_tab(self, tab: u32) -> Result<String> {
        let test = self.open_test()?;
        self.tell("Measuring the tab…");
        let ignore = test.archive.test.rules.ignore.clone();
        let ((), bytes) = errand::run(&Errand::Measure { tab, ignore }).await?;
        self.compare("the tab", &Archive::from_bytes(bytes)?)
    }

    fn compare(self, name: &str, other: &Archive) -> Result<String> {
        let test = self.open_test()?;
        let shown = self.layout(&test.archive)?.compared_with(self.layout(other)?)?;
        self.show(&format!("{} → {name}", test.name), shown);
        Ok(format!("Compared {name} with {}.", test.name))
    }

    pub fn open_test(self) -> Result<Rc<TestFile>> {
        self.test.get_clone().ok_or(Error("no test is open".into()))
    }

    pub fn hold(self, test: TestFile) -> Rc<TestFile> {
        let test = Rc::new(test);
        self.test.set(Some(Rc::clone(&test)));
        test
    }

    pub fn layout(self, archive: &Archive) -> Result<Layout<'_>> {
        self.survey.with(|survey| Layout::of(archive, &survey.browser))
    }

    pub fn show(self, name: &str, (result, screenshots): Shown) {
        let run = Run { tests: vec![TestResult { name: name.into(), ..result }], ..Run::default() };
        webtest_viewer::mount(self.viewer.get().unchecked_ref(), run, move |_| screenshots.clone());
    }
}

async fn judged(request: &Request, archive: &[u8]) -> Result<Shown> {
    let (result, payload) = ask_driver(request, archive).await?;
    Ok((result, decode_screenshots(&payload).map(|[before, after]| Screenshots { before, after })))
}
