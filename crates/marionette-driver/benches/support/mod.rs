//! What the benchmarks share: the corpus on a loopback server, the peers, and a folder to work in.

use std::{
    fs,
    net::{TcpListener, TcpStream},
    path::{Path, PathBuf},
    process::{Child, Command},
    thread,
    time::Duration,
};

use webtest_results::Run;

#[derive(clap::Args)]
pub struct Setup {
    /// The Firefox to measure with
    #[arg(long)]
    pub browser: String,
    /// The pages, relative to the repository
    #[arg(long, default_value = "benches/corpus/pages.tsv")]
    list: PathBuf,
    /// Where the corpus and the peers are kept between runs
    #[arg(long, default_value = env!("CARGO_TARGET_TMPDIR"))]
    work: PathBuf,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// The server stops when this is dropped.
pub struct Corpus {
    pub browser: String,
    /// The server's URL. As a proxy, it refuses every other host.
    pub base: String,
    pub urls: Vec<String>,
    work: PathBuf,
    server: Child,
}

fn in_repository(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// Runs a command that must succeed.
pub fn must(command: &mut Command) -> String {
    let done = command.output().expect("the command starts");
    let output = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
    assert!(done.status.success(), "{command:?} failed:\n{output}");
    output
}

impl Corpus {
    pub fn serve(setup: Setup) -> Self {
        let (list, site, peers) =
            (in_repository(setup.list), setup.work.join("site"), setup.work.join("peers"));
        must(Command::new(in_repository("benches/corpus/fetch")).args([&list, &site]));
        fs::create_dir_all(&peers).unwrap();
        for file in fs::read_dir(in_repository("benches/peers")).unwrap().flatten() {
            fs::copy(file.path(), peers.join(file.file_name())).unwrap();
        }
        must(Command::new("npm").args(["install", "--silent"]).current_dir(peers));

        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let server = Command::new("node")
            .arg(in_repository("benches/corpus/serve.cjs"))
            .arg(site)
            .arg(port.to_string())
            .spawn();
        fs::copy(&list, setup.work.join("pages.tsv")).unwrap();
        let base = format!("http://127.0.0.1:{port}/");
        let rows = fs::read_to_string(&list).unwrap();
        let rows = rows
            .lines()
            .skip(1)
            .map(|row| row.split('\t').collect::<Vec<_>>())
            .filter(|row| !row[4].is_empty());
        let urls = rows.map(|row| format!("{base}{}/{}", row[2], row[4])).collect();
        let corpus = Self { browser: setup.browser, base, urls, work: setup.work, server: server.unwrap() };
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            thread::sleep(Duration::from_millis(20));
        }
        corpus
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.work.join(name)
    }

    pub fn webtest(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_webtest"));
        command.args(args).args(["--browser", &self.browser]).current_dir(&self.work);
        command
    }

    /// Freezes every page into the folder `frozen`.
    pub fn freeze(&self) -> Command {
        _ = fs::remove_dir_all(self.path("frozen"));
        let mut command = self.webtest(&["freeze", "-o", "frozen", "--proxy", &self.base]);
        command.args(&self.urls);
        command
    }

    /// One of the scripts in `benches/peers`.
    pub fn peer(&self, script: &str) -> Command {
        let mut command = Command::new("node");
        command.arg(script).current_dir(self.path("peers"));
        command
    }

    /// What the last run wrote with `--json run.json`.
    pub fn results(&self) -> Run {
        serde_json::from_slice(&fs::read(self.path("run.json")).unwrap()).unwrap()
    }
}

impl Drop for Corpus {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}
