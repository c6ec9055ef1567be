//! Answers `GET` requests from a test, with no browser and no network.
//!
//! ```sh
//! cargo run -p replay --example answer                       # from a test that it makes up
//! cargo run -p replay --example answer -- FILE.webtest URL…  # from one of yours
//! ```

use std::{env, error::Error, path::Path, time::UNIX_EPOCH};

use replay::{Incoming, Replayer};
use webtest_format::{Archive, ArchiveError, Exchange, Headers, Packing, Request, Response, Test};

const SAMPLE_URLS: [&str; 3] =
    ["https://a.test/weather?_=1", "https://a.test/weather?_=2", "https://a.test/news"];

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = env::args().skip(1).collect();
    let lines = match args.split_first() {
        None => answers(sample()?, &SAMPLE_URLS)?,
        Some((file, urls)) => answers(Archive::open(Path::new(file))?, urls)?,
    };
    lines.iter().for_each(|line| println!("{line}"));
    Ok(())
}

/// Writes a test of one exchange, and reads it back.
fn sample() -> Result<Archive, ArchiveError> {
    let mut archive = Archive::new(Test { url: "https://a.test/".into(), ..Test::default() });
    let request = Request { method: "GET".into(), url: SAMPLE_URLS[0].into(), ..Request::default() };
    let response = Some(Response { status: 200, body: archive.add_body("Rain"), ..Response::default() });
    archive.test.exchanges.push(Exchange { request, response, ..Exchange::default() });
    Archive::from_bytes(archive.to_bytes(Packing::Compressed)?)
}

fn answers(archive: Archive, urls: &[impl AsRef<str>]) -> Result<Vec<String>, Box<dyn Error>> {
    let mut replayer = Replayer::new(archive, UNIX_EPOCH.elapsed()?.as_millis() as u64);
    let mut lines = Vec::new();
    for url in urls.iter().map(AsRef::as_ref) {
        let request = Incoming { method: "GET", url, headers: &Headers::default(), body: b"" };
        lines.push(match replayer.answer(&request) {
            None => format!("{url}: not recorded"),
            Some(answer) => {
                let length = answer.payload(replayer.archive())?.len();
                let likeness = if answer.exact { "exact" } else { "approximate" };
                format!("{url}: {}, {length} bytes, {likeness}", answer.status)
            }
        });
    }
    Ok(lines)
}

#[test]
fn the_sample_is_answered() {
    let expected = [
        "https://a.test/weather?_=1: 200, 4 bytes, exact",
        "https://a.test/weather?_=2: 200, 4 bytes, approximate",
        "https://a.test/news: not recorded",
    ];
    assert_eq!(answers(sample().unwrap(), &SAMPLE_URLS).unwrap(), expected);
}
