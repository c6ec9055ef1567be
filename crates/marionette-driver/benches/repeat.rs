//! Counts false alarms, and checks that the shim leaves pages as a browser without it shows them.
//! `docs/replay.md` has the method and the figures.

mod support;

use std::{
    fs,
    sync::atomic::{AtomicBool, Ordering},
    thread,
};

use clap::Parser;
use support::{Corpus, Setup, must};
use webtest_engine::EXTENSION_FILES;
use webtest_format::{Archive, Flags};
use webtest_protocol::{ProbeRequest, Reading};
use webtest_results::Verdict;

#[derive(Parser)]
struct Args {
    #[command(flatten)]
    setup: Setup,
    /// Every fourth run shares the machine with a busy loop on each core
    #[arg(long, default_value_t = 20)]
    runs: usize,
    /// The checks that decide
    #[arg(long, default_value = "layout")]
    check: String,
}

fn main() {
    let Args { setup, runs, check } = Args::parse();
    let corpus = Corpus::serve(setup);
    must(&mut corpus.freeze());
    compare_with_plain_loads(&corpus);

    let (mut passes, mut all) = (0, 0);
    for run in 1..=runs {
        let busy = AtomicBool::new(run % 4 == 0);
        thread::scope(|scope| {
            for _ in 0..thread::available_parallelism().unwrap().get() {
                scope.spawn(|| {
                    while busy.load(Ordering::Relaxed) {
                        std::hint::spin_loop()
                    }
                });
            }
            _ = fs::remove_file(corpus.path("run.json"));
            let args = ["run", "frozen", "--retries", "0", "--check", &check, "--json", "run.json"];
            corpus.webtest(&args).output().unwrap();
            busy.store(false, Ordering::Relaxed);
        });
        for test in corpus.results().tests {
            all += 1;
            match test.verdict {
                Verdict::Pass => passes += 1,
                verdict => println!(
                    "run {run}: {verdict:?} {} {:?} {:?}",
                    test.url,
                    test.message,
                    test.causes
                        .first()
                        .map(|it| &it.sentence)
                        .or(test.findings.first().map(|it| &it.sentence))
                ),
            }
        }
    }
    println!("{passes} of {all} passed");
}

/// Prints, for each page, how its replay agrees with the recording and with a load that has no shim.
/// Screenshots of both go into the folder `plain`.
fn compare_with_plain_loads(corpus: &Corpus) {
    let folder = corpus.path("plain");
    fs::create_dir_all(&folder).unwrap();
    for (path, bytes) in EXTENSION_FILES.iter().filter(|(path, _)| path.starts_with("extension/dist/")) {
        fs::write(folder.join(path.trim_start_matches("extension/dist/")), bytes).unwrap();
    }
    fs::write(folder.join("request"), ProbeRequest::full(&[]).encode()).unwrap();
    must(corpus.peer("plain.mjs").arg(&corpus.browser).arg(&folder).args(&corpus.urls));

    let names: Vec<String> =
        serde_json::from_slice(&fs::read(corpus.path("frozen/webtests.json")).unwrap()).unwrap();
    println!("   boxes unstable fidelity  no shim");
    for (index, name) in names.iter().enumerate() {
        let archive = Archive::open(&corpus.path("frozen").join(name)).unwrap();
        let [live, replayed] = [0, 1].map(|at| &archive.test.baselines[at].snapshots[0]);
        fs::write(
            folder.join(format!("{index}-replay.png")),
            &archive.strips(&replayed.screenshot[..1]).unwrap()[0].png,
        )
        .unwrap();
        let [live, replayed] = [live, replayed].map(|it| archive.snapshot(it.boxes).unwrap());
        let plain =
            Reading::decode(&fs::read(folder.join(format!("{index}.boxes"))).unwrap()).unwrap().snapshot;
        let unstable = replayed.boxes.iter().filter(|it| it.flags.has(Flags::UNSTABLE)).count();
        let [fidelity, likeness] =
            [&live, &plain].map(|other| 100.0 * layout_diff::agreement(other, &replayed));
        println!(
            "{:8} {unstable:8} {fidelity:7.1}% {likeness:7.1}%  {index} {}",
            replayed.boxes.len(),
            archive.test.url
        );
        for cause in layout_diff::compare(&plain, &replayed, Default::default()).causes.iter().take(2) {
            println!("{:37}{}", "", cause.sentence);
        }
    }
}
