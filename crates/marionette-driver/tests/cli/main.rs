//! The `webtest` command, in everything that needs no browser.

mod downloads;
mod elsewhere;
mod engines;
mod input;
mod reports;
mod summarize;

use std::{fs, path::PathBuf, process::Command};

use tempfile::TempDir;
use webtest_format::{Archive, Packing, Test};
use webtest_results::Run;

/// A test that gets as far as the browser ends in an error with this name in it.
const NO_BROWSER: &str = "no-such-browser";

/// A folder to run commands in, with a download cache of its own.
struct Project(TempDir);

struct Ended {
    status: i32,
    /// The standard output, then the standard error.
    text: String,
}

impl Project {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        webtest_format::write_atomically(&self.path(name), content.as_ref()).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn results(&self, name: &str) -> Run {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// Runs `webtest` with the space-separated `args`.
    fn webtest_with(&self, args: &str, variables: &[(&str, &str)]) -> Ended {
        let mut command = Command::new(env!("CARGO_BIN_EXE_webtest"));
        command.args(args.split_whitespace()).current_dir(&self.0);
        command.env("WEBTEST_CACHE", self.path(".cache")).env("NO_PROXY", "127.0.0.1");
        command.env_remove("WEBTEST").env_remove("WEBTEST_MANIFEST").envs(variables.iter().copied());
        let output = command.output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        Ended { status: output.status.code().unwrap(), text }
    }

    fn webtest(&self, args: &str) -> Ended {
        self.webtest_with(args, &[])
    }

    /// The name and message of each test of a run that has no browser.
    fn dry_run(&self, args: &str) -> Vec<(String, String)> {
        self.webtest(&format!("run {args} --browser {NO_BROWSER} --json out.json")).expect(2, "");
        self.results("out.json").tests.into_iter().map(|it| (it.name, it.message.unwrap())).collect()
    }
}

impl Ended {
    #[track_caller]
    fn expect(&self, status: i32, text: &str) {
        assert!(self.status == status && self.text.contains(text), "{}: {}", self.status, self.text);
    }
}

/// Checks each test's name, and a part of its message.
#[track_caller]
fn assert_tests(found: &[(String, String)], expected: &[(&str, &str)]) {
    let matches = found.iter().zip(expected).all(|(it, (name, part))| it.0 == *name && it.1.contains(part));
    assert!(matches && found.len() == expected.len(), "{found:#?}");
}

fn archive(title: &str) -> Vec<u8> {
    let test = Test { url: "https://a.test/".into(), title: title.into(), ..Test::default() };
    Archive::new(test).to_bytes(Packing::Compressed).unwrap()
}

#[test]
fn completions_know_the_options() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Project::new().webtest(&format!("completions {shell}")).expect(0, "inject-css");
    }
}
