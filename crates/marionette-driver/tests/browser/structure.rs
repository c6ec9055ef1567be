//! Pages whose boxes are hard to reach.

use webtest_format::{Size, Source};
use webtest_results::Verdict;

use crate::support::{Bench, Reply, Site, page, pixel, replayed, replayed_in_both};

#[test]
fn a_hero_keeps_the_viewports_height_and_a_sticky_header_shows_once() {
    let site = Site::of(
        "<style>body { margin: 0 }</style><header style='position: sticky; top: 0; height: 50px; background: red'></header>
        <div id=hero style='height: 100vh; background: blue'></div><div style='height: 6000px; background: lime'></div>",
    );
    let bench = Bench::new();
    bench.freeze(&site.url("/"), &["--viewport", "500x400"]).exits(0);
    bench.passes();
    assert_eq!(bench.snapshot(Source::Replayed).page, Size { width: 500, height: 6450 });
    let archive = bench.archive();
    let strips = archive.strips(&archive.test.baselines[1].snapshots[0].screenshot).unwrap();
    let column = [(0, 25), (0, 449), (0, 450), (1, 25)].map(|(strip, y)| pixel(&strips[strip].png, 100, y));
    assert_eq!(column, [[255, 0, 0], [0, 0, 255], [0, 255, 0], [0, 255, 0]]);
}

#[test]
fn a_change_at_the_bottom_of_a_very_tall_page_is_found_and_shown() {
    let site = Site::of("<div style='height: 299900px'></div><p id=last>The end</p>");
    let bench = Bench::new();
    bench.freeze(&site.url("/"), &["--viewport", "300x400"]).exits(0);
    bench.write("change.css", "#last { padding-left: 2px }");
    let (_, result) = bench.run(&["--inject-css", "change.css", "--artifacts", "artifacts"]);
    assert_eq!(result.causes[0].selector, "#last");
    let top = (result.causes[0].after.as_ref().unwrap().rect.y as u32 / 4096 * 4096).to_string();
    let files = walkdir::WalkDir::new(bench.path("artifacts")).into_iter().flatten();
    assert!(files.filter(|file| file.file_name().to_string_lossy().contains(&top)).count() >= 2);
}

#[test]
fn boxes_in_frames_and_shadow_roots_are_compared() {
    let inner = Site::http(|_| page("<p id=deepest>Deepest</p>"));
    let deepest = inner.url("/");
    let foreign =
        Site::http(move |_| page(&format!("<p id=foreign>Foreign</p><iframe src='{deepest}'></iframe>")));
    let (bench, _) = replayed(Site::of(&format!(
        "<iframe height=300 src='{}'></iframe><iframe srcdoc='<p id=same>Same</p>'></iframe>
        <div id=a><b id=slotted>Slotted</b></div><div id=b></div><script>
        a.attachShadow({{ mode: 'open' }}).innerHTML = '<p id=open>Open</p><slot></slot>';
        b.attachShadow({{ mode: 'closed' }}).innerHTML = '<p id=closed>Closed</p>';
        </script>",
        foreign.url("/").replace("localhost", "127.0.0.1")
    )));
    drop((inner, foreign));
    assert_eq!(bench.text(), "Foreign Deepest Same Open Slotted Closed");
    let ids = ["#closed", "#deepest", "#foreign", "#open", "#same", "#slotted"];
    let rules =
        ids.iter().zip(1..).map(|(id, n)| format!("{id} {{ position: relative; left: {}px }}", n * 5));
    bench.write("change.css", rules.collect::<String>());
    let mut blamed: Vec<_> =
        bench.run(&["--inject-css", "change.css"]).1.causes.into_iter().map(|it| it.selector).collect();
    blamed.sort();
    assert_eq!(blamed, ids);
}

#[test]
fn a_page_that_replaces_built_ins_is_read_all_the_same() {
    let site = Site::of(
        "<p id=text>Text</p><script>
        setTimeout(() => show('timer'), 500);
        const broken = () => { throw new Error('replaced') };
        Element.prototype.getClientRects = Document.prototype.querySelectorAll = Array.from = JSON.stringify = getComputedStyle = broken;
        Promise = MessageChannel = CustomEvent = EventTarget.prototype.dispatchEvent = broken;
        </script>",
    );
    replayed_in_both(site, |bench| assert_eq!(bench.text(), "Text timer"));
}

#[test]
fn a_written_frame_loads_before_time_moves() {
    let (bench, _) = replayed(Site::http(|request| {
        match request.path.as_str() {
        "/" => page(
            "<script>setTimeout(() => {
                const { contentDocument: inner } = document.body.appendChild(document.createElement('iframe'));
                inner.open();
                inner.write('<body><script src=/slow.js><\\/script>');
                inner.close();
            }, 100)</script>",
        ),
        _ => Reply::script("document.body.append('written at ' + performance.now())").after(500),
    }
    }));
    assert_eq!(bench.text(), "written at 200");
}

#[test]
fn a_frame_with_an_empty_address_is_not_waited_for() {
    let script =
        "setTimeout(() => document.body.insertAdjacentHTML('beforeend', '<iframe src></iframe>'), 100)";
    replayed_in_both(Site::of(&format!("<script>{script}</script>")), |bench| {
        let notes = bench.results("run.json").tests.remove(0).notes;
        assert!(!notes.concat().contains("never went quiet"), "{notes:?}");
    });
}

#[test]
fn ignored_elements_may_change() {
    let site = Site::of("<div class=advert style='height: 40px'><p>Buy</p></div><p id=story>Story</p>");
    let mut bench = Bench::new();
    bench.freeze(&site.url("/"), &["--ignore", "p:::"]).exits(2).says("not a valid selector");
    bench.freeze(&site.url("/"), &["--ignore", ".advert"]).exits(0);
    bench.replays();
    bench.write("change.css", ".advert p { margin-left: 40px }");
    assert_eq!(bench.run(&["--inject-css", "change.css"]).1.verdict, Verdict::Pass);
    assert_eq!(bench.blames("#story { margin-left: 40px }"), "#story");
}

#[test]
fn a_page_that_does_not_come_back_is_kept_and_explained() {
    let site = Site::http(|request| {
        match request.path.as_str() {
        "/" => page(
            "<script type=module>
            const name = [...crypto.getRandomValues(new Uint8Array(9))].map(byte => 'abcdefghij'[byte % 10]).join('');
            document.body.innerHTML = await (await fetch(`/${name}.html`)).text() || 'Nothing';
            </script>",
        ),
        _ => Reply::html("<ul id=list><li>One<li>Two<li>Three</ul>"),
    }
    });
    let bench = Bench::new();
    bench.freeze(&site.url("/"), &[]).exits(1).says("#list").says("missing from the archive");
    assert_eq!(bench.text(), "Nothing");
}
