//! `webtest agent`: the far end of `webtest run --ssh`.

use std::{
    collections::HashSet,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use tokio::{
    io::{AsyncWriteExt, BufReader, BufWriter, Stdin, Stdout},
    sync::mpsc,
    task::block_in_place,
    time::timeout,
};
use webtest_format::{Digest, write_atomically};

use super::{
    portable::{self, Word},
    wire::{self, GREETING, Hello, News, Order, Outcome, SILENCE, VERSION},
};
use crate::{
    commands::run::RunnerArgs,
    exit::{About, Failure, Status},
    runner::Event,
    suite::{Case, manifest::Location},
};

/// An archive or binary that no run has used for this long is removed.
const SHELF_LIFE: Duration = Duration::from_secs(14 * 24 * 60 * 60);
const CONNECTION: &str = "the connection";

/// Judge tests for `webtest run --ssh`
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {
    /// The folder that keeps archives and binaries between runs
    #[arg(long, value_name = "DIR")]
    store: PathBuf,
}

pub async fn run(Args { store }: Args) -> Result<Status, Failure> {
    let (mut input, mut output) = (BufReader::new(tokio::io::stdin()), BufWriter::new(tokio::io::stdout()));
    let hello = Hello { version: VERSION.into(), held: take_stock(&store).about(store.display())? };
    output.write_all(format!("{GREETING}\n").as_bytes()).await.about(CONNECTION)?;
    wire::send(&mut output, &hello, &[]).await.about(CONNECTION)?;

    let (words, cases) = take_orders(&mut input, &store).await?;
    let files = tempfile::tempdir().about("cannot make a temporary folder")?;
    let options = portable::unpack::<RunnerArgs>(words, files.path());
    let (runner, options) = match options.and_then(|options| Ok((options.runner()?, options))) {
        Ok(prepared) => prepared,
        Err(failure) => {
            wire::send(&mut output, &News::Refused(failure.to_string()), &[]).await.about(CONNECTION)?;
            return Ok(Status::Error);
        }
    };

    // A slow connection holds the run up, so the pulse is watched from a task of its own.
    let (sender, events) = mpsc::channel(1);
    tokio::spawn(async {
        tokio::select! {
            _ = relay(events, output) => {}
            () = watch_pulse(input) => {}
        }
    });
    let tell = |event| drop(block_in_place(|| sender.blocking_send(event)));
    // The end of the connection drops the run, and that ends its browsers.
    tokio::select! {
        () = runner.run(cases, &options.jobs, tell) => sender.closed().await,
        () = sender.closed() => {}
    }
    Ok(Status::Success)
}

fn archive_path(store: &Path, digest: Digest) -> PathBuf {
    store.join(format!("{digest}.webtest"))
}

/// Removes what is stale, and lists the archives that remain.
fn take_stock(store: &Path) -> io::Result<HashSet<Digest>> {
    let mut held = HashSet::new();
    for entry in fs::read_dir(store)? {
        let path = entry?.path();
        // Another run may be tidying up too.
        let Ok(used) = path.metadata().and_then(|file| file.modified()) else { continue };
        if used.elapsed().is_ok_and(|age| age > SHELF_LIFE) {
            let _ = fs::remove_file(path);
        } else if let Some(stem) = path.file_stem().and_then(|stem| stem.to_str()) {
            held.extend(serde_json::from_value::<Digest>(stem.into()));
        }
    }
    Ok(held)
}

/// The options and the tests, whose archives are then in the store.
async fn take_orders(input: &mut BufReader<Stdin>, store: &Path) -> Result<(Vec<Word>, Vec<Case>), Failure> {
    let (mut words, mut cases) = (Vec::new(), Vec::new());
    loop {
        match wire::receive(input).await.about(CONNECTION)? {
            (Order::Options(given), _) => words = given,
            (Order::Test { name, position, entry, archive }, files) => {
                let location = archive.map_err(Failure::new).and_then(|digest| {
                    let path = archive_path(store, digest);
                    let kept = match files.first() {
                        Some(bytes) => write_atomically(&path, bytes),
                        None => File::open(&path).and_then(|file| file.set_modified(SystemTime::now())),
                    };
                    kept.about(path.display()).map(|()| Location::File(path))
                });
                let entry = serde_json::from_value(entry).about(&name)?;
                cases.push(Case { position, entry, ..Case::new(name, location) });
            }
            (Order::Go, _) => return Ok((words, cases)),
        }
    }
}

async fn relay(mut events: mpsc::Receiver<Event>, mut output: BufWriter<Stdout>) -> io::Result<()> {
    while let Some(event) = events.recv().await {
        let (news, files) = match event {
            Event::Started(name) => (News::Started(name), Vec::new()),
            Event::Finished(judgement) => {
                let (outcome, files) = Outcome::split(*judgement);
                (News::Finished(Box::new(outcome)), files)
            }
        };
        wire::send(&mut output, &news, &files).await?;
    }
    Ok(())
}

/// Returns when the other side hangs up or falls silent.
async fn watch_pulse(mut input: BufReader<Stdin>) {
    while let Ok(Ok(_)) = timeout(SILENCE, wire::receive::<Order>(&mut input)).await {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_no_run_has_used_for_long_is_removed() {
        let store = tempfile::tempdir().unwrap();
        let [fresh, stale] = [b"a", b"b"].map(|bytes| Digest::of(bytes));
        File::create(archive_path(store.path(), fresh)).unwrap();
        let long_ago = SystemTime::now() - 2 * SHELF_LIFE;
        File::create(archive_path(store.path(), stale)).unwrap().set_modified(long_ago).unwrap();
        File::create(store.path().join(format!("webtest-{stale}"))).unwrap();

        assert_eq!(take_stock(store.path()).unwrap(), HashSet::from([fresh]));
        assert_eq!(fs::read_dir(store.path()).unwrap().count(), 2);
    }
}
