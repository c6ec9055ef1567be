//! One WebDriver session, and what its errors say about the browser.

use std::{io, thread, time::Duration};

use fantoccini::{
    Client, ClientBuilder,
    error::{CmdError, ErrorStatus, NewSessionError},
    wd::{Capabilities, WebDriverCompatibleCommand},
};
use hyper::Method;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::timeout;
use url::Url;

use super::server::Server;
use crate::Error;

/// How long a remote server gets to end a session that was given up.
const FAREWELL: Duration = Duration::from_secs(5);
const BROWSER_CRASHED: Error = Error::Crash("the browser crashed");
const PAGE_CRASHED: Error = Error::Crash("the page's process crashed");

/// Dropping it ends the browser.
pub struct Session {
    client: Client,
    url: Url,
    /// `None` for a remote one.
    pub server: Option<Server>,
    /// Whether a remote server still has to be told that the session is over.
    needs_ending: bool,
}

/// A command, by its path below the session's.
#[derive(Debug)]
struct Call(Method, &'static str, Option<Value>);

impl WebDriverCompatibleCommand for Call {
    fn endpoint(&self, base: &Url, session: Option<&str>) -> Result<Url, url::ParseError> {
        base.join(format!("session/{}/{}", session.unwrap_or_default(), self.1).trim_end_matches('/'))
    }

    fn method_and_body(&self, _: &Url) -> (Method, Option<String>) {
        (self.0.clone(), self.2.as_ref().map(Value::to_string))
    }
}

impl Session {
    pub async fn open(mut url: Url, wanted: Capabilities, server: Option<Server>) -> Result<Self, Error> {
        url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
        let connected = ClientBuilder::new(connector(&url)?).capabilities(wanted).connect(url.as_str()).await;
        let client = connected.map_err(|error| {
            Error::Browser(match error {
                NewSessionError::SessionNotCreated(refusal) => first_lines(&refusal.message),
                NewSessionError::NotW3C(answer) if answer["message"].is_string() => {
                    first_lines(answer["message"].as_str().unwrap_or_default())
                }
                error => root_cause(&error),
            })
        })?;
        // The client's own goodbye would wait behind a command that hangs, and nobody could wait for it.
        _ = client.persist().await;
        Ok(Self { client, url, needs_ending: server.is_none(), server })
    }

    /// What the server has granted.
    pub fn capabilities(&self) -> Value {
        json!(self.client.capabilities())
    }

    pub async fn get(&mut self, path: &'static str) -> Result<Value, Error> {
        self.call(Call(Method::GET, path, None)).await
    }

    pub async fn post(&mut self, path: &'static str, body: Value) -> Result<Value, Error> {
        self.call(Call(Method::POST, path, Some(body))).await
    }

    /// Runs the body of a function with one argument in the current frame.
    pub async fn run<T: DeserializeOwned>(&mut self, script: &str, argument: Value) -> Result<T, Error> {
        let value = self.post("execute/sync", json!({"script": script, "args": [argument]})).await?;
        Ok(serde_json::from_value(value)?)
    }

    /// Frees a remote server's place for the next session.
    pub async fn end(&mut self) {
        if self.needs_ending {
            _ = timeout(FAREWELL, self.client.issue_cmd(Call(Method::DELETE, "", None))).await;
            self.needs_ending = false;
        }
    }

    async fn call(&mut self, call: Call) -> Result<Value, Error> {
        let answer = self.client.issue_cmd(call);
        let Some(server) = &mut self.server else {
            return answer.await.map_err(|it| explain(it, Error::Lost));
        };
        tokio::select! {
            answer = answer => answer.map_err(|error| explain(error, |_| BROWSER_CRASHED)),
            _ = server.process.ended() => Err(BROWSER_CRASHED),
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let Some(session) = self.client.session_creation_response().filter(|_| self.needs_ending) else {
            return;
        };
        let farewell = async {
            let client = Client::with_existing_session(
                self.url.as_str(),
                session.session_id(),
                connector(&self.url).ok()?,
            );
            timeout(FAREWELL, client.await.ok()?.close()).await.ok()
        };
        // The caller's runtime may be shutting down.
        let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build();
        thread::scope(|scope| _ = scope.spawn(|| runtime().map(|runtime| runtime.block_on(farewell))));
    }
}

/// The system's certificates are loaded only for a server that needs them.
fn connector(url: &Url) -> io::Result<HttpsConnector<HttpConnector>> {
    use rustls_platform_verifier::BuilderVerifierExt;
    #[expect(deprecated, reason = "ring is the only provider that is linked")]
    let config = rustls::ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let config = config.with_safe_default_protocol_versions().map_err(io::Error::other)?;
    let config = match url.scheme() {
        "https" => config.with_platform_verifier().map_err(io::Error::other)?,
        _ => config.with_root_certificates(rustls::RootCertStore::empty()),
    };
    let mut tcp = HttpConnector::new();
    tcp.set_nodelay(true);
    tcp.enforce_http(false);
    let builder = HttpsConnectorBuilder::new().with_tls_config(config.with_no_client_auth());
    Ok(builder.https_or_http().enable_http1().wrap_connector(tcp))
}

/// `gone` makes the error for a session that is no more.
fn explain(error: CmdError, gone: fn(String) -> Error) -> Error {
    /// What drivers say when a page's process has died, and what a Grid says when a node has.
    const CRASH_MARKS: [&str; 2] = ["tab crashed", "page crash"];
    const LOSS_MARKS: [&str; 5] =
        ["java.", "Unable to execute request", "Connection refused", "disconnected", "not reachable"];
    let CmdError::Standard(refusal) = error else { return gone(root_cause(&error)) };
    let (message, says) =
        (first_lines(&refusal.message), |marks: &[&str]| marks.iter().any(|it| refusal.message.contains(it)));
    match refusal.error {
        // These are the page's words.
        ErrorStatus::JavascriptError => Error::Browser(message),
        _ if says(&CRASH_MARKS) => PAGE_CRASHED,
        ErrorStatus::InvalidSessionId => gone(message),
        _ if says(&LOSS_MARKS) => gone(message),
        _ => Error::Browser(if message.is_empty() { refusal.error() } else { message }),
    }
}

/// Servers follow a message with lines about themselves.
fn first_lines(message: &str) -> String {
    let is_detail = |line: &&str| {
        line.starts_with(['(', '#']) || line.contains(" info: ") || line.starts_with("Stacktrace")
    };
    Vec::from_iter(message.lines().map(str::trim).take_while(|line| !is_detail(line)).take(3)).join(" ")
}

fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    #[expect(deprecated, reason = "the client's errors implement only `cause`")]
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.cause());
    first_lines(&causes.last().map(ToString::to_string).unwrap_or_default())
}
