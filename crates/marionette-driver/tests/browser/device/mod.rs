//! `webtest run --ssh`.

mod sshd;

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::json;
use webtest_results::{TestResult, Verdict::*};

use self::sshd::{SSH, Sshd};
use crate::{
    faults::{self, TESTS, ends, processes_with, signal, start_and_hang, verdicts},
    support::{Bench, Outcome, eventually},
};

/// The tests of [`faults`], and a device that has their browser.
fn bench() -> (Bench, Sshd) {
    let bench = faults::bench();
    fs::rename(bench.path("browser"), bench.path("home/browser")).unwrap();
    let sshd = Sshd::start(&bench);
    (bench, sshd)
}

fn run(bench: &Bench, args: &str) -> Outcome {
    let mut command = bench.command(&["run", "--json", "run.json", "--retries", "0", "-j1"]);
    bench.finish(command.args(args.split_whitespace()))
}

fn write_script(bench: &Bench, name: &str, script: &str) {
    bench.write(name, format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(bench.path(name), fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn a_device_gives_the_results_of_a_local_run_and_gets_each_file_once() {
    let (bench, sshd) = bench();
    let odd = "../it's $(touch odd); `touch odd`";
    let manifest = json!([
        {"path": TESTS[0], "name": odd},
        {"path": TESTS[0], "name": "known", "expected_fail": "a bug"},
        {"path": TESTS[0], "name": "elsewhere", "platforms": ["windows"]},
        TESTS[2],
        "absent.webtest",
    ]);
    bench.write("webtests.json", manifest.to_string());
    bench.write("change.css", "p:nth-of-type(9) { height: 50px !important }");
    let options = format!("--browser {} --inject-css change.css --ignore=[id='$(x)']", bench.browser);
    let essence = || {
        let tests = bench.results("run.json").tests.into_iter();
        Vec::from_iter(tests.map(|it| (it.name, it.verdict, it.message, it.causes, it.ignored)))
    };

    run(&bench, &format!("webtests.json {options}")).exits(1);
    let local = essence();
    run(&bench, &format!("webtests.json {options} {SSH} --artifacts out"))
        .exits(1)
        .says("Copied webtest to device.")
        .says("Copied 2 archives to device.");
    assert_eq!(verdicts(&bench), [Fail, ExpectedFail, Skip, Pass, Error]);
    assert_eq!(essence(), local);
    let folder = bench.results("run.json").tests[0].artifacts.clone().unwrap();
    assert_eq!(folder.parent().unwrap().to_str(), Some("out"));
    assert!(bench.path("").join(folder).join("difference-0.png").exists());
    assert!(!bench.path("home/odd").exists());

    let again = run(&bench, &format!("{} {options} {SSH}", TESTS[2])).exits(0);
    assert!(!again.output.contains("Copied"), "{}", again.output);
    assert_eq!(sshd.connections(), 2);
}

#[test]
fn a_lost_connection_keeps_the_results_and_ends_the_browser() {
    let (bench, sshd) = bench();
    let run = start_and_hang(&bench, &format!("run --json run.json {SSH}"));
    eventually("the first result", || fs::read_to_string(bench.path("run.json")).ok()?.find(TESTS[0]));
    sshd.cut();
    eventually("the device to be idle", || bench.processes().is_empty().then_some(()));
    ends(&bench, run, 2);
    assert_eq!((verdicts(&bench), bench.results("run.json").unfinished()), (vec![Pass], 2));
}

#[test]
fn a_crash_comes_back_with_its_dump() {
    let (bench, _sshd) = bench();
    let run = start_and_hang(&bench, &format!("run --json run.json --retries 0 --artifacts out {SSH}"));
    let dump = [b'M', b'D', b'M', b'P', 0, 0xff];
    for folder in fs::read_dir(bench.path("tmp")).unwrap().flatten() {
        fs::create_dir_all(folder.path().join("minidumps")).unwrap();
        fs::write(folder.path().join("minidumps/crash.dmp"), dump).unwrap();
    }
    signal("-KILL", processes_with(&bench, "--marionette")[0]);
    ends(&bench, run, 1);
    assert_eq!(verdicts(&bench), [Pass, Crash, Pass]);
    let folder = bench.path("").join(bench.results("run.json").tests[1].artifacts.as_ref().unwrap());
    assert_eq!(fs::read(folder.join("crash.dmp")).unwrap(), dump);
    assert!(fs::read_to_string(folder.join("browser.log")).unwrap().contains("spinning"));
}

#[test]
fn another_platform_needs_a_binary_of_its_own() {
    let bench = Bench::new();
    let _sshd = Sshd::start(&bench);
    write_script(&bench, "home/uname", "echo Linux riscv64");
    run(&bench, &format!("a.webtest {SSH}")).exits(2).says("runs linux riscv64").says("--ssh-binary");
    bench.write("foreign", b"\x7fELF\0\0\0\0");
    run(&bench, &format!("a.webtest {SSH} --ssh-binary foreign"))
        .exits(2)
        .says("does not start on the device");
}

#[test]
fn a_device_cannot_choose_where_files_go() {
    let bench = Bench::new();
    let _sshd = Sshd::start(&bench);
    let message = |json: serde_json::Value, files: &[&str]| {
        let mut bytes = (1 + files.len() as u32).to_be_bytes().to_vec();
        for part in [&*json.to_string()].iter().chain(files) {
            bytes.extend((part.len() as u32).to_be_bytes().iter().chain(part.as_bytes()));
        }
        bytes
    };
    let finished = |name: &str| {
        let result = TestResult { name: name.into(), artifacts: Some("..".into()), ..TestResult::default() };
        let logs = json!(["../../escaped", bench.path("escaped")]);
        message(json!({"Finished": {"result": result, "logs": logs}}), &["a", "b"])
    };
    let hello = message(json!({"version": env!("CARGO_PKG_VERSION"), "held": []}), &[]);
    bench.write("home/lies", [hello, finished("a.webtest"), finished("../escaped")].concat());
    write_script(&bench, "liar", r"printf '\033[2J\n' >&2; echo webtest: agent; cat lies; cat >/dev/null");

    run(&bench, &format!("a.webtest b.webtest {SSH} --ssh-binary liar --artifacts out"))
        .exits(2)
        .says(r"device: \u{1b}[2J")
        .says("no test named");
    let folder = bench.results("run.json").tests[0].artifacts.clone().unwrap();
    assert!(folder.starts_with("out") && bench.path("").join(folder).join("escaped").exists());
    assert!(!bench.path("escaped").exists());
}
