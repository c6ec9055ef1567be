//! The whole path: freeze, replay offline, judge.

use std::{fs, process::Command, thread, time::Duration};

use webtest_format::{Flags, Source};
use webtest_results::Verdict;

use crate::support::{Bench, NEWEST, OLDEST, Reply, Site, firefox, page, replayed};

const ARTICLE: &str = "<h2>Title</h2><p id=lead style='width: 300px; padding: 4px; border: 2px solid'>Some words that are long enough to be broken over several lines.</p><p>More.</p>";

pub fn web_font() -> Reply {
    Reply::of("font/ttf", fs::read("/usr/share/fonts/truetype/dejavu/DejaVuSansMono-Bold.ttf").unwrap())
}

#[test]
fn a_moved_box_fails_and_is_named() {
    let (bench, result) = replayed(Site::of(ARTICLE));
    assert_eq!(result.baseline.unwrap().source, Source::Replayed);
    assert_eq!(bench.blames("#lead { margin-left: 30px !important }"), "#lead");
}

#[test]
fn the_probe_reads_the_box_model() {
    let (bench, _) = replayed(Site::of(ARTICLE));
    let snapshot = bench.snapshot(Source::Replayed);
    let index = snapshot.boxes.iter().position(|it| snapshot.str(it.id) == "lead").unwrap();
    let (lead, text) = (&snapshot.boxes[index], &snapshot.boxes[index + 1]);
    assert_eq!((lead.rect.x, lead.rect.width), (8.0, 312.0));
    assert!(lead.flags.has(Flags::UNIQUE_ID));
    let styles = ["margin", "border-width", "padding"].map(|name| snapshot.style_of(lead, name).unwrap());
    assert_eq!(styles, ["16px 0px", "2px", "4px"]);
    assert!(snapshot.fragments_of(text).len() > 1 && snapshot.str(text.text).starts_with("Some words"));
}

#[test]
fn an_https_page_replays_at_its_own_origin_and_never_reaches_it() {
    let other = Site::https(|_| Reply::script("show('second origin')"));
    let script = other.url("/lib.js").replace("localhost", "127.0.0.1");
    let site = Site::https(move |request| match request.path.as_str() {
        "/" => Reply::text("").status(302).header("Location", "/home"),
        "/home" => page(&format!(
            "<style>@font-face {{ font-family: Web; src: url(/font) }} body {{ font-family: Web }}</style>
            <script src='{script}'></script>
            <script type=module>
                show(location.href + ' ' + isSecureContext);
                show((await fetch('/gone')).status);
                show(await (await fetch('/echo', {{ method: 'POST', body: 'posted' }})).text());
            </script>"
        )),
        "/font" => web_font(),
        "/echo" => Reply::text(request.body.clone()),
        _ => Reply::not_found(),
    });
    let bench = Bench::new();
    bench.freeze(&site.url("/"), &[]).exits(2).says("--insecure");
    bench.freeze(&site.url("/"), &["--insecure"]).exits(0);
    assert_eq!(bench.text(), format!("second origin {} true 404 posted", site.url("/home")));
    assert!(bench.snapshot(Source::Replayed).web_fonts[0].loaded);

    assert_eq!(bench.passes().requests.exact, 6);
    // The recording's own requests, and none from its checking replays or from the run.
    assert_eq!((site.requests().len(), other.requests().len()), (5, 1));
}

#[test]
fn a_replayed_page_reaches_no_other_port() {
    let bystander = Site::http(|_| Reply::text("reached").header("Access-Control-Allow-Origin", "*"));
    let udp = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let (port, udp_port) = (bystander.port, udp.local_addr().unwrap().port());
    let (bench, _) = replayed(Site::of(&format!(
        "<p id=switch>Text</p><script>
        if (getComputedStyle(document.getElementById('switch')).float === 'left') {{
            for (const host of ['127.0.0.1', 'localhost']) {{
                const url = `http://${{host}}:{port}/`;
                fetch(url).catch(() => {{}});
                navigator.sendBeacon(url);
                new Image().src = url;
                new WebSocket(url.replace('http', 'ws'));
                new SharedWorker(URL.createObjectURL(new Blob([`new WebSocket('${{url.replace('http', 'ws')}}'); fetch('${{url}}')`])));
                document.body.insertAdjacentHTML('beforeend', `<link rel=preconnect href=${{url}}><iframe src=${{url}}></iframe>`);
            }}
            const peer = new RTCPeerConnection({{ iceServers: [{{ urls: 'stun:127.0.0.1:{udp_port}' }}] }});
            peer.createDataChannel('x');
            peer.setLocalDescription();
        }}</script>"
    )));
    bench.write("switch.css", "#switch { float: left }");
    let (_, result) = bench.run(&["--inject-css", "switch.css"]);
    assert!(result.requests.missing >= 4, "{result:#?}");
    assert!(result.notes.iter().any(|note| note.contains("missing from the archive")));
    assert!(bystander.requests().is_empty());
    udp.set_nonblocking(true).unwrap();
    assert!(udp.recv(&mut [0; 64]).is_err());
}

#[test]
fn a_page_frozen_in_one_version_passes_in_another() {
    for (old, new) in [(OLDEST, NEWEST), (NEWEST, OLDEST)] {
        let mut bench = Bench::new();
        bench.browser = firefox(old);
        bench.freeze(&Site::of(ARTICLE).url("/"), &[]).exits(0);
        bench.browser = firefox(new);
        assert!(bench.passes().browser.unwrap().version.starts_with(new));
    }
}

#[test]
fn the_environment_names_a_test_or_a_manifest() {
    let (bench, _) = replayed(Site::of(ARTICLE));
    let archive = fs::read(bench.path("page.webtest")).unwrap();
    let host = Site::http(move |request| match request.path.as_str() {
        "/suite/webtests.json" => Reply::text(r#"["a.webtest", "../b.webtest"]"#),
        "/suite/a.webtest" | "/b.webtest" => Reply::of("application/zip", archive.clone()),
        _ => Reply::not_found(),
    });
    let file = format!("file://{}", bench.path("page.webtest").display());
    for (name, value, count) in
        [("WEBTEST", file, 1), ("WEBTEST_MANIFEST", host.url("/suite/webtests.json"), 2)]
    {
        bench
            .finish(
                bench.command(&["run", "--json", "run.json", "--browser", &bench.browser]).env(name, value),
            )
            .exits(0);
        let verdicts: Vec<_> = bench.results("run.json").tests.iter().map(|it| it.verdict).collect();
        assert_eq!(verdicts, vec![Verdict::Pass; count]);
    }
}

#[test]
fn a_freeze_goes_through_the_proxy_that_the_environment_names() {
    let proxy = Site::http(|request| page(&format!("asked for {}", request.path)));
    let bench = Bench::new();
    let mut freeze =
        bench.command(&["freeze", "http://shop.test/", "-o", "page.webtest", "--browser", &bench.browser]);
    bench.finish(freeze.env("http_proxy", format!("http://127.0.0.1:{}", proxy.port))).exits(0);
    assert_eq!(bench.text(), "asked for http://shop.test/");
    assert_eq!(proxy.requests().len(), 1);
}

#[test]
fn a_preference_reaches_the_browser() {
    let (bench, _) = replayed(Site::of(ARTICLE));
    bench.run(&["--pref", "font.minimum-size.x-western=30"]).0.exits(1);
}

#[test]
fn a_page_that_cannot_be_frozen_says_why() {
    let site = Site::http(|request| match request.path.as_str() {
        "/blank" => page(""),
        "/file" => Reply::of("application/zip", "PK"),
        _ => page("Sorry").status(503),
    });
    let bench = Bench::new();
    bench.freeze(&site.url("/file"), &[]).exits(2).says("a download");
    bench.freeze(&site.url("/blank"), &[]).exits(1).says("blank");
    fs::remove_file(bench.path("page.webtest")).unwrap();
    bench.freeze(&site.url("/down"), &[]).exits(1).says("503");
    assert_eq!(bench.text(), "Sorry");
    let closed = site.url("/");
    drop(site);
    bench.freeze(&closed, &[]).exits(2).says("CONNECTION_REFUSED");
}

#[test]
fn an_interrupted_freeze_leaves_nothing() {
    let site = Site::http(|_| page("late").after(60_000));
    let bench = Bench::new();
    let mut freeze = bench
        .command(&["freeze", &site.url("/"), "-o", "page.webtest", "--browser", &bench.browser])
        .spawn()
        .unwrap();
    while site.requests().is_empty() {
        assert!(freeze.try_wait().unwrap().is_none());
        thread::sleep(Duration::from_millis(50));
    }
    assert!(Command::new("kill").args(["-INT", &freeze.id().to_string()]).status().unwrap().success());
    assert_eq!(freeze.wait().unwrap().code(), Some(130));
    bench.assert_clean();
    assert!(!bench.path("page.webtest").exists());
}
