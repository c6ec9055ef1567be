//! The extension as a person uses it, in a headed Firefox under Xvfb.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Child, Stdio},
};

use serde_json::json;
use webtest_format::Source;

use crate::support::{Bench, Everyday, NEWEST, OLDEST, Reply, Screen, Site, eventually, firefox, page};

const PAGE: &str = "moz-extension:";
/// A click makes `#box` grow.
const GROWING: &str =
    "<title>Growing</title><div id=box style='height: 50px; background: teal'></div><p>Below.</p>
    <script>onclick = () => box.style.height = '90px'</script>";

fn bench(version: &str) -> Bench {
    let mut bench = Bench::new();
    bench.browser = firefox(version);
    bench
}

/// Waits for a freeze that has been asked for, and keeps the file as `name`.
fn finish_freezing(firefox: &mut Everyday, bench: &Bench, name: &str) -> String {
    firefox.take_download(bench.path(name));
    firefox.turn_to(PAGE);
    firefox.reads("Frozen.")
}

/// Leaves a session in a cookie and in every kind of storage, and shows its front page only to those who have it.
fn members_only() -> Site {
    Site::http(|request| {
        match request.path.as_str() {
        "/login" => page(
            "<script>
                localStorage.theme = 'plum';
                sessionStorage.step = 'three';
                const opening = indexedDB.open('shop', 2);
                opening.onupgradeneeded = () => opening.result.createObjectStore('cart').put({ item: 'kettle', sizes: new Uint8Array([7]) }, 1);
                opening.onsuccess = () => { opening.result.close(); show('logged in'); };
            </script>",
        )
        .header("Set-Cookie", "session=9f8e7d6c5b4a39281706; HttpOnly")
        .header("Set-Cookie", "elsewhere=1; Path=/other"),
        "/" if request.headers.get("cookie").is_some_and(|it| it.contains("session=9f8e7d6c5b4a39281706")) => page(
            "<style>@media (1021.5px < width < 1022px) { body { margin: 40px } }</style><script>
                show(`${innerWidth} px`);
                show(`Welcome ${localStorage.theme} ${sessionStorage.step}`);
                indexedDB.open('shop').onsuccess = ({ target }) =>
                    target.result.transaction('cart').objectStore('cart').get(1).onsuccess =
                        ({ target }) => show(`${target.result.item} ${target.result.sizes[0]}`);
            </script>",
        ),
        _ => Reply::not_found(),
    }
    })
}

fn the_button_freezes_a_logged_in_page_at_125_percent(version: &str) {
    let (bench, site) = (bench(version), members_only());
    let mut firefox = Everyday::start(&bench);
    firefox.visit(&site.url("/login"));
    firefox.reads("logged in");
    firefox.visit(&site.url("/"));
    // This is 1,021.6 CSS pixels, and the page shows the fraction.
    firefox.call("WebDriver:SetWindowRect", json!({"width": 1277, "height": 900}));
    firefox.in_chrome(|firefox| firefox.script("FullZoom.setZoom(1.25)"));
    let loads = || site.requests().iter().filter(|request| request.path == "/").count();
    assert_eq!(loads(), 1, "nothing is loaded again before the person asks");

    firefox.press_toolbar_button();
    let said = finish_freezing(&mut firefox, &bench, "page.webtest");
    assert!(said.contains("webtest setup") && said.contains("unverified"), "{said}");
    firefox.call("WebDriver:Refresh", json!({}));
    firefox.reads("Drop a test here");
    assert_eq!(loads(), 2, "reloading the extension's page records nothing");
    drop((firefox, site));

    let (test, snapshot) = (bench.archive().test, bench.snapshot(Source::Live));
    assert_eq!(test.environment.pixel_ratio, 1.25);
    assert_ne!(test.environment.viewport_fraction[0], 0.0);
    for text in ["1022 px", "Welcome plum three", "kettle 7"] {
        assert!(snapshot.strings.iter().any(|it| it == text), "{:?}", snapshot.strings);
    }
    assert_eq!(Vec::from_iter(test.storage.cookies.iter().map(|it| it.name.as_str())), ["session"]);
    assert!(!format!("{test:?}").contains("9f8e7d6c5b4a39281706"));
    assert_eq!(bench.passes().baseline.unwrap().source, Source::Live);
}

fn with_no_driver_tests_are_viewed_and_compared(version: &str) {
    let bench = bench(version);
    let site = Site::http(|request| match request.path.as_str() {
        "/" if request.repeat < 2 => page(GROWING),
        "/" => page(&GROWING.replace("50px", "70px")),
        _ => Reply::not_found(),
    });
    let mut firefox = Everyday::start(&bench);
    firefox.visit(&site.url("/"));
    firefox.screen.focus("Growing");
    firefox.screen.press("alt+shift+z");
    finish_freezing(&mut firefox, &bench, "old.webtest");
    firefox.click("#tab");
    firefox.reads("Passed");
    firefox.turn_to("http:");
    firefox.script("document.body.click()");
    firefox.turn_to(PAGE);
    firefox.click("#tab");
    firefox.reads("#box grew from 50 to 90 px");

    firefox.click("#freeze");
    finish_freezing(&mut firefox, &bench, "new.webtest");
    firefox.call("WebDriver:CloseWindow", json!({}));
    firefox.screen.focus("Growing");
    firefox.screen.press("alt+shift+o");
    firefox.turn_to(PAGE);
    firefox.reads("webtest setup");
    firefox.choose_files("#open-file", &[bench.path("new.webtest"), bench.path("old.webtest")]);
    firefox.reads("#box grew from 50 to 70 px");
    firefox.choose_files("#open-file", &[bench.path("old.webtest")]);
    firefox.reads("Not compared");
    eventually("the screenshot", || {
        firefox.script("return document.images[0]?.naturalWidth").as_u64().filter(|it| *it > 0)
    });
    firefox.choose_files("#other-file", &[bench.path("new.webtest")]);
    firefox.reads("#box grew from 50 to 70 px");

    firefox.script(
        "const dataTransfer = new window.DataTransfer();
        dataTransfer.items.add(new window.File(['<p>Log in'], '<b>page.webtest'));
        document.body.dispatchEvent(new window.DragEvent('drop', { dataTransfer, bubbles: true }));",
    );
    firefox.reads("<b>page.webtest: this is an HTML page");
}

fn the_native_host_verifies_replays_and_opens_a_live_tab(version: &str) {
    // Noise does not compress, so the archive crosses in several pieces, both ways.
    let noise = Vec::from_iter((0..60_000u32).flat_map(|at| webtest_format::Digest::of(&at.to_le_bytes()).0));
    let site = Site::http(move |request| match request.path.as_str() {
        "/" => page(&format!(
            "{GROWING}<script>fetch('/noise').then(it => it.blob()).then(it => show(it.size))</script>"
        )),
        "/noise" => Reply::of("application/octet-stream", noise.clone()),
        _ => Reply::not_found(),
    });
    let bench = bench(version);
    bench.finish(&mut bench.command(&["setup"])).exits(0).says("Flatpak");
    let mut firefox = Everyday::start(&bench);
    firefox.visit(&site.url("/"));
    firefox.press_toolbar_button();
    let said = finish_freezing(&mut firefox, &bench, "page.webtest");
    assert!(said.contains("100% of the layout") && !said.contains("unverified"), "{said}");
    drop(site);
    let versions = Vec::from_iter(bench.archive().test.baselines.into_iter().map(|it| it.browser.version));
    assert!(versions.len() == 2 && versions.iter().all(|it| it.starts_with(version)), "{versions:?}");

    firefox.choose_files("#open-file", &[bench.path("page.webtest")]);
    assert!(firefox.reads("Replayed offline.").contains("Passed"));
    firefox.click("#inspect");
    firefox.reads("a window of its own");
    firefox.call("WebDriver:CloseWindow", json!({}));
    firefox.screen.focus("Passed: page.webtest");

    // The host and its browser end with the person's Firefox.
    drop(firefox);
    let is_profile = |entry: fs::DirEntry| entry.file_name().to_string_lossy().starts_with("webtest-");
    let left = || fs::read_dir(bench.path("profile")).unwrap().flatten().any(is_profile);
    eventually("the throwaway profile to go", || (!left()).then_some(()));
    bench.finish(&mut bench.command(&["setup", "--remove"])).exits(0);
    assert!(!bench.path("home/.mozilla/native-messaging-hosts/webtest.json").exists());
}

/// Ends a command that a failed test would leave running.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn open(bench: &Bench, screen: &Screen, args: &[&str]) -> Running {
    let mut command =
        bench.command(&["open", "--browser", &bench.browser, "--pref", "browser.warnOnQuit=false"]);
    Running(command.args(args).env("DISPLAY", &screen.display).stdout(Stdio::piped()).spawn().unwrap())
}

fn quit(bench: &Bench, screen: &Screen, running: &mut Running) {
    screen.press("ctrl+q");
    assert!(eventually("the command to end", || running.0.try_wait().unwrap()).success());
    bench.assert_clean();
}

fn open_keeps_a_live_tab_and_compares_it_again(version: &str) {
    let (bench, screen) = (bench(version), Screen::new());
    bench.freeze(&Site::of(GROWING).url("/"), &[]).exits(0);
    let mut running = open(&bench, &screen, &["page.webtest"]);
    screen.focus("Passed: page.webtest");
    screen.press("alt+9");
    screen.focus("Growing");
    screen.act(&["click", "1"]);
    screen.press("ctrl+Prior");
    screen.focus("Passed: page.webtest");
    screen.press("alt+shift+a");
    screen.focus("Failed: page.webtest");
    screen.press("alt+shift+r");
    screen.focus("Passed: page.webtest");
    quit(&bench, &screen, &mut running);
    let printed = BufReader::new(running.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(printed.filter(|line| line.contains("`#box` grew from 50 to 90 px")).count(), 1);
}

#[test]
fn open_with_no_test_shows_the_extensions_page() {
    let (bench, screen) = (Bench::new(), Screen::new());
    // Keeps the browser on the proxy that leads nowhere.
    let mut running = open(&bench, &screen, &["--pref", "network.proxy.type=1"]);
    screen.focus("webtest");
    quit(&bench, &screen, &mut running);
}

macro_rules! in_both_versions {
    ($($test:ident),* $(,)?) => {
        mod newest { $(#[test] fn $test() { super::$test(super::NEWEST) })* }
        mod oldest { $(#[test] fn $test() { super::$test(super::OLDEST) })* }
    };
}

in_both_versions! {
    the_button_freezes_a_logged_in_page_at_125_percent,
    with_no_driver_tests_are_viewed_and_compared,
    the_native_host_verifies_replays_and_opens_a_live_tab,
    open_keeps_a_live_tab_and_compares_it_again,
}
