//! Fetching manifests and archives from a static host.

mod cache;

use std::{error::Error, iter, sync::OnceLock, time::Duration};

use bytes::Bytes;
use reqwest::{Client, StatusCode, header::HeaderMap};
use url::Url;
use webtest_format::{Digest, MAX_TOTAL_BYTES};

use self::cache::Slot;
use crate::jobs::blocking;

/// The wait before each try after the first.
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
/// How long a server may say nothing.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
#[error("it is larger than the limit of {} MiB", .0 >> 20)]
pub struct TooLarge(pub u64);

#[derive(Debug, thiserror::Error)]
pub enum DownloadError {
    #[error("the server answered {0}")]
    Status(StatusCode),
    #[error("the download failed: {0}")]
    Network(String),
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
}

/// Keeps the innermost cause, which names the fault and not the URL with its credentials.
impl From<reqwest::Error> for DownloadError {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let causes = iter::successors(Some(&error as &dyn Error), |&error| error.source());
        Self::Network(causes.last().unwrap_or(&error).to_string())
    }
}

impl DownloadError {
    fn may_pass(&self) -> bool {
        match self {
            Self::Status(status) => status.is_server_error() || matches!(status.as_u16(), 408 | 429),
            Self::Network(_) => true,
            Self::TooLarge(_) => false,
        }
    }
}

struct Download {
    landed_at: Url,
    headers: HeaderMap,
    body: Bytes,
}

/// A file that is never cached, and the URL that its redirects led to.
pub async fn fresh(url: &Url, limit: u64) -> Result<(Url, Bytes), DownloadError> {
    get(url, HeaderMap::new(), limit).await.map(|download| (download.landed_at, download.body))
}

/// An archive. The cached copy serves if it has the `pinned` hash or, with no hash, if the server
/// says that it is current.
pub async fn archive(url: &Url, pinned: Option<Digest>) -> Result<Bytes, DownloadError> {
    let slot = Slot::of(url);
    let cached = blocking({
        let slot = slot.clone();
        move || slot?.load()
    });
    let cached = match cached.await {
        Some(cached) if pinned == Some(cached.label.sha256) => return Ok(cached.body),
        cached => cached.filter(|_| pinned.is_none()),
    };
    let conditions = cached.as_ref().map(|cached| cached.label.conditions()).unwrap_or_default();
    match (get(url, conditions, MAX_TOTAL_BYTES).await, cached) {
        (Err(DownloadError::Status(StatusCode::NOT_MODIFIED)), Some(cached)) => Ok(cached.body),
        (download, _) => {
            let Download { headers, body, .. } = download?;
            let copy = body.clone();
            // A cache that cannot be written only costs the next run a download.
            blocking(move || slot?.store(&headers, &copy).ok()).await;
            Ok(body)
        }
    }
}

async fn get(url: &Url, headers: HeaderMap, limit: u64) -> Result<Download, DownloadError> {
    for pause in PAUSES {
        match get_once(url, headers.clone(), limit).await {
            Err(error) if error.may_pass() => tokio::time::sleep(pause).await,
            done => return done,
        }
    }
    get_once(url, headers, limit).await
}

async fn get_once(url: &Url, headers: HeaderMap, limit: u64) -> Result<Download, DownloadError> {
    let mut response = client()?.get(url.clone()).headers(headers).send().await?;
    if response.status() != StatusCode::OK {
        return Err(DownloadError::Status(response.status()));
    }
    let stated = response.content_length().unwrap_or(0);
    let mut body = Vec::new();
    while stated.max(body.len() as u64) <= limit {
        let Some(chunk) = response.chunk().await? else {
            let (landed_at, headers) = (response.url().clone(), response.headers().clone());
            return Ok(Download { landed_at, headers, body: body.into() });
        };
        body.extend_from_slice(&chunk);
    }
    Err(TooLarge(limit).into())
}

fn client() -> Result<&'static Client, DownloadError> {
    static CLIENT: OnceLock<Client> = OnceLock::new();
    if let Some(client) = CLIENT.get() {
        return Ok(client);
    }
    // This fails only if a provider is in place already.
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but the engine links it already")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = Client::builder()
        .user_agent(concat!("webtest/", env!("CARGO_PKG_VERSION")))
        .referer(false)
        .connect_timeout(PATIENCE)
        .read_timeout(PATIENCE)
        .build()?;
    Ok(CLIENT.get_or_init(|| client))
}
