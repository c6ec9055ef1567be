//! Asks the background page, and through it the driver.

use js_sys::Uint8Array;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use webtest_format::ArchiveError;
use webtest_protocol::{Errand, Request, frame, unframe};

/// A failure, in words for a person.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<JsValue> for Error {
    fn from(thrown: JsValue) -> Self {
        Self(thrown.unchecked_into::<js_sys::Object>().to_string().into())
    }
}

impl From<ArchiveError> for Error {
    fn from(error: ArchiveError) -> Self {
        Self(error.to_string())
    }
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = ["browser", "runtime"], js_name = sendMessage)]
    async fn send_message(message: Uint8Array) -> Result<JsValue, JsValue>;
}

/// Gives the answer and its payload.
pub async fn run<T: DeserializeOwned>(errand: &Errand) -> Result<(T, Vec<u8>)> {
    send(frame(errand, &[])).await
}

pub async fn ask_driver<T: DeserializeOwned>(request: &Request, payload: &[u8]) -> Result<(T, Vec<u8>)> {
    send(frame(&Errand::Driver, &frame(request, payload))).await
}

async fn send<T: DeserializeOwned>(question: Vec<u8>) -> Result<(T, Vec<u8>)> {
    let mut answer = Uint8Array::new(&send_message(question.as_slice().into()).await?).to_vec();
    let (head, payload_at): (Result<T, String>, _) =
        unframe(&answer).map_err(|error| Error(format!("the answer is malformed: {error}")))?;
    answer.drain(..payload_at);
    Ok((head.map_err(Error)?, answer))
}
