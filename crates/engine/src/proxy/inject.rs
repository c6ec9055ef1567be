//! Does to each document what the extension does in Firefox: gives it a first script, cookies and storage.

use std::sync::Mutex;

use bytes::Bytes;
use replay::Incoming;
use url::Url;
use webtest_format::{Cookie, Headers};

use super::html;

pub struct Injection {
    /// Gives the first script of a document of this origin.
    script: Box<dyn Fn(&str) -> String + Send + Sync>,
    nonce: String,
    /// Each is set once, by the first document that could see it.
    unset: Mutex<Vec<Cookie>>,
}

impl Injection {
    pub fn new(cookies: Vec<Cookie>, script: impl Fn(&str) -> String + Send + Sync + 'static) -> Self {
        let nonce = format!("{:032x}", u128::from_be_bytes(crate::random()));
        Self { script: Box::new(script), nonce, unset: Mutex::new(cookies) }
    }

    /// Changes a response that was recorded for a document, unless a script is asking for it now.
    pub(super) fn apply(&self, request: &Incoming, headers: &mut Headers, body: &mut Bytes) {
        let navigates = request.headers.get("accept").is_some_and(|types| types.starts_with("text/html"));
        let Some(url) = Url::parse(request.url).ok().filter(|_| navigates) else { return };
        let mut unset = self.unset.lock().expect("nothing panics with the lock");
        // In front, so that the response's own cookies replace them.
        let cookies = unset.extract_if(.., |cookie| can_set(&url, cookie));
        headers.0.splice(..0, cookies.map(|cookie| ("set-cookie".into(), set_cookie(&cookie))));
        drop(unset);

        let content_type = headers.get("content-type").unwrap_or_default().to_ascii_lowercase();
        if !["text/html", "application/xhtml+xml"].iter().any(|it| content_type.starts_with(it)) {
            return;
        }
        let script = (self.script)(&url.origin().ascii_serialization());
        *body = html::with_script(body, &content_type, &script, &self.nonce).into();
        for (name, policies) in &mut headers.0 {
            if name.to_ascii_lowercase().starts_with("content-security-policy") {
                *policies = allow_nonce(&replay::allow_wasm(policies), &self.nonce);
            }
        }
    }
}

fn can_set(url: &Url, Cookie { domain, secure, .. }: &Cookie) -> bool {
    let host = url.host_str().unwrap_or_default();
    let covers = host == domain.trim_start_matches('.') || domain.starts_with('.') && host.ends_with(domain);
    covers && (!secure || url.scheme() == "https" || host == "localhost")
}

fn set_cookie(
    Cookie { name, value, domain, path, secure, http_only, same_site, partition }: &Cookie,
) -> String {
    let attributes = [
        (domain.starts_with('.'), format!("Domain={domain}")),
        (*secure, "Secure".into()),
        (*http_only, "HttpOnly".into()),
        (matches!(same_site.as_str(), "strict" | "lax"), format!("SameSite={same_site}")),
        (same_site == "no_restriction" && *secure, "SameSite=None".into()),
        (partition.is_some() && *secure, "Partitioned".into()),
    ];
    let attributes = attributes.into_iter().filter(|it| it.0).map(|it| it.1);
    attributes.fold(format!("{name}={value}; Path={path}"), |line, attribute| line + "; " + &attribute)
}

/// The same policies, except that they let an inline script with this nonce run.
fn allow_nonce(policies: &str, nonce: &str) -> String {
    let relax = |directive: &str| {
        let lower = directive.to_ascii_lowercase();
        let name = lower.split_ascii_whitespace().next().unwrap_or_default();
        // A nonce would turn `'unsafe-inline'` off, as any of these does.
        let is_strict = ["'nonce-", "'sha", "'strict-dynamic'"].iter().any(|it| lower.contains(it));
        let allows_all = lower.contains("'unsafe-inline'") && !is_strict;
        match matches!(name, "default-src" | "script-src" | "script-src-elem") && !allows_all {
            true => format!("{} 'nonce-{nonce}'", directive.replace(" 'none'", "")),
            false => directive.to_owned(),
        }
    };
    let policies = policies.split(',').map(|policy| Vec::from_iter(policy.split(';').map(relax)).join(";"));
    Vec::from_iter(policies).join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nonce_is_added_only_where_inline_scripts_are_forbidden() {
        assert_eq!(
            allow_nonce("default-src 'none'; img-src *, script-src 'unsafe-inline'", "n"),
            "default-src 'nonce-n'; img-src *, script-src 'unsafe-inline'"
        );
        assert_eq!(
            allow_nonce("Script-Src-Elem 'unsafe-inline' 'sha256-a'", "n"),
            "Script-Src-Elem 'unsafe-inline' 'sha256-a' 'nonce-n'"
        );
    }

    #[test]
    fn a_cookie_is_set_once_by_a_document_of_its_domain() {
        let (name, value, domain, path) = ("a".into(), "1".into(), ".a.test".into(), "/".into());
        let cookie = Cookie { name, value, domain, path, http_only: true, ..Cookie::default() };
        let injection = Injection::new(vec![cookie], |_| String::new());
        let set_by = |url, accept: &str| {
            let (asked, mut headers) = (Headers(vec![("accept".into(), accept.into())]), Headers::default());
            let request = Incoming { method: "GET", url, headers: &asked, body: b"" };
            injection.apply(&request, &mut headers, &mut Bytes::new());
            headers.get("set-cookie").map(str::to_owned)
        };
        assert_eq!(set_by("http://banana.test/", "text/html"), None);
        assert_eq!(set_by("http://www.a.test/", "*/*"), None);
        assert_eq!(
            set_by("http://www.a.test/", "text/html").unwrap(),
            "a=1; Path=/; Domain=.a.test; HttpOnly"
        );
        assert_eq!(set_by("http://www.a.test/", "text/html"), None);
    }
}
