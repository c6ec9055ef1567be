//! The `.webtest` archive: a frozen page's traffic, environment and layout in one zip.
//!
//! [`Archive`] reads and writes the file. Its [`Test`] names everything large by [`Digest`].
//! `docs/format.md` specifies the bytes.
//!
//! | To | Use |
//! |---|---|
//! | Read or write a file | [`Archive::open`], [`Archive::save`]; with no file system, [`Archive::from_bytes`], [`Archive::to_bytes`] |
//! | Go through the traffic | [`Test::exchanges`], and [`Archive::body`] for the bytes |
//! | Read the layout | [`Test::baselines`], and [`Archive::snapshot`] for a [`Snapshot`]'s boxes |
//! | Replace credentials | [`Archive::redact`] |
//! | Answer requests | the `replay` crate |
//!
//! An archive is untrusted input. Reading one checks its limits and inflates only the index; a blob
//! is inflated when it is asked for. Cloning one does not copy its blobs.
//!
//! ```
//! use webtest_format::{Archive, Exchange, Kind, Packing, Request, Response, Test};
//!
//! let url = String::from("https://a.test/");
//! let mut archive = Archive::new(Test { url: url.clone(), ..Test::default() });
//! let mut request = Request { method: "GET".into(), url, ..Request::default() };
//! request.headers.set("Authorization", "Bearer 7Hq2LmZ90xVtB4eRk1Yw");
//! let response = Some(Response { status: 200, body: archive.add_body("<h1>Tea"), ..Response::default() });
//! archive.test.exchanges.push(Exchange { kind: Kind::Document, request, response, ..Exchange::default() });
//!
//! // Real code passes 32 random bytes.
//! assert_eq!(archive.redact([7; 32])?, 1);
//! let file = archive.to_bytes(Packing::Compressed)?;
//!
//! let archive = Archive::from_bytes(file)?;
//! let Exchange { request, response, .. } = &archive.test.exchanges[0];
//! assert_ne!(request.headers.get("authorization"), Some("Bearer 7Hq2LmZ90xVtB4eRk1Yw"));
//! assert_eq!(archive.body(response.as_ref().and_then(|it| it.body))?, "<h1>Tea");
//! # Ok::<(), webtest_format::ArchiveError>(())
//! ```

mod archive;
mod bands;
mod environment;
mod facts;
mod journal;
mod properties;
mod redact;
mod screenshot;
mod snapshot;
mod step;
mod storage;
mod test;
mod traffic;

pub use archive::*;
pub use environment::*;
pub use facts::*;
pub use journal::*;
pub use properties::*;
pub use screenshot::*;
pub use snapshot::*;
pub use step::*;
pub use storage::*;
pub use test::*;
pub use traffic::*;
