//! Carries out the driver's commands.

use futures_channel::mpsc;
use futures_util::StreamExt;
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use web_sys::{BinaryType, MessageEvent, WebSocket};
use webtest_format::Packing;
use webtest_protocol::{CONTROL_FILE, Command, Message, Route, Settled, frame, unframe};

use crate::{
    api::{self, Error, Result},
    container::Container,
    driver::Inbox,
    freeze::Recording,
    measure::{capture_tab, probe_tab},
    page::{Audience, Page},
    tab,
};

/// Serves the driver that installed this copy of the extension. Returns at once if none did.
pub async fn obey_driver() -> Result<()> {
    let Ok(url) = api::text_file(CONTROL_FILE).await else { return Ok(()) };
    let socket = WebSocket::new(&url)?;
    socket.set_binary_type(BinaryType::Arraybuffer);
    let (received, mut frames) = mpsc::unbounded();
    let on_message = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
        _ = received.unbounded_send(Uint8Array::new(&event.data()).to_vec());
    });
    socket.set_onmessage(Some(on_message.as_ref().unchecked_ref()));

    let (mut page, mut recording, mut inbox) = (None, None, None);
    while let Some(bytes) = frames.next().await {
        let (command, payload_at) = unframe(&bytes)?;
        let reply =
            match carry_out(command, &bytes[payload_at..], &mut page, &mut recording, &mut inbox, &socket)
                .await
            {
                Ok((settled, payload)) => frame(&Message::Done(settled), &payload),
                Err(error) => frame(&Message::Failed(error.0), &[]),
            };
        socket.send_with_u8_array(&reply)?;
    }
    Ok(())
}

async fn carry_out(
    command: Command,
    payload: &[u8],
    page: &mut Option<Page>,
    recording: &mut Option<Recording>,
    inbox: &mut Option<Inbox>,
    socket: &WebSocket,
) -> Result<(Option<Settled>, Vec<u8>)> {
    let no_page = || Error("no page is open".into());
    let open = page.as_mut().or(recording.as_mut().map(|it| &mut it.page)).ok_or_else(no_page);
    let payload = match command {
        Command::Record { test, route } => {
            let (started, settled) = Recording::start(test, route, 1.0, drop).await?;
            *recording = Some(started);
            return Ok((Some(settled), Vec::new()));
        }
        Command::Snapshot => recording.as_mut().ok_or_else(no_page)?.snapshot().await.map(|()| Vec::new())?,
        Command::Finish => recording.take().ok_or_else(no_page)?.finish().await?.to_bytes(Packing::Plain)?,
        Command::Open { test, port } => {
            let socket = socket.clone();
            let tell = move |url| _ = socket.send_with_u8_array(&frame(&Message::Loaded(url), &[]));
            let container = Container::new(&test, Route::Replay(port)).await?;
            let opened =
                page.insert(Page::open(container, &test.url, Audience::Proxy(Box::new(tell))).await?);
            return Ok((Some(opened.settle().await?), Vec::new()));
        }
        Command::Cue(cue) => return Ok((Some(open?.cue(&cue).await?), Vec::new())),
        Command::Probe(request) => probe_tab(open?.tab, &request).await?.encode(),
        Command::Capture { page, top } => capture_tab(open?.tab, page, top).await?.png.into(),
        Command::Resume => open?.resume().await.map(|()| Vec::new())?,
        Command::Scroll(to) => serde_json::to_vec(&tab::scroll(open?.tab, to).await?)?,
        Command::Attend => match inbox {
            Some(inbox) => inbox.next(payload).await?,
            None => inbox.insert(Inbox::open().await).next(payload).await?,
        },
        Command::Close => {
            page.take();
            Vec::new()
        }
    };
    Ok((None, payload))
}
