//! Metrics and A/B runs. No test here depends on how long something takes.

use std::fs;

use webtest_metrics::{Metric, Results};

use crate::support::{Bench, Reply, Site, page, replayed};

fn results(bench: &Bench, name: &str) -> Results {
    Results::from_json(&fs::read_to_string(bench.path(name)).unwrap()).unwrap()
}

#[test]
fn only_a_passing_test_is_measured_and_it_cannot_forge_its_times() {
    let (bench, _) = replayed(Site::of(
        "<h1>Words</h1><script>
            const forged = { get: () => 1e9 };
            Object.defineProperty(PerformanceEntry.prototype, 'startTime', forged);
            Object.defineProperty(PerformanceNavigationTiming.prototype, 'loadEventEnd', forged);
            PerformanceObserver = performance.now = null;
        </script>",
    ));
    let flags = ["--metrics", "metrics.json", "--loads", "1"];
    bench.run(&flags).0.exits(0).says("first-contentful-paint");
    let loads = &results(&bench, "metrics.json").tests[0].rounds[0][0].loads;
    assert_eq!(loads.len(), 2);
    assert_eq!(loads[1].len(), 7, "{loads:?}");
    assert!(loads[1].iter().all(|(&metric, &value)| metric == Metric::Memory || value < 1e9), "{loads:?}");

    bench.write("change.css", "h1 { margin-left: 30px }");
    bench.run(&[&flags[..], &["--inject-css", "change.css"]].concat()).0.exits(1);
    assert_eq!(results(&bench, "metrics.json").tests, []);
}

/// The page is ready only once the recorded event and a worker's reply have come, with the recorded seed.
#[test]
fn a_measured_page_gets_its_events_workers_and_seed() {
    let site = Site::http(|request| {
        match request.path.as_str() {
        "/events" => Reply::of("text/event-stream", "data: hello\n\n"),
        "/worker.js" => Reply::script("postMessage(Math.random())"),
        path if path.starts_with("/echo/") => Reply::text(path),
        _ => page(
            "<script type=module>
                const heard = source => new Promise(done => source.onmessage = event => done(event.data));
                const events = new EventSource('/events');
                const parts = await Promise.all([Math.random(), heard(events), heard(new Worker('/worker.js'))]);
                events.close();
                const path = '/echo/' + parts.join('-');
                if (await (await fetch(path)).text() === path) show('Ready.');
            </script>",
        ),
    }
    });
    let bench = Bench::new();
    bench.freeze(&site.url("/"), &["--wait-for", "p"]).exits(0);
    drop(site);
    bench.run(&["--metrics", "metrics.json", "--loads", "1"]).0.exits(0).says("cpu-time");
}

#[test]
fn an_ab_run_finds_held_memory_and_warns_of_a_different_layout() {
    let (bench, _) = replayed(Site::of(
        "<p>Always.</p><script>
            if (!navigator.geolocation) {
                show('Only on side B.');
                window.held = new Uint8Array(200e6).fill(1);
            }
        </script>",
    ));
    let mut ab =
        bench.command(&["ab", "page.webtest", "--a", &bench.browser, "--b-pref", "geo.enabled=false"]);
    bench.finish(ab.args(["--runs", "3", "--loads", "1"])).exits(0).says("laid the page out differently");
    let rounds = &results(&bench, "ABresults1.json").tests[0].rounds;
    assert_eq!(rounds.len(), 3);
    for round in rounds {
        let [a, b] = [0, 1].map(|side| round[side].loads[1][&Metric::Memory]);
        assert!((170e6..230e6).contains(&(b - a)), "{a} and {b}");
    }
}
