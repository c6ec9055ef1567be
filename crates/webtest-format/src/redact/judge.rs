//! What a name and a value say about being a credential.

/// How strongly a name promises a credential, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hint {
    None,
    /// `key`, `code`: one only if the value looks random.
    Vague,
    /// `auth`, `session`: one unless the value is a word.
    Topic,
    /// `access_token`, `api_key`.
    Token,
    Password,
}

const PASSWORDS: &[&str] = &["password", "passwd", "passphrase", "passcode", "pwd"];
const PASSWORD_SUFFIXES: &[&str] =
    &["confirm", "confirmation", "repeat", "again", "new", "old", "current", "value"];
/// First words of names that only ask about a password, as `showPassword` does.
const QUESTIONS: &[&str] = &["show", "hide", "has", "is", "forgot", "needs", "require"];
const TOKENS: &[&str] = &[
    "token",
    "secret",
    "apikey",
    "accesskey",
    "authkey",
    "privatekey",
    "secretkey",
    "sessionkey",
    "subscriptionkey",
    "sessionid",
    "sessid",
    "csrf",
    "xsrf",
    "jwt",
    "bearer",
    "authorization",
];
const TOPICS: &[&str] =
    &["auth", "oauth", "authentication", "session", "sess", "sid", "credential", "credentials", "remember"];
const VAGUE: &[&str] =
    &["key", "code", "sig", "signature", "ticket", "assertion", "verifier", "access", "refresh"];
/// Last words of names that only describe a credential, as `token_type` does.
const DESCRIPTIONS: &[&str] = &[
    "type",
    "name",
    "label",
    "hint",
    "placeholder",
    "title",
    "message",
    "error",
    "url",
    "uri",
    "endpoint",
    "path",
    "expires",
    "expiry",
    "expiration",
    "at",
    "in",
    "time",
    "timeout",
    "length",
    "count",
    "policy",
    "mode",
    "method",
    "provider",
    "status",
    "enabled",
    "required",
    "field",
    "header",
    "param",
    "domain",
    "version",
];
/// Words that markup and scripts are made of.
const VOCABULARY: &[&str] = &[
    "password",
    "username",
    "undefined",
    "anonymous",
    "required",
    "optional",
    "disabled",
    "function",
    "document",
    "position",
    "absolute",
    "relative",
    "template",
    "internet",
    "computer",
    "security",
    "administrator",
    "authenticated",
    "unauthenticated",
    "authorized",
    "unauthorized",
    "nocheck",
    "sameorigin",
    "accesstoken",
    "objectobject",
    "container",
    "background",
    "javascript",
    "important",
    "continue",
    "checkbox",
    "download",
    "settings",
    "dashboard",
    "customer",
    "database",
    "base64",
    "sha256",
];

impl Hint {
    pub fn of(name: &str) -> Self {
        let words = words(name);
        let Some(last) = words.last().map(String::as_str) else { return Self::None };
        let pairs = words.windows(2).map(<[_]>::concat);
        let terms: Vec<_> = words.iter().cloned().chain(pairs).collect();
        let has = |list: &[&str]| terms.iter().any(|term| list.iter().any(|it| term.ends_with(it)));
        let is_cursor = ["page", "next", "continuation"].contains(&words[0].as_str()) && last == "token";
        let is_password = PASSWORDS.iter().any(|it| last.ends_with(it))
            || has(PASSWORDS) && PASSWORD_SUFFIXES.contains(&last)
            || ["pass", "pw", "otp"].contains(&last);
        if DESCRIPTIONS.contains(&last) || is_cursor {
            Self::None
        } else if is_password && !QUESTIONS.contains(&words[0].as_str()) {
            Self::Password
        } else if has(TOKENS) {
            Self::Token
        } else if words.iter().any(|word| TOPICS.contains(&word.as_str()))
            || has(&["session"])
            || has(PASSWORDS)
        {
            Self::Topic
        } else if VAGUE.contains(&last) {
            Self::Vague
        } else {
            Self::None
        }
    }

    /// Whether `value` is a credential under a name with this hint.
    pub fn accepts(self, value: &str) -> bool {
        let is_one_word = !value.contains(char::is_whitespace) && !value.contains("://");
        match self {
            Self::None => false,
            Self::Vague => looks_random(value),
            Self::Topic => {
                is_one_word
                    && is_distinctive(value)
                    && (has_digit(value) || value.len() >= 12)
                    && !is_time(value)
            }
            Self::Token => is_one_word && is_distinctive(value) && !is_time(value),
            Self::Password => !is_flag(value),
        }
    }
}

/// Splits `X-API-Key`, `apiKey` and `user[api_key2]` into lower-case words.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for c in name.chars().take(256) {
        if after_lower && c.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
        after_lower = c.is_ascii_lowercase();
    }
    spaced.split_whitespace().map(String::from).collect()
}

/// Whether a page acts on the value itself, as it does on `logged_in=yes`.
pub fn is_flag(value: &str) -> bool {
    const FLAGS: &[&str] = &[
        "",
        "0",
        "1",
        "true",
        "false",
        "yes",
        "no",
        "on",
        "off",
        "null",
        "none",
        "undefined",
        "deleted",
        "active",
        "inactive",
        "expired",
        "guest",
        "anonymous",
        "fetch",
        "nocheck",
    ];
    FLAGS.iter().any(|flag| value.eq_ignore_ascii_case(flag)) || !value.contains(char::is_alphanumeric)
}

/// Whether the value can be replaced wherever it stands without hitting something else.
pub fn is_distinctive(value: &str) -> bool {
    let letters: String =
        value.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
    let least = match (has_digit(value), letters.contains(char::is_alphabetic)) {
        (true, true) => 6,
        (true, false) => 9,
        (false, _) => 8,
    };
    let is_run = "01234567890123456789abcdefghijklmnopqrstuvwxyz".contains(&letters)
        || letters.chars().all(|c| letters.starts_with(c));
    letters.chars().count() >= least && !is_run && !VOCABULARY.contains(&letters.as_str())
}

/// Whether the value is long, and goes between digits and letters or cases more often than a name does.
pub fn looks_random(value: &str) -> bool {
    let is_switch = |pair: &&[u8]| {
        pair.iter().all(u8::is_ascii_alphanumeric)
            && (pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
                || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    };
    let switches = || value.as_bytes().windows(2).filter(is_switch).count();
    value.len() >= 16
        && value.bytes().all(is_token_byte)
        && switches() >= if has_digit(value) { (value.len() / 8).max(3) } else { value.len() / 5 + 1 }
}

pub fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.~+/=%".contains(&byte)
}

fn has_digit(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_digit())
}

/// An ISO date, or seconds or milliseconds since 1970.
fn is_time(value: &str) -> bool {
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let is_iso = value
        .get(..10)
        .is_some_and(|day| day.split('-').map(str::len).eq([4, 2, 2]) && day.split('-').all(is_digits));
    is_iso || [10, 13].contains(&value.len()) && is_digits(value) && ("16".."22").contains(&value)
}
