//! `scripts/servo` runs these.

use webtest_format::{Gap, Source};
use webtest_results::Verdict;

use super::{GECKO_ONLY, frozen, photographs_and_blames_in, shows_first_frames_in, takes_steps_in};
use crate::{
    basics::web_font,
    environment::{self, IN_MONO},
    support::{Site, page},
};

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
    let mut bench = frozen(Site::of(IN_MONO), &[]);
    bench.move_to(&servo());
    environment::excuses_a_missing_font(&bench);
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
    let site = Site::http(|request| match request.path.as_str() {
        "/" => page(
            "<span id=word style='font: 10px Late, serif'>iiii</span><style id=faces></style><script>
            setTimeout(() => faces.textContent = '@font-face { font-family: Late; src: url(/font) }', 1000);
            setTimeout(() => show(word.offsetWidth), 1001)</script>",
        ),
        _ => web_font(),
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
    let page =
        format!("{GECKO_ONLY}<svg width=9 height=9 style='display: block'><rect width=9 height=9 /></svg>");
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
    let mut panics = frozen(Site::of(&format!("<script>self.ServoTestUtils?.panic()</script>{text}")), &[]);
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
