//! Drives a browser to freeze, replay and judge one page at a time. [`Worker`] is the way in.

mod adopt;
mod assets;
mod baseline;
mod compare;
mod cross;
mod engine;
mod error;
mod facts;
mod firefox;
mod flaws;
mod fonts;
mod freeze;
mod gaps;
mod input;
mod judge;
mod photograph;
mod playback;
mod process;
mod proxy;
mod remarks;
mod repaint;
mod service;
mod stopwatch;
mod timing;
mod upstream;
mod webdriver;
mod worker;

pub use adopt::Adopted;
pub use assets::{EXTENSION_FILES, VIEWER_JS, VIEWER_WASM};
pub use baseline::Measured;
pub use error::Error;
pub use firefox::{Pref, find_browser};
pub use freeze::{FreezeOptions, Frozen};
pub use input::chord;
pub use judge::Judgement;
pub use proxy::Exposure;
pub use proxy::standalone::{Incident, StandaloneProxy};
pub use service::Service;
pub use timing::time_run;
pub use upstream::Upstream;
pub use webdriver::Remote;
pub use worker::{BrowserOptions, ReplayOptions, Worker};

/// The real time, in milliseconds since 1970.
fn now_ms() -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}

fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}
