//! The driver's end of the control socket.

use std::{io, net::Ipv4Addr};

use bytes::Bytes;
use futures_util::{SinkExt, StreamExt};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::mpsc,
    task::JoinSet,
};
use tokio_tungstenite::{
    WebSocketStream, accept_hdr_async_with_config,
    tungstenite::{
        self,
        handshake::server::{Callback, ErrorResponse, Request, Response},
        http::StatusCode,
        protocol::WebSocketConfig,
    },
};
use webtest_protocol::{Command, Message, Settled, frame, unframe};

use crate::Error;

/// A loopback port that lets in whoever knows its token and turns all else away, so that it also
/// serves as the proxy that leads nowhere.
pub struct Door {
    pub port: u16,
    /// With the token as its path.
    pub url: String,
    admitted: mpsc::Receiver<WebSocketStream<TcpStream>>,
    _task: JoinSet<()>,
}

#[derive(Clone)]
struct Token(String);

impl Callback for Token {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        let mut refusal = ErrorResponse::default();
        *refusal.status_mut() = StatusCode::FORBIDDEN;
        if request.uri().path() == self.0 { Ok(response) } else { Err(refusal) }
    }
}

impl Door {
    pub async fn open() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let port = listener.local_addr()?.port();
        let token = Token(format!("/{:032x}", u128::from_be_bytes(crate::random())));
        let url = format!("ws://127.0.0.1:{port}{}", token.0);
        let (admit, admitted) = mpsc::channel(1);
        let mut task = JoinSet::new();
        task.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let (token, admit) = (token.clone(), admit.clone());
                tokio::spawn(async move {
                    _ = stream.set_nodelay(true);
                    let unlimited = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
                    if let Ok(socket) = accept_hdr_async_with_config(stream, token, Some(unlimited)).await {
                        _ = admit.try_send(socket);
                    }
                });
            }
        });
        Ok(Self { port, url, admitted, _task: task })
    }

    pub async fn admit(mut self) -> Result<Control, Error> {
        Ok(Control { socket: self.admitted.recv().await.ok_or(super::BROWSER_CRASHED)?, _door: self })
    }
}

pub struct Control {
    socket: WebSocketStream<TcpStream>,
    _door: Door,
}

#[derive(Default)]
pub struct Reply {
    pub settled: Settled,
    pub payload: Bytes,
}

impl Control {
    /// Has the extension carry out a command. `loaded` hears of what the page loads meanwhile.
    pub async fn call(
        &mut self,
        command: &Command,
        payload: &[u8],
        loaded: impl Fn(String),
    ) -> Result<Reply, Error> {
        self.socket.send(frame(command, payload).into()).await.map_err(|_| super::BROWSER_CRASHED)?;
        while let Some(Ok(message)) = self.socket.next().await {
            let tungstenite::Message::Binary(bytes) = message else { continue };
            match unframe(&bytes)? {
                (Message::Done(settled), start) => {
                    return Ok(Reply { settled: settled.unwrap_or_default(), payload: bytes.slice(start..) });
                }
                (Message::Failed(why), _) => return Err(Error::Browser(why)),
                (Message::Loaded(url), _) => loaded(url),
            }
        }
        Err(super::BROWSER_CRASHED)
    }
}
