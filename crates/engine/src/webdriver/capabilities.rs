//! What a session is asked for, and what its answer says about the browser.

use std::{env::consts::OS, net::SocketAddr};

use serde_json::{Map, Value, json};
use webtest_format::{Browser, Environment};

use super::{
    chromium,
    target::{Family, Target},
};
use crate::{BrowserOptions, Error};

/// In a string of the user's capabilities, this stands for the proxy's `HOST:PORT`.
const PROXY_MARK: &str = "${proxy}";

pub fn wanted(
    target: &Target,
    options: &BrowserOptions,
    environment: &Environment,
    proxy: SocketAddr,
) -> Result<Map<String, Value>, Error> {
    let family = target.family();
    let (mut wanted, binary) = match target {
        Target::Local(_, program) => (json!({}), json!(std::path::absolute(program)?.to_string_lossy())),
        Target::Remote(remote) => {
            let text = json!(remote.capabilities).to_string().replace(PROXY_MARK, &proxy.to_string());
            (serde_json::from_str(&text)?, Value::Null)
        }
    };
    if !options.prefs.is_empty()
        && !matches!((target, family), (Target::Local(..), Family::Servo) | (_, Family::Firefox))
    {
        return Err(Error::Browser("--pref is for Firefox and Servo: use --browser-arg".into()));
    }
    // The shim says when a page is ready.
    fill_in(&mut wanted, json!({"pageLoadStrategy": "none"}));
    if family != Family::Servo {
        fill_in(&mut wanted, json!({"acceptInsecureCerts": true}));
    }
    let standard_proxy = json!({"proxyType": "manual", "httpProxy": proxy, "sslProxy": proxy});
    let particular = match family {
        Family::Servo => json!({}),
        Family::Chromium => {
            json!({"goog:chromeOptions": chromium::options(binary, options, environment, proxy)})
        }
        Family::WebKitGtk => {
            // The standard capability covers only plain HTTP here.
            let ours = ["--automation".into(), format!("--proxy=http://{proxy}")];
            let args = [&ours[..], &options.args].concat();
            json!({"webkitgtk:browserOptions": {"binary": binary, "args": args, "useOverlayScrollbars": false}})
        }
        Family::Firefox => {
            let mut prefs = json!({
                "network.proxy.allow_hijacking_localhost": true,
                "network.proxy.testing_localhost_is_secure_when_hijacked": true,
            });
            options.prefs.iter().for_each(|pref| prefs[&pref.name] = pref.value.clone());
            let args = Vec::from_iter(
                options.args.iter().map(String::as_str).chain((!options.headed).then_some("--headless")),
            );
            json!({"proxy": standard_proxy, "moz:firefoxOptions": {"prefs": prefs, "args": args}})
        }
        Family::Other => json!({"proxy": standard_proxy}),
    };
    fill_in(&mut wanted, particular);
    Ok(serde_json::from_value(wanted)?)
}

/// Adds what `given` does not say. Lists are joined, with the given items last.
fn fill_in(given: &mut Value, ours: Value) {
    match (given, ours) {
        (Value::Object(given), Value::Object(ours)) => {
            for (key, value) in ours.into_iter().filter(|(_, value)| !value.is_null()) {
                let empty = if value.is_object() { json!({}) } else { Value::Null };
                fill_in(given.entry(key).or_insert(empty), value);
            }
        }
        (Value::Array(given), Value::Array(ours)) => drop(given.splice(..0, ours)),
        (given @ Value::Null, ours) => *given = ours,
        _ => {}
    }
}

/// The browser that these capabilities describe. If they name no platform, it is this machine's.
pub fn identity(capabilities: Value) -> Browser {
    let text = |key: &str| capabilities[key].as_str().unwrap_or_default().to_lowercase();
    let engine = match Family::of(&text("browserName")) {
        Family::Chromium => "chromium".into(),
        Family::Firefox => "firefox".into(),
        Family::Servo => "servo".into(),
        Family::WebKitGtk => "webkit".into(),
        Family::Other if text("browserName").starts_with("safari") => "webkit".into(),
        Family::Other => text("browserName"),
    };
    let platform = match text("platformName") {
        name if name.starts_with("mac") => "macos".into(),
        name if name.starts_with("win") => "windows".into(),
        name if name.is_empty() => OS.into(),
        name => name,
    };
    Browser { engine, platform, version: text("browserVersion"), gaps: Vec::new() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Exposure, Remote};

    fn wanted_for(given: Value) -> Value {
        let (url, capabilities) =
            ("http://grid.test".parse().unwrap(), serde_json::from_value(given).unwrap());
        let target = Target::Remote(Remote { url, capabilities, proxy: Exposure::default() });
        let proxy = "127.0.0.1:9".parse().unwrap();
        wanted(&target, &BrowserOptions::default(), &Environment::default(), proxy).unwrap().into()
    }

    #[test]
    fn the_users_capabilities_are_kept_and_completed() {
        let wanted = wanted_for(json!({"browserName": "chrome", "goog:chromeOptions": {"args": ["--mine"]}}));
        let options = wanted["goog:chromeOptions"].as_object().unwrap();
        let args = options["args"].as_array().unwrap();
        assert!(args.contains(&json!("--proxy-server=127.0.0.1:9")) && !options.contains_key("binary"));
        assert_eq!(args.last().unwrap(), "--mine");
    }

    #[test]
    fn an_unknown_browser_gets_the_standard_proxy_and_can_name_it() {
        let wanted = wanted_for(json!({"acceptInsecureCerts": false, "odd:args": ["--via=${proxy}"]}));
        assert_eq!(wanted["proxy"]["sslProxy"], "127.0.0.1:9");
        assert_eq!(
            (&wanted["odd:args"][0], &wanted["acceptInsecureCerts"]),
            (&json!("--via=127.0.0.1:9"), &json!(false))
        );
    }
}
