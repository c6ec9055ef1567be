//! Which way a container's requests go.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Route {
    /// As the browser is set up.
    Usual,
    /// All of them, to the replay proxy on this loopback port.
    Replay(u16),
    /// To the network, whatever the browser is set up to do.
    Live(Box<Proxies>),
}

/// The proxies to record through. Loopback never goes through them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Proxies {
    pub http: Option<Proxy>,
    pub https: Option<Proxy>,
    /// The entries of `NO_PROXY`: `*`, a domain with its subdomains, or an IPv4 network.
    pub except: Vec<String>,
}

/// A proxy, as `proxy.onRequest` takes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proxy {
    /// `http`, `https`, `socks` or `socks4`.
    pub kind: String,
    pub host: String,
    pub port: u16,
    pub login: Option<(String, String)>,
}

impl Proxies {
    /// The proxy for a URL's scheme and host, or `None` to go direct.
    pub fn choose(&self, scheme: &str, host: &str) -> Option<&Proxy> {
        let direct =
            ["localhost", "127.0.0.0/8", "[::1]"].into_iter().chain(self.except.iter().map(String::as_str));
        if direct.into_iter().any(|pattern| covers(pattern, host)) {
            return None;
        }
        if matches!(scheme, "https" | "wss") { self.https.as_ref() } else { self.http.as_ref() }
    }
}

fn covers(pattern: &str, host: &str) -> bool {
    let address = |text: &str| text.parse::<std::net::Ipv4Addr>().ok().map(u32::from);
    if let Some((network, bits)) = pattern.split_once('/') {
        return match (address(network), address(host), bits.parse::<u32>()) {
            (Some(network), Some(host), Ok(bits)) => (network ^ host).leading_zeros() >= bits,
            _ => false,
        };
    }
    let domain = pattern.trim_start_matches(['*', '.']);
    pattern == "*" || host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loopback_and_exceptions_go_direct() {
        let proxy = Proxy { kind: "http".into(), host: "proxy.test".into(), port: 3128, login: None };
        let except = vec![".inside.test".into(), "10.0.0.0/8".into()];
        let proxies = Proxies { http: Some(proxy), https: None, except };
        for host in
            ["localhost", "app.localhost", "127.0.0.2", "[::1]", "inside.test", "a.inside.test", "10.1.2.3"]
        {
            assert_eq!(proxies.choose("http", host), None, "{host}");
        }
        for host in ["notinside.test", "11.0.0.1", "localhost.test"] {
            assert!(proxies.choose("http", host).is_some(), "{host}");
        }
        assert_eq!(proxies.choose("https", "example.test"), None);
    }
}
