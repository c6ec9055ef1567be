//! The replay proxy for a client that webtest does not drive: its pages have no shim, and load any number of times.

use std::io;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use webtest_format::{Archive, ArchiveError, Kind};

use super::{AUTHORITY, Exposure, Port, ReplayProxy};

/// The width of a line of PEM.
const PEM_COLUMNS: usize = 64;

/// A request that could not be answered.
pub enum Incident<'a> {
    /// Nothing like it was recorded.
    Miss { method: &'a str, url: &'a str },
    /// The body that should answer it cannot be read.
    Damage(&'a ArchiveError),
}

pub type Log = Box<dyn Fn(Incident) + Send>;

/// It listens on loopback until it is dropped.
pub struct StandaloneProxy(ReplayProxy);

impl StandaloneProxy {
    pub async fn start(
        archive: &Archive,
        port: u16,
        log: impl Fn(Incident) + Send + 'static,
    ) -> io::Result<Self> {
        // Journals would make responses wait for a shim's word, and a worker's script would get a shim.
        let mut archive = archive.clone();
        archive.test.journals.clear();
        for exchange in archive.test.exchanges.iter_mut().filter(|it| it.kind == Kind::Worker) {
            exchange.kind = Kind::Script;
        }
        let port = Port::open(&Exposure { ports: port..=port, ..Exposure::default() }).await?;
        let proxy = ReplayProxy::serve(port, &archive, "", None);
        proxy.site.stand_alone(Box::new(log));
        Ok(Self(proxy))
    }

    pub fn port(&self) -> u16 {
        self.0.port
    }

    /// The certificate that a client must trust, as PEM.
    pub fn certificate(&self) -> String {
        let bytes_per_line = PEM_COLUMNS / 4 * 3;
        let lines =
            AUTHORITY.certificate().chunks(bytes_per_line).map(|it| BASE64_STANDARD.encode(it) + "\n");
        format!("-----BEGIN CERTIFICATE-----\n{}-----END CERTIFICATE-----\n", String::from_iter(lines))
    }
}
