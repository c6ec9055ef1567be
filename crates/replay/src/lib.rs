//! A request in, the recorded response out.
//!
//! A [`Replayer`] answers the requests of one replay from an archive, with no I/O. It looks for the
//! same request first, then for one that differs only in what changes from load to load.
//! `docs/matching.md` gives the rules.
//!
//! A server of your own makes an [`Incoming`] of each request, and sends the [`Answer`]'s status and
//! headers with its [`payload`](Answer::payload). A status of 0 stands for a request that got no
//! response. A replayer remembers what it has served, so that a page that polls gets the recorded
//! replies in turn: make one for each load, or see [`Replayer::start_over_on_reload`].
//!
//! ```
//! use replay::{Incoming, Replayer};
//! use webtest_format::{Archive, Exchange, Headers, Request, Response};
//!
//! let mut archive = Archive::default();
//! let body = Some(archive.add_blob("Rain"));
//! archive.test.exchanges.push(Exchange {
//!     request: Request { method: "GET".into(), url: "https://a.test/weather?_=1".into(), ..Request::default() },
//!     response: Some(Response { status: 200, body, ..Response::default() }),
//!     ..Exchange::default()
//! });
//!
//! let mut replayer = Replayer::new(archive.clone(), 0);
//! let headers = Headers::default();
//! let get = |url| Incoming { method: "GET", url, headers: &headers, body: b"" };
//!
//! let answer = replayer.answer(&get("https://a.test/weather?_=2")).unwrap();
//! assert!(!answer.exact);
//! assert_eq!(answer.payload(&archive)?, "Rain");
//! assert_eq!(replayer.answer(&get("https://a.test/news")), None);
//! # Ok::<(), webtest_format::ArchiveError>(())
//! ```

mod answer;
mod body;
mod dates;
mod difference;
mod headers;
mod policy;
mod prelude;
mod queues;
mod range;
mod replayer;
mod signature;

pub use answer::Answer;
pub use policy::allow_wasm;
pub use prelude::with_prelude;
pub use replayer::{Incoming, Replayer};
