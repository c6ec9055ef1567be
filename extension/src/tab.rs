//! A person's own tab: what it takes to load its page again in a container, and its layout as it stands.

use std::pin::pin;

use futures_util::future::{Either, select};
use js_sys::{Array, Date};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wasm_bindgen::JsValue;
use web_sys::Url;
use webtest_format::{Archive, Cookie, Environment, OriginStorage, Rules, Storage, Test};
use webtest_protocol::{ProbeRequest, Route, Survey};

use crate::{
    api::{self, Error, Result},
    freeze::{self, Recording},
    interaction,
    toolbar::RecordingBadge,
    zoom,
};

const RECORDING_PATIENCE_S: i32 = 120;

pub fn is_web_page(tab: &JsValue) -> bool {
    is_web_address(&api::text(tab, "url"))
}

fn is_web_address(url: &str) -> bool {
    url.starts_with("http://") || url.starts_with("https://")
}

/// Firefox for Android has neither windows nor containers, though some versions define the latter.
pub fn can_freeze() -> bool {
    !api::get(&js_sys::global(), "browser.windows").is_undefined()
}

pub async fn survey() -> Result<Survey> {
    let mut tabs: Vec<_> =
        Array::from(&api::call("tabs.query", &[json!({})]).await?).iter().filter(is_web_page).collect();
    let number = |tab: &JsValue, name| api::get(tab, name).as_f64().unwrap_or_default();
    tabs.sort_by(|a, b| number(b, "lastAccessed").total_cmp(&number(a, "lastAccessed")));
    let tabs = tabs.iter().map(|tab| (number(tab, "id") as u32, api::text(tab, "title"))).collect();
    Ok(Survey {
        browser: freeze::this_browser().await?,
        can_freeze: can_freeze(),
        snapshots: interaction::count().await,
        tabs,
    })
}

/// Records the tab's page with a copy of its cookies and storage. Also gives what the person should know.
pub async fn freeze(tab: f64) -> Result<(Archive, Vec<String>)> {
    let _badge = RecordingBadge::show()?;
    let (test, mut notes) = with_state(tab).await?;
    let (mut recording, settled) =
        patiently(Recording::start(test, Route::Usual, zoom::of(tab).await, drop)).await?;
    patiently(recording.snapshot()).await?;
    let mut archive = recording.finish().await?;
    keep_sent_cookies(&mut archive.test);
    if !settled.busy.is_empty() {
        notes.push("The page never went quiet, and was measured as it stood.".into());
    }
    Ok((archive, notes))
}

/// Waits for a page, but not for ever.
pub async fn patiently<T>(waiting: impl Future<Output = Result<T>>) -> Result<T> {
    match select(pin!(waiting), pin!(api::sleep(RECORDING_PATIENCE_S * 1000))).await {
        Either::Left((outcome, _)) => outcome,
        Either::Right(_) => Err(Error(format!("the page did not settle within {RECORDING_PATIENCE_S} s"))),
    }
}

/// A test of the tab's page with a copy of its cookies and storage, and what the person should know.
pub async fn with_state(tab: f64) -> Result<(Test, Vec<String>)> {
    let details = api::call("tabs.get", &[json!(tab)]).await?;
    if api::get(&details, "incognito").is_truthy() {
        return Err(Error("a private window has no containers, which freezing needs".into()));
    }
    let mut notes = Vec::new();
    let test = Test { frozen_at: Date::now() as u64, ..describe(tab).await? };
    let cookies = cookies(&api::text(&details, "cookieStoreId")).await?;
    let storage = Storage { cookies, origins: origins(tab, &mut notes).await? };
    Ok((Test { storage, ..test }, notes))
}

/// An archive with no traffic, whose baseline is the tab as it stands.
pub async fn measure(tab: f64, ignore: Vec<String>) -> Result<Archive> {
    let mut archive =
        Archive::new(Test { rules: Rules { ignore, ..Rules::default() }, ..describe(tab).await? });
    let content = api::text_file("extension/dist/content.js").await?;
    let once = format!("if (!globalThis.probing) {{ globalThis.probing = true;\n{content}\n}} null");
    api::call(
        "tabs.executeScript",
        &[json!(tab), json!({"code": once, "allFrames": true, "matchAboutBlank": true})],
    )
    .await?;

    // Scrolling moves fixed boxes, and a baseline is measured at the top unless its address names a place.
    let was = scroll(tab, (!archive.test.url.contains('#')).then_some((0.0, 0.0))).await?;
    let request = ProbeRequest::full(&archive.test.rules.ignore);
    let measured = freeze::measure(&mut archive, tab, &request, async {}, usize::MAX).await;
    scroll(tab, Some(was)).await?;
    freeze::set_live_baseline(&mut archive.test, vec![measured?]).await?;
    Ok(archive)
}

/// Scrolls a tab, if told where to, and gives where it was.
pub async fn scroll(tab: f64, to: Option<(f32, f32)>) -> Result<(f32, f32)> {
    let target = to.map_or(json!({}), |(left, top)| json!({"left": left, "top": top, "behavior": "instant"}));
    evaluate(tab, "", &format!("[[scrollX, scrollY], scrollTo({target})][0]")).await
}

pub async fn environment(tab: f64) -> Result<Environment> {
    evaluate(tab, &api::text_file("extension/dist/environment.js").await?, "readEnvironment()").await
}

async fn describe(tab: f64) -> Result<Test> {
    let details = api::call("tabs.get", &[json!(tab)]).await?;
    if !is_web_page(&details) {
        return Err(Error("the tab does not show an http or https page".into()));
    }
    let environment = environment(tab).await.map_err(|why| {
        Error(format!(
            "Firefox does not let extensions read this tab ({why}). If it is asleep, visit it first"
        ))
    })?;
    Ok(Test {
        url: api::text(&details, "url"),
        title: api::text(&details, "title"),
        environment,
        ..Test::default()
    })
}

/// The value of `expression`, after `declarations`, in the top frame and apart from the page's scripts.
async fn evaluate<T: DeserializeOwned>(tab: f64, declarations: &str, expression: &str) -> Result<T> {
    let code = format!("(() => {{\n{declarations}\nreturn {expression};\n}})()");
    let options = json!({"code": code, "runAt": "document_end"});
    api::from_js(&api::get(&api::call("tabs.executeScript", &[json!(tab), options]).await?, "0"))
}

/// The storage of each origin that has a frame in the tab.
async fn origins(tab: f64, notes: &mut Vec<String>) -> Result<Vec<OriginStorage>> {
    let source = api::text_file("extension/dist/storage.js").await?;
    let code = format!(
        "(() => {{\n{source}\nreturn readStorage().then(JSON.stringify, (why) => ({{ origin, why: `${{why}}` }}));\n}})()"
    );
    let options = json!({"code": code, "allFrames": true, "runAt": "document_end"});
    let mut origins = Vec::<OriginStorage>::new();
    for frame in Array::from(&api::call("tabs.executeScript", &[json!(tab), options]).await?) {
        if let Some(json) = frame.as_string() {
            let storage: OriginStorage = serde_json::from_str(&json)?;
            let is_empty =
                storage.local.is_empty() && storage.session.is_empty() && storage.databases.is_empty();
            if !is_empty
                && is_web_address(&storage.origin)
                && origins.iter().all(|it| it.origin != storage.origin)
            {
                origins.push(storage);
            }
        } else if is_web_address(&api::text(&frame, "origin")) {
            let [origin, why] = ["origin", "why"].map(|name| api::text(&frame, name));
            notes.push(format!("The storage of {origin} could not be copied: {why}"));
        }
    }
    Ok(origins)
}

/// All cookies of a store, since nobody knows yet which hosts the page will ask or be sent through.
pub async fn cookies(store: &str) -> Result<Vec<Cookie>> {
    let query = json!({"storeId": store, "partitionKey": {}, "firstPartyDomain": Value::Null});
    let all = Array::from(&api::call("cookies.getAll", &[query]).await?);
    let cookies = all.iter().map(|cookie| Cookie {
        name: api::text(&cookie, "name"),
        value: api::text(&cookie, "value"),
        domain: api::text(&cookie, "domain"),
        path: api::text(&cookie, "path"),
        secure: api::get(&cookie, "secure").is_truthy(),
        http_only: api::get(&cookie, "httpOnly").is_truthy(),
        same_site: api::text(&cookie, "sameSite"),
        partition: api::get(&cookie, "partitionKey.topLevelSite").as_string(),
    });
    Ok(cookies.collect())
}

/// Leaves in the test only the cookies that the browser sent while it was recorded.
pub fn keep_sent_cookies(Test { storage, exchanges, .. }: &mut Test) {
    let sent: Vec<_> = (exchanges.iter())
        .filter_map(|it| {
            Some((Url::new(&it.request.url).ok()?.hostname(), it.request.headers.get("cookie")?))
        })
        .collect();
    storage.cookies.retain(|Cookie { name, value, domain, .. }| {
        let pair = if name.is_empty() { value.clone() } else { format!("{name}={value}") };
        let covers = |host: &str| {
            host == domain.trim_start_matches('.') || domain.starts_with('.') && host.ends_with(domain)
        };
        sent.iter().any(|(host, header)| covers(host) && header.split("; ").any(|it| it == pair))
    });
}
