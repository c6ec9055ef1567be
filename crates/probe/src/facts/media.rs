//! Canvases, players and animations.

use webtest_format::Fact;

use super::{brief, fingerprint, lasting, page, placed};
use crate::dom::{self, Node};

/// A larger picture is scaled down to this before it is read.
const MOST_SIDE: u32 = 4096;
/// `readyState`s of a player.
const HAS_METADATA: u32 = 1;
const HAS_ENOUGH: u32 = 4;

fn all(roots: &[Node], selector: &str) -> Vec<Node> {
    roots.iter().flat_map(|root| dom::select(root, selector).unwrap_or_default()).collect()
}

fn whole(of: &Node, name: &str) -> u32 {
    page::property(of, name).parse().unwrap_or_default()
}

/// A number to two decimals at most.
fn rounded(of: &Node, name: &str) -> String {
    let number = page::property(of, name);
    number.find('.').and_then(|point| number.get(..point + 3)).unwrap_or(&number).into()
}

fn name(element: &Node) -> String {
    let [tag, id] = [dom::local_name(element), dom::id(element)].map(dom::string);
    if id.is_empty() { tag } else { [tag, id].join("#") }
}

pub fn collect(roots: &[Node]) -> Vec<Fact> {
    let fact = |kind: &str, name: &str, traits: Vec<String>, element: &Node| {
        placed(Fact::new([kind, ": ", name].concat(), traits.join(", ")), element)
    };
    let canvases = all(roots, "canvas")
        .into_iter()
        .map(|it| fact("canvas", &name(&it), picture(&it, "width", "height"), &it));
    let players =
        all(roots, "video, audio").into_iter().map(|it| fact("player", &name(&it), player(&it), &it));
    let animations = roots.iter().flat_map(page::animations).filter_map(|it| {
        let effect = page::object(&it, "effect")?;
        let target = page::object(&effect, "target")?;
        let own = ["animationName", "transitionProperty", "id"].map(|name| page::property(&it, name));
        let own = own.iter().find(|it| !it.is_empty()).map_or("animate()", String::as_str);
        let name = [own, " on ", &name(&target), &page::property(&effect, "pseudoElement")].concat();
        Some(fact("animation", &name, animation(&it, &page::computed_timing(&effect)), &target))
    });
    canvases.chain(players).chain(animations).collect()
}

fn picture(source: &Node, width: &str, height: &str) -> Vec<String> {
    let (width, height) = (whole(source, width), whole(source, height));
    let contents = match page::pixels(source, width.min(MOST_SIDE), height.min(MOST_SIDE)) {
        Ok(pixels) if pixels.iter().all(|&it| it == 0) => "blank".into(),
        Ok(pixels) => ["picture ", &fingerprint(&pixels)].concat(),
        Err(_) => "unreadable".into(),
    };
    vec![format!("{width} × {height} px"), contents]
}

/// Whether it plays or has played. Playback is in real time, so no two loads agree on how far it has come.
fn has_started(player: &Node) -> bool {
    !page::is(player, "paused") || page::is(player, "ended")
}

fn player(it: &Node) -> Vec<String> {
    let source = page::property(it, "currentSrc");
    let mut traits = vec![["source ", &brief(lasting(&source), 200)].concat()];
    traits.extend(["muted", "loop"].into_iter().filter(|name| page::is(it, name)).map(String::from));
    traits.extend(["volume", "playbackRate"].map(|name| [name, " ", &rounded(it, name)].concat()));
    match page::object(it, "error") {
        Some(error) => traits.push(["error ", &page::property(&error, "code")].concat()),
        None if whole(it, "readyState") < HAS_METADATA => traits.push("not loaded".into()),
        None if has_started(it) => traits.push("playing".into()),
        None => {
            traits.push(["paused at ", &rounded(it, "currentTime"), " s"].concat());
            traits.extend(
                (whole(it, "videoWidth") > 0)
                    .then(|| picture(it, "videoWidth", "videoHeight"))
                    .into_iter()
                    .flatten(),
            );
        }
    }
    traits
}

fn animation(it: &Node, timing: &Node) -> Vec<String> {
    let parts = ["duration", "delay", "iterations", "direction", "easing", "localTime"];
    let parts = parts.map(|name| [name, " ", &rounded(timing, name)].concat());
    [page::property(it, "playState")].into_iter().chain(parts).collect()
}

/// The videos whose pixels depend on the real clock.
pub fn moving_pictures(roots: &[Node]) -> Vec<Fact> {
    let moving = all(roots, "video").into_iter().filter(|it| has_started(it) && page::place(it).is_some());
    moving.map(|it| placed(Fact { excused: true, ..Fact::new("video", "") }, &it)).collect()
}

/// Whether a player has yet to show its frame, or to start by itself.
pub fn is_loading(roots: &[Node]) -> bool {
    all(roots, "video, audio").iter().any(|it| {
        let needed = if page::is(it, "autoplay") { HAS_ENOUGH } else { HAS_METADATA + 1 };
        let is_short = (HAS_METADATA..needed).contains(&whole(it, "readyState")) || page::is(it, "seeking");
        is_short && !has_started(it) && page::object(it, "error").is_none()
    })
}
