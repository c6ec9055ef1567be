//! Interactions, and several snapshots in one test.

use serde_json::json;
use webtest_format::{Action, Source};
use webtest_results::Verdict;

use crate::support::{Bench, Everyday, NEWEST, OLDEST, Reply, Site, firefox, page};

/// A to-do list that heeds only real input, and asks its server about each item.
const TODOS: &str = "<title>To do</title>
    <style>li .drop { display: none } li:hover .drop { display: inline } .active li:has(:checked) { display: none }</style>
    <input id=new><ul></ul><a href=#active>Active</a> <a href=/about>About</a>
    <script>
        const list = document.querySelector('ul');
        document.querySelector('#new').onkeydown = async ({ key, target, isTrusted }) => {
            if (key !== 'Enter' || !isTrusted) return;
            const body = target.value;
            target.value = '';
            const text = await (await fetch('/add', { method: 'POST', body })).text();
            list.insertAdjacentHTML('beforeend', `<li><input type=checkbox>${text} <button class=drop>x</button>`);
        };
        list.onclick = ({ target, isTrusted }) => { if (isTrusted && target.matches('.drop')) target.parentNode.remove() };
        onhashchange = () => list.className = location.hash.slice(1);
    </script>";

fn todos() -> Site {
    Site::http(|request| match request.path.as_str() {
        "/" => page(TODOS),
        "/add" => Reply::text(String::from_utf8_lossy(&request.body).to_uppercase()).after(50),
        _ => page("About this list.").after(200),
    })
}

/// Each snapshot's name, and all that it says.
fn texts(bench: &Bench, source: Source) -> Vec<String> {
    let archive = bench.archive();
    let baseline = archive.test.baselines.iter().find(|it| it.source == source).unwrap();
    let text = |stored: &webtest_format::StoredSnapshot| {
        let snapshot = archive.snapshot(stored.boxes).unwrap();
        let texts = snapshot.boxes.iter().filter(|it| snapshot.str(it.tag) == "#text");
        format!("{}: {}", stored.name, Vec::from_iter(texts.map(|it| snapshot.str(it.text))).join(" "))
    };
    baseline.snapshots.iter().map(text).collect()
}

fn frozen_with(site: Site, script: &str, flags: &[&str]) -> Bench {
    let bench = Bench::new();
    bench.write("steps.txt", script);
    bench
        .freeze(&site.url("/"), &[&["--steps", "steps.txt"], flags].concat())
        .exits(0)
        .says("fidelity 100.0%");
    bench
}

#[test]
fn a_script_adds_completes_and_filters_items() {
    let script = "type \"milk\" into #new\npress Enter\ntype \"tea\\n\" into #new\ntype \"jam\\n\" into #new\nsnapshot added
        hover li:nth-child(3)\nclick li:nth-child(3) .drop\nclick li input\nclick a[href='#active']\nsnapshot filtered
        click a[href='/about']\nsnapshot away\nback\nsnapshot back";
    let mut bench = frozen_with(todos(), script, &[]);
    assert_eq!(
        texts(&bench, Source::Replayed),
        [
            "added: MILK TEA JAM Active About",
            "filtered: TEA Active About",
            "away: About this list.",
            "back: Active About"
        ]
    );
    assert_eq!(bench.passes().snapshots.len(), 4);

    bench.write("change.css", ".active li { padding-top: 9px } a[href='/about'] { display: none }");
    let (outcome, result) = bench.run(&["--inject-css", "change.css"]);
    outcome.exits(1).says("the step `click a[href='/about']` failed: no such element is shown");
    assert_eq!(result.verdict, Verdict::Fail);
    assert_eq!(Vec::from_iter(result.snapshots.iter().map(|it| it.failure.is_some())), [true, true]);

    bench.browser = firefox(OLDEST);
    bench.finish(&mut bench.command(&["accept", "page.webtest", "--browser", &bench.browser])).exits(0);
    assert_eq!(texts(&bench, Source::Replayed)[1], "filtered: TEA Active About");
}

#[test]
fn steps_reach_into_frames_and_shadow_roots_and_far_down() {
    let site = Site::http(|request| {
        match request.path.as_str() {
        "/frame" => page("<div style='height: 900px'></div><b ondblclick=\"show('twice')\">In</b>"),
        _ => page(
            "<select onchange='show(value)'><option>S<option value=l>Large</select><div style='height: 3000px'></div>
            <iframe src=/frame style='border: 9px solid; padding: 20px'></iframe><p id=host></p><script>
                host.attachShadow({ mode: 'open' }).innerHTML = '<i>Go</i>';
                host.onclick = ({ detail }) => setTimeout(show, 2500, `late${detail}`);
            </script>",
        ),
    }
    });
    let script = "select \"Large\" in select\ndouble-click iframe >>> b\nclick #host >>> i\nclick #host >>> i\nwait 2s";
    let bench = frozen_with(site, script, &[]);
    assert!(bench.text().ends_with("In twice Go l late1 late1"), "{}", bench.text());
}

#[test]
fn a_covered_element_is_not_clicked() {
    let (bench, site) =
        (Bench::new(), Site::of("<button>Buy</button><div id=veil style='position: fixed; inset: 0'>"));
    bench.write("steps.txt", "click button");
    bench.freeze(&site.url("/"), &["--steps", "steps.txt"]).exits(1).says("covered by #veil");
    assert!(!bench.path("page.webtest").exists());
}

#[test]
fn a_typed_password_is_not_stored_even_with_the_other_secrets() {
    let site = Site::http(|request| match request.body.as_slice() {
        b"" => page(
            "<form method=post action=/in><input name=who><input name=pw type=password><button>In</button></form>",
        ),
        b"who=ann&pw=otter" => page("Welcome."),
        _ => page("Wrong."),
    });
    let script = "type \"ann\" into [name=who]\ntype \"otter\\n\" into [name=pw]";
    let bench = frozen_with(site, script, &["--keep-secrets"]);
    assert_eq!(bench.text(), "Welcome.");
    let archive = bench.archive();
    let blobs = archive
        .test
        .digests()
        .map(|digest| String::from_utf8_lossy(&archive.blob(digest).unwrap()).into_owned());
    let all = format!("{:?}{}", archive.test, String::from_iter(blobs));
    assert!(!all.contains("otter") && all.contains("who=ann"));
}

#[test]
fn each_viewport_gets_a_snapshot_of_its_own_load() {
    let bench = Bench::new();
    let site = Site::of("<script>show(`${innerWidth} by ${innerHeight}`)</script>");
    bench.freeze(&site.url("/"), &["--viewport", "900x600", "--viewport", "375x667"]).exits(0);
    drop(site);
    assert_eq!(texts(&bench, Source::Replayed), ["900x600: 900 by 600", "375x667: 375 by 667"]);
    bench.write("narrow.css", "@media (width < 400px) { p { padding: 9px } }");
    let (outcome, result) = bench.run(&["--inject-css", "narrow.css"]);
    outcome.exits(1).says("375x667");
    assert_eq!(Vec::from_iter(result.snapshots.iter().map(|it| it.failure.is_some())), [false, true]);
}

#[test]
fn the_mouse_of_one_test_is_not_over_the_next() {
    let site = || Site::of("<style>div { height: 600px } div:hover { height: 650px }</style><div>Here</div>");
    let bench = frozen_with(site(), "snapshot before\nhover div\nsnapshot over", &[]);
    let archive = bench.archive();
    let heights = archive.test.baselines.iter().flat_map(|it| &it.snapshots).map(|stored| {
        let snapshot = archive.snapshot(stored.boxes).unwrap();
        snapshot.boxes.iter().find(|it| snapshot.str(it.tag) == "div").unwrap().rect.height
    });
    assert_eq!(Vec::from_iter(heights), [600.0, 650.0, 600.0, 650.0]);
}

#[test]
fn a_person_records_steps_in_the_extension() {
    let (mut bench, site) = (Bench::new(), todos());
    bench.browser = firefox(NEWEST);
    let mut person = Everyday::start(&bench);
    person.visit(&site.url("/"));
    person.screen.focus("To do");
    person.screen.press("alt+shift+o");
    person.turn_to("moz-extension:");
    person.reads("Record interactions");
    person.click("#interact");
    person.reads("Recording.");
    person.turn_to("http:");
    person.call("WebDriver:CloseWindow", json!({}));
    person.turn_to("http:");
    person.type_into("#new", "milk\u{e006}");
    person.reads("MILK");
    person.click("li input");
    person.press_toolbar_button();
    person.wait_for_badge("1");
    person.click("a[href='/about']");
    person.reads("About this list.");
    person.press_toolbar_button();
    person.wait_for_badge("2");
    person.turn_to("moz-extension:");
    let tab = person.call("WebDriver:GetWindowHandle", json!({}));
    person.call("WebDriver:SwitchToWindow", json!({"handle": tab}));
    person.type_into(".name", "done");
    person.click("#finish");
    person.take_download(bench.path("page.webtest"));
    drop((person, site));

    let steps = bench.archive().test.steps.into_iter().map(|step| step.action);
    let steps = steps.filter(|action| !matches!(action, Action::Wait | Action::Hover { .. }));
    assert_eq!(
        Vec::from_iter(steps.map(|action| action.to_string())),
        [
            "type into #new",
            "press Enter",
            "click li > input:nth-child(1)",
            "snapshot done",
            "click body > a:nth-child(7)",
            "snapshot 2"
        ]
    );
    bench.finish(&mut bench.command(&["accept", "page.webtest", "--browser", &bench.browser])).exits(0);
    for source in [Source::Live, Source::Replayed] {
        assert_eq!(texts(&bench, source), ["done: MILK x Active About", "2: About this list."]);
    }
}
