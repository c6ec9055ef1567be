//! Reads the open page for the checks beside `layout`.

use std::{collections::BTreeMap, time::Duration};

use tokio::time::{Instant, sleep};
use webtest_format::{Archive, ArchiveError, Check, Kind};
use webtest_protocol::{ProbeRequest, Reading};

use crate::{Error, engine::Engine};

/// How long a player gets to decode its frame, which it does in real time.
const PLAYER_PATIENCE: Duration = Duration::from_secs(3);
const PLAYER_POLL: Duration = Duration::from_millis(50);

/// Reads the boxes as `request` says, and the facts of `checks`.
pub async fn read(
    engine: &mut dyn Engine,
    archive: &Archive,
    request: ProbeRequest,
    checks: &[Check],
) -> Result<Reading, Error> {
    let sheets = if checks.contains(&Check::Css) { stylesheets(archive)? } else { Vec::new() };
    let request = ProbeRequest { checks: checks.to_vec(), sheets, ..request };
    let mut reading = engine.probe(request.clone()).await?;
    let deadline = Instant::now() + PLAYER_PATIENCE;
    while reading.loading && Instant::now() < deadline {
        sleep(PLAYER_POLL).await;
        reading = engine.probe(request.clone()).await?;
    }
    for (&check, facts) in &mut reading.facts {
        *facts = webtest_checks::refine(check, std::mem::take(facts));
    }
    Ok(reading)
}

fn stylesheets(archive: &Archive) -> Result<Vec<(String, String)>, ArchiveError> {
    let linked = archive.test.exchanges.iter().filter(|it| it.kind == Kind::Stylesheet);
    let bodies = linked
        .filter_map(|it| Some((&it.request.url, it.response.as_ref().filter(|it| it.status == 200)?.body?)));
    let distinct = BTreeMap::from_iter(bodies).into_iter();
    distinct
        .map(|(url, body)| Ok((url.clone(), String::from_utf8_lossy(&archive.blob(body)?).into())))
        .collect()
}
