//! The preferences of a throwaway profile. Marionette adds its own recommended ones.

use std::{fmt::Write, path::Path, str::FromStr};

use serde_json::{Value, json};
use webtest_format::Environment;

/// A preference that the user gave. It wins over all of ours.
#[derive(Clone, Debug, PartialEq)]
pub struct Pref {
    pub(crate) name: String,
    pub(crate) value: Value,
}

impl FromStr for Pref {
    type Err = String;

    /// `true`, `false` and whole numbers have their type. Anything else, and anything in quotes, is a string.
    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) =
            text.split_once('=').filter(|(name, _)| !name.trim().is_empty()).ok_or("expected NAME=VALUE")?;
        let (name, value) = (name.trim().to_owned(), value.trim());
        let typed = serde_json::from_str(value)
            .ok()
            .filter(|it: &Value| it.is_boolean() || it.is_string() || it.is_i64());
        Ok(Self { name, value: typed.unwrap_or_else(|| value.into()) })
    }
}

impl std::fmt::Display for Pref {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}={}", self.name, self.value)
    }
}

/// The text of `user.js`. `dead_end` is a port that answers no request.
pub fn user_js(profile: &Path, dead_end: u16, environment: &Environment, users: &[Pref]) -> String {
    let mut text = String::new();
    let groups = [automation(profile), offline(dead_end), quiet(), fast(), restoring(environment)];
    let ours = groups.iter().filter_map(Value::as_object).flatten();
    for (name, value) in ours.chain(users.iter().map(|pref| (&pref.name, &pref.value))) {
        _ = writeln!(text, "user_pref({}, {value});", json!(name));
    }
    text
}

fn automation(profile: &Path) -> Value {
    json!({
        // Firefox picks a port, and writes it into the profile.
        "marionette.port": 0,
        "privacy.userContext.enabled": true,
        // The page's console goes into the browser's log.
        "devtools.console.stdout.content": true,
        "browser.download.folderList": 2,
        "browser.download.dir": profile,
        // As for a person, and unlike Marionette's choice: a page opens no window unasked.
        "dom.disable_open_during_load": true,
        "devtools.jsonview.enabled": false,
        // These run on the real clock.
        "general.smoothScroll": false,
        "image.animation_mode": "none",
        "ui.caretBlinkTime": 0,
        "gfx.downloadable_fonts.fallback_delay": 0,
        // Else text that needs a fallback font is laid out once without it and again later.
        "gfx.font_rendering.fallback.async": false,
        // A page is loaded at the address that was asked for.
        "dom.security.https_first": false,
        "dom.security.https_first_schemeless": false,
        // Recording and replay must not differ in what Firefox thinks is a local address.
        "network.lna.enabled": false,
        "network.lna.blocking": false,
    })
}

/// Whatever the extension does not route goes nowhere, and nothing goes around the proxy.
fn offline(dead_end: u16) -> Value {
    json!({
        "network.proxy.type": 1,
        "network.proxy.http": "127.0.0.1",
        "network.proxy.http_port": dead_end,
        "network.proxy.ssl": "127.0.0.1",
        "network.proxy.ssl_port": dead_end,
        "network.proxy.allow_bypass": false,
        "network.proxy.failover_direct": false,
        "network.proxy.testing_localhost_is_secure_when_hijacked": true,
        "network.dns.disablePrefetch": true,
        "network.dns.disablePrefetchFromHTTPS": true,
        "network.dns.native_https_query": false,
        "network.trr.mode": 5,
        "network.predictor.enabled": false,
        "network.preconnect": false,
        "network.prefetch-next": false,
        "network.http.speculative-parallel-limit": 0,
        "network.http.http3.enable": false,
        "network.webtransport.enabled": false,
        "media.peerconnection.ice.proxy_only": true,
        "media.peerconnection.ice.obfuscate_host_addresses": false,
        // Responses that wait for their turn must not use up the connections.
        "network.http.max-persistent-connections-per-proxy": 250,
    })
}

/// Firefox's own traffic and background work.
fn quiet() -> Value {
    json!({
        "services.settings.server": "data:,#remote-settings-dummy/v1",
        "app.normandy.enabled": false,
        "app.update.disabledForTesting": true,
        "browser.aboutwelcome.enabled": false,
        "browser.newtab.preload": false,
        "browser.newtabpage.enabled": false,
        "browser.preonboarding.enabled": false,
        "browser.region.update.enabled": false,
        "browser.safebrowsing.provider.mozilla.updateURL": "",
        "browser.shell.checkDefaultBrowser": false,
        "browser.startup.homepage_override.mstone": "ignore",
        "browser.startup.page": 0,
        "browser.uitour.enabled": false,
        "datareporting.healthreport.uploadEnabled": false,
        "datareporting.policy.dataSubmissionEnabled": false,
        "dom.push.connection.enabled": false,
        "extensions.blocklist.enabled": false,
        "extensions.pocket.enabled": false,
        "identity.fxaccounts.enabled": false,
        "media.gmp-manager.updateEnabled": false,
        "messaging-system.rsexperimentloader.enabled": false,
        "network.captive-portal-service.enabled": false,
        "network.connectivity-service.enabled": false,
        "toolkit.telemetry.enabled": false,
        "toolkit.telemetry.unified": false,
    })
}

/// Work that Firefox does for each page and that no page can see.
fn fast() -> Value {
    json!({
        "browser.cache.disk.enable": false,
        "browser.chrome.site_icons": false,
        "browser.formfill.enable": false,
        "browser.sessionhistory.max_total_viewers": 0,
        "browser.sessionstore.interval": 2_000_000_000,
        "browser.sessionstore.max_tabs_undo": 0,
        // Tests come one at a time, so one spare process is enough.
        "dom.ipc.processPrelaunch.fission.number": 1,
        "layout.spellcheckDefault": 0,
        "places.history.enabled": false,
        "reader.parse-on-load.enabled": false,
        "toolkit.storage.synchronous": 0,
    })
}

fn restoring(environment: &Environment) -> Value {
    // Bits of Firefox's `PointerCapabilities`.
    let pointer = if environment.coarse_pointer { 1 } else { 2 } | if environment.hover { 4 } else { 0 };
    let mut prefs = json!({
        "layout.css.devPixelsPerPx": environment.pixel_ratio.to_string(),
        "layout.css.prefers-color-scheme.content-override": if environment.dark { 0 } else { 1 },
        "ui.prefersReducedMotion": u8::from(environment.reduced_motion),
        "ui.primaryPointerCapabilities": pointer,
        "ui.allPointerCapabilities": pointer,
        "ui.useOverlayScrollbars": u8::from(environment.scrollbar_width == 0.0),
        "widget.non-native-theme.scrollbar.size.override": environment.scrollbar_width.round() as u32,
        "intl.accept_languages": environment.languages.join(","),
        // With this, `Intl` takes its locale from `LC_ALL`.
        "intl.regional_prefs.use_os_locales": true,
    });
    if !environment.user_agent.is_empty() {
        prefs["general.useragent.override"] = environment.user_agent.as_str().into();
    }
    prefs
}
