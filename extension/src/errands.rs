//! Runs the errands of the extension's page.

use js_sys::Uint8Array;
use serde_json::json;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::future_to_promise;
use webtest_format::Packing;
use webtest_protocol::{Errand, answer, refusal, unframe};

use crate::{
    api::{self, Listener, Result},
    driver, interaction, tab,
};

/// Listens for as long as the result lives.
pub fn listen() -> Result<Listener> {
    let own = api::start("runtime.getURL", &["".into()])?.as_string().unwrap_or_default();
    Listener::new("runtime.onMessage", &[], move |message, sender| {
        // A content script lives in a web page's process, and may ask for nothing.
        if !api::text(&sender, "url").starts_with(&own) {
            return JsValue::UNDEFINED;
        }
        let running = async move {
            let answer = run(&Uint8Array::new(&message).to_vec(), &sender).await.unwrap_or_else(refusal);
            Ok(Uint8Array::from(answer.as_slice()).into())
        };
        future_to_promise(running).into()
    })
}

async fn run(question: &[u8], sender: &JsValue) -> Result<Vec<u8>> {
    let (errand, payload_at) = unframe(question)?;
    Ok(match errand {
        Errand::Survey => answer(&tab::survey().await?, &[]),
        Errand::Freeze { tab } => {
            let (archive, notes) = tab::freeze(tab.into()).await?;
            answer(&notes, &archive.to_bytes(Packing::Plain)?)
        }
        Errand::Interact { tab } => answer(&interaction::start(tab.into()).await?, &[]),
        Errand::Snapshot => answer(&interaction::snapshot().await?, &[]),
        Errand::Finish { names } => {
            let (archive, notes) = interaction::finish(names).await?;
            answer(&notes, &archive.to_bytes(Packing::Plain)?)
        }
        Errand::Cancel => answer(&interaction::cancel().await, &[]),
        Errand::Measure { tab, ignore } => {
            answer(&(), &tab::measure(tab.into(), ignore).await?.to_bytes(Packing::Plain)?)
        }
        Errand::Surface => {
            api::call("tabs.update", &[json!(api::get(sender, "tab.id").as_f64()), json!({"active": true})])
                .await?;
            answer(&(), &[])
        }
        Errand::Driver => driver::ask(question[payload_at..].to_vec()).await?,
    })
}
