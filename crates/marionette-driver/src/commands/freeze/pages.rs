//! Reading the addresses of the pages to freeze.

use std::path::Path;

use url::{Host, Url};

use crate::{
    exit::{About, Failure},
    files,
    suite::manifest::Location,
};

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum AddressError {
    #[error("this is not a valid URL: {0}")]
    Invalid(#[from] url::ParseError),
    #[error("expected one URL, such as https://example.com/, with any space written as %20")]
    NotOneUrl,
    #[error("only http and https pages can be frozen: serve a local file first")]
    NotHttp,
    #[error("this is a file: give a list of URLs with --list, or serve a page and give its URL")]
    File,
}

/// The address that a person means. With no scheme, that is HTTP for this machine and HTTPS elsewhere.
fn parse(text: &str) -> Result<Url, AddressError> {
    if text.contains(char::is_whitespace) {
        return Err(AddressError::NotOneUrl);
    }
    if text.split(['?', '#']).next().is_some_and(|start| start.contains("://")) {
        let url = Url::parse(text)?;
        return matches!(url.scheme(), "http" | "https").then_some(url).ok_or(AddressError::NotHttp);
    }
    let plain = Url::parse(&format!("http://{text}"))?;
    match plain.host() {
        _ if text.starts_with(['.', '/']) || !plain.username().is_empty() => Err(AddressError::NotOneUrl),
        Some(Host::Domain(name)) if name == "localhost" || name.ends_with(".localhost") => Ok(plain),
        Some(Host::Ipv4(ip)) if ip.is_loopback() => Ok(plain),
        Some(Host::Ipv6(ip)) if ip.is_loopback() => Ok(plain),
        _ if text.contains('.') && !text.contains([',', ';', '"']) => {
            Ok(Url::parse(&format!("https://{text}"))?)
        }
        _ => Err(AddressError::NotOneUrl),
    }
}

pub fn from_argument(text: &str) -> Result<Url, Failure> {
    if Path::new(text).is_file() {
        return Err(AddressError::File).about(text);
    }
    // The shell has already said where the argument ends.
    parse(&text.trim().replace(' ', "%20")).about(text)
}

/// The addresses of a list: one a line, apart from blank lines and `#` comments.
pub fn from_list(path: &Path) -> Result<Vec<Result<Url, Failure>>, Failure> {
    let text = files::read_text(path)?;
    let lines =
        (1..).zip(text.lines()).flat_map(|(number, line)| line.split('\r').map(move |it| (number, it)));
    Ok(lines
        .map(|(number, line)| (number, line.split(" #").next().unwrap_or_default().trim()))
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
        .map(|(number, line)| parse(line).about(format_args!("{}, line {number}", path.display())))
        .collect())
}

/// The address with no credentials in it.
pub fn shown(url: &Url) -> String {
    Location::Remote(url.clone()).to_string()
}

/// The same for the same address, whatever else is frozen with it.
pub fn file_name(url: &Url) -> String {
    let label = format!("{}{}", url.host_str().unwrap_or_default(), url.path());
    files::slug(&label, url.as_str()) + ".webtest"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_scheme_is_supplied() {
        for (typed, meant) in [
            ("example.com/a?next=http://b", "https://example.com/a?next=http://b"),
            ("localhost:3000", "http://localhost:3000/"),
            ("127.0.0.1:8000/a", "http://127.0.0.1:8000/a"),
            ("HTTP://Example.com", "http://example.com/"),
        ] {
            assert_eq!(parse(typed).map(String::from), Ok(meant.into()));
        }
    }

    #[test]
    fn what_is_not_one_address_is_refused() {
        for typed in
            ["url", "1,example.com", "https://a.test/\tShop", "./page.html", "file:///a", "me@a.test"]
        {
            assert!(parse(typed).is_err(), "{typed}");
        }
    }

    #[test]
    fn a_file_name_tells_pages_apart_and_keeps_no_query() {
        let name = |url| file_name(&parse(url).unwrap());
        assert!(name("https://me:pw@a.test/docs/?token=secret").starts_with("a-test-docs-"));
        assert!(!name("https://a.test/?token=secret").contains("secret"));
        assert_ne!(name("https://a.test/?page=1"), name("https://a.test/?page=2"));
    }
}
