//! The replay proxy: one port for one test. It has no client, so it can forward nothing.

mod html;
mod inject;
mod port;
mod respond;
pub mod standalone;
mod still;
mod tls;
mod turns;

use std::{future::Future, io, pin::Pin, sync::Arc};

use hyper::{Method, Request, Response, body::Incoming, rt::Executor, service::service_fn};
use hyper_util::{rt::TokioIo, server::conn::auto};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncWrite, BufReader},
    sync::watch,
};
use webtest_format::{Archive, ArchiveError};
use webtest_results::Requests;

use self::respond::{Body, Site};
pub use self::{
    inject::Injection,
    port::{Exposure, Port},
    tls::AUTHORITY,
};

/// The first byte of a TLS handshake.
const TLS_HANDSHAKE: u8 = 0x16;

/// Dropping it closes the port and every connection.
pub struct ReplayProxy {
    pub port: u16,
    site: Arc<Site>,
    _alive: watch::Sender<()>,
}

impl ReplayProxy {
    /// `shim` goes in front of each worker's script.
    pub async fn start(archive: &Archive, shim: &'static str) -> io::Result<Self> {
        Ok(Self::serve(Port::open(&Exposure::default()).await?, archive, shim, None))
    }

    /// Serves on a port that a browser has already been told of.
    pub fn serve(port: Port, archive: &Archive, shim: &'static str, injection: Option<Injection>) -> Self {
        let (number, site) = (port.address.port(), Arc::new(Site::new(archive.clone(), shim, injection)));
        let (_alive, dropped) = watch::channel(());
        let server = Server { site: site.clone(), dropped };
        server.clone().execute(async move {
            while let Ok(stream) = port.accept().await {
                _ = stream.set_nodelay(true);
                server.execute(server.clone().serve(stream, None));
            }
        });
        Self { port: number, site, _alive }
    }

    /// The page has seen the script or image with this URL load.
    pub fn loaded(&self, url: String) {
        self.site.turns.loaded(url);
    }

    /// The browser asks for these URLs for its own use, so it is no miss if the archive lacks them.
    pub fn excuse(&self, urls: Vec<String>) {
        self.site.excuse(urls);
    }

    /// Whether the browser has asked for anything yet.
    pub fn was_asked(&self) -> bool {
        self.site.was_asked()
    }

    /// Waits for the responses that are under way.
    pub async fn rest(&self) {
        self.site.rest().await;
    }

    /// How requests were answered so far, unless a body turned out to be damaged.
    pub fn requests(&self) -> Result<Requests, ArchiveError> {
        self.site.requests()
    }
}

#[derive(Clone)]
struct Server {
    site: Arc<Site>,
    dropped: watch::Receiver<()>,
}

/// Every task ends with the proxy.
impl<F: Future + Send + 'static> Executor<F> for Server {
    fn execute(&self, task: F) {
        let mut dropped = self.dropped.clone();
        tokio::spawn(async move {
            tokio::select! {
                _ = task => {}
                _ = dropped.changed() => {}
            }
        });
    }
}

impl Server {
    /// Serves a connection to the proxy, or one inside a tunnel to `origin`.
    fn serve(
        self,
        stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
        origin: Option<String>,
    ) -> Pin<Box<dyn Future<Output = ()> + Send>> {
        Box::pin(async move {
            let mut builder = auto::Builder::new(self.clone());
            builder.http1().auto_date_header(false).title_case_headers(true).max_headers(1000);
            builder
                .http2()
                .auto_date_header(false)
                .max_header_list_size(1 << 20)
                .max_concurrent_streams(None);
            let service = service_fn(move |request| self.clone().handle(request, origin.clone()));
            _ = builder.serve_connection_with_upgrades(TokioIo::new(stream), service).await;
        })
    }

    async fn handle(self, request: Request<Incoming>, origin: Option<String>) -> io::Result<Response<Body>> {
        if request.method() == Method::CONNECT {
            self.execute(self.clone().tunnel(request));
            return Ok(Response::default());
        }
        let url = match (origin, request.uri().path_and_query()) {
            (Some(origin), Some(path)) => format!("{origin}{path}"),
            _ => request.uri().to_string(),
        };
        self.site.respond(url, request).await
    }

    /// Some browsers tunnel plain HTTP too.
    async fn tunnel(self, request: Request<Incoming>) -> io::Result<()> {
        let target = request.uri().authority().cloned().ok_or(io::ErrorKind::InvalidInput)?;
        let origin = |scheme, usual_port| {
            Some(format!(
                "{scheme}://{}",
                target.as_str().strip_suffix(usual_port).unwrap_or(target.as_str())
            ))
        };
        let upgraded = hyper::upgrade::on(request).await.map_err(io::Error::other)?;
        let mut stream = BufReader::new(TokioIo::new(upgraded));
        if stream.fill_buf().await?.first() == Some(&TLS_HANDSHAKE) {
            let stream = AUTHORITY.acceptor(target.host())?.accept(stream).await?;
            self.serve(stream, origin("https", ":443")).await;
        } else {
            self.serve(stream, origin("http", ":80")).await;
        }
        Ok(())
    }
}
