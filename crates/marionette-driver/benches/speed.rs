//! Times `webtest` beside its peers. `docs/performance.md` has the method and the figures.

mod support;

use std::{
    collections::BTreeMap,
    fs,
    io::{Read, Write},
    net::TcpStream,
    path::Path,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use clap::{Parser, ValueEnum};
use support::{Corpus, Setup, must};
use webtest_results::{TestResult, Verdict};

#[derive(Parser)]
struct Args {
    #[command(flatten)]
    setup: Setup,
    /// How many times each command is timed
    #[arg(long, default_value_t = 5)]
    runs: usize,
    /// The numbers of workers to try for each peer; the best counts
    #[arg(long, value_delimiter = ',', default_value = "2,3")]
    workers: Vec<usize>,
    /// Where to time Playwright as well, since it is fastest there
    #[arg(long, default_value = "/usr/bin/chromium")]
    chromium: String,
    /// What to measure [default: all]
    parts: Vec<Part>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Run,
    Pixels,
    Freeze,
    Small,
    Thousand,
}

type Contender<'a> = (String, Box<dyn Fn() + 'a>);

fn main() {
    let Args { setup, runs, workers, chromium, parts } = Args::parse();
    let wanted = |part| parts.is_empty() || parts.contains(&part);
    let corpus = &Corpus::serve(setup);
    let peer = |name: &str, mode: &str, browser: &str, workers: usize| {
        let mut command = corpus.peer(&format!("{name}.mjs"));
        let out = corpus.path(&format!("{name}-{}", Path::new(browser).file_name().unwrap().display()));
        command.args([
            mode,
            "--browser",
            browser,
            "--base-url",
            &corpus.base,
            "--workers",
            &workers.to_string(),
        ]);
        must(command.arg("--list").arg(corpus.path("pages.tsv")).arg("--out").arg(out));
    };
    let peers = |name: &'static str, mode: &'static str, browser: &String| -> Vec<Contender> {
        let contender = |&workers: &usize| -> Contender {
            let browser = browser.clone();
            (
                format!("{name} {mode}, {browser}, {workers} workers"),
                Box::new(move || peer(name, mode, &browser, workers)),
            )
        };
        workers.iter().map(contender).collect()
    };

    must(&mut corpus.freeze());
    if wanted(Part::Freeze) {
        let ours: Contender = ("webtest freeze".into(), Box::new(|| _ = must(&mut corpus.freeze())));
        race(runs, [vec![ours], peers("playwright", "record", &chromium)]);
        let playwright = size_of(&corpus.path("playwright-chromium/archive"));
        println!(
            "archives: webtest {:.1} MB, Playwright {playwright:.1} MB\n",
            size_of(&corpus.path("frozen"))
        );
    }
    let run = |flags: &[&str], verdict| {
        corpus.webtest(&["run", "frozen", "--json", "run.json"]).args(flags).output().unwrap();
        assert!(corpus.results().tests.iter().all(|test| test.verdict == verdict), "not all are {verdict:?}");
    };
    if wanted(Part::Run) || wanted(Part::Pixels) {
        peer("puppeteer", "record", &corpus.browser, 2);
    }
    if wanted(Part::Pixels) {
        let checking = |list: &'static str| -> Contender {
            (format!("webtest run --check {list}"), Box::new(move || run(&["--check", list], Verdict::Pass)))
        };
        race(
            runs,
            [vec![checking("all"), checking("layout,pixels")], peers("puppeteer", "run", &corpus.browser)],
        );
        print_phases(&corpus.results().tests);
    }
    if wanted(Part::Run) {
        if !wanted(Part::Freeze) {
            peer("playwright", "record", &chromium, 2);
        }
        fs::write(corpus.path("shift.css"), "html { margin-left: 9px !important }").unwrap();
        let failing = ["--retries", "0", "--inject-css", "shift.css", "--html", "report.html"];
        let ours: Vec<Contender> = vec![
            ("webtest run, all failing".into(), Box::new(|| run(&failing, Verdict::Fail))),
            ("webtest run".into(), Box::new(|| run(&[], Verdict::Pass))),
        ];
        race(runs, [ours, peers("puppeteer", "run", &corpus.browser), peers("playwright", "run", &chromium)]);
        print_phases(&corpus.results().tests);
    }

    let tests =
        fs::read_dir(corpus.path("frozen")).unwrap().flatten().filter(|it| it.file_name() != "webtests.json");
    let smallest = tests.min_by_key(|it| it.metadata().unwrap().len()).unwrap().path();
    if wanted(Part::Small) {
        let ours: Contender = (
            "webtest run, one small test".into(),
            Box::new(|| _ = must(corpus.webtest(&["run"]).arg(&smallest))),
        );
        race(
            runs,
            [vec![ours, ("Firefox's start and quit".into(), Box::new(|| start_and_quit(&corpus.browser)))]],
        );
    }
    if wanted(Part::Thousand) {
        thousand(corpus, &smallest);
    }
}

/// Times each contender in turn, `runs` times over, and prints the medians.
fn race<'a>(runs: usize, groups: impl IntoIterator<Item = Vec<Contender<'a>>>) {
    let mut contenders: Vec<_> = groups.into_iter().flatten().map(|it| (it, Vec::new())).collect();
    for _ in 0..runs {
        for ((_, run), seconds) in &mut contenders {
            let start = Instant::now();
            run();
            seconds.push(start.elapsed().as_secs_f64());
        }
    }
    for ((name, _), mut seconds) in contenders {
        seconds.sort_by(f64::total_cmp);
        println!("{:7.2} s ({:.2} to {:.2})  {name}", seconds[runs / 2], seconds[0], seconds[runs - 1]);
    }
    println!();
}

fn size_of(folder: &Path) -> f64 {
    fs::read_dir(folder).unwrap().flatten().map(|file| file.metadata().unwrap().len()).sum::<u64>() as f64
        / 1e6
}

fn print_phases(tests: &[TestResult]) {
    let mut totals = BTreeMap::<_, f64>::new();
    for (phase, milliseconds) in tests.iter().flat_map(|test| &test.phases) {
        *totals.entry(phase).or_default() += milliseconds / 1000.0;
    }
    totals.iter().for_each(|(phase, seconds)| println!("{seconds:7.2} s  {phase}, summed over the tests"));
    println!();
}

/// Starts Firefox in a new profile, waits until Marionette has a session, and asks it to quit.
fn start_and_quit(browser: &str) {
    let profile = tempfile::tempdir().unwrap();
    let prefs = [("marionette.port", "0"), ("network.dns.forceResolve", "\"127.0.0.1\"")];
    fs::write(
        profile.path().join("user.js"),
        prefs.map(|(name, value)| format!("user_pref(\"{name}\", {value});\n")).concat(),
    )
    .unwrap();
    let mut command = Command::new(browser);
    command.args(["--headless", "--marionette", "--no-remote", "--profile"]).arg(profile.path());
    let mut firefox = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let port: u16 = loop {
        match fs::read_to_string(profile.path().join("MarionetteActivePort"))
            .ok()
            .and_then(|it| it.trim().parse().ok())
        {
            Some(port) => break port,
            None => thread::sleep(Duration::from_millis(10)),
        }
    };
    let mut socket = TcpStream::connect(("127.0.0.1", port)).unwrap();
    for command in [r#"[0,1,"WebDriver:NewSession",{}]"#, r#"[0,2,"Marionette:Quit",{}]"#] {
        assert!(socket.read(&mut [0; 8192]).unwrap() > 0, "Marionette greets, and then answers");
        socket.write_all(format!("{}:{command}", command.len()).as_bytes()).unwrap();
    }
    firefox.wait().unwrap();
}

/// Runs one test a thousand times, and watches pace and memory.
fn thousand(corpus: &Corpus, test: &Path) {
    let folder = corpus.path("thousand");
    _ = fs::remove_dir_all(&folder);
    fs::create_dir(&folder).unwrap();
    (0..1000).for_each(|n| fs::hard_link(test, folder.join(format!("{n:03}.webtest"))).unwrap());
    let mut driver =
        corpus.webtest(&["run", "thousand", "--json", "run.json"]).stdout(Stdio::piped()).spawn().unwrap();

    let (mut start, mut peak) = (Instant::now(), 0.0);
    let lines =
        std::io::BufRead::lines(std::io::BufReader::new(driver.stdout.take().unwrap())).map_while(Result::ok);
    for (done, _) in
        (1..).zip(lines.filter(|line| line.starts_with("pass"))).filter(|(done, _)| done % 100 == 99)
    {
        peak = megabytes(driver.id(), "status", "VmHWM:");
        let browsers: f64 =
            descendants(driver.id()).into_iter().map(|id| megabytes(id, "smaps_rollup", "Pss:")).sum();
        println!(
            "{:7.2} s  the hundred up to test {done}; browsers {browsers:.0} MB",
            start.elapsed().as_secs_f64()
        );
        start = Instant::now();
    }
    assert!(driver.wait().unwrap().success());
    println!("the driver's peak: {peak:.0} MB");
}

fn megabytes(process: u32, file: &str, field: &str) -> f64 {
    let text = fs::read_to_string(format!("/proc/{process}/{file}")).unwrap_or_default();
    let kilobytes = text
        .lines()
        .find_map(|line| line.strip_prefix(field)?.trim().strip_suffix(" kB")?.parse::<f64>().ok());
    kilobytes.unwrap_or_default() / 1000.0
}

fn descendants(process: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let lists: String =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    let children = lists.split_whitespace().filter_map(|id| id.parse().ok());
    children.flat_map(|child| [vec![child], descendants(child)].concat()).collect()
}
