//! One Firefox in a throwaway profile, with one page open at a time.
//!
//! Marionette sets the browser up, and the extension does all that touches the page.

mod code_cache;
mod control;
mod find;
mod marionette;
mod page;
mod prefs;
mod usage;

use std::{fs, io, path::Path, process::Command as Program, time::Duration};

use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};
use webtest_format::{Archive, Browser, Environment, Size, Test};
use webtest_protocol::{CONTROL_FILE, Command, Route, Settled};

use self::{
    code_cache::CodeCache,
    control::{Control, Door, Reply},
    marionette::Marionette,
};
pub use self::{find::find_browser, prefs::Pref};
use crate::{
    BrowserOptions, Error,
    assets::{ENVIRONMENT_SCRIPT, EXTENSION_FILES, REAL_TIME_SHIM},
    process::Process,
    proxy::{AUTHORITY, ReplayProxy},
};

/// The first version with content scripts in the page's own world.
const OLDEST_VERSION: u32 = 128;
/// Debug builds are slow to start.
const START_PATIENCE: Duration = Duration::from_secs(120);
const BROWSER_CRASHED: Error = Error::Crash("the browser crashed");
const PAGE_CRASHED: Error = Error::Crash("the page's process crashed");
const SILENT: &str = "the browser was not answering";
const CRASH_POLL: Duration = Duration::from_millis(250);
const CRASH_MARK: &str = "webtest: a content process has crashed";
const CHROME_SCRIPT: &str = include_str!(concat!(env!("OUT_DIR"), "/chrome.js"));

pub struct Firefox {
    identity: Browser,
    stage: &'static str,
    environment: Environment,
    /// The size that tabs have, whatever `environment` says.
    viewport: [f64; 2],
    user_sheet: Option<String>,
    real_time: bool,
    /// Serves the open page, if that is a replay.
    proxy: Option<ReplayProxy>,
    marionette: Marionette,
    control: Control,
    process: Process,
}

impl Firefox {
    /// Starts in the given environment, or with none in a desktop's that has this machine's time zone.
    pub async fn start(options: &BrowserOptions, environment: Option<&Environment>) -> Result<Self, Error> {
        let program = find_browser(options.program.as_deref())?;
        let failed = |why: String| Error::Start { program: program.clone(), why };
        let door = Door::open().await?;
        let mut process =
            launch(&program, options, environment, &door).map_err(|error| failed(error.to_string()))?;

        let profile = process.folder().to_owned();
        let connected = tokio::select! {
            connected = timeout(START_PATIENCE, connect(&profile, options, door)) => match connected {
                Ok(connected) => connected.map_err(|error| error.to_string()),
                Err(_) => Err(format!("it did not answer within {} s", START_PATIENCE.as_secs())),
            },
            how = process.ended() => {
                let log = String::from_utf8_lossy(&process.log()).into_owned();
                Err(log.lines().next_back().map_or(how.clone(), |line| format!("{how}: {line}")))
            }
        };
        let (identity, marionette, control) = connected.map_err(failed)?;

        let environment = environment.cloned().unwrap_or_default();
        let mut firefox = Self {
            identity,
            stage: SILENT,
            environment,
            viewport: [0.0; 2],
            user_sheet: None,
            real_time: options.real_time,
            proxy: None,
            marionette,
            control,
            process,
        };
        firefox.chrome::<()>("prepare", json!([AUTHORITY.certificate(), CRASH_MARK])).await?;
        if !options.headed && !options.real_time {
            firefox.chrome::<()>("shedInterface", json!([])).await?;
        }
        Ok(firefox)
    }

    async fn chrome<T: DeserializeOwned>(&mut self, function: &str, args: Value) -> Result<T, Error> {
        let script = format!("{CHROME_SCRIPT}\nreturn {function}(...arguments);");
        Ok(serde_json::from_value(self.marionette.run("chrome", &script, args).await?)?)
    }

    async fn set_viewport(&mut self, width: f64, height: f64) -> Result<(), Error> {
        if self.viewport != [width, height] {
            self.chrome::<()>("setViewport", json!([{"width": width, "height": height}])).await?;
            self.viewport = [width, height];
        }
        Ok(())
    }

    async fn dress(&mut self, environment: &Environment, css: Option<&str>) -> Result<(), Error> {
        let Environment { viewport, viewport_fraction: [across, down], .. } = *environment;
        self.set_viewport(f64::from(viewport.width) + across, f64::from(viewport.height) + down).await?;
        if self.user_sheet.as_deref() != css {
            self.chrome::<()>("setUserSheet", json!([self.user_sheet, css])).await?;
            self.user_sheet = css.map(str::to_owned);
        }
        self.process.clear_log();
        Ok(())
    }

    /// The environment that a page really has here, whatever the machine and the user's preferences made of it.
    pub async fn environment(&mut self, viewport: Size) -> Result<Environment, Error> {
        if self.environment.user_agent.is_empty() {
            let script = format!("{ENVIRONMENT_SCRIPT}\nreturn readEnvironment();");
            let seen = serde_json::from_value(self.marionette.run("content", &script, json!([])).await?)?;
            // Sites treat a browser that admits to automation differently from a person's.
            self.environment = Environment { viewport_fraction: [0.0; 2], webdriver: false, ..seen };
        }
        Ok(Environment { viewport, ..self.environment.clone() })
    }

    /// Gives the extension a command, and watches for the page's process to die meanwhile.
    async fn command(&mut self, command: Command) -> Result<Reply, Error> {
        self.stage = match command {
            Command::Record { .. } => "it was still loading, or a script would not end",
            Command::Open { .. } => "it was still replaying, so a script may be in an endless loop",
            Command::Cue(_) => "it was in one of its steps",
            Command::Probe(_) | Command::Snapshot => "it had settled, and its boxes were being read",
            Command::Capture { .. } => "it had settled, and was being photographed",
            _ => SILENT,
        };
        let Self { control, process, proxy, .. } = self;
        let crashed = || String::from_utf8_lossy(&process.log()).lines().any(|line| line == CRASH_MARK);
        let crash = async {
            sleep(CRASH_POLL).await;
            while !crashed() {
                sleep(CRASH_POLL).await;
            }
        };
        let loaded = |url| proxy.as_ref().map_or((), |proxy| proxy.loaded(url));
        let reply = tokio::select! {
            reply = control.call(&command, &[], loaded) => reply,
            () = crash => return Err(PAGE_CRASHED),
        };
        if reply.is_err() {
            // A command that a crash has cut short fails just before the crash is told.
            sleep(CRASH_POLL).await;
        }
        if reply.is_err() && crashed() { Err(PAGE_CRASHED) } else { reply }
    }

    /// Loads a live page, and records it until [`finish_recording`](Self::finish_recording).
    pub async fn record(&mut self, test: Test, route: Route) -> Result<Settled, Error> {
        self.dress(&test.environment, None).await?;
        Ok(self.command(Command::Record { test, route }).await?.settled)
    }

    /// Adds the recorded page, as it stands, to its live baseline.
    pub async fn record_snapshot(&mut self) -> Result<(), Error> {
        self.command(Command::Snapshot).await.map(drop)
    }

    pub async fn finish_recording(&mut self) -> Result<Archive, Error> {
        Ok(Archive::from_bytes(self.command(Command::Finish).await?.payload)?)
    }

    /// Lets the open page go on in real time.
    pub async fn resume(&mut self) -> Result<(), Error> {
        self.command(Command::Resume).await.map(drop)
    }

    /// Scrolls the open page, if told where to, and gives where it was.
    pub async fn scroll(&mut self, to: Option<(f32, f32)>) -> Result<(f32, f32), Error> {
        Ok(serde_json::from_slice(&self.command(Command::Scroll(to)).await?.payload)?)
    }

    /// Answers a person's last request and waits for their next. Fails once they have closed the browser.
    pub async fn attend(&mut self, answer: &[u8]) -> Result<Bytes, Error> {
        let loaded = |url| self.proxy.as_ref().map_or((), |proxy| proxy.loaded(url));
        Ok(self.control.call(&Command::Attend, answer, loaded).await?.payload)
    }
}

fn launch(
    program: &Path,
    options: &BrowserOptions,
    given: Option<&Environment>,
    door: &Door,
) -> io::Result<Process> {
    let folder = tempfile::Builder::new().prefix("webtest-").tempdir()?;
    let profile = folder.path();
    let cache = CodeCache::of(program);
    cache.iter().for_each(|cache| cache.restore(profile));
    let environment = given.cloned().unwrap_or_default();
    fs::write(profile.join("user.js"), prefs::user_js(profile, door.port, &environment, &options.prefs))?;
    for (name, bytes) in EXTENSION_FILES.iter().copied().chain([(CONTROL_FILE, door.url.as_bytes())]) {
        let path = profile.join("add-on").join(name);
        fs::create_dir_all(path.parent().unwrap_or(profile))?;
        fs::write(path, bytes)?;
    }
    if options.real_time {
        fs::write(profile.join("add-on/extension/dist/shim.js"), REAL_TIME_SHIM)?;
    }

    let mut command = Program::new(program);
    command.args(["--marionette", "--no-remote", "--profile"]).arg(profile);
    command.args((!options.headed).then_some("--headless")).args(&options.args);
    command.envs(
        ["MOZ_REMOTE_ALLOW_SYSTEM_ACCESS", "MOZ_REMOTE_SETTINGS_DEVTOOLS", "MOZ_CRASHREPORTER_NO_REPORT"]
            .map(|name| (name, "1")),
    );
    // A Firefox that has started the driver may have left the path of its own profile here, which would win.
    command.env_remove("XRE_PROFILE_PATH").env_remove("XRE_PROFILE_LOCAL_PATH");
    command.env("MOZ_CRASHREPORTER_DATA_DIRECTORY", profile);
    command.env("MOZ_HEADLESS_WIDTH", environment.screen.width.to_string());
    command.env("MOZ_HEADLESS_HEIGHT", environment.screen.height.to_string());
    if given.is_some() {
        command.env("TZ", &environment.time_zone);
        command.env("LC_ALL", format!("{}.UTF-8", environment.locale.replace('-', "_")));
    }
    Process::spawn(command, folder, |profile| cache.into_iter().for_each(|cache| cache.keep(profile)))
}

async fn connect(
    profile: &Path,
    options: &BrowserOptions,
    door: Door,
) -> Result<(Browser, Marionette, Control), Error> {
    let mut marionette = Marionette::connect(profile).await?;
    let session =
        marionette.call("WebDriver:NewSession", json!({"acceptInsecureCerts": options.insecure})).await?;
    let version = session["capabilities"]["browserVersion"].as_str().unwrap_or_default().to_owned();
    if version
        .split('.')
        .next()
        .and_then(|major| major.parse().ok())
        .is_some_and(|major: u32| major < OLDEST_VERSION)
    {
        return Err(Error::Browser(format!(
            "it is version {version}, and webtest needs {OLDEST_VERSION} or later"
        )));
    }
    marionette.call("Addon:Install", json!({"path": profile.join("add-on"), "temporary": true})).await?;
    let identity = Browser {
        engine: "firefox".into(),
        platform: std::env::consts::OS.into(),
        version,
        gaps: Vec::new(),
    };
    Ok((identity, marionette, door.admit().await?))
}
