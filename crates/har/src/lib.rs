//! Turns an HTTP Archive (HAR) into a `.webtest` archive, and back.
//!
//! [`Har::open`] reads what Firefox, Chrome, Safari, Charles and Playwright write, and
//! [`Har::import`] makes one of its pages a test. [`export`] writes what Playwright's `routeFromHAR`
//! replays. `docs/har.md` lists each writer's habits.

mod body;
mod channels;
mod entry;
mod export;
mod import;
mod kind;
mod model;
mod source;
mod text;

pub use body::Flaw;
pub use export::{Exported, Form, export};
pub use import::{Flawed, Har, Imported};

/// The most JSON that a HAR may hold. It is also the longest string of the JavaScript engines that
/// write and read HARs.
pub const MAX_HAR_BYTES: u64 = 512 << 20;

/// Why a HAR cannot be read or written. The caller adds the file's name.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the file is empty")]
    Empty,
    #[error("this is not UTF-8 text, so it is not a HAR")]
    NotText,
    #[error("the HAR ends too soon, at line {0}: it was cut off while being saved or copied")]
    Truncated(usize),
    #[error("this is not a HAR: {0}")]
    NotHar(serde_json::Error),
    #[error("the zip holds no .har file")]
    NoHarInZip,
    #[error("the zip holds several .har files, such as {0} and {1}: unpack it and name one")]
    SeveralInZip(String, String),
    #[error("it holds more than the limit of {} MiB", .0 >> 20)]
    TooLarge(u64),
    #[error("the HAR would be larger than the {} MiB that Playwright can read: export to a .zip", MAX_HAR_BYTES >> 20)]
    TooLargeToWrite,
    #[error("it holds no request for a web page: start recording, then load the page")]
    NoPage,
    #[error("it holds only encrypted tunnels: turn on SSL proxying for the site, and record again")]
    OnlyTunnels,
    #[error("the zip is truncated or damaged: {0}")]
    Zip(#[from] zip::result::ZipError),
    #[error(transparent)]
    Archive(#[from] webtest_format::ArchiveError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}
