//! What the shim notes while recording, so that a replay can make it happen again.

use serde::{Deserialize, Serialize};

/// The notes of one realm: the top document, a cross-origin frame or a worker, each with its
/// same-origin frames.
///
/// A *key* names an operation across loads: its kind, its URL with no query, and how many such
/// operations came before it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Journal {
    pub realm: String,
    /// Keys of `fetch` and `XMLHttpRequest` calls, in the order in which their replies arrived.
    pub arrivals: Vec<String>,
    /// URLs of async scripts, and of images that the page listened to, in the order in which they loaded.
    pub loads: Vec<String>,
    /// Operations that did not end, which a replay must not wait for.
    pub unfinished: Vec<Unfinished>,
    /// Modules that `import()` fetched.
    pub imports: Vec<Import>,
    /// WebSocket and EventSource connections.
    pub channels: Vec<Channel>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unfinished {
    pub key: String,
    /// How much of a streamed reply had come, or `None` if it had not begun.
    pub received: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Import {
    pub url: String,
    /// The virtual instant at which the page asked for it.
    pub at_ms: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Channel {
    pub key: String,
    /// The WebSocket subprotocol that the server chose.
    pub protocol: String,
    pub events: Vec<ChannelEvent>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ChannelEvent {
    /// `open`, `message`, `error`, `close`, or an EventSource's own event name.
    pub name: String,
    /// The virtual instant at which the page got it.
    pub at_ms: f64,
    /// How many messages the page had sent by then.
    pub sent: u32,
    /// A message's text, or a close's reason. If `binary`, each character stands for one byte.
    pub data: String,
    pub binary: bool,
    /// An EventSource's last event id, or a close's code.
    pub id: String,
}
