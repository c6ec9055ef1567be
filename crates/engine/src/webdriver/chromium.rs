//! What Chromium offers beyond WebDriver, to restore an environment and to run scripts.

use std::net::SocketAddr;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use webtest_format::{Environment, Size};

use super::session::Session;
use crate::{BrowserOptions, Error};

const SWITCHES: &[&str] = &[
    // The browser ends with its driver, and opens no debugging port.
    "--remote-debugging-pipe",
    // Nothing goes around the proxy.
    "--proxy-bypass-list=<-loopback>",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    // The browser's own traffic would count as the page's.
    "--disable-component-update",
    "--component-updater=url-source=data:",
    "--disable-features=AutofillServerCommunication,HttpsUpgrades,NetworkTimeServiceQuerying,OptimizationHints",
    // One process for all frames, so that what is emulated reaches them.
    "--disable-site-isolation-trials",
    "--disable-back-forward-cache",
    "--disable-smooth-scrolling",
    // For the images that do not pass the proxy. Blink's own policy for them would stop SMIL as well.
    "--enable-blink-features=CSSImageAnimation",
    // Containers give it little room.
    "--disable-dev-shm-usage",
    "--enable-logging=stderr",
];

/// The value of `goog:chromeOptions`. `binary` is null for a browser on another machine.
pub fn options(
    binary: Value,
    options: &BrowserOptions,
    environment: &Environment,
    proxy: SocketAddr,
) -> Value {
    // Blink's bit sets.
    let hover = if environment.hover { 2 } else { 1 };
    let pointer = if environment.coarse_pointer { 2 } else { 4 };
    let settings = format!(
        "primaryHoverType={hover},availableHoverTypes={hover},primaryPointerType={pointer},\
         availablePointerTypes={pointer}"
    );
    let mut args = Vec::from_iter(SWITCHES.iter().map(|&switch| switch.to_owned()));
    args.extend([
        format!("--proxy-server={proxy}"),
        format!("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {}", proxy.ip()),
        format!("--blink-settings={settings}"),
    ]);
    args.extend((!options.headed).then(|| "--headless".into()));
    args.extend((!binary.is_null() && is_root()).then(|| "--no-sandbox".into()));
    args.extend(options.args.iter().cloned());
    json!({
        "binary": binary,
        "args": args,
        // As for a person: a page opens no window unasked.
        "excludeSwitches": ["disable-popup-blocking"],
        // No downloads, and no connections ahead of need.
        "prefs": {"download_restrictions": 3, "net.network_prediction_options": 2},
    })
}

/// Chromium does not start for root with its sandbox.
fn is_root() -> bool {
    #[cfg(unix)]
    return rustix::process::geteuid().is_root();
    #[cfg(not(unix))]
    false
}

pub async fn emulate(session: &mut Session, environment: &Environment) -> Result<(), Error> {
    let Environment { time_zone, locale, dark, reduced_motion, .. } = environment;
    let features = json!([
        {"name": "prefers-color-scheme", "value": if *dark { "dark" } else { "light" }},
        {"name": "prefers-reduced-motion", "value": if *reduced_motion { "reduce" } else { "no-preference" }},
    ]);
    for (command, params) in [
        ("setEmulatedMedia", json!({"features": features})),
        ("setFocusEmulationEnabled", json!({"enabled": true})),
        ("setLocaleOverride", json!({"locale": locale})),
        ("setTimezoneOverride", json!({"timezoneId": time_zone})),
    ] {
        match emulation(session, command, params).await {
            // The survey tells of a value that was refused.
            Ok(()) | Err(Error::Browser(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// Unlike a window, this has no smallest size.
pub async fn set_viewport(session: &mut Session, size: Size, environment: &Environment) -> Result<(), Error> {
    let metrics = json!({
        "width": size.width,
        "height": size.height,
        "screenWidth": environment.screen.width,
        "screenHeight": environment.screen.height,
        "deviceScaleFactor": environment.pixel_ratio,
        "mobile": false,
    });
    emulation(session, "setDeviceMetricsOverride", metrics).await
}

/// Runs a script first in each frame whose document does not come from the proxy.
pub async fn prepare_local_frames(session: &mut Session, script: &str) -> Result<(), Error> {
    // It runs once for each window, and a document of the parent's origin can take over the blank one's.
    const IS_LOCAL: &str = "location.href === 'about:blank' ? frameElement : window !== top && /^(about|data|blob):/.test(location.href)";
    let source = format!("if ({IS_LOCAL}) {{\n{script}}}");
    devtools(session, "Page.addScriptToEvaluateOnNewDocument", json!({"source": source})).await.map(drop)
}

/// Like [`Session::run`], but always in the top document. Execute Script relies on the page's `JSON` and
/// `Array`, and this does not.
pub async fn run_in_top<T: DeserializeOwned>(
    session: &mut Session,
    script: &str,
    argument: Value,
) -> Result<T, Error> {
    let expression = format!("(function () {{ {script} }})({argument})");
    let params = json!({"expression": expression, "returnByValue": true});
    let mut reply = devtools(session, "Runtime.evaluate", params).await?;
    if reply["exceptionDetails"].is_object() {
        let thrown = reply["result"]["description"].as_str().and_then(|it| it.lines().next());
        return Err(Error::Browser(thrown.unwrap_or("a script failed").into()));
    }
    Ok(serde_json::from_value(reply["result"]["value"].take())?)
}

async fn emulation(session: &mut Session, command: &str, params: Value) -> Result<(), Error> {
    devtools(session, &format!("Emulation.{command}"), params).await.map(drop)
}

async fn devtools(session: &mut Session, command: &str, params: Value) -> Result<Value, Error> {
    session.post("goog/cdp/execute", json!({"cmd": command, "params": params})).await
}
