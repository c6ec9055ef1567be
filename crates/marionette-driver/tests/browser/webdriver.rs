//! Pages that Firefox has frozen, replayed through WebDriver.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicBool, Ordering},
};

use serde_json::json;
use webtest_format::{Cookie, OriginStorage, Size, Source};
use webtest_results::Verdict;

use crate::support::{Bench, CHROMIUM, Outcome, Reply, Site, page, pixel};

fn webkitgtk() -> String {
    format!("/usr/lib/{}-linux-gnu/webkit2gtk-4.1/MiniBrowser", std::env::consts::ARCH)
}

/// Freezes a site's front page in Firefox, and stops the site.
fn frozen(site: Site, flags: &[&str]) -> Bench {
    let bench = Bench::new();
    bench.freeze(&site.url("/"), &[flags, &["--insecure"]].concat()).exits(0);
    bench
}

#[test]
fn chromium_replays_traffic_time_and_workers_under_a_strict_policy() {
    const SCRIPT: &str = "
        const show = text => document.body.append(Object.assign(document.createElement('p'), {textContent: text}));
        const get = async url => (await fetch(url)).text();
        const wait = delay => new Promise(wake => setTimeout(wake, delay));
        show(`${document.compatMode} ${document.head.children.length} ${window.inline} ${navigator.userAgent.includes('Firefox')}`);
        show(await get('/data?nonce=' + crypto.randomUUID()));
        await wait(500);
        show(`timer at ${performance.now()}`);
        await new Promise(wake => new Worker('/worker.js').onmessage = ({ data }) => wake(show(data)));
        show(await get('https://localhost:1/').catch(error => error.name));
        await Promise.all(['slow', 'fast'].map(name => new Promise(onload => document.head.append(
            Object.assign(document.createElement('script'), { src: `/${name}.js`, onload })))));
        await Promise.all(['slow', 'fast'].map(name => new Promise(wake => {
            const xhr = Object.assign(new XMLHttpRequest(), { onload: () => wake(show(name)) });
            xhr.open('GET', `/${name}.js?again`);
            xhr.send();
        })));
        const broken = () => { throw new Error('replaced') };
        Element.prototype.getClientRects = Document.prototype.querySelectorAll = getComputedStyle = btoa = broken;
        document.adoptedStyleSheets = [new CSSStyleSheet()];
        document.adoptedStyleSheets[0].replaceSync('p { color: teal }');
        Document.prototype.querySelector = () => ({ wrapper: true });";
    let mut bench = frozen(
        Site::https(|request| {
            match request.path.as_str() {
            "/" => Reply::html(
                "<!doctype html><html><head><meta http-equiv=Content-Security-Policy content=\"script-src 'self'\">
                <script>inline = 1</script></head><body><script type=module src=/main.js></script>",
            )
            .header("Content-Security-Policy", "default-src 'none'; script-src 'self'; connect-src *"),
            "/main.js" => Reply::script(SCRIPT),
            "/worker.js" => Reply::script("setTimeout(() => postMessage('worker at ' + performance.now()), 700)"),
            "/slow.js" => Reply::script("document.body.append('slow')").after(500),
            "/fast.js" => Reply::script("document.body.append('fast')"),
            _ => Reply::text("data"),
        }
        }),
        &[],
    );
    let in_firefox = bench.text();
    assert!(
        in_firefox.starts_with("CSS1Compat 2 undefined true data timer at 600 worker at"),
        "{in_firefox}"
    );
    assert!(in_firefox.ends_with("TypeError fast slow fast slow"), "{in_firefox}");
    bench.move_to(CHROMIUM);
    assert_eq!(bench.text(), in_firefox);
}

#[test]
fn chromium_reads_and_restyles_frames_and_shadow_roots() {
    let foreign = Site::http(|_| page("<p id=foreign>Foreign</p>"));
    let front = format!(
        "<iframe src='{}'></iframe><iframe srcdoc='<p id=same>Same</p>'></iframe><iframe src=/old></iframe><div id=b></div>
        <script>b.attachShadow({{ mode: 'closed' }}).innerHTML = '<p id=closed>Closed</p>'</script>",
        foreign.url("/").replace("localhost", "127.0.0.1")
    );
    let site = Site::http(move |request| match request.path.as_str() {
        "/" => page(&front),
        _ => Reply::html(*b"<meta charset=Shift_JIS>\x93\xfa\x96\x7b"),
    });
    let mut bench = frozen(site, &[]);
    drop(foreign);
    bench.move_to(CHROMIUM);
    assert_eq!(bench.text(), "Foreign Same 日本 Closed");

    let ids = ["#closed", "#foreign", "#same"];
    let rules =
        ids.iter().zip(1..).map(|(id, n)| format!("{id} {{ position: relative; left: {}px }}", n * 5));
    bench.write("change.css", rules.collect::<String>());
    let (_, result) = bench.run(&["--inject-css", "change.css"]);
    let mut blamed: Vec<_> = result.causes.into_iter().map(|it| it.selector).collect();
    blamed.sort();
    assert_eq!((result.verdict, blamed), (Verdict::Fail, ids.map(String::from).into()));
}

#[test]
fn chromium_gets_the_recorded_environment_and_only_the_recorded_storage() {
    let mut bench = frozen(
        Site::of(
            "<style>html { overflow: scroll }</style><script>[
                innerWidth, document.documentElement.clientWidth, devicePixelRatio, new Date(0).getHours(),
                matchMedia('(prefers-color-scheme: dark) and (hover: hover)').matches, (1234.5).toLocaleString(),
                document.cookie, Object.keys(localStorage),
            ].forEach(show);
            localStorage.more = document.cookie = 'more=1'</script>",
        ),
        &["--viewport", "400x300"],
    );
    let mut archive = bench.archive();
    let (test, local) = (&mut archive.test, vec![("theme".into(), "dark".into())]);
    (test.environment.pixel_ratio, test.environment.dark) = (2.0, true);
    (test.environment.time_zone, test.environment.locale) = ("Asia/Tokyo".into(), "de-DE".into());
    let (name, value, domain, path) = ("seen".into(), "yes".into(), "localhost".into(), "/".into());
    test.storage.cookies.push(Cookie { name, value, domain, path, ..Cookie::default() });
    let origin = test.url.trim_end_matches('/').into();
    test.storage.origins.push(OriginStorage { origin, local, ..OriginStorage::default() });
    archive.save(&bench.path("page.webtest")).unwrap();

    // Making a baseline replays twice in one job, and what the first left behind would be unstable.
    assert_eq!(bench.move_to(CHROMIUM).notes, [""; 0]);
    assert_eq!(bench.text(), "400 388 2 9 true 1.234,5 seen=yes theme");
}

const TALL: &str = "<style>body { margin: 0 }</style>
    <header style='position: fixed; top: 0; width: 100%; height: 50px; background: red'></header>
    <div style='height: 100vh; background: blue'></div><div style='height: 4000px; background: lime'></div>
    <p id=last style='margin: 0; height: 20px; background: black'>The end</p>";

/// The screenshot of [`TALL`] has its header once, and a change at its end is blamed on the right element.
fn photographs_and_blames_in(browser: &str) -> Bench {
    let (site, mut bench) = (Site::of(TALL), Bench::new());
    bench.freeze(&site.url("/"), &["--viewport", "600x700"]).exits(0);
    let recorded = site.requests().len();
    bench.move_to(browser);
    assert_eq!(site.requests().len(), recorded, "a replay has gone around the proxy");
    assert_eq!(bench.snapshot(Source::Replayed).page, Size { width: 600, height: 4720 });
    let archive = bench.archive();
    let strips = archive.strips(&archive.test.baselines.last().unwrap().snapshots[0].screenshot).unwrap();
    let column =
        [(0, 25), (0, 699), (0, 700), (1, 25), (1, 623)].map(|(at, y)| pixel(&strips[at].png, 400, y));
    assert_eq!(column, [[255, 0, 0], [0, 0, 255], [0, 255, 0], [0, 255, 0], [0, 0, 0]]);
    assert_eq!(bench.blames("#last { margin-left: 9px !important }"), "#last");
    bench
}

#[test]
fn chromium_photographs_a_tall_page_and_blames_a_change() {
    photographs_and_blames_in(CHROMIUM);
}

#[test]
fn webkitgtk_photographs_a_tall_page_and_blames_a_change() {
    photographs_and_blames_in(&webkitgtk());
}

/// Each image turns from red to blue at once, if it plays.
fn shows_first_frames_in(browser: &str) {
    const SVG: &str =
        "<svg xmlns='http://www.w3.org/2000/svg' width='4' height='4'><rect width='4' height='4' fill='red'>";
    const NAMES: [&str; 5] = ["gif", "png", "webp", "smil", "css"];
    let svg = |rest| Reply::of("image/svg+xml", format!("{SVG}{rest}</svg>"));
    let site = Site::http(move |request| match request.path.as_str() {
        "/gif" => Reply::of("image/gif", include_bytes!("data/red-then-blue.gif")),
        "/png" => Reply::of("image/png", include_bytes!("data/red-then-blue.png")),
        "/webp" => Reply::of("image/webp", include_bytes!("data/red-then-blue.webp")),
        "/smil" => svg("<set attributeName='fill' to='blue' begin='0.02s'/></rect>"),
        "/css" => {
            svg("</rect><style>rect { animation: a 20ms both } @keyframes a { to { fill: blue } }</style>")
        }
        _ => {
            page(&NAMES.map(|it| format!("<img src=/{it} width=50 height=50 style='float: left'>")).concat())
        }
    });
    let mut bench = frozen(site, &[]);
    bench.move_to(browser);
    let archive = bench.archive();
    let strips = archive.strips(&archive.test.baselines.last().unwrap().snapshots[0].screenshot).unwrap();
    for (at, name) in NAMES.iter().enumerate() {
        assert_eq!(pixel(&strips[0].png, 33 + 50 * at, 33), [255, 0, 0], "{name}");
    }
}

#[test]
fn animated_images_show_their_first_frame() {
    shows_first_frames_in(CHROMIUM);
    shows_first_frames_in(&webkitgtk());
}

/// One box of five has another width outside Firefox.
const GECKO_ONLY: &str = "<style>div { width: 100px; height: 2000px; background: black }
    @supports (-moz-appearance: none) and (-moz-orient: inline) { #odd { width: 150px } }</style><div id=odd></div><div></div>";

#[test]
fn an_engine_is_compared_with_another_only_when_asked() {
    let mut bench = frozen(Site::of(GECKO_ONLY), &[]);
    bench.browser = CHROMIUM.into();
    bench.run(&[]).0.exits(2).says("no baseline for chromium");
    let (outcome, result) = bench.run(&["--baseline", "firefox"]);
    outcome.exits(1).says("80.0% of boxes agree");
    assert_eq!(Vec::from_iter(result.causes.iter().map(|it| &it.selector)), ["#odd"]);
    bench.run(&["--against", CHROMIUM]).0.exits(0);
}

#[test]
fn a_page_that_hangs_or_kills_chromium_says_so() {
    // V8 knows this function only with the flag below.
    let page =
        "<p>Text</p><script>eval('%AbortJS(\"on purpose\")')</script><script>while (window.chrome);</script>";
    let mut bench = frozen(Site::of(page), &[]);
    bench.browser = CHROMIUM.into();
    let verdict = |flags: [&str; 2]| bench.run(&[["--baseline", "firefox"], flags].concat()).1.verdict;
    assert_eq!(verdict(["--timeout", "2"]), Verdict::Timeout);
    assert_eq!(verdict(["--browser-arg", "--js-flags=--allow-natives-syntax"]), Verdict::Crash);
}

/// Steps use the mouse and the keyboard, resize the window, and go to another page and back.
fn takes_steps_in(browser: &str) {
    let site = Site::http(|request| {
        match request.path.as_str() {
        "/" => page(
            "<input><button>Add</button> <a href=/next>Next</a><script>
            const [field, button] = document.querySelectorAll('input, button');
            button.onclick = event => setTimeout(() => show(`${field.value} ${event.isTrusted} ${innerWidth}`), 500);
            </script>",
        ),
        _ => page("Elsewhere"),
    }
    });
    let mut bench = Bench::new();
    bench.write("steps", "click a\nback\nviewport 640x480\ntype \"milk\" into input\nclick button");
    bench.freeze(&site.url("/"), &["--steps", "steps"]).exits(0);
    bench.move_to(browser);
    assert_eq!(bench.text(), "milk Add Next milk true 640");
}

#[test]
fn chromium_takes_steps() {
    takes_steps_in(CHROMIUM);
}

/// A `chromedriver` that someone else has started.
struct Chromedriver(Child);

impl Chromedriver {
    fn start() -> (Self, u16) {
        let mut child = Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines().map_while(Result::ok);
        let port =
            lines.find_map(|line| line.split_once("successfully on port ")?.1.replace('.', "").parse().ok());
        (Self(child), port.unwrap())
    }
}

impl Drop for Chromedriver {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// Runs a command on `page.webtest` in the Chromium behind `url`.
fn remotely(bench: &Bench, url: &str, args: &[&str]) -> Outcome {
    bench.write(
        "chrome.json",
        r#"{"browserName": "chrome", "goog:chromeOptions": {"args": ["--no-sandbox"]}}"#,
    );
    bench.finish(bench.command(args).args([
        "page.webtest",
        "--capabilities",
        "chrome.json",
        "--webdriver",
        url,
    ]))
}

#[test]
fn a_browser_that_gives_no_screenshot_is_judged_by_its_boxes_and_never_by_pixels() {
    let bench = frozen(Site::of("<p id=text>Text</p>"), &[]);
    let (_driver, port) = Chromedriver::start();
    let blind = Site::http(move |request| {
        let refusal = json!({"value": {"error": "unable to capture screen", "message": "Not today."}});
        match request.path.ends_with("/screenshot") {
            true => Reply::of("application/json", refusal.to_string()).status(500),
            false => request.forward(port, &request.path),
        }
    });
    let webtest = |args: &[&str]| remotely(&bench, &blind.url("/"), args);
    webtest(&["accept"]).exits(0).says("no screenshot");
    webtest(&["run"]).exits(0);
    webtest(&["run", "--check", "pixels"]).exits(2).says("no data for the `pixels` check");
    bench.write("change.css", "#text { margin-left: 9px !important }");
    let changed = [
        "run",
        "--retries",
        "0",
        "--inject-css",
        "change.css",
        "--artifacts",
        "out",
        "--html",
        "report.html",
    ];
    webtest(&changed).exits(1).says("#text").says("Not today.");
}

#[test]
fn a_remote_session_that_is_lost_is_begun_again() {
    let bench = frozen(Site::of("<p>Text</p>"), &[]);
    let (_driver, port) = Chromedriver::start();
    // It stands for a Grid, whose node goes away once, as the page is being opened.
    let has_failed = AtomicBool::new(false);
    let grid = Site::http(move |request| {
        if request.path.ends_with("/url") && !has_failed.swap(true, Ordering::SeqCst) {
            let gone = json!({"value": {"error": "unknown error", "message": "java.net.ConnectException"}});
            return Reply::of("application/json", gone.to_string()).status(500);
        }
        request.forward(port, request.path.strip_prefix("/wd/hub").unwrap())
    });
    let run = ["run", "--retries", "0", "--json", "run.json", "--against", CHROMIUM];
    remotely(&bench, &grid.url("/wd/hub"), &run).exits(0);
    assert!(bench.results("run.json").tests[0].notes[0].contains("begun again"));
    assert_eq!(grid.requests().iter().filter(|it| it.method == "DELETE").count(), 2);
}

/// `scripts/servo` runs these.
mod servo {
    use webtest_format::Gap;

    use super::*;

    fn servo() -> String {
        std::env::var("WEBTEST_SERVO").expect("run scripts/servo")
    }

    #[test]
    #[ignore = "needs Servo"]
    fn photographs_a_tall_page_and_blames_a_change() {
        let result = photographs_and_blames_in(&servo()).passes();
        assert_eq!(result.browser.unwrap().gaps, [Gap::Text, Gap::Svg, Gap::Scrollbars]);
        assert!(result.notes[0].starts_with("Left out"), "{:?}", result.notes);
    }

    #[test]
    #[ignore = "needs Servo"]
    fn takes_steps() {
        takes_steps_in(&servo());
    }

    #[test]
    #[ignore = "needs Servo"]
    fn shows_first_frames() {
        shows_first_frames_in(&servo());
    }

    #[test]
    #[ignore = "needs Servo"]
    fn excuses_a_missing_font() {
        let mut bench = frozen(Site::of(crate::environment::IN_MONO), &[]);
        bench.move_to(&servo());
        crate::environment::excuses_a_missing_font(&bench);
    }

    #[test]
    #[ignore = "needs Servo"]
    fn ends_animations_as_they_start() {
        let site = Site::of(
            "<style>@keyframes fade { to { opacity: 0 } }</style>
            <div id=host></div><p id=late style='width: 10px; transition: width 20s'>Late</p><script>
            const [root, sheet] = [host.attachShadow({ mode: 'open' }), new CSSStyleSheet()];
            sheet.replaceSync(`@keyframes grow { to { width: 300px } } p { width: 100px }
                #endless { animation: grow 9s -2s infinite } #slow { animation: grow 30s forwards }`);
            root.adoptedStyleSheets = [sheet];
            root.innerHTML = '<p id=endless>Endless</p><p id=slow>Slow</p>';
            setTimeout(() => late.style.width = '500px', 1000);
            late.onanimationend = () => late.textContent = performance.now();
            setTimeout(() => late.style.animation = 'fade 1s', 2000);
            </script>",
        );
        let mut bench = frozen(site, &[]);
        assert!(bench.move_to(&servo()).notes.iter().any(|it| it.contains("animation")));
        let widths = ["endless", "slow", "late"].map(|id| bench.rect_of(id).width);
        assert_eq!((widths, bench.text().as_str()), ([100.0, 300.0, 500.0], "Endless Slow 2100"));
    }

    #[test]
    #[ignore = "needs Servo"]
    fn waits_for_a_late_web_font() {
        let site = Site::http(|request| {
            match request.path.as_str() {
            "/" => page(
                "<span id=word style='font: 10px Late, serif'>iiii</span><style id=faces></style><script>
                setTimeout(() => faces.textContent = '@font-face { font-family: Late; src: url(/font) }', 1000);
                setTimeout(() => show(word.offsetWidth), 1001)</script>",
            ),
            _ => crate::basics::web_font(),
        }
        });
        let mut bench = frozen(site, &[]);
        bench.move_to(&servo());
        assert_eq!(bench.text(), "iiii 24");
        assert!(bench.snapshot(Source::Replayed).web_fonts[0].loaded);
    }

    #[test]
    #[ignore = "needs Servo"]
    fn reads_a_page_whose_last_change_is_to_its_head() {
        let script = "setTimeout(() => document.head.append(document.createElement('script')), 1000)";
        let mut bench = frozen(Site::of(&format!("<p>Text</p><script>{script}</script>")), &[]);
        bench.move_to(&servo());
        assert_eq!(bench.text(), "Text");
    }

    #[test]
    #[ignore = "needs Servo"]
    fn is_compared_with_firefox_on_what_both_can_measure() {
        let page = format!(
            "{GECKO_ONLY}<svg width=9 height=9 style='display: block'><rect width=9 height=9 /></svg>"
        );
        let mut bench = frozen(Site::of(&page), &[]);
        bench.browser = servo();
        let (_, result) = bench.run(&["--baseline", "firefox"]);
        assert_eq!(Vec::from_iter(result.causes.iter().map(|it| &it.selector)), ["#odd"]);
        assert_eq!(result.agreement, Some(5.0 / 6.0));
    }

    #[test]
    #[ignore = "needs Servo"]
    fn a_panic_is_a_crash_that_costs_one_test() {
        let mut bench = frozen(Site::of("<p>Calm</p>"), &[]);
        bench.move_to(&servo());
        std::fs::rename(bench.path("page.webtest"), bench.path("calm.webtest")).unwrap();
        // The larger archive runs first.
        let text = "Many words. ".repeat(2000);
        let mut panics =
            frozen(Site::of(&format!("<script>self.ServoTestUtils?.panic()</script>{text}")), &[]);
        panics.move_to(&servo());
        std::fs::copy(panics.path("page.webtest"), bench.path("panics.webtest")).unwrap();

        let mut run = bench.command(&["run", "panics.webtest", "calm.webtest", "-j1", "--json", "run.json"]);
        run.args(["--browser", &servo(), "--pref", "dom_servo_helpers_enabled=true", "--artifacts", "out"]);
        bench.finish(&mut run).exits(1);
        let tests = bench.results("run.json").tests;
        assert_eq!([tests[0].verdict, tests[1].verdict], [Verdict::Crash, Verdict::Pass]);
        let log = bench.path("").join(tests[0].artifacts.as_ref().unwrap()).join("browser.log");
        assert!(std::fs::read_to_string(log).unwrap().contains("panicked at"));
    }
}
