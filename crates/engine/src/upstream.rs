//! The proxy that a freeze reaches the network through.

use std::{env, str::FromStr};

use percent_encoding::percent_decode_str;
use url::Url;
use webtest_protocol::{Proxies, Proxy};

/// The default is no proxy. Loopback addresses never go through one.
#[derive(Clone, Debug, Default)]
pub struct Upstream(pub(crate) Proxies);

impl Upstream {
    /// Reads `http_proxy`, `https_proxy`, `all_proxy` and `no_proxy`, in either letter case.
    pub fn from_env() -> Result<Self, String> {
        let variable = |name: &str| {
            [name.to_owned(), name.to_uppercase()].into_iter().find_map(|name| {
                env::var(&name).ok().filter(|value| !value.trim().is_empty()).map(|value| (name, value))
            })
        };
        let proxy = |name| {
            let setting = variable(name).or_else(|| variable("all_proxy"));
            setting.map(|(name, value)| parse(&value).map_err(|why| format!("${name}: {why}"))).transpose()
        };
        let (_, except) = variable("no_proxy").unwrap_or_default();
        let except =
            except.split([',', ' ']).filter(|host| !host.is_empty()).map(str::to_lowercase).collect();
        Ok(Self(Proxies { http: proxy("http_proxy")?, https: proxy("https_proxy")?, except }))
    }
}

impl FromStr for Upstream {
    type Err = String;

    fn from_str(url: &str) -> Result<Self, String> {
        let proxy = Some(parse(url)?);
        Ok(Self(Proxies { http: proxy.clone(), https: proxy, except: Vec::new() }))
    }
}

fn parse(text: &str) -> Result<Proxy, String> {
    let text = text.trim();
    let url = Url::parse(&if text.contains("://") { text.into() } else { format!("http://{text}") });
    let url = url.map_err(|error| format!("not a proxy URL: {error}"))?;
    let kind = match url.scheme() {
        kind @ ("http" | "https") => kind,
        "socks" | "socks5" | "socks5h" => "socks",
        "socks4" | "socks4a" => "socks4",
        other => return Err(format!("a proxy is http, https, socks5 or socks4, not {other}")),
    };
    let decode = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
    Ok(Proxy {
        kind: kind.into(),
        host: url.host_str().ok_or("the proxy URL has no host")?.trim_matches(['[', ']']).into(),
        port: url.port_or_known_default().unwrap_or(1080),
        login: url.password().map(|password| (decode(url.username()), decode(password))),
    })
}
