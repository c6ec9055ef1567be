//! An X server of a test's own, with a keyboard and a mouse.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

/// Waits for `look` to find something.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(90), "waited in vain for {what}");
        thread::sleep(Duration::from_millis(100));
    }
}

pub struct Screen {
    server: Child,
    /// The value for `DISPLAY`.
    pub display: String,
}

impl Screen {
    pub fn new() -> Self {
        let mut xvfb = Command::new("Xvfb");
        xvfb.args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1600x1000x24"]);
        let mut server =
            xvfb.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("Xvfb is installed");
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { server, display: format!(":{number}") }
    }

    /// Runs `xdotool`, and gives what it printed.
    pub fn act(&self, args: &[&str]) -> String {
        let done = Command::new("xdotool").args(args).env("DISPLAY", &self.display).output();
        String::from_utf8(done.expect("xdotool is installed").stdout).unwrap()
    }

    /// Waits for a window whose title starts with `title`, and gives it the focus and the pointer.
    #[track_caller]
    pub fn focus(&self, title: &str) {
        // `search --name` reads a property that Firefox leaves out in some locales.
        let search = || {
            let windows = self.act(&["search", "--onlyvisible", "--class", "firefox"]);
            windows.lines().find(|it| self.act(&["getwindowname", it]).starts_with(title)).map(str::to_owned)
        };
        let window = eventually(&format!("a window called {title}"), search);
        self.act(&["windowraise", &window, "windowfocus", "--sync", &window]);
        self.act(&["mousemove", "--window", &window, "500", "500"]);
    }

    pub fn press(&self, keys: &str) {
        self.act(&["key", keys]);
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // Unlike `kill` on a `Child`, this lets the server remove its socket.
        _ = Command::new("kill").arg(self.server.id().to_string()).status();
        _ = self.server.wait();
    }
}
