//! Any browser that speaks WebDriver. A session replays one page, so storage always starts clean.
//!
//! There is no extension. The proxy puts the shim and a bridge (`extension/loaders/webdriver`) into each
//! document, and the driver calls the bridge with Execute Script.

mod bridge;
mod camera;
mod capabilities;
mod chromium;
mod replay;
mod server;
mod session;
mod survey;
mod target;

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{sleep, timeout};
use webtest_format::{Browser, Environment, Size};

pub use self::target::{Remote, Target};
use self::{bridge::Scripts, server::Server, session::Session, target::Family};
use crate::{
    BrowserOptions, Error,
    proxy::{Exposure, Port, ReplayProxy},
};

/// Debug builds are slow to start, and a Grid queues a session until a node is free.
const START_PATIENCE: Duration = Duration::from_secs(300);
/// How often a window is resized to get a viewport, and how long each change may take to show.
const RESIZES: usize = 40;
const RESIZE_PAUSE: Duration = Duration::from_millis(50);

pub struct WebDriver {
    identity: Browser,
    family: Family,
    environment: Environment,
    stage: &'static str,
    notes: Vec<String>,
    /// How many frames lie around the current one.
    depth: usize,
    /// The browser is told of it as it starts. Opening the page turns it into `replay`.
    port: Option<Port>,
    replay: Option<(ReplayProxy, Scripts)>,
    session: Session,
}

impl WebDriver {
    pub async fn start(
        target: Target,
        options: &BrowserOptions,
        environment: &Environment,
    ) -> Result<Self, Error> {
        let port = match &target {
            Target::Remote(remote) => Port::open(&remote.proxy).await?,
            Target::Local(..) => Port::open(&Exposure::default()).await?,
        };
        let started = timeout(START_PATIENCE, Self::connect(&target, options, environment, port)).await;
        let why = match started {
            Ok(Ok(driver)) => return Ok(driver),
            Ok(Err(error)) => error.to_string(),
            Err(_) => format!("it did not answer within {} s", START_PATIENCE.as_secs()),
        };
        Err(Error::Start { program: target.name(), why })
    }

    async fn connect(
        target: &Target,
        options: &BrowserOptions,
        environment: &Environment,
        port: Port,
    ) -> Result<Self, Error> {
        let (url, server) = match target {
            Target::Remote(remote) => (remote.url.clone(), None),
            Target::Local(family, program) => {
                let server = Server::start(*family, program, options, environment, port.address).await?;
                (server.url.clone(), Some(server))
            }
        };
        let wanted = capabilities::wanted(target, options, environment, port.address)?;
        let session = Session::open(url, wanted, server).await?;
        let mut driver = Self {
            identity: capabilities::identity(session.capabilities()),
            family: target.family(),
            environment: environment.clone(),
            stage: "the browser was not answering",
            notes: Vec::new(),
            depth: 0,
            port: Some(port),
            replay: None,
            session,
        };
        // The driver keeps the time.
        driver.session.post("timeouts", json!({"script": null})).await?;
        if driver.family == Family::Chromium {
            chromium::emulate(&mut driver.session, environment).await?;
        }
        driver.set_viewport(environment.viewport).await?;
        driver.survey().await?;
        Ok(driver)
    }

    /// WebDriver sizes the window, of which the browser's own interface takes an unknown part.
    async fn set_viewport(&mut self, wanted: Size) -> Result<(), Error> {
        if self.family == Family::Chromium {
            return chromium::set_viewport(&mut self.session, wanted, &self.environment).await;
        }
        let mut seen = Size::default();
        for _ in 0..RESIZES {
            let window: Size = serde_json::from_value(self.session.get("window/rect").await?)?;
            seen = self.session.run("return { width: innerWidth, height: innerHeight }", Value::Null).await?;
            if seen == wanted {
                return Ok(());
            }
            let side = |of: fn(Size) -> u32| of(wanted) + of(window).saturating_sub(of(seen));
            let rect = json!({"width": side(|it| it.width), "height": side(|it| it.height)});
            self.session.post("window/rect", rect).await?;
            sleep(RESIZE_PAUSE).await;
        }
        Err(Error::Browser(format!("the test needs a viewport of {wanted}, and the window gives {seen}")))
    }
}
