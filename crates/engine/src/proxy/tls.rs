//! A certificate authority that exists only in this process's memory.

use std::{
    collections::HashMap,
    io,
    sync::{Arc, LazyLock, Mutex},
};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, KeyUsagePurpose};
use rustls::{ServerConfig, pki_types::PrivatePkcs8KeyDer};
use tokio_rustls::TlsAcceptor;

/// Certificates are cheap to make again, so a long run forgets them all at this many.
const MAX_CACHED: usize = 2000;

pub static AUTHORITY: LazyLock<Authority> =
    LazyLock::new(|| Authority::new().expect("ring makes P-256 keys"));

pub struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    site_key: KeyPair,
    sites: Mutex<HashMap<String, TlsAcceptor>>,
}

impl Authority {
    fn new() -> Result<Self, rcgen::Error> {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, "webtest replay");
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let issuer = CertifiedIssuer::self_signed(params, KeyPair::generate()?)?;
        Ok(Self { issuer, site_key: KeyPair::generate()?, sites: Mutex::default() })
    }

    /// The certificate that a browser must trust, in DER.
    pub fn certificate(&self) -> &[u8] {
        self.issuer.der()
    }

    /// Ends TLS as `host`.
    pub fn acceptor(&self, host: &str) -> io::Result<TlsAcceptor> {
        let mut sites = self.sites.lock().expect("nothing panics with the lock");
        if let Some(acceptor) = sites.get(host) {
            return Ok(acceptor.clone());
        }
        if sites.len() >= MAX_CACHED {
            sites.clear();
        }
        let mut params =
            CertificateParams::new([host.trim_matches(['[', ']']).into()]).map_err(io::Error::other)?;
        // Firefox refuses two certificates with one serial number, and rcgen derives it from the key.
        params.serial_number = Some(u64::from_be_bytes(crate::random()).into());
        // Strict clients, such as Python from 3.13 on, want this and the key usage of the authority.
        params.use_authority_key_identifier_extension = true;
        let certificate = params.signed_by(&self.site_key, &self.issuer).map_err(io::Error::other)?;
        let key = PrivatePkcs8KeyDer::from(self.site_key.serialize_der());
        #[expect(deprecated, reason = "a replay on loopback needs no post-quantum key exchange")]
        let mut config =
            ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()))
                .with_safe_default_protocol_versions()
                .and_then(|config| {
                    config.with_no_client_auth().with_single_cert(vec![certificate.into()], key.into())
                })
                .map_err(io::Error::other)?;
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        Ok(sites.entry(host.into()).or_insert(Arc::new(config).into()).clone())
    }
}
