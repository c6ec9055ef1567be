//! The messages of WebSockets and EventSources, in the form in which the shim replays them.

use std::collections::HashMap;

use webtest_format::{Channel, ChannelEvent, Journal};

use crate::{
    Error, body,
    entry::Converter,
    model::{Entry, Message, Writer},
};

const BINARY_OPCODE: i32 = 2;

/// What a connection heard, if the HAR tells. The channel has no key yet.
pub fn channel(
    entry: &mut Entry,
    is_socket: bool,
    converter: &mut Converter,
) -> Result<Option<Channel>, Error> {
    let mut messages = entry.socket_messages.take().or(entry.source_messages.take());
    let mut protocol = String::new();
    if let Some(response) = entry.response.as_mut().filter(|_| is_socket) {
        let headers = converter.headers(response.headers.take());
        protocol = headers.get("sec-websocket-protocol").unwrap_or_default().into();
        // Playwright's attachment has a message on each line.
        if let Some(content) = response.content.as_ref().filter(|it| !it.file.is_empty()) {
            let lines = converter.attachments.get(&content.file)?;
            messages = lines.and_then(|it| {
                serde_json::Deserializer::from_slice(&it).into_iter().collect::<Result<_, _>>().ok()
            });
        }
    }
    let ms_per_unit = if converter.writer == Writer::Playwright { 1.0 } else { 1000.0 };
    Ok(messages.map(|it| Channel { key: String::new(), protocol, events: events(it, ms_per_unit) }))
}

fn events(messages: Vec<Message>, ms_per_unit: f64) -> Vec<ChannelEvent> {
    let first = messages.first().and_then(|it| it.time).unwrap_or_default();
    let (mut events, mut sent) = (vec![ChannelEvent { name: "open".into(), ..ChannelEvent::default() }], 0);
    for Message { direction, time, opcode, data, event_name, event_id } in messages {
        sent += u32::from(&*direction == "send");
        if !matches!(&*direction, "receive" | "") {
            continue;
        }
        let binary = opcode == Some(BINARY_OPCODE);
        events.push(ChannelEvent {
            name: if event_name.is_empty() { "message".into() } else { event_name.0 },
            at_ms: ((time.unwrap_or(first) - first) * ms_per_unit).round().clamp(0.0, u32::MAX.into()),
            sent,
            data: match binary {
                true => body::from_base64(&data).into_iter().flatten().map(char::from).collect(),
                false => data.0,
            },
            binary,
            id: event_id.0,
        });
    }
    events
}

/// The journal of the page at `address`, given each connection's URL. The names are the shim's.
pub fn journal<'a>(
    address: &str,
    connections: impl Iterator<Item = (&'a str, &'a Channel)>,
) -> Option<Journal> {
    let mut counts = HashMap::new();
    let keyed = connections.map(|(url, channel)| {
        let count = counts.entry(lasting(url)).and_modify(|it| *it += 1).or_insert(1);
        Channel { key: format!("connection to {} #{count}", lasting(url)), ..channel.clone() }
    });
    let journal = Journal {
        realm: format!("page {}", lasting(address)),
        channels: keyed.collect(),
        ..Journal::default()
    };
    (!journal.channels.is_empty()).then_some(journal)
}

/// A URL without its scheme and its query.
fn lasting(url: &str) -> &str {
    url.split(['?', '#']).next().and_then(|it| it.split_once(':')).map_or("", |(_, rest)| rest)
}
