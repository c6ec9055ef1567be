//! Runs `webtest` in a scratch folder.

mod everyday;
mod screen;
mod site;

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;
use webtest_format::{Archive, Rect, Snapshot, Source};
use webtest_results::{Run, TestResult, Verdict};

pub use self::{
    everyday::Everyday,
    screen::{Screen, eventually},
    site::{Reply, Request, Site},
};

/// The newest Firefox that `scripts/test` installs, and the oldest that is supported.
pub const NEWEST: &str = "157";
pub const OLDEST: &str = "128";

pub const CHROMIUM: &str = "chromium";

pub fn firefox(version: &str) -> String {
    let usual = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.browsers");
    let path = env::var_os("WEBTEST_BROWSERS").map_or(usual, PathBuf::from).join(version).join("firefox");
    assert!(path.exists(), "Firefox {version} is not at {}: run scripts/test", path.display());
    path.to_str().unwrap().into()
}

pub struct Outcome {
    pub status: i32,
    /// Standard output, then standard error.
    pub output: String,
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}", self.output);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.output.contains(text), "{text:?} is not in:\n{}", self.output);
        self
    }
}

/// A working folder, with a home and a temporary folder of its own, and the Firefox to use there.
pub struct Bench {
    folder: TempDir,
    pub browser: String,
}

impl Bench {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        for name in ["home", "tmp"] {
            fs::create_dir(folder.path().join(name)).unwrap();
        }
        Self { folder, browser: firefox(&env::var("WEBTEST_VERSION").unwrap_or(NEWEST.into())) }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_webtest"));
        self.confine(command.args(args));
        command
    }

    /// Gives a program this bench's folders, and no proxy.
    pub fn confine<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.current_dir(self.path("")).env("HOME", self.path("home")).env_remove("XDG_CONFIG_HOME");
        // Firefox starts much sooner with its compiled scripts at hand, so all tests share those.
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
        command.env("TMPDIR", self.path("tmp")).env("XDG_CACHE_HOME", cache);
        for name in ["http_proxy", "https_proxy", "all_proxy", "no_proxy"] {
            command.env_remove(name).env_remove(name.to_uppercase());
        }
        command
    }

    /// Runs a command to its end, and checks that it has left nothing behind.
    #[track_caller]
    pub fn finish(&self, command: &mut Command) -> Outcome {
        let done = command.output().unwrap();
        self.assert_clean();
        let output = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
        Outcome { status: done.status.code().unwrap_or(-1), output }
    }

    /// The ids of the processes that were started from here.
    pub fn processes(&self) -> Vec<u32> {
        let mark = self.path("tmp").to_str().unwrap().to_owned();
        let ours = |id: &u32| {
            fs::read(format!("/proc/{id}/environ"))
                .is_ok_and(|it| String::from_utf8_lossy(&it).contains(&mark))
        };
        let ids =
            fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        ids.filter(ours).collect()
    }

    #[track_caller]
    pub fn assert_no_processes(&self) {
        // A killed process takes a moment to go.
        let gone = (0..100).any(|_| {
            let gone = self.processes().is_empty();
            std::thread::sleep(std::time::Duration::from_millis(if gone { 0 } else { 50 }));
            gone
        });
        assert!(gone, "processes were left: {:?}", self.processes());
    }

    #[track_caller]
    pub fn assert_clean(&self) {
        self.assert_no_processes();
        let files: Vec<_> = fs::read_dir(self.path("tmp")).unwrap().collect();
        assert!(files.is_empty(), "temporary files were left: {files:?}");
    }

    /// Freezes into `page.webtest`.
    #[track_caller]
    pub fn freeze(&self, url: &str, flags: &[&str]) -> Outcome {
        self.finish(
            self.command(&["freeze", url, "-o", "page.webtest", "--browser", &self.browser]).args(flags),
        )
    }

    /// Runs `page.webtest` with no retry.
    #[track_caller]
    pub fn run(&self, flags: &[&str]) -> (Outcome, TestResult) {
        let args =
            ["run", "page.webtest", "--retries", "0", "--json", "run.json", "--browser", &self.browser];
        let outcome = self.finish(self.command(&args).args(flags));
        let result = self.results("run.json").tests.remove(0);
        (outcome, result)
    }

    #[track_caller]
    pub fn passes(&self) -> TestResult {
        let (outcome, result) = self.run(&[]);
        assert_eq!((outcome.status, result.verdict), (0, Verdict::Pass), "{}", outcome.output);
        assert_eq!((result.unstable, result.requests.missing), (0, 0), "{result:#?}");
        result
    }

    /// Goes on in another browser, whose baseline takes the place of the replayed one, and sees the test pass.
    #[track_caller]
    pub fn move_to(&mut self, browser: &str) -> TestResult {
        let mut archive = self.archive();
        archive.test.baselines.retain(|it| it.source == Source::Live);
        archive.save(&self.path("page.webtest")).unwrap();
        self.browser = browser.into();
        self.finish(&mut self.command(&["accept", "page.webtest", "--browser", browser])).exits(0);
        self.passes()
    }

    /// Sees the test pass in the browser that `WEBTEST_REPLAY_IN` names, else in Firefox.
    #[track_caller]
    pub fn replays(&mut self) -> TestResult {
        match env::var("WEBTEST_REPLAY_IN") {
            Ok(browser) => self.move_to(&browser),
            Err(_) => self.passes(),
        }
    }

    /// The selector of the first cause of the failure that a stylesheet brings about.
    #[track_caller]
    pub fn blames(&self, css: &str) -> String {
        self.write("change.css", css);
        let (outcome, result) = self.run(&["--inject-css", "change.css"]);
        assert_eq!(result.verdict, Verdict::Fail, "{}", outcome.output);
        outcome.exits(1).says(&result.causes[0].selector);
        result.causes[0].selector.clone()
    }

    pub fn results(&self, name: &str) -> Run {
        serde_json::from_slice(&fs::read(self.path(name)).unwrap()).unwrap()
    }

    pub fn archive(&self) -> Archive {
        Archive::open(&self.path("page.webtest")).unwrap()
    }

    pub fn snapshot(&self, source: Source) -> Snapshot {
        let archive = self.archive();
        let baseline = archive.test.baselines.iter().find(|it| it.source == source).unwrap();
        archive.snapshot(baseline.snapshots[0].boxes).unwrap()
    }

    pub fn rect_of(&self, id: &str) -> Rect {
        let snapshot = self.snapshot(Source::Replayed);
        snapshot.boxes.iter().find(|it| snapshot.str(it.id) == id).unwrap().rect
    }

    /// All that the replayed page says, with a space between text nodes.
    pub fn text(&self) -> String {
        self.text_of(Source::Replayed)
    }

    pub fn text_of(&self, source: Source) -> String {
        let snapshot = self.snapshot(source);
        let texts = snapshot.boxes.iter().filter(|it| it.text != 0).map(|it| snapshot.str(it.text));
        texts.collect::<Vec<_>>().join(" ")
    }
}

/// Freezes a site's front page, stops the site, and sees that it [replays](Bench::replays).
#[track_caller]
pub fn replayed(site: Site) -> (Bench, TestResult) {
    let mut bench = Bench::new();
    bench.freeze(&site.url("/"), &["--insecure"]).exits(0);
    drop(site);
    let result = bench.replays();
    (bench, result)
}

/// The same for a page that is hard for WebDriver in a way of its own: it is checked in Chromium as well.
#[track_caller]
pub fn replayed_in_both(site: Site, check: impl Fn(&Bench)) {
    let (mut bench, _) = replayed(site);
    check(&bench);
    bench.move_to(CHROMIUM);
    check(&bench);
}

/// A page whose script can `show(text)` a line.
pub fn page(body: &str) -> Reply {
    const SHOW: &str = "const show = text => document.body.append(Object.assign(document.createElement('p'), {textContent: text}));";
    Reply::html(format!("<!doctype html><meta charset=utf-8><body><script>{SHOW}</script>{body}"))
}

pub fn pixel(png: &[u8], x: usize, y: usize) -> [u8; 3] {
    let mut decoder = png::Decoder::new(std::io::Cursor::new(png));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut pixels).unwrap();
    pixels[y * frame.line_size + x * frame.color_type.samples()..][..3].try_into().unwrap()
}
