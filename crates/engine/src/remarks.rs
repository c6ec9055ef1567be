//! What both freezing and judging have to say about a replay.

use webtest_format::{Archive, Flags, Snapshot};
use webtest_protocol::Settled;
use webtest_results::Requests;

pub fn count_unstable(snapshot: &Snapshot) -> usize {
    snapshot.boxes.iter().filter(|it| it.flags.has(Flags::UNSTABLE)).count()
}

pub fn never_matched(settled: &Settled, archive: &Archive) -> Option<String> {
    let selector = archive.test.rules.wait_for.as_ref().filter(|_| settled.still_waiting)?;
    Some(format!("The selector to wait for, `{selector}`, never matched a rendered element."))
}

pub fn busy_note(settled: &Settled) -> Option<String> {
    let busy = some_of(settled.busy.iter().map(|key| key.trim_end_matches(" #1").replace(" //", " ")))?;
    Some(format!("The page never went quiet, and was measured without waiting for: {busy}."))
}

pub fn misses_note(requests: &Requests) -> Option<String> {
    let missed = requests.inexact.iter().filter(|request| request.answered_by.is_none());
    let urls = some_of(missed.map(|request| format!("{} {}", request.method, request.url)))?;
    Some(format!("Requests that are missing from the archive may explain this: {urls}."))
}

/// The first few items and how many more there are, or `None` if there are none.
pub fn some_of(mut items: impl Iterator<Item = String>) -> Option<String> {
    let listed = Vec::from_iter(items.by_ref().take(3)).join(", ");
    match items.count() {
        0 => Some(listed).filter(|it| !it.is_empty()),
        more => Some(format!("{listed} and {more} more")),
    }
}
