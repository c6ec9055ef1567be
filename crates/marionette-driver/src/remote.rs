//! The options for a browser that someone else's WebDriver server starts.

use std::{
    net::{IpAddr, Ipv4Addr},
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

use ipnet::IpNet;
use serde_json::{Map, Value};
use url::Url;
use webtest_engine::{Exposure, Remote};

use crate::{
    exit::{About, Failure},
    files,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Remote browsers")]
pub struct RemoteArgs {
    /// Use the browsers of this WebDriver server or Selenium Grid
    #[arg(long, value_name = "URL", value_parser = server_url)]
    webdriver: Option<Url>,
    /// What to ask it for, as JSON: {"browserName": "chrome"}
    #[arg(long, value_name = "FILE", requires = "webdriver")]
    capabilities: Option<PathBuf>,
    /// This machine's address, at which those browsers reach the replay proxy [default: 127.0.0.1]
    #[arg(long, value_name = "IP", requires_all = ["webdriver", "proxy_allow"], value_parser = own_address)]
    proxy_address: Option<IpAddr>,
    /// An address or network that may use the proxy, and so read the tests (repeatable)
    #[arg(long, value_name = "IP[/BITS]", requires = "proxy_address", value_parser = peers)]
    proxy_allow: Vec<IpNet>,
    /// The ports that the proxy may use, at least one for each job [default: any]
    #[arg(long, value_name = "FIRST[-LAST]", requires = "webdriver", value_parser = ports)]
    proxy_ports: Option<RangeInclusive<u16>>,
}

impl RemoteArgs {
    pub fn remote(&self) -> Result<Option<Remote>, Failure> {
        let Some(url) = self.webdriver.clone() else { return Ok(None) };
        let proxy = Exposure {
            address: self.proxy_address.unwrap_or(Ipv4Addr::LOCALHOST.into()),
            ports: self.proxy_ports.clone().unwrap_or(0..=0),
            peers: self.proxy_allow.clone(),
        };
        let capabilities =
            self.capabilities.as_deref().map(read_capabilities).transpose()?.unwrap_or_default();
        Ok(Some(Remote { url, capabilities, proxy }))
    }
}

fn read_capabilities(path: &Path) -> Result<Map<String, Value>, Failure> {
    let capabilities: Map<String, Value> =
        serde_json::from_str(&files::read_text(path)?).about(path.display())?;
    match ["capabilities", "alwaysMatch", "firstMatch"].iter().find(|key| capabilities.contains_key(**key)) {
        Some(key) => Err(format!("give the capabilities themselves, with no {key:?} around them"))
            .about(path.display()),
        None => Ok(capabilities),
    }
}

fn server_url(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or("expected an http or https URL, such as http://localhost:4444")
}

fn own_address(text: &str) -> Result<IpAddr, &'static str> {
    let address = text.parse().ok().filter(|address: &IpAddr| !address.is_unspecified());
    address.ok_or("expected one IP address of this machine, which the browsers can connect to")
}

fn peers(text: &str) -> Result<IpNet, &'static str> {
    let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
    network.map_err(|_| "expected an address or a network, such as 192.0.2.7 or 192.0.2.0/24")
}

fn ports(text: &str) -> Result<RangeInclusive<u16>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let range = first.parse().ok().zip(last.parse().ok()).map(|(first, last)| first..=last);
    range
        .filter(|it| *it.start() > 0 && !it.is_empty())
        .ok_or("expected a port or a range, such as 9000-9007")
}
