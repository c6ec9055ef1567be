//! Pages whose traffic is hard to replay. Each shows the right result in its layout.

use std::{io::Read, thread, time::Duration};

use tungstenite::{Message, WebSocket, handshake::derive_accept_key, protocol::Role};

use crate::support::{Bench, Reply, Site, page, replayed};

const GET: &str = "const get = async (...args) => (await fetch(...args)).text();";

fn module(script: &str) -> Reply {
    page(&format!("<script type=module>{GET}{script}</script>"))
}

#[test]
fn a_cache_buster_gets_the_recorded_reply() {
    let (bench, result) = replayed(Site::http(|request| match request.path.as_str() {
        "/" => module("show(await get('/data?nonce=' + crypto.randomUUID()))"),
        _ => Reply::text("the data"),
    }));
    assert_eq!((bench.text().as_str(), result.requests.approximate), ("the data", 1));
}

#[test]
fn polls_are_answered_in_order() {
    let (bench, _) = replayed(Site::http(|request| match request.path.as_str() {
        "/" => module(
            "for (let state; state !== 'done'; await new Promise(wake => setTimeout(wake, 500))) show(state = await get('/job'))",
        ),
        _ => Reply::text(["pending", "pending", "done"][request.repeat]),
    }));
    assert_eq!(bench.text(), "pending pending done");
}

#[test]
fn each_posted_body_gets_its_own_reply() {
    let (bench, result) = replayed(Site::http(|request| {
        match request.path.as_str() {
        "/" => module(
            "const form = value => { const data = new FormData(); data.append('fruit', value); return data; };
            const bodies = [form('apple'), form('pear'), 'plum', 'fig', new URLSearchParams({ z: 'lime tree', a: 1 })];
            const replies = await Promise.all(bodies.map(body => get('/api', { method: 'POST', body })));
            replies.forEach(show);",
        ),
        _ => {
            let body = String::from_utf8_lossy(&request.body);
            Reply::text(["apple", "pear", "plum", "fig", "lime"].into_iter().find(|it| body.contains(it)).unwrap())
        }
    }
    }));
    assert_eq!((bench.text().as_str(), result.requests.approximate), ("apple pear plum fig lime", 0));
}

#[test]
fn a_redirect_sets_its_cookies_and_the_base_url() {
    let (bench, _) = replayed(Site::http(|request| match request.path.as_str() {
        "/" => ["a=1", "b=2; Expires=Fri, 01 Jan 2100 00:00:00 GMT", "c=3"]
            .iter()
            .fold(Reply::text("").status(301).header("Location", "/deep/page"), |it, cookie| {
                it.header("Set-Cookie", cookie)
            }),
        "/deep/page" => module("show(location.pathname); show(await get('relative')); show(document.cookie)"),
        path => Reply::text(path),
    }));
    assert_eq!(bench.text(), "/deep/page /deep/relative a=1; b=2; c=3");
}

#[test]
fn compressed_bodies_are_decoded_once() {
    const GZIP: &[u8] = include_bytes!("data/words.gz");
    let (bench, _) = replayed(Site::https(|request| match request.path.as_str() {
        "/" => module(
            "show(await get('/gzip')); show(await get('/br')); show((await (await fetch('/file.gz')).blob()).size)",
        ),
        "/gzip" => Reply::text(GZIP).header("Content-Encoding", "gzip"),
        "/br" => Reply::text(*include_bytes!("data/words.br")).header("Content-Encoding", "br"),
        _ => Reply::of("application/gzip", GZIP),
    }));
    assert_eq!(bench.text(), format!("squeezed by gzip squeezed by Brotli {}", GZIP.len()));
}

#[test]
fn a_revalidated_resource_has_its_body() {
    let site = Site::http(|request| match (request.path.as_str(), request.headers.get("if-none-match")) {
        ("/", _) => module("show(await get('/twice')); show(await get('/twice'))"),
        (_, None) => Reply::text("whole").header("ETag", "\"1\"").header("Cache-Control", "no-cache"),
        (_, Some(_)) => Reply::text("").status(304).header("ETag", "\"1\""),
    });
    let mut bench = Bench::new();
    bench.freeze(&site.url("/"), &[]).exits(0);
    assert!(site.requests()[2].headers.get("if-none-match").is_some());
    drop(site);
    bench.replays();
    assert_eq!(bench.text(), "whole whole");
}

#[test]
fn integrity_and_a_strict_policy_hold() {
    const SCRIPT: &str =
        "setTimeout(() => document.body.append('ran at ' + Math.round(performance.now())), 2000)";
    let (bench, _) = replayed(Site::http(|request| {
        match request.path.as_str() {
        "/" => Reply::html("<body><script src=/a.js integrity='sha256-JqNygr92LB1gCc6Gho/Gg6eO0rpzk5Oms9fpft1K4Kg='></script>")
            .header("Content-Security-Policy", "default-src 'none'; script-src 'self'; require-trusted-types-for 'script'"),
        _ => Reply::script(SCRIPT),
    }
    }));
    assert_eq!(bench.text(), "ran at 2100");
}

#[test]
fn open_streams_settle_with_their_messages() {
    let (bench, _) = replayed(Site::http(|request| match request.path.as_str() {
        "/" => module(
            "const source = new EventSource('/events');
            source.onmessage = event => show(event.data);
            source.addEventListener('named', event => show(event.data));
            await new Promise(wake => setTimeout(wake, 100));
            const socket = new WebSocket('/socket');
            socket.onopen = () => socket.send('ping');
            socket.onmessage = async ({ data }) => show(data.size ? await data.text() : data);",
        ),
        "/events" => Reply::of("text/event-stream", "data: one\n\nevent: named\ndata: two\n\n")
            .then(|it| _ = it.read(&mut [0])),
        _ => Reply::text("")
            .status(101)
            .header("Connection", "Upgrade")
            .header("Upgrade", "websocket")
            .header(
                "Sec-WebSocket-Accept",
                &derive_accept_key(request.headers.get("sec-websocket-key").unwrap().as_bytes()),
            )
            .then(|stream| {
                let mut socket = WebSocket::from_raw_socket(stream, Role::Server, None);
                while let Ok(Message::Text(text)) = socket.read() {
                    _ = socket.send(format!("{text}-pong").into());
                    _ = socket.send(Message::binary(&b"bytes"[..]));
                }
            }),
    }));
    assert_eq!(bench.text(), "one two ping-pong bytes");
}

#[test]
fn requests_that_never_end_do_not_hang() {
    let site = Site::http(|request| match request.path.as_str() {
        "/" => module(
            "get('/poll').then(show);
            const xhr = new XMLHttpRequest();
            xhr.open('GET', '/poll2');
            xhr.send();
            setTimeout(() => show('went on'), 1000);
            for await (const chunk of (await fetch('/stream')).body) show(new TextDecoder().decode(chunk));",
        ),
        "/stream" => Reply::of("application/x-ndjson", "so far").then(|it| _ = it.read(&mut [0])),
        _ => Reply::text("never").after(120_000),
    });
    let mut bench = Bench::new();
    bench.freeze(&site.url("/"), &[]).exits(0).says("never went quiet").says("/poll");
    drop(site);
    bench.replays();
    // A replay that waited for them again would not finish in this time.
    bench.run(&["--timeout", "9"]).0.exits(0);
    assert_eq!(bench.text(), "so far went on");
}

#[test]
fn endless_loops_of_requests_and_messages_end() {
    let (bench, _) = replayed(Site::http(|request| match request.path.as_str() {
        "/" => module(
            "setTimeout(() => show('ended'), 2900);
            const { port1, port2 } = new MessageChannel();
            (port1.onmessage = () => port2.postMessage(0))();
            for (;;) await get('/again');",
        ),
        _ => Reply::text(""),
    }));
    assert_eq!(bench.text(), "ended");
}

#[test]
fn a_preflight_is_answered() {
    let api = Site::http(|request| {
        let reply = Reply::text(if request.method == "PUT" { "allowed" } else { "" });
        ["Origin", "Methods", "Headers"]
            .iter()
            .fold(reply, |it, what| it.header(&format!("Access-Control-Allow-{what}"), "*"))
    });
    let script =
        format!("show(await get('{}', {{ method: 'PUT', headers: {{ 'X-Mode': 'fast' }} }}))", api.url("/"));
    let (bench, _) = replayed(Site::http(move |_| module(&script)));
    assert_eq!(bench.text(), "allowed");
    assert_eq!(api.requests().iter().map(|it| &it.method).collect::<Vec<_>>(), ["OPTIONS", "PUT"]);
}

#[test]
fn a_service_worker_replays_whole() {
    let (bench, _) = replayed(Site::http(|request| {
        match request.path.as_str() {
        "/" => module(
            "navigator.serviceWorker.register('/sw.js');
            await new Promise(wake => navigator.serviceWorker.oncontrollerchange = wake);
            show(await get('/made-up'));
            show(await get('/random'));",
        ),
        "/sw.js" => Reply::script(
            "oninstall = event => event.waitUntil(caches.open('c').then(cache => cache.add('/stock')));
            onactivate = event => event.waitUntil(clients.claim());
            onfetch = event => event.respondWith(event.request.url.endsWith('random') ? new Response(Math.random()) : caches.match('/stock'));",
        ),
        _ => Reply::text("from the cache"),
    }
    }));
    assert!(bench.text().starts_with("from the cache 0."), "{}", bench.text());
}

#[test]
fn races_end_in_the_recorded_order() {
    let (bench, _) = replayed(Site::http(|request| {
        let delay = if request.path.contains("slow") { 700 } else { 0 };
        match request.path.rsplit('.').next().unwrap() {
            "/" => page(&format!(
                "<script>{GET}
                const later = (delay, start) => setTimeout(() => ['slow', 'fast'].forEach(start), delay);
                later(100, name => get(`/${{name}}.fetch`).then(show));
                later(200, name => document.head.append(Object.assign(document.createElement('script'), {{ src: `/${{name}}.js` }})));
                later(300, name => Object.assign(new Image(), {{ src: `/${{name}}.svg`, onload: () => show(name + '.svg') }}));
                setTimeout(() => show('timer'), 310);
                later(400, name => {{
                    const xhr = Object.assign(new XMLHttpRequest(), {{ onload: () => show(xhr.response) }});
                    xhr.open('GET', `/${{name}}.xhr`);
                    xhr.send();
                }});
                </script>"
            )),
            "js" => Reply::script(format!("show('{}')", &request.path[1..])).after(delay),
            "svg" => Reply::image(5, 5).after(delay),
            _ => Reply::text(&request.path[1..]).after(delay),
        }
    }));
    assert_eq!(
        bench.text(),
        "fast.fetch slow.fetch fast.js slow.js fast.svg slow.svg timer fast.xhr slow.xhr"
    );
}

#[test]
fn imported_modules_hold_the_clock() {
    let (bench, _) = replayed(Site::http(|request| match request.path.as_str() {
        "/" => module(
            "setTimeout(async () => show(`${(await import('/a.js')).word} at ${performance.now()}`), 500)",
        ),
        "/a.js" => Reply::script("export { word } from '/b.js'").after(300),
        _ => Reply::script(format!(
            "{}export const word = 'lazy'",
            "void function () { return 1 };\n".repeat(50_000)
        )),
    }));
    assert_eq!(bench.text(), "lazy at 600");
}

#[test]
fn a_frame_imports_too_and_no_other_script_is_run_as_a_module() {
    let (bench, _) = replayed(Site::http(|request| {
        match request.path.as_str() {
        "/" => page(
            "<link rel=modulepreload href=/unused.js><iframe src=/frame></iframe><script>
            document.head.appendChild(Object.assign(document.createElement('script'), { src: '/once.js' })).remove();
            </script>",
        ),
        "/frame" => module("setTimeout(() => import('/waits.js'), 700)"),
        "/waits.js" => Reply::script("show(await (await fetch('/word')).text() + performance.now())").after(300),
        "/word" => Reply::text("imported at "),
        path => Reply::script(format!("show('{path}')")),
    }
    }));
    assert_eq!(bench.text(), "imported at 800 /once.js");
}

#[test]
fn a_script_that_navigates_is_followed() {
    let (bench, _) = replayed(Site::http(|request| match request.path.as_str() {
        "/" => module("setTimeout(() => location.replace('/next'), 200)"),
        "/next" => page("<meta http-equiv=refresh content='0; url=/last'>").after(300),
        _ => page("arrived"),
    }));
    assert_eq!(bench.text(), "arrived");
}

#[test]
fn a_password_prompt_does_not_hang() {
    let site = Site::http(|request| match request.path.as_str() {
        "/" => module("show((await fetch('/private')).status)"),
        _ => page("Sign in").status(401).header("WWW-Authenticate", "Basic realm=staff"),
    });
    Bench::new().freeze(&site.url("/private"), &[]).exits(1).says("401");
    assert_eq!(replayed(site).0.text(), "401");
}

#[test]
fn media_and_legacy_encodings_replay() {
    let mut wave =
        b"RIFF\x24\x7d\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0\x40\x1f\0\0\x40\x1f\0\0\x01\0\x08\0data\0\x7d\0\0"
            .to_vec();
    wave.resize(wave.len() + 32_000, 128);
    let (bench, _) = replayed(Site::http(move |request| match request.path.as_str() {
        "/" => page(
            "<iframe src=/old></iframe><script>setTimeout(() => {
                const audio = document.body.appendChild(new Audio('/sound'));
                audio.onloadedmetadata = () => show(audio.duration + ' s at ' + performance.now());
            }, 300)</script>",
        ),
        "/old" => Reply::of("text/html; charset=Shift_JIS", *b"\x93\xfa\x96\x7b"),
        _ => Reply::of("audio/wav", wave.clone()).after(400),
    }));
    assert_eq!(bench.text(), "日本 4 s at 400");
}

#[test]
fn a_failed_request_fails_again() {
    let script = format!("await get('{}').catch(error => show(error.name))", Site::of("").url("/"));
    let (bench, result) = replayed(Site::http(move |_| module(&script)));
    assert_eq!((bench.text().as_str(), result.requests.exact), ("TypeError", 2));
}

#[test]
fn secrets_leave_no_copy_and_the_page_still_replays() {
    const SECRETS: [&str; 3] =
        ["hDr8fKq2Lm9XzW4vB7nT1cYs", "c00k1eZq7Rw2Xv9Lm4Np8Kd3", "qRy5Tg1Hj6Uk3Il8Op2As9Df"];
    let [header, cookie, query] = SECRETS;
    let site = Site::http(move |request| {
        match request.path.as_str() {
        "/" => module(&format!(
            "localStorage.token = '{header}';
            show(await get('/me?access_token={query}', {{ headers: {{ Authorization: 'Bearer ' + localStorage.token }} }}));"
        ))
        .header("Set-Cookie", &format!("session={cookie}; HttpOnly")),
        _ if request.query.ends_with(query) && request.headers.get("cookie").is_some() => Reply::text("signed in"),
        _ => Reply::not_found(),
    }
    });
    let bench = Bench::new();
    let unpacked = || {
        let mut zip = zip::ZipArchive::new(std::fs::File::open(bench.path("page.webtest")).unwrap()).unwrap();
        let mut all = Vec::new();
        (0..zip.len()).for_each(|index| _ = zip.by_index(index).unwrap().read_to_end(&mut all).unwrap());
        String::from_utf8_lossy(&all).into_owned()
    };
    bench.freeze(&site.url("/"), &["--keep-secrets"]).exits(0);
    assert!(SECRETS.iter().all(|secret| unpacked().contains(secret)));
    let said = bench.freeze(&site.url("/"), &[]).exits(0).says("still in its file").output;
    drop(site);

    assert_eq!((bench.text().as_str(), bench.passes().requests.approximate), ("signed in", 0));
    bench.write("change.css", "p { margin-left: 9px }");
    bench.run(&["--inject-css", "change.css", "--html", "report.html"]).0.exits(1);
    let reports =
        ["run.json", "report.html"].map(|name| std::fs::read_to_string(bench.path(name)).unwrap()).concat();
    let everything = [unpacked(), said, reports].concat();
    assert!(!SECRETS.iter().any(|secret| everything.contains(secret)));
}

#[test]
fn a_slow_server_is_waited_for() {
    let (bench, _) = replayed(Site::http(|request| match request.path.as_str() {
        "/" => module("show(await get('/drip'))"),
        _ => Reply::text("first ").then(|stream| {
            thread::sleep(Duration::from_secs(2));
            _ = stream.write_all(b"second");
        }),
    }));
    assert_eq!(bench.text(), "first second");
}
