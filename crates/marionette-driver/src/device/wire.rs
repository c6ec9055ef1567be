//! What a run and its agent say to each other.
//!
//! A message is a count and that many parts, each with its length: first JSON, then any files. Numbers
//! are four bytes, big-endian.

use std::{
    collections::HashSet,
    io::{self, ErrorKind},
    time::Duration,
};

use bytes::Bytes;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use webtest_engine::Judgement;
use webtest_format::{Digest, MAX_TOTAL_BYTES, Screenshot, Size, Strip};
use webtest_results::{Screenshots, TestResult};

use super::portable::Word;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The line with which the agent starts.
pub const GREETING: &str = "webtest: agent";
/// How often [`Order::Go`] is repeated.
pub const PULSE: Duration = Duration::from_secs(5);
/// After this long with no sign of life, either side takes the connection for lost.
pub const SILENCE: Duration = Duration::from_secs(60);

/// Room for the largest archive and what describes it.
const MAX_MESSAGE_BYTES: u64 = MAX_TOTAL_BYTES + (64 << 20);
const MAX_PARTS: u32 = 10_000;

/// The agent's first message.
#[derive(Serialize, Deserialize)]
pub struct Hello {
    pub version: String,
    /// The archives that the device has.
    pub held: HashSet<Digest>,
}

#[derive(Serialize, Deserialize)]
pub enum Order {
    Options(Vec<Word>),
    /// Comes with the archive's file, if the device lacks it.
    Test {
        name: String,
        position: usize,
        entry: serde_json::Value,
        archive: Result<Digest, String>,
    },
    /// Start, or carry on.
    Go,
}

#[derive(Serialize, Deserialize)]
pub enum News {
    Started(String),
    Finished(Box<Outcome>),
    /// Why the options are of no use on the device.
    Refused(String),
}

/// A judgement without its files, which follow in the order in which it lists them.
#[derive(Serialize, Deserialize)]
pub struct Outcome {
    result: TestResult,
    logs: Vec<String>,
    screenshots: Option<[Picture; 2]>,
}

/// The page's size, and the top and height of each strip.
type Picture = (Size, Vec<(u32, u32)>);

impl Outcome {
    pub fn split(Judgement { result, screenshots, logs }: Judgement) -> (Self, Vec<Bytes>) {
        let (logs, mut files): (_, Vec<Bytes>) =
            logs.into_iter().map(|(name, log)| (name, Bytes::from(log))).unzip();
        let mut picture = |Screenshot { page, strips }| {
            files.extend(strips.iter().map(|strip| strip.png.clone()));
            (page, strips.iter().map(|strip| (strip.top, strip.height)).collect())
        };
        let screenshots = screenshots.map(|Screenshots { before, after }| [picture(before), picture(after)]);
        (Self { result, logs, screenshots }, files)
    }

    pub fn join(self, files: Vec<Bytes>) -> io::Result<Judgement> {
        let mut files = files.into_iter();
        let mut file = || files.next().ok_or_else(|| invalid("a file of a result is missing"));
        let logs = self.logs.into_iter().map(|name| Ok((name, file()?.into()))).collect::<io::Result<_>>()?;
        let mut screenshot = |(page, strips): Picture| {
            let strips = strips.into_iter().map(|(top, height)| Ok(Strip { top, height, png: file()? }));
            io::Result::Ok(Screenshot { page, strips: strips.collect::<io::Result<_>>()? })
        };
        let screenshots = match self.screenshots {
            Some([before, after]) => {
                Some(Screenshots { before: screenshot(before)?, after: screenshot(after)? })
            }
            None => None,
        };
        Ok(Judgement { result: self.result, screenshots, logs })
    }
}

pub async fn send(
    output: &mut (impl AsyncWrite + Unpin),
    message: &impl Serialize,
    files: &[Bytes],
) -> io::Result<()> {
    let json = Bytes::from(serde_json::to_vec(message)?);
    output.write_u32(1 + files.len() as u32).await?;
    for part in [&json].into_iter().chain(files) {
        output.write_u32(part.len().try_into().map_err(invalid)?).await?;
        output.write_all(part).await?;
    }
    output.flush().await
}

pub async fn receive<T: DeserializeOwned>(
    input: &mut (impl AsyncRead + Unpin),
) -> io::Result<(T, Vec<Bytes>)> {
    let count = input.read_u32().await?;
    if !(1..=MAX_PARTS).contains(&count) {
        return Err(invalid(format!("a message of {count} parts")));
    }
    let (mut parts, mut room) = (Vec::new(), MAX_MESSAGE_BYTES);
    for _ in 0..count {
        let length = u64::from(input.read_u32().await?);
        room = room.checked_sub(length).ok_or_else(|| invalid("a message is too long"))?;
        let mut part = Vec::new();
        if (input.take(length).read_to_end(&mut part).await? as u64) < length {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        parts.push(Bytes::from(part));
    }
    Ok((serde_json::from_slice(&parts.remove(0)).map_err(invalid)?, parts))
}

fn invalid(why: impl ToString) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, why.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_judgement_arrives_whole_or_not_at_all() {
        let side = |png: &'static str| Screenshot {
            page: Size { width: 3, height: 4 },
            strips: vec![Strip { top: 0, height: 4, png: png.into() }],
        };
        let judgement = || Judgement {
            screenshots: Some(Screenshots { before: side("old"), after: side("new") }),
            logs: vec![("a.dmp".into(), vec![0, 255]), ("empty.log".into(), Vec::new())],
            ..Judgement::default()
        };
        let (outcome, files) = Outcome::split(judgement());
        let mut sent = Vec::new();
        send(&mut sent, &outcome, &files).await.unwrap();

        let (outcome, files) = receive::<Outcome>(&mut &sent[..]).await.unwrap();
        let arrived = outcome.join(files).unwrap();
        assert_eq!((arrived.screenshots, arrived.logs), (judgement().screenshots, judgement().logs));
        for end in 0..sent.len() {
            let error = receive::<Outcome>(&mut &sent[..end]).await.err().unwrap();
            assert_eq!(error.kind(), ErrorKind::UnexpectedEof);
        }
    }

    #[tokio::test]
    async fn what_is_no_message_is_refused_at_once() {
        for bytes in [&b"\0\0\0\0"[..], b"Welcome", b"\0\0\0\x01\xff\xff\xff\xff", b"\0\0\0\x01\0\0\0\x01{"] {
            let error = receive::<News>(&mut &*bytes).await.err().unwrap();
            assert_eq!(error.kind(), ErrorKind::InvalidData);
        }
    }
}
