//! Cookies and site data as they stood before the page loaded.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Storage {
    pub cookies: Vec<Cookie>,
    pub origins: Vec<OriginStorage>,
}

/// A cookie that had not expired when the page was frozen. A replay sets it for the session.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cookie {
    pub name: String,
    pub value: String,
    /// A leading dot extends the cookie to subdomains.
    pub domain: String,
    pub path: String,
    pub secure: bool,
    pub http_only: bool,
    /// `strict`, `lax`, `no_restriction` or `unspecified`.
    pub same_site: String,
    /// The top-level site that a partitioned cookie belongs to.
    pub partition: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OriginStorage {
    pub origin: String,
    /// `localStorage`, as key and value.
    pub local: Vec<(String, String)>,
    /// `sessionStorage`, as key and value.
    pub session: Vec<(String, String)>,
    pub databases: Vec<Database>,
}

/// An IndexedDB database.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Database {
    pub name: String,
    pub version: u64,
    pub stores: Vec<ObjectStore>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ObjectStore {
    pub name: String,
    /// Null, a string or a list of strings.
    pub key_path: Value,
    pub auto_increment: bool,
    pub indexes: Vec<StoreIndex>,
    /// Key and value. What JSON cannot hold is written as `{"$type": …, "value": …}`.
    pub records: Vec<(Value, Value)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StoreIndex {
    pub name: String,
    pub key_path: Value,
    pub unique: bool,
    pub multi_entry: bool,
}
