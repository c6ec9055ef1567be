//! Calls `browser.*`. Arguments and results cross as JSON unless they hold bytes.

use std::fmt;

use js_sys::{Array, Function, JSON, Promise, Reflect, Uint8Array};
use serde::de::DeserializeOwned;
use serde_json::Value;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

/// A failure, in words for a person.
#[derive(Clone, Debug)]
pub struct Error(pub String);

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl From<JsValue> for Error {
    fn from(thrown: JsValue) -> Self {
        Self(get(&thrown, "message").as_string().unwrap_or_else(|| format!("{thrown:?}")))
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self(error.to_string())
    }
}

impl From<webtest_format::ArchiveError> for Error {
    fn from(error: webtest_format::ArchiveError) -> Self {
        Self(error.to_string())
    }
}

/// The value at a dotted path, or `undefined`.
pub fn get(object: &JsValue, path: &str) -> JsValue {
    path.split('.').fold(object.clone(), |value, key| Reflect::get(&value, &key.into()).unwrap_or_default())
}

/// The string at a dotted path, or an empty one.
pub fn text(object: &JsValue, path: &str) -> String {
    get(object, path).as_string().unwrap_or_default()
}

pub fn set(object: &JsValue, key: &str, value: &JsValue) {
    Reflect::set(object, &key.into(), value).expect_throw("only objects are written to");
}

pub fn to_js(value: &Value) -> JsValue {
    JSON::parse(&value.to_string()).expect_throw("serde_json writes JSON")
}

pub fn from_js<T: DeserializeOwned>(value: &JsValue) -> Result<T> {
    Ok(serde_json::from_str(&JSON::stringify(value)?.as_string().unwrap_or_else(|| "null".into()))?)
}

/// Calls a method of an object, and does not wait for it.
pub fn invoke(object: &JsValue, method: &str, args: &[JsValue]) -> Result<JsValue> {
    Ok(Reflect::apply(
        get(object, method).unchecked_ref::<Function>(),
        object,
        &args.iter().collect::<Array>(),
    )?)
}

fn namespace(path: &str) -> JsValue {
    get(&get(&js_sys::global(), "browser"), path)
}

/// Calls a function of `browser` at once, and does not wait for it.
pub fn start(path: &str, args: &[JsValue]) -> Result<JsValue> {
    let (owner, method) = path.rsplit_once('.').expect_throw("every function is in a namespace");
    invoke(&namespace(owner), method, args)
}

pub async fn wait(promise: JsValue) -> Result<JsValue> {
    Ok(JsFuture::from(Promise::resolve(&promise)).await?)
}

/// Calls a function of `browser`, such as `tabs.create`.
pub async fn call(path: &str, args: &[Value]) -> Result<JsValue> {
    wait(start(path, &args.iter().map(to_js).collect::<Vec<_>>())?).await
}

/// A listener to an event of `browser`. It is removed when dropped.
pub struct Listener {
    event: JsValue,
    closure: Closure<dyn Fn(JsValue, JsValue) -> JsValue>,
}

impl Listener {
    /// `options` are the further arguments of `addListener`.
    pub fn new(
        event: &str,
        options: &[Value],
        handler: impl Fn(JsValue, JsValue) -> JsValue + 'static,
    ) -> Result<Self> {
        Self::on(namespace(event), options, handler)
    }

    /// Listens to an event that belongs to an object, such as a port's.
    pub fn on(
        event: JsValue,
        options: &[Value],
        handler: impl Fn(JsValue, JsValue) -> JsValue + 'static,
    ) -> Result<Self> {
        let listener = Self { event, closure: Closure::new(handler) };
        let args: Vec<_> =
            [listener.closure.as_ref().clone()].into_iter().chain(options.iter().map(to_js)).collect();
        invoke(&listener.event, "addListener", &args)?;
        Ok(listener)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        _ = invoke(&self.event, "removeListener", &[self.closure.as_ref().clone()]);
    }
}

pub fn window() -> web_sys::Window {
    web_sys::window().expect_throw("the extension runs in a page")
}

pub async fn sleep(milliseconds: i32) {
    let timer = Promise::new(&mut |wake, _| {
        _ = window().set_timeout_with_callback_and_timeout_and_arguments_0(&wake, milliseconds);
    });
    _ = JsFuture::from(timer).await;
}

/// One of the extension's own files.
pub async fn file(path: &str) -> Result<Uint8Array> {
    thread_local!(static FILES: js_sys::Map = js_sys::Map::new());
    let key = JsValue::from(format!("/{path}"));
    if !FILES.with(|files| files.has(&key)) {
        let response = wait(invoke(&window(), "fetch", std::slice::from_ref(&key))?).await?;
        let bytes = Uint8Array::new(&wait(invoke(&response, "arrayBuffer", &[])?).await?);
        FILES.with(|files| files.set(&key, &bytes));
    }
    Ok(FILES.with(|files| files.get(&key)).unchecked_into())
}

pub async fn text_file(path: &str) -> Result<String> {
    Ok(String::from_utf8_lossy(&file(path).await?.to_vec()).into_owned())
}
