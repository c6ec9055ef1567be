//! The control socket. The driver sends one command at a time, and the extension answers each.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use webtest_format::{Size, Test};

use crate::{Cue, ProbeRequest, Route, Settled};

/// The file, added to the extension by the driver, that holds the socket's URL with its token.
pub const CONTROL_FILE: &str = "control.txt";

#[derive(Debug, Serialize, Deserialize)]
pub enum Command {
    /// Loads the live page that a test with no traffic describes, and records it.
    Record {
        test: Test,
        route: Route,
    },
    /// Adds the recorded page, as it stands, to its live baseline.
    Snapshot,
    /// Ends the recording. The payload is the archive.
    Finish,
    /// Loads a test through the replay proxy on this port, and keeps the page open.
    Open {
        test: Test,
        port: u16,
    },
    Cue(Cue),
    /// The payload is the open page's encoded [`Reading`](crate::Reading).
    Probe(ProbeRequest),
    /// The payload is a PNG of the strip of the open page that starts at `top`.
    Capture {
        page: Size,
        top: u32,
    },
    /// Lets the open page go on in real time.
    Resume,
    /// Scrolls the open page, if told where to. The payload is where it was, as JSON.
    Scroll(Option<(f32, f32)>),
    Close,
    /// Comes with the answer to the last [`Request`](crate::Request), and waits until a person makes the
    /// next, which is the payload. The first opens the extension's page.
    Attend,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Message {
    /// The command is done. Those that load a page say how it settled.
    Done(Option<Settled>),
    Failed(String),
    /// Sent at any time: the page has seen the script or image with this URL load.
    Loaded(String),
}

/// One line of JSON, then the payload.
pub fn frame(head: &impl Serialize, payload: &[u8]) -> Vec<u8> {
    let mut frame = serde_json::to_vec(head).expect("messages hold only plain data");
    frame.push(b'\n');
    frame.extend_from_slice(payload);
    frame
}

/// The head of a frame, and where its payload starts.
pub fn unframe<T: DeserializeOwned>(frame: &[u8]) -> Result<(T, usize), serde_json::Error> {
    let head = frame.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
    Ok((serde_json::from_slice(head)?, head.len()))
}
