//! Pages that Firefox has frozen, replayed through WebDriver.

mod remote;
mod servo;

use webtest_format::{Cookie, OriginStorage, Size, Source};
use webtest_results::Verdict;

use crate::support::{Bench, CHROMIUM, Reply, Site, page, pixel};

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
        "/gif" => Reply::of("image/gif", include_bytes!("../data/red-then-blue.gif")),
        "/png" => Reply::of("image/png", include_bytes!("../data/red-then-blue.png")),
        "/webp" => Reply::of("image/webp", include_bytes!("../data/red-then-blue.webp")),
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
