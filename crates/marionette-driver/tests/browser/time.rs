//! Pages that depend on clocks, randomness and frames.

use webtest_format::{Archive, Source};

use crate::{
    basics::web_font,
    support::{Bench, Reply, Site, page, replayed, replayed_in_both},
};

#[test]
fn every_clock_reads_the_recorded_moment() {
    let (bench, result) = replayed(Site::http(|request| {
        match request.path.as_str() {
        "/" => page(
            "<script type=module>
            const utc = new Intl.DateTimeFormat('en', { timeZone: 'UTC', timeStyle: 'full', dateStyle: 'full' });
            show(Date.now());
            [Date(), utc.format(), performance.timeOrigin, new Event('x').timeStamp, document.timeline.currentTime, document.lastModified,
             performance.timing.responseEnd, new File([], 'f').lastModified, performance.mark('m').startTime,
             self.Temporal?.Now.instant().epochMilliseconds, performance.getEntriesByType('navigation')[0].duration].forEach(show);
            await fetch('/at/' + new Date().toISOString());
            </script>",
        ),
        _ => Reply::text(""),
    }
    }));
    assert!(
        bench.text().starts_with(&format!("{} ", bench.archive().test.frozen_at + 100)),
        "{}",
        bench.text()
    );
    assert_eq!(result.requests.approximate, 0);
}

#[test]
fn a_page_behaves_a_year_later_as_on_its_day() {
    let site = Site::http(|_| {
        page(
            "<script>
            document.cookie = 'own=1; expires=' + new Date(Date.now() + 60_000).toUTCString();
            show(new Date().getUTCFullYear() + ' ' + document.cookie);
            </script>",
        )
        .header("Set-Cookie", "given=1; Expires=Sat, 02 Jan 2021 00:00:00 GMT")
    });
    let mut bench = Bench::new();
    bench.freeze(&site.url("/"), &[]).exits(0);
    drop(site);
    // As if it had been frozen on 1 January 2021.
    let mut archive: Archive = bench.archive();
    archive.test.frozen_at = 1_609_459_200_000;
    archive.save(&bench.path("page.webtest")).unwrap();
    bench.finish(&mut bench.command(&["accept", "page.webtest", "--browser", &bench.browser])).exits(0);
    bench.replays();
    assert_eq!(bench.text(), "2021 given=1; own=1");
}

#[test]
fn randomness_repeats_in_frames_and_workers() {
    const PICK: &str = "[Math.random(), Date.now()].join()";
    let foreign =
        Site::http(|_| page(&format!("<script>setTimeout(() => show('frame ' + {PICK}), 1500)</script>")));
    let frame = foreign.url("/").replace("localhost", "127.0.0.1");
    let site = Site::http(move |request| {
        match request.path.as_str() {
        "/" => page(&format!(
            "<iframe src='{frame}'></iframe><iframe src='data:text/html,<script>document.write(\"local \" + {PICK})</script>'></iframe>
            <iframe srcdoc='<script>document.write(\"srcdoc \" + {PICK})</script>'></iframe><script>
            const fresh = document.body.appendChild(document.createElement('iframe')).contentWindow;
            show('blank ' + fresh.Math.random() + fresh.Date.now());
            const inline = (name, delay) => `'use strict'; setTimeout(() => postMessage('${{name}} ' + (function () {{ return !this }})() + {PICK}), ${{delay}})`;
            const workers = [
                new Worker('/worker.js'),
                new Worker('/module.js', {{ type: 'module' }}),
                new Worker(URL.createObjectURL(new Blob([inline('blob', 2200)]))),
                new Worker('data:text/javascript,' + encodeURIComponent(inline('data', 2300))),
            ];
            for (const worker of workers) worker.onmessage = event => show(event.data);
            workers[0].postMessage('asked');
            </script>"
        )),
        "/worker.js" => Reply::script(format!(
            "// A comment.\n'use strict'; onmessage = ({{ data }}) => setTimeout(() => postMessage(data + ' ' + (function () {{ return !this }})() + {PICK}), 2000)"
        )),
        _ => Reply::script(format!("setTimeout(() => postMessage('module ' + {PICK}), 2100)")),
    }
    });
    replayed_in_both(site, |bench| {
        let text = bench.text();
        for speaker in [
            "frame 0.",
            "local 0.",
            "srcdoc 0.",
            "blank 0.",
            "asked true0.",
            "module 0.",
            "blob true0.",
            "data true0.",
        ] {
            assert!(text.contains(speaker), "{speaker} is not in {text}");
        }
        assert_eq!(text, bench.text_of(Source::Live));
        if bench.browser.ends_with("firefox") {
            let live = bench.snapshot(Source::Live);
            assert_eq!(layout_diff::agreement(&live, &bench.snapshot(Source::Replayed)), 1.0);
        }
    });
}

#[test]
fn crypto_is_real_when_recording_and_repeats_on_replay() {
    let (bench, _) = replayed(Site::of(&format!(
        "{}<script>show(crypto.randomUUID() + crypto.getRandomValues(new Uint32Array(1)))</script>",
        "<p>Filler</p>".repeat(100)
    )));
    let last = |source| {
        let snapshot = bench.snapshot(source);
        snapshot.str(snapshot.boxes.last().unwrap().text).to_owned()
    };
    assert_ne!(last(Source::Live), last(Source::Replayed));
}

#[test]
fn a_script_that_spins_on_the_clock_ends() {
    let script = "<script>for (const end = Date.now() + 2000; Date.now() < end; ); show('spun')</script>";
    assert_eq!(replayed(Site::of(script)).0.text(), "spun");
}

#[test]
fn carousels_and_animations_stop_at_the_snapshot_instant() {
    let site = Site::of(
        "<style>
            div { position: absolute; left: 0; width: 10px; height: 10px; background: black }
            @keyframes go { to { left: 800px } }
            #css { animation: go 2s linear infinite }
        </style>
        <p id=slide></p><div id=css></div><div id=web></div><div id=eased style='transition: left 4s linear'></div>
        <div id=framed></div><div id=short style='animation: go 700ms'></div>
        <svg width=900 height=20><rect id=smil width=10 height=10><animate attributeName=x from=0 to=800 dur=4s /></rect></svg>
        <script>
            let count = 0;
            setInterval(() => slide.textContent = 'slide ' + ++count, 700);
            web.animate({ left: ['0px', '1000px'] }, 10_000);
            setTimeout(() => eased.style.left = '400px', 1000);
            let frames = 0;
            (function frame() { framed.style.left = frames++ + 'px'; requestAnimationFrame(frame); })();
            short.onanimationend = () => show('ended at ' + performance.now());
        </script>",
    );
    replayed_in_both(site, |bench| {
        assert_eq!(bench.text(), "slide 4 ended at 800");
        let lefts = ["css", "web", "eased", "framed", "smil"].map(|id| bench.rect_of(id).x.round());
        assert_eq!(lefts, [400.0, 300.0, 200.0, 187.0, 608.0]);
    });
}

#[test]
fn a_frame_that_was_touched_before_it_loaded_follows_the_clock() {
    let site = Site::of(
        "<iframe style='position: absolute; left: 0; border: 0' srcdoc='<style>@keyframes go { to { left: 200px } }
        div { position: absolute; left: 0; animation: go 4s linear }</style><div id=inner>Text</div>'></iframe>
        <script>frames[0].touched = true</script>",
    );
    replayed_in_both(site, |bench| assert_eq!(bench.rect_of("inner").x.round(), 150.0));
}

#[test]
fn a_late_web_font_is_measured() {
    let (bench, _) = replayed(Site::http(|request| {
        match request.path.as_str() {
        "/" => page(
            "<style>@font-face { font-family: Late; src: url(/font); font-display: swap } span { font: 100px Late, serif }</style>
            <script>setTimeout(() => document.body.innerHTML += '<span id=word>iiii</span>', 2999)</script>",
        ),
        _ => web_font().after(2000),
    }
    }));
    assert_eq!(bench.rect_of("word").width.round(), 241.0);
}

#[test]
fn content_that_loads_on_scroll_is_there() {
    let (bench, _) = replayed(Site::http(|request| {
        match request.path.as_str() {
        "/" => page(
            "<div style='height: 5000px'></div><p id=observed></p><img id=lazy loading=lazy src=/image>
            <div style='height: 9000px'></div><p id=listened></p><div style='height: 2000px'></div><script>
            const fill = async element => element.textContent = await (await fetch('/' + element.id)).text();
            new IntersectionObserver(([entry]) => entry.isIntersecting && fill(observed)).observe(observed);
            onscroll = () => listened.getBoundingClientRect().top < innerHeight && (onscroll = null, fill(listened));
            new ResizeObserver(([entry]) => entry.contentRect.height && show('resized')).observe(observed);
            </script>",
        ),
        "/image" => Reply::image(70, 30),
        path => Reply::text(path),
    }
    }));
    assert_eq!(bench.text(), "/observed /listened resized");
    assert_eq!(bench.rect_of("lazy").width, 70.0);
}

#[test]
fn skipped_content_is_all_seen_on_the_way_down() {
    let section = "<div style='content-visibility: auto; contain-intrinsic-size: auto 900px'><div style='height: 700px'>Text</div></div>";
    let (bench, _) = replayed(Site::of(&format!(
        "{}<p id=end>End<script>onscroll = () => {{}}</script>",
        section.repeat(30)
    )));
    assert_eq!(bench.rect_of("end").y, 8.0 + 30.0 * 700.0 + 16.0);
}

#[test]
fn a_ready_handler_can_still_wait_for_the_load_event() {
    let script = "<script>addEventListener('DOMContentLoaded', () => setTimeout(() => addEventListener('load', () => show('no spinner'))))</script>";
    assert_eq!(replayed(Site::of(script)).0.text(), "no spinner");
}

#[test]
fn storage_and_decoding_hold_the_clock() {
    let (bench, _) = replayed(Site::of(
        "<script type=module>
        const result = request => new Promise(wake => request.onsuccess = () => wake(request.result));
        const opening = indexedDB.open('d');
        opening.onupgradeneeded = () => opening.result.createObjectStore('s').put('stored', 1);
        show(await result((await result(opening)).transaction('s').objectStore('s').get(1)));
        show((await crypto.subtle.digest('SHA-256', new Uint8Array(5e6))).byteLength);
        await WebAssembly.instantiate(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0]));
        await navigator.locks.request('only', () => show(performance.now()));
        </script>",
    ));
    assert_eq!(bench.text(), "stored 32 100");
}

#[test]
fn wait_for_puts_the_snapshot_off() {
    let site = Site::of(
        "<p>Loading</p><script>setTimeout(() => document.body.innerHTML = '<p id=late>Late</p>', 8000)</script>",
    );
    let mut bench = Bench::new();
    bench.freeze(&site.url("/"), &["--wait-for", "#late"]).exits(0);
    bench.replays();
    assert_eq!(bench.text(), "Late");
    Bench::new().freeze(&site.url("/"), &["--wait-for", "#never"]).exits(1).says("#never");
}
