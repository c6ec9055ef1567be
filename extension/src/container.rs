//! A fresh container for one load: it has its own cookies, storage and cache, its own route to the
//! network, and the shim in every frame.

use serde_json::{Value, json};
use wasm_bindgen::JsValue;
use web_sys::Url;
use webtest_format::{Cookie, Test};
use webtest_protocol::{Proxy, Route, shim_script};

use crate::api::{self, Listener, Result};

/// Dropping it deletes the container with all that the page stored.
pub struct Container {
    /// The `cookieStoreId`.
    pub id: String,
    /// The script that installs the shim.
    pub shim: String,
    scripts: Vec<JsValue>,
    listeners: Vec<Listener>,
}

impl Container {
    pub async fn new(test: &Test, route: Route) -> Result<Self> {
        let recording = !matches!(route, Route::Replay(_));
        let shim = shim_script(&api::text_file("extension/dist/shim.js").await?, test, recording);
        let identity = json!({"name": "webtest", "color": "blue", "icon": "fence"});
        let id = api::text(&api::call("contextualIdentities.create", &[identity]).await?, "cookieStoreId");
        let mut container = Self { id, shim, scripts: Vec::new(), listeners: Vec::new() };

        container.route(route)?;
        for origin in &test.storage.origins {
            let source = api::text_file("extension/dist/storage.js").await?;
            let url = Url::new(&origin.origin)?;
            let code = format!("{{{source}\nrestoreStorage({});}}", json!(origin));
            let pattern = format!("{}//{}/*", url.protocol(), url.hostname());
            container.inject(json!({"js": [{"code": code}], "matches": [pattern]})).await?;
        }
        container.inject(json!({"js": [{"file": "/extension/dist/content.js"}]})).await?;
        container.inject(json!({"js": [{"code": container.shim}], "world": "MAIN"})).await?;
        for cookie in &test.storage.cookies {
            // A cookie that this build refuses is one that the site could not have set in it either.
            _ = api::call("cookies.set", &[cookie_details(cookie, &container.id)]).await;
        }
        // The first request after `addListener` would bypass the listener without this round trip.
        api::call("proxy.settings.get", &[json!({})]).await?;
        Ok(container)
    }

    async fn inject(&mut self, script: Value) -> Result<()> {
        let mut options = json!({
            "matches": ["<all_urls>"],
            "cookieStoreId": self.id,
            "runAt": "document_start",
            "allFrames": true,
            "matchAboutBlank": true,
            "matchOriginAsFallback": true,
        });
        for (key, value) in script.as_object().into_iter().flatten() {
            options[key] = value.clone();
        }
        self.scripts.push(api::call("contentScripts.register", &[options]).await?);
        Ok(())
    }

    fn route(&mut self, route: Route) -> Result<()> {
        let everything = json!({"urls": ["<all_urls>"]});
        if let Route::Live(proxies) = &route {
            let login = [&proxies.https, &proxies.http].into_iter().flatten().find_map(|it| it.login.clone());
            let tried = js_sys::Set::default();
            let answer = move |challenge: JsValue, _| {
                let request = api::get(&challenge, "requestId");
                let is_new = api::get(&challenge, "isProxy").is_truthy() && !tried.has(&request);
                tried.add(&request);
                // A login that the proxy has refused once is not offered again.
                api::to_js(&match login.as_ref().filter(|_| is_new) {
                    Some((username, password)) => {
                        json!({"authCredentials": {"username": username, "password": password}})
                    }
                    None => json!({}),
                })
            };
            self.listeners.push(Listener::new(
                "webRequest.onAuthRequired",
                &[everything.clone(), json!(["blocking"])],
                answer,
            )?);
        }

        let id = self.id.clone();
        let choose = move |request: JsValue, _| {
            // Without the closing `null`, a request would fail over to the browser's own settings.
            let chain = match &route {
                _ if api::text(&request, "cookieStoreId") != id => return JsValue::UNDEFINED,
                Route::Usual => return JsValue::UNDEFINED,
                Route::Replay(port) => json!([{"type": "http", "host": "127.0.0.1", "port": port}, null]),
                Route::Live(proxies) => {
                    let url = Url::new(&api::text(&request, "url")).ok();
                    let proxy = url.and_then(|url| {
                        proxies.choose(url.protocol().trim_end_matches(':'), &url.hostname())
                    });
                    json!([proxy.map(proxy_info), null])
                }
            };
            api::to_js(&chain)
        };
        self.listeners.push(Listener::new("proxy.onRequest", &[everything], choose)?);
        Ok(())
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        for script in &self.scripts {
            _ = api::invoke(script, "unregister", &[]);
        }
        _ = api::start("contextualIdentities.remove", &[self.id.as_str().into()]);
    }
}

fn proxy_info(proxy: &Proxy) -> Value {
    let mut info = json!({"type": proxy.kind, "host": proxy.host, "port": proxy.port});
    if proxy.kind.starts_with("socks") {
        info["proxyDNS"] = true.into();
        if let Some((username, password)) = &proxy.login {
            (info["username"], info["password"]) = (json!(username), json!(password));
        }
    }
    info
}

fn cookie_details(cookie: &Cookie, store: &str) -> Value {
    let scheme = if cookie.secure { "https" } else { "http" };
    json!({
        "storeId": store,
        "url": format!("{scheme}://{}{}", cookie.domain.trim_start_matches('.'), cookie.path),
        "domain": cookie.domain.starts_with('.').then_some(&cookie.domain),
        "name": cookie.name,
        "value": cookie.value,
        "path": cookie.path,
        "secure": cookie.secure,
        "httpOnly": cookie.http_only,
        "sameSite": matches!(cookie.same_site.as_str(), "strict" | "lax").then_some(&cookie.same_site),
        "partitionKey": cookie.partition.as_ref().map(|site| json!({"topLevelSite": site})),
    })
}
