//! Starts a WebDriver server on this machine.

use std::{
    env,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use tokio::{net::TcpStream, time::sleep};
use url::Url;
use webtest_format::Environment;

use super::target::Family;
use crate::{BrowserOptions, Error, process::Process};

const POLL: Duration = Duration::from_millis(5);
/// Room around the viewport for a window's frame and toolbar.
const WINDOW_MARGIN: u32 = 200;

/// Dropping it ends the server and its browser.
pub struct Server {
    pub url: Url,
    pub process: Process,
    _screen: Option<Process>,
}

impl Server {
    pub async fn start(
        family: Family,
        program: &Path,
        options: &BrowserOptions,
        environment: &Environment,
        proxy: SocketAddr,
    ) -> Result<Self, Error> {
        let folder = tempfile::Builder::new().prefix("webtest-").tempdir()?;
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
        let mut screen = None;
        let mut command = match family {
            Family::Servo => servo(program, options, environment, proxy, folder.path(), address.port()),
            Family::Chromium => {
                let mut command = Command::new(helper("chromedriver", program)?);
                command.arg(format!("--port={}", address.port())).arg("--enable-chrome-logs");
                command.env("CHROME_CONFIG_HOME", folder.path());
                command
            }
            _ => {
                let mut command = Command::new(helper("WebKitWebDriver", program)?);
                command.arg(format!("--port={}", address.port())).env("NO_AT_BRIDGE", "1");
                command.env("XDG_DATA_HOME", folder.path()).env("GSETTINGS_BACKEND", "memory");
                if !options.headed {
                    let (process, display) = virtual_screen(program, environment).await?;
                    command.env("DISPLAY", display).env("GDK_BACKEND", "x11");
                    screen = Some(process);
                }
                command
            }
        };
        command.env("TZ", &environment.time_zone).env_remove("no_proxy").env_remove("NO_PROXY");
        command.env("LC_ALL", format!("{}.UTF-8", environment.locale.replace('-', "_")));

        let mut process = Process::spawn(command, folder, |_| ())?;
        tokio::select! {
            () = async { while TcpStream::connect(address).await.is_err() { sleep(POLL).await } } => {}
            how = process.ended() => return Err(last_words(&process, how)),
        }
        let url = Url::parse(&format!("http://{address}")).expect("an address makes a URL");
        Ok(Self { url, process, _screen: screen })
    }
}

/// A program that lies beside the browser, else on `PATH`.
fn helper(name: &str, browser: &Path) -> Result<PathBuf, Error> {
    let beside = browser.with_file_name(format!("{name}{}", env::consts::EXE_SUFFIX));
    let found = Some(beside).filter(|path| path.is_file()).or_else(|| which::which(name).ok());
    found.ok_or_else(|| Error::Browser(format!("it needs {name}, beside it or on PATH")))
}

fn last_words(process: &Process, how: String) -> Error {
    let log = String::from_utf8_lossy(&process.log()).into_owned();
    Error::Browser(log.lines().next_back().map_or(how.clone(), |line| format!("{how}: {line}")))
}

/// Servo is its own server, and takes no capabilities.
fn servo(
    program: &Path,
    options: &BrowserOptions,
    environment: &Environment,
    proxy: SocketAddr,
    folder: &Path,
    port: u16,
) -> Command {
    let ours = [
        format!("network_http_proxy_uri=http://{proxy}"),
        format!("network_https_proxy_uri=http://{proxy}"),
        format!("intl_locale_override={}", environment.locale),
        // The bridge needs these two: one for its stylesheets, and one to list web fonts.
        "dom_adoptedstylesheet_enabled=true".into(),
        "dom_fontface_enabled=true".into(),
    ];
    let users = options.prefs.iter().map(|pref| {
        format!("{}={}", pref.name, pref.value.as_str().map_or_else(|| pref.value.to_string(), str::to_owned))
    });
    let mut command = Command::new(program);
    command.args((!options.headed).then_some("--headless"));
    // With `--hard-fail` a panic in any thread ends the process, which is how a crash is seen.
    command.args(["--hard-fail", "--temporary-storage", "--ignore-certificate-errors"]);
    command.arg("--enable-experimental-web-platform-features").arg("--config-dir").arg(folder);
    command.arg(format!("--webdriver={port}"));
    command.arg(format!("--window-size={}", environment.viewport));
    command.arg(format!("--device-pixel-ratio={}", environment.pixel_ratio));
    command.args(ours.into_iter().chain(users).map(|pref| format!("--pref={pref}")));
    command.args(&options.args).arg("about:blank");
    command
}

/// WebKitGTK has no headless mode. Gives an X server and its `DISPLAY`.
async fn virtual_screen(browser: &Path, environment: &Environment) -> Result<(Process, String), Error> {
    let Environment { screen, viewport, .. } = environment;
    let width = screen.width.max(viewport.width) + WINDOW_MARGIN;
    let height = screen.height.max(viewport.height) + WINDOW_MARGIN;
    let mut command = Command::new(helper("Xvfb", browser)?);
    command.args(["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", &format!("{width}x{height}x24")]);
    let folder = tempfile::Builder::new().prefix("webtest-").tempdir()?;
    let mut process = Process::spawn(command, folder, |_| ())?;
    loop {
        let log = String::from_utf8_lossy(&process.log()).into_owned();
        let mut lines = log.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
        if let Some(number) = lines.find_map(|line| line.parse::<u32>().ok()) {
            return Ok((process, format!(":{number}")));
        }
        if let Ok(how) = tokio::time::timeout(POLL, process.ended()).await {
            return Err(last_words(&process, how));
        }
    }
}
