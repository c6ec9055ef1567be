//! A Marionette client. Each message is its length in decimal, a colon, and JSON.

use std::{net::Ipv4Addr, path::Path, time::Duration};

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};

use crate::Error;

pub struct Marionette {
    stream: BufReader<TcpStream>,
    last_id: u32,
}

#[derive(Deserialize)]
struct Failure {
    message: String,
}

impl Marionette {
    /// Connects once the Firefox of this profile listens.
    pub async fn connect(profile: &Path) -> Result<Self, Error> {
        let announced =
            || std::fs::read_to_string(profile.join("MarionetteActivePort")).ok()?.trim().parse::<u16>().ok();
        let port = loop {
            match announced() {
                Some(port) => break port,
                None => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        };
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?;
        stream.set_nodelay(true)?;
        let mut marionette = Self { stream: BufReader::new(stream), last_id: 0 };
        let _greeting = marionette.read().await?;
        Ok(marionette)
    }

    pub async fn call(&mut self, command: &str, parameters: Value) -> Result<Value, Error> {
        self.last_id += 1;
        let message = json!([0, self.last_id, command, parameters]).to_string();
        let sent = self.stream.write_all(format!("{}:{message}", message.len()).as_bytes()).await;
        sent.map_err(|_| super::BROWSER_CRASHED)?;
        let (_, _, failure, result): (u8, u32, Option<Failure>, Value) =
            serde_json::from_slice(&self.read().await?)?;
        failure.map_or(Ok(result), |failure| Err(Error::Browser(format!("{command}: {}", failure.message))))
    }

    /// Runs a function body in the `chrome` or `content` context.
    pub async fn run(&mut self, context: &str, script: &str, args: Value) -> Result<Value, Error> {
        self.call("Marionette:SetContext", json!({"value": context})).await?;
        Ok(self.call("WebDriver:ExecuteScript", json!({"script": script, "args": args})).await?["value"]
            .take())
    }

    /// Makes the `content` context that of the last tab to be opened.
    pub async fn turn_to_newest_tab(&mut self) -> Result<(), Error> {
        self.call("Marionette:SetContext", json!({"value": "content"})).await?;
        let tabs = self.call("WebDriver:GetWindowHandles", json!({})).await?;
        let newest = tabs.as_array().and_then(|tabs| tabs.last());
        self.call("WebDriver:SwitchToWindow", json!({"handle": newest, "focus": false})).await.map(drop)
    }

    async fn read(&mut self) -> Result<Vec<u8>, Error> {
        let mut prefix = Vec::new();
        self.stream.read_until(b':', &mut prefix).await.map_err(|_| super::BROWSER_CRASHED)?;
        let length = str::from_utf8(&prefix).ok().and_then(|text| text.trim_end_matches(':').parse().ok());
        let mut message = vec![0; length.ok_or(super::BROWSER_CRASHED)?];
        self.stream.read_exact(&mut message).await.map_err(|_| super::BROWSER_CRASHED)?;
        Ok(message)
    }
}
