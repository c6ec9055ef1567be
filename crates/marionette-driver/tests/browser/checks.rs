//! The checks beside `layout`. Each catches a change that `layout` alone misses.

use serde_json::json;
use webtest_format::{Check, Source};
use webtest_results::{Finding, TestResult, Verdict};

use crate::support::{Bench, Everyday, Reply, Site, page};

/// A user stylesheet sets `--broken`, which stands for an engine that takes a script down another path.
const BREAK: &str = ":root { --broken: 1 }";
const SCRIPTED: &str = "
    <link rel=stylesheet href=/sheet.css>
    <h1 id=title>Title</h1><canvas id=chart width=40 height=40></canvas><p id=spinner>Wait</p>
    <ul id=menu hidden><li>One<li>Two</ul><div id=host></div><div id=advert></div>
    <video id=film src=/film.webm></video><input type=password value=hunter2>
    <iframe src='FRAME'></iframe>
    <script>
    const broken = getComputedStyle(document.body).getPropertyValue('--broken');
    console.log('ready', 1, {});
    const paint = chart.getContext('2d');
    paint.fillStyle = broken ? 'red' : 'green';
    paint.fillRect(0, 0, 9, 9);
    new OscillatorNode(new AudioContext(), { frequency: broken ? 220 : 440 }).start();
    spinner.animate({ outlineColor: ['red', 'blue'] }, { duration: broken ? 900 : 800, iterations: Infinity });
    const root = host.attachShadow({ mode: 'closed' });
    root.innerHTML = `<b class=${broken ? 'off' : 'on'}></b>`;
    root.adoptedStyleSheets = [new CSSStyleSheet()];
    root.adoptedStyleSheets[0].replaceSync('.on { cursor: help }');
    if (broken) {
        menu.firstChild.remove();
        advert.append(document.createElement('ins'));
        film.currentTime = 1.5;
        console.warn('no luck');
        setTimeout(() => null.length);
        Promise.reject(new Error('refused'));
        fetch('http://127.0.0.1:PORT/private').catch(() => {});
        Object.assign(new Image(), { src: 'data:,' });
    }
    </script>";
const FRAME: &str = "<i id=inner></i><script>
    if (getComputedStyle(inner).getPropertyValue('--broken')) console.error(inner.title = 'in a frame');
    </script>";

fn scripted() -> Bench {
    let other = Site::of(FRAME);
    let html = SCRIPTED.replace("FRAME", &other.url("/")).replace("PORT", &other.port.to_string());
    let site = Site::http(move |request| match &*request.path {
        "/" => page(&html).header("Content-Security-Policy", "img-src 'self'"),
        "/film.webm" => Reply::of("video/webm", include_bytes!("data/film.webm")),
        "/sheet.css" => Reply::of("text/css", "h1 { cursor: help }"),
        _ => Reply::not_found(),
    });
    let bench = Bench::new();
    bench.freeze(&site.url("/"), &[]).exits(0);
    bench
}

#[track_caller]
fn found<'a>(findings: &'a [Finding], check: Check, words: &str) -> &'a Finding {
    let finding = findings.iter().find(|it| it.check == check && it.sentence.contains(words));
    finding.unwrap_or_else(|| panic!("{check} has not found {words:?}: {findings:#?}"))
}

#[track_caller]
fn fails(bench: &Bench, flags: &[&str]) -> TestResult {
    let (outcome, result) = bench.run(flags);
    assert_eq!(result.verdict, Verdict::Fail, "{}", outcome.output);
    outcome.exits(1).says(result.sentences().next().unwrap());
    result
}

#[test]
fn markup_console_and_media_see_what_moves_no_box() {
    let bench = scripted();
    bench.run(&["--check", "all"]).0.exits(0);
    bench.write("break.css", BREAK);
    let flags =
        ["--inject-css", "break.css", "--check", "all", "--ignore", "#advert", "--html", "report.html"];
    let TestResult { causes, findings, .. } = fails(&bench, &flags);
    assert_eq!(causes, []);

    assert_eq!(
        found(&findings, Check::Markup, "`<li>` was removed").lines[1..],
        ["-   <li>", "-     \"One\""]
    );
    assert_eq!(found(&findings, Check::Markup, "<b ").lines, ["- <b class=\"on\">", "+ <b class=\"off\">"]);
    let framed = found(&findings, Check::Markup, "<i ");
    assert_eq!((framed.selector.as_deref(), framed.within.len()), (Some("#inner"), 1));
    assert_eq!(findings.iter().filter(|it| it.check == Check::Markup).count(), 3, "{findings:#?}");
    found(&findings, Check::Css, "`.on` no longer matches");
    for words in [
        "now logs `no luck`",
        "uncaught error: `TypeError",
        "rejection: `Error: refused`",
        "CORS or the network: `http://127.0.0.1",
        "policy: `img-src refused data",
        "logged error: `in a frame`",
    ] {
        found(&findings, Check::Console, words);
    }
    assert_eq!(found(&findings, Check::Media, "canvas#chart").selector.as_deref(), Some("#chart"));
    assert_eq!(found(&findings, Check::Media, "oscillator").lines, ["- 440 Hz", "+ 220 Hz"]);
    assert_eq!(found(&findings, Check::Media, "on p#spinner").lines, ["- duration 800", "+ duration 900"]);
    let film = &found(&findings, Check::Media, "video#film").lines;
    assert!(film.contains(&"+ paused at 1.5 s".into()) && film[3].starts_with("+ picture"), "{film:?}");

    let archive = bench.archive();
    let stored =
        &archive.test.baselines.iter().find(|it| it.source == Source::Replayed).unwrap().snapshots[0];
    let markup = archive.facts(stored.facts["markup"], usize::MAX).unwrap();
    assert_eq!(markup.iter().find(|it| it.key == "input").unwrap().value, "type=\"password\" value=\"•\"");

    let mut firefox = Everyday::start(&bench);
    let number = 1 + findings.iter().position(|it| it.sentence.contains("<b ")).unwrap();
    firefox.visit(&format!("file://{}#cause={number}", bench.path("report.html").display()));
    firefox.reads("A new unhandled rejection");
    assert_eq!(
        firefox.script("return document.querySelector('.diff ins').textContent"),
        "+ <b class=\"off\">"
    );
    drop(firefox);

    bench.write("break.css", format!("{BREAK} #title {{ height: 90px !important }}"));
    let result = fails(&bench, &["--inject-css", "break.css"]);
    assert_eq!((&*result.causes[0].selector, &result.findings[..]), ("#title", &[][..]));
    found(&result.hints, Check::Console, "uncaught error");
    assert!(!format!("{:?}", result.hints).contains("no luck"), "only errors are hints");
}

#[test]
fn css_names_what_a_build_no_longer_accepts() {
    let unused =
        String::from_iter((0..10_000).map(|n| format!(".unused{n} > a {{ scrollbar-color: red blue }}")));
    let site = Site::http(move |request| match &*request.path {
        "/" => page("<style>@import '/sheet.css'; p { -webkit-nonsense: 1 }</style><p class=lead>Text"),
        "/sheet.css" => {
            Reply::of("text/css", format!("{unused} @media screen {{ body {{ .lead {{ zoom: 1 }} }} }}"))
        }
        _ => Reply::not_found(),
    });
    let bench = Bench::new();
    bench.freeze(&site.url("/"), &[]).exits(0);
    let result = fails(&bench, &["--check", "layout,css", "--pref", "layout.css.zoom.enabled=false"]);
    assert_eq!(Vec::from_iter(result.sentences()), ["This build no longer accepts `zoom`."]);
    assert_eq!(result.findings[0].selector.as_deref(), Some("p.lead"));

    let mut archive = bench.archive();
    archive.test.baselines.iter_mut().for_each(|it| it.snapshots[0].facts.clear());
    archive.save(&bench.path("page.webtest")).unwrap();
    let (outcome, result) = bench.run(&["--check", "css"]);
    assert_eq!(result.verdict, Verdict::Error);
    outcome.says("no data for the `css` check");
}

#[test]
fn pixels_blame_a_box_anywhere_on_the_page_and_heed_fuzziness() {
    const TALL: &str = "<div style='height: 9000px'></div>
        <div id=far style='width: 10px; height: 10px; background: rgb(0 0 100)'></div>";
    let bench = Bench::new();
    bench.freeze(&Site::of(TALL).url("/"), &[]).exits(0);
    bench.write("paint.css", "#far { background: rgb(0 0 102) !important }");
    let entry = |name, mut settings: serde_json::Value| {
        (settings["path"], settings["name"]) = ("page.webtest".into(), json!(name));
        settings
    };
    let manifest = json!([
        entry("exact", json!({})),
        entry("layout", json!({"checks": ["layout"]})),
        entry("fuzzy", json!({"fuzzy": "maxDifference=0-2;totalPixels=0-100"})),
        entry("too many", json!({"fuzzy": "2;99"})),
        entry("too far", json!({"fuzzy": "1;100"})),
        entry("ignored", json!({"ignore": ["#far"]})),
    ]);
    bench.write("webtests.json", manifest.to_string());
    let mut command =
        bench.command(&["run", "webtests.json", "--check", "pixels", "--inject-css", "paint.css"]);
    command.args(["--retries", "0", "--jobs", "1", "--json", "run.json", "--browser", &bench.browser]);
    bench.finish(&mut command).exits(1).says("3 pages: `div` is painted differently");
    let tests = bench.results("run.json").tests;
    let failed = tests.iter().filter(|it| it.verdict != Verdict::Pass).map(|it| &*it.name);
    assert_eq!(Vec::from_iter(failed), ["exact", "too many", "too far"]);
    assert_eq!(
        Vec::from_iter(tests[0].sentences()),
        [
            "`#far` is painted differently, within 10 × 10 px at (8, 9008). In all 100 px differ, by up to 2 of 255."
        ]
    );
}

#[test]
fn what_differs_between_replays_is_excused_by_every_check() {
    // A blob's address is random, and no shim can seed it.
    const RESTLESS: &str = "<canvas id=noise width=64 height=8></canvas><p id=label>Text</p><script>
        const random = URL.createObjectURL(new Blob()).slice(-12);
        label.title = random;
        const paint = noise.getContext('2d');
        paint.fillStyle = `#${random.slice(0, 6)}`;
        paint.fillRect(parseInt(random[7], 16), 0, 9, 8);
        </script>";
    let bench = Bench::new();
    bench.freeze(&Site::of(RESTLESS).url("/"), &[]).exits(0);
    bench.run(&["--check", "all"]).0.exits(0).says("masked facts");
}
