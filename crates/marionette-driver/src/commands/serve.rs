//! `webtest serve`.

use std::{io, path::PathBuf};

use webtest_engine::{Incident, StandaloneProxy};
use webtest_format::{Archive, write_atomically};

use crate::{
    exit::{About, Failure, Status},
    files::check_not_a_test,
    terminal::{self, escape, say},
};

/// Answer any browser or tool from a test's traffic, as an HTTP proxy on this machine
///
/// Nothing is forwarded. A request that was not recorded gets 404 and is printed. Ctrl-C ends it.
#[derive(clap::Args)]
pub struct Args {
    /// The test
    file: PathBuf,
    /// The port on 127.0.0.1; 0 takes any that is free
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// Write the certificate that a client must trust for HTTPS, as PEM; each start has a new one
    #[arg(long, value_name = "FILE")]
    certificate: Option<PathBuf>,
}

pub async fn run(Args { file, port, certificate }: Args) -> Result<Status, Failure> {
    let archive = Archive::open(&file).about(file.display())?;
    let name = file.display().to_string();
    let log = move |incident: Incident| match incident {
        Incident::Miss { method, url } => say(format_args!("miss {} {}", escape(method), escape(url))),
        Incident::Damage(error) => terminal::error(format_args!("{name}: {error}")),
    };
    let proxy = StandaloneProxy::start(&archive, port, log).await.map_err(|error| match error.kind() {
        io::ErrorKind::AddrInUse => "it is in use: choose another, or 0 for any".into(),
        _ => error.to_string(),
    });
    let proxy = proxy.about(format_args!("--port {port}"))?;
    if let Some(path) = &certificate {
        check_not_a_test(path)?;
        write_atomically(path, proxy.certificate().as_bytes()).about(path.display())?;
    }
    say(format_args!("Proxy: http://127.0.0.1:{}", proxy.port()));
    say(format_args!("Page: {}", escape(&archive.test.url)));
    if certificate.is_none() && archive.test.exchanges.iter().any(|it| it.request.url.starts_with("https:")) {
        say("For HTTPS, let the client accept any certificate, or trust the one that --certificate writes.");
    }
    std::future::pending().await
}
