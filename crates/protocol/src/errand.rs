//! What the extension's page asks of its background page, and through that of the driver.
//!
//! A question is a [`frame`] of an [`Errand`], and its answer a frame of a `Result<T, String>`. Each
//! variant names its `T`.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use webtest_format::{Browser, Screenshot, Size, Strip};

use crate::frame;

/// As in `manifest.json`.
pub const ADDON_ID: &str = "webtest@webtest.invalid";
/// The name under which the driver is a native-messaging host.
pub const NATIVE_HOST: &str = "webtest";
/// An installed extension may meet a driver of another release, and works only with its own.
pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

#[derive(Debug, Serialize, Deserialize)]
pub enum Errand {
    /// Gives a [`Survey`].
    Survey,
    /// Records the page that a tab shows. Gives notes, and an archive that still has its secrets.
    Freeze { tab: u32 },
    /// Starts a recording in which the person uses the tab's page.
    Interact { tab: u32 },
    /// Takes a snapshot of that page.
    Snapshot,
    /// Ends that recording, with these names for its snapshots. Answers as `Freeze` does.
    Finish { names: Vec<String> },
    /// Drops that recording.
    Cancel,
    /// Gives an archive with no traffic, whose baseline is the tab as it stands.
    Measure { tab: u32, ignore: Vec<String> },
    /// Brings the page's own tab to the front.
    Surface,
    /// Passes the payload, a frame of a [`Request`], on to the driver.
    Driver,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Survey {
    pub browser: Browser,
    /// Whether this browser has containers, which recording needs.
    pub can_freeze: bool,
    /// While interactions are recorded, how many snapshots have been taken.
    pub snapshots: Option<usize>,
    /// The id and title of each tab that shows a web page, the last used first.
    pub tabs: Vec<(u32, String)>,
}

/// All that the extension can ask of the driver. None of it names a file, a program or a preference.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Gives the driver's [`RELEASE`] and its [`Role`].
    Hello,
    /// Gives the archive in the payload a replayed baseline. Gives notes, and the new archive.
    Verify,
    /// Replays the archive in the payload out of sight. Gives a result and [screenshots](encode_screenshots).
    Judge,
    /// Opens the archive in the payload in a browser of its own, as [`Role::Live`].
    Inspect { name: String },
    /// Loads the live tab afresh, and answers as `Judge` does.
    Replay,
    /// Measures the live tab as it stands, and answers as `Judge` does.
    Compare,
}

/// What the driver is to the browser that asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// The native-messaging host of a person's own browser.
    Host,
    /// It started the browser, with no test.
    Launcher,
    /// It started the browser in order to keep one test open in a live tab.
    Live,
}

/// A piece of a frame, as a native message. Firefox takes none of more than 1 MB.
#[derive(Debug, Serialize, Deserialize)]
pub struct Piece {
    pub base64: String,
    pub last: bool,
}

/// How many bytes of a frame go into a [`Piece`].
const PIECE_BYTES: usize = 512 << 10;

impl Piece {
    pub fn split(frame: &[u8]) -> impl Iterator<Item = Self> {
        let pieces = frame.len().div_ceil(PIECE_BYTES);
        (1..)
            .zip(frame.chunks(PIECE_BYTES))
            .map(move |(nth, bytes)| Self { base64: BASE64_STANDARD.encode(bytes), last: nth == pieces })
    }

    /// Adds the piece to those before it, and gives the frame once it is whole.
    pub fn join(self, so_far: &mut Vec<u8>) -> Result<Option<Vec<u8>>, base64::DecodeError> {
        BASE64_STANDARD.decode_vec(self.base64, so_far)?;
        Ok(self.last.then(|| std::mem::take(so_far)))
    }
}

pub fn answer(value: &impl Serialize, payload: &[u8]) -> Vec<u8> {
    frame(&Ok::<_, ()>(value), payload)
}

pub fn refusal(why: impl ToString) -> Vec<u8> {
    frame(&Err::<(), _>(why.to_string()), &[])
}

type PlainScreenshot<'a> = (Size, Vec<(u32, u32, &'a [u8])>);

/// The screenshots from before and after, as a payload.
pub fn encode_screenshots(both: [&Screenshot; 2]) -> Vec<u8> {
    let plain: [PlainScreenshot; 2] = both.map(|it| {
        (it.page, it.strips.iter().map(|strip| (strip.top, strip.height, &strip.png[..])).collect())
    });
    postcard::to_allocvec(&plain).expect("screenshots hold only plain data")
}

pub fn decode_screenshots(payload: &[u8]) -> Option<[Screenshot; 2]> {
    let plain: [PlainScreenshot; 2] = postcard::from_bytes(payload).ok()?;
    Some(plain.map(|(page, strips)| {
        let strips =
            strips.into_iter().map(|(top, height, png)| Strip { top, height, png: png.to_vec().into() });
        Screenshot { page, strips: strips.collect() }
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_crosses_in_pieces_that_firefox_takes() {
        for length in [1, PIECE_BYTES, 2 * PIECE_BYTES + 1] {
            let frame: Vec<u8> = (0..length).map(|at| at as u8).collect();
            let mut so_far = Vec::new();
            let joined: Vec<_> = Piece::split(&frame)
                .inspect(|piece| assert!(serde_json::to_vec(piece).unwrap().len() < 1_000_000))
                .filter_map(|piece| piece.join(&mut so_far).unwrap())
                .collect();
            assert_eq!(joined, [frame]);
        }
    }

    #[test]
    fn the_manifest_agrees() {
        let manifest: serde_json::Value =
            serde_json::from_str(include_str!("../../../manifest.json")).unwrap();
        assert_eq!(manifest["browser_specific_settings"]["gecko"]["id"], ADDON_ID);
        assert_eq!(manifest["version"], RELEASE);
    }
}
