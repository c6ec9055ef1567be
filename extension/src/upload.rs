//! The body of a request. `webRequest` gives a form as fields, so its bytes are written anew.

use js_sys::{Array, Object, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::UrlSearchParams;

use crate::api;

/// `body` is the `requestBody` of `webRequest.onBeforeRequest`.
pub fn bytes(body: &JsValue, content_type: &str) -> Vec<u8> {
    if let Some(parts) = api::get(body, "raw").dyn_ref::<Array>() {
        return parts.iter().flat_map(|part| Uint8Array::new(&api::get(&part, "bytes")).to_vec()).collect();
    }
    let Ok(form) = api::get(body, "formData").dyn_into::<Object>() else { return Vec::new() };
    let fields = Object::entries(&form).into_iter().flat_map(|field| {
        let name = api::text(&field, "0");
        Array::from(&api::get(&field, "1"))
            .into_iter()
            .map(move |value| (name.clone(), value.as_string().unwrap_or_default()))
    });
    match content_type.split_once("boundary=") {
        Some((_, boundary)) => fields
            .map(|(name, value)| {
                format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n")
            })
            .chain([format!("--{boundary}--\r\n")])
            .collect::<String>()
            .into_bytes(),
        None => UrlSearchParams::new().map_or(Vec::new(), |query| {
            fields.for_each(|(name, value)| query.append(&name, &value));
            String::from(query.to_string()).into_bytes()
        }),
    }
}
