//! A hung, crashed or interrupted page costs only its own test.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    process::{Child, Command, Stdio},
    sync::LazyLock,
    thread,
    time::Duration,
};

use webtest_results::Verdict::{self, *};

use crate::support::{Bench, Site, page};

/// Largest first, so that one job takes them in this order.
pub const TESTS: [&str; 3] = ["1-before.webtest", "2-hangs.webtest", "3-after.webtest"];
const HANG: &str = "<script>if (!window.Notification) { console.log('spinning'); for (;;); }</script>";

static ARCHIVES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let lines = |count: u32| String::from_iter((0..count).map(|n| format!("<p>{}", n * n)));
    let site = Site::http(move |request| match request.path.as_str() {
        "/1" => page(&lines(30)),
        "/2" => page(&(lines(12) + HANG)),
        _ => page(&lines(1)),
    });
    let bench = Bench::new();
    let mut freeze = bench.command(&["freeze", "-o", ".", "-j1", "--browser", &bench.browser]);
    bench.finish(freeze.args(["/1", "/2", "/3"].map(|path| site.url(path)))).exits(0);
    let names: Vec<String> = serde_json::from_slice(&fs::read(bench.path("webtests.json")).unwrap()).unwrap();
    names.iter().map(|name| fs::read(bench.path(name)).unwrap()).collect()
});

/// A folder with the three tests, and a browser in which the second hangs until it is restarted.
pub fn bench() -> Bench {
    let bench = Bench::new();
    TESTS.iter().zip(&*ARCHIVES).for_each(|(name, archive)| bench.write(name, archive));
    let script = format!(
        r#"#!/bin/sh
        for profile; do [ "$previous" = --profile ] && break; previous=$profile; done
        mkdir started 2>/dev/null && echo 'user_pref("dom.webnotifications.enabled", false);' >> "$profile/user.js"
        exec '{}' "$@""#,
        bench.browser
    );
    bench.write("browser", script);
    fs::set_permissions(bench.path("browser"), fs::Permissions::from_mode(0o755)).unwrap();
    bench
}

pub fn command(bench: &Bench, args: &str) -> Command {
    let mut command = bench.command(&Vec::from_iter(args.split(' ')));
    command.args(TESTS).args(["-j1", "--browser", "./browser"]);
    command
}

/// Starts a command, and waits until the second page is in its endless loop.
pub fn start_and_hang(bench: &Bench, args: &str) -> Child {
    let child = command(bench, args).stdout(Stdio::null()).spawn().unwrap();
    let is_spinning = |_| {
        thread::sleep(Duration::from_millis(50));
        let profiles = fs::read_dir(bench.path("tmp")).unwrap().flatten();
        let mut logs =
            profiles.filter_map(|profile| fs::read_to_string(profile.path().join("browser.log")).ok());
        logs.any(|log| log.contains("spinning"))
    };
    assert!((0..2400).any(is_spinning), "the page never began to hang");
    child
}

pub fn signal(name: &str, process: u32) {
    Command::new("kill").args([name, &process.to_string()]).status().unwrap();
}

/// The processes of this bench that were given `argument`.
pub fn processes_with(bench: &Bench, argument: &str) -> Vec<u32> {
    let has_it = |id: &u32| {
        fs::read_to_string(format!("/proc/{id}/cmdline"))
            .is_ok_and(|it| it.split(['\0', ' ']).any(|it| it == argument))
    };
    let found: Vec<_> = bench.processes().into_iter().filter(has_it).collect();
    assert!(!found.is_empty(), "no process has the argument {argument}");
    found
}

#[track_caller]
pub fn ends(bench: &Bench, mut child: Child, status: i32) {
    assert_eq!(child.wait().unwrap().code(), Some(status));
    bench.assert_clean();
    assert!(TESTS.iter().zip(&*ARCHIVES).all(|(name, it)| fs::read(bench.path(name)).unwrap() == *it));
}

pub fn verdicts(bench: &Bench) -> Vec<Verdict> {
    bench.results("run.json").tests.iter().map(|test| test.verdict).collect()
}

#[test]
fn an_endless_loop_times_out_and_leaves_its_console() {
    let bench = bench();
    let run = "run --json run.json --timeout 10 --retries 0 --artifacts out";
    bench.finish(&mut command(&bench, run)).exits(1).says("within 10 s: it was still replaying");
    assert_eq!(verdicts(&bench), [Pass, Timeout, Pass]);
    let folder = bench.path("").join(bench.results("run.json").tests[1].artifacts.as_ref().unwrap());
    assert!(fs::read_to_string(folder.join("console.log")).unwrap().contains("spinning"));
}

#[test]
fn a_pass_on_a_retry_is_flaky() {
    let bench = bench();
    bench
        .finish(&mut command(&bench, "run --json run.json --timeout 10"))
        .exits(0)
        .says("timeout, then pass");
    assert_eq!(verdicts(&bench), [Pass, Flaky, Pass]);
}

#[test]
fn a_killed_browser_is_a_crash_even_though_the_retry_passes() {
    let bench = bench();
    let run = start_and_hang(&bench, "run --json run.json");
    signal("-KILL", processes_with(&bench, "--marionette")[0]);
    ends(&bench, run, 1);
    assert_eq!(verdicts(&bench), [Pass, Crash, Pass]);
    assert_eq!(bench.results("run.json").tests[1].attempts, 2);
}

#[test]
fn a_killed_content_process_is_a_crash() {
    let bench = bench();
    let run = start_and_hang(&bench, "run --json run.json --retries 0");
    processes_with(&bench, "tab").into_iter().for_each(|process| signal("-KILL", process));
    ends(&bench, run, 1);
    assert_eq!(verdicts(&bench), [Pass, Crash, Pass]);
}

#[test]
fn a_browser_that_never_starts_is_tried_twice_in_all() {
    let bench = bench();
    bench.write("browser", "#!/bin/sh\necho try >> tries; exit 1");
    bench.finish(&mut command(&bench, "run --json run.json")).exits(2).says("did not start");
    assert_eq!(verdicts(&bench), [Error; 3]);
    assert_eq!(fs::read_to_string(bench.path("tries")).unwrap(), "try\ntry\n");
}

#[test]
fn an_interrupted_run_writes_its_reports() {
    let bench = bench();
    let run = start_and_hang(&bench, "run --json run.json --junit run.xml --html run.html");
    signal("-INT", run.id());
    ends(&bench, run, 130);
    assert_eq!((verdicts(&bench), bench.results("run.json").unfinished()), (vec![Pass], 2));
    assert!(fs::read_to_string(bench.path("run.xml")).unwrap().contains("2 of 3 tests did not finish"));
    assert!(fs::read_to_string(bench.path("run.html")).unwrap().contains(TESTS[0]));
}

#[test]
fn a_killed_run_keeps_its_results_and_takes_its_browser_along() {
    let bench = bench();
    let mut run = start_and_hang(&bench, "run --json run.json");
    run.kill().unwrap();
    run.wait().unwrap();
    assert_eq!(verdicts(&bench), [Pass]);
    bench.assert_no_processes();
}

#[test]
fn an_interrupted_accept_leaves_the_tests_intact() {
    let bench = bench();
    let accept = start_and_hang(&bench, "accept");
    signal("-TERM", accept.id());
    ends(&bench, accept, 130);
}
