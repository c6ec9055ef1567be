//! Which browser the options ask for.

use std::path::PathBuf;

use serde_json::{Map, Value, json};
use url::Url;
use webtest_format::Browser;

use super::capabilities::identity;
use crate::{BrowserOptions, Error, Exposure, find_browser};

/// A WebDriver server that someone else has started, such as a Selenium Grid.
#[derive(Clone, Debug)]
pub struct Remote {
    pub url: Url,
    /// What a session must match.
    pub capabilities: Map<String, Value>,
    pub proxy: Exposure,
}

pub enum Target {
    Local(Family, PathBuf),
    Remote(Remote),
}

/// Browsers that are set up alike.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    Chromium,
    Firefox,
    Servo,
    WebKitGtk,
    Other,
}

impl Family {
    /// From the name of a program, or a `browserName`.
    pub fn of(name: &str) -> Self {
        const MARKS: [(&str, Family); 5] = [
            ("firefox", Family::Firefox),
            ("servo", Family::Servo),
            ("chrom", Family::Chromium),
            ("minibrowser", Family::WebKitGtk),
            ("webkit", Family::WebKitGtk),
        ];
        let name = name.to_lowercase();
        MARKS.into_iter().find(|(mark, _)| name.contains(mark)).map_or(Self::Other, |(_, family)| family)
    }
}

impl Target {
    /// `None` for a Firefox on this machine, which any program with an unknown name is taken to be.
    pub fn of(options: &BrowserOptions) -> Result<Option<Self>, Error> {
        if let Some(remote) = &options.remote {
            return Ok(Some(Self::Remote(remote.clone())));
        }
        let Some(named) = &options.program else { return Ok(None) };
        let program = find_browser(Some(named))?;
        Ok(match Family::of(&program.file_name().unwrap_or_default().to_string_lossy()) {
            Family::Firefox | Family::Other => None,
            family => Some(Self::Local(family, program)),
        })
    }

    pub(super) fn family(&self) -> Family {
        match self {
            Self::Local(family, _) => *family,
            Self::Remote(Remote { capabilities, .. }) => {
                Family::of(capabilities.get("browserName").and_then(Value::as_str).unwrap_or_default())
            }
        }
    }

    /// For messages, and so without a URL's password.
    pub(super) fn name(&self) -> PathBuf {
        match self {
            Self::Local(_, program) => program.clone(),
            Self::Remote(remote) => {
                format!("a browser at {}", remote.url.origin().ascii_serialization()).into()
            }
        }
    }
}

impl BrowserOptions {
    /// The engine and platform that these options ask for, as far as that is known without a start.
    pub fn expected(&self) -> Browser {
        identity(match Target::of(self) {
            Ok(Some(Target::Remote(remote))) => remote.capabilities.into(),
            Ok(Some(Target::Local(family, _))) => json!({"browserName": format!("{family:?}")}),
            _ => json!({"browserName": "firefox"}),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Family::{self, *};

    #[test]
    fn a_browser_is_known_by_its_name() {
        let names = [
            "servoshell.exe",
            "Google Chrome",
            "chromium-browser",
            "MiniBrowser",
            "firefox-chrome",
            "run.sh",
        ];
        assert_eq!(names.map(Family::of), [Servo, Chromium, Chromium, WebKitGtk, Firefox, Other]);
    }
}
