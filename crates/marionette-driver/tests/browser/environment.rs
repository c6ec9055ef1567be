//! A replay has the environment of its recording, whatever the machine's is.

use webtest_format::{Cookie, Database, FontUse, ObjectStore, OriginStorage};
use webtest_results::Verdict;

use crate::support::{Bench, Reply, Site, page, replayed, replayed_in_both};

#[test]
fn the_recorded_environment_is_restored() {
    let site = Site::http(|request| {
        match request.path.as_str() {
        "/" => page(
            "<style>html { overflow: scroll }</style><img srcset='/1x 1x, /2x 2x'><script>onload = () => [
                document.images[0].currentSrc.slice(-2), innerWidth, document.documentElement.clientWidth,
                ...['prefers-color-scheme: dark', 'hover: hover'].map(query => matchMedia(`(${query})`).matches),
                new Date(0).getHours(), navigator.language, navigator.userAgent, (1234.5).toLocaleString(),
            ].forEach(show)</script>",
        ),
        _ => Reply::image(20, 20),
    }
    });
    let prefs = [
        "layout.css.devPixelsPerPx=\"2\"",
        "layout.css.prefers-color-scheme.content-override=0",
        "ui.primaryPointerCapabilities=1",
        "ui.useOverlayScrollbars=1",
        "intl.accept_languages=de-DE",
        "general.useragent.override=Odd/1.0",
    ];
    let bench = Bench::new();
    let mut freeze =
        bench.command(&["freeze", &site.url("/"), "-o", "page.webtest", "--viewport", "700x500"]);
    freeze.args(["--browser", &bench.browser]).args(prefs.iter().flat_map(|pref| ["--pref", pref]));
    bench.finish(freeze.env("TZ", "Asia/Tokyo").env("LC_ALL", "de_DE.UTF-8")).exits(0);
    drop(site);
    assert_eq!(bench.text(), "2x 700 700 true false 9 de-DE Odd/1.0 1.234,5");
    bench.passes();
}

#[test]
fn cookies_and_storage_are_there_before_the_load() {
    let (bench, _) = replayed(Site::of(
        "<script>
        show(`has ${document.cookie} ${localStorage.theme} ${sessionStorage.step}`);
        indexedDB.open('notes').onsuccess = ({ target: { result } }) => result.objectStoreNames.length &&
            (result.transaction('all').objectStore('all').get(1).onsuccess = ({ target }) => show(target.result.when.getTime()));
        </script>",
    ));
    let mut archive = bench.archive();
    let note = serde_json::json!({"when": {"$type": "Date", "value": 86400}});
    let store = ObjectStore { name: "all".into(), records: vec![(1.into(), note)], ..ObjectStore::default() };
    let (name, value, domain, path) = ("seen".into(), "yes".into(), "localhost".into(), "/".into());
    archive.test.storage.cookies.push(Cookie { name, value, domain, path, ..Cookie::default() });
    archive.test.storage.origins.push(OriginStorage {
        origin: archive.test.url.trim_end_matches('/').into(),
        local: vec![("theme".into(), "dark".into())],
        session: vec![("step".into(), "2".into())],
        databases: vec![Database { name: "notes".into(), version: 3, stores: vec![store] }],
    });
    archive.save(&bench.path("page.webtest")).unwrap();
    bench.finish(&mut bench.command(&["accept", "page.webtest", "--browser", &bench.browser])).exits(0);
    assert_eq!(bench.text(), "has seen=yes dark 2 86400");
}

#[test]
fn every_test_starts_with_clean_storage() {
    let (bench, _) = replayed(Site::of(
        "<script>show(`visits: ${localStorage.length} ${document.cookie}`); localStorage.a = 1; document.cookie = 'a=1'</script>",
    ));
    std::fs::copy(bench.path("page.webtest"), bench.path("twin.webtest")).unwrap();
    assert_eq!(bench.text(), "visits: 0");
    bench
        .finish(&mut bench.command(&[
            "run",
            ".",
            "--jobs",
            "1",
            "--retries",
            "0",
            "--browser",
            &bench.browser,
        ]))
        .exits(0);
}

pub const IN_MONO: &str =
    "<p style='float: left; font-family: \"DejaVu Sans Mono\", serif'>Words in a font that the next machine lacks</p>
    <div id=box style='width: 50px; height: 50px; background: black; position: absolute; top: 300px'></div>";

#[test]
fn a_missing_font_is_an_error_only_if_it_explains_everything() {
    replayed_in_both(Site::of(IN_MONO), excuses_a_missing_font);
}

/// For a test of [`IN_MONO`].
pub fn excuses_a_missing_font(bench: &Bench) {
    let fonts = &bench.archive().test.baselines[1].snapshots[0].fonts;
    assert!(
        matches!(&fonts[..], [FontUse { resolved, .. }] if resolved == &["DejaVu Sans Mono"]),
        "{fonts:?}"
    );

    let reject = "<selectfont><rejectfont><glob>*DejaVuSansMono*</glob></rejectfont></selectfont>";
    bench.write("fonts.conf", format!("<fontconfig><dir>/usr/share/fonts/truetype/dejavu</dir><cachedir prefix='xdg'>fonts</cachedir>{reject}</fontconfig>"));
    let verdict = |css: &str| {
        bench.write("change.css", css);
        let mut run =
            bench.command(&["run", "page.webtest", "--json", "run.json", "--inject-css", "change.css"]);
        let outcome = bench
            .finish(run.args(["--browser", &bench.browser]).env("FONTCONFIG_FILE", bench.path("fonts.conf")));
        (
            bench.results("run.json").tests[0].verdict,
            outcome.output.contains("lacks the font DejaVu Sans Mono"),
        )
    };
    assert_eq!(verdict(""), (Verdict::Error, true));
    assert_eq!(verdict("#box { margin-left: 9px }"), (Verdict::Fail, false));
}
