//! Takes requests to the driver, one at a time: to the one that started this browser if it attends to
//! them, and else to the native-messaging host.

use std::{cell::RefCell, rc::Rc};

use futures_channel::{mpsc, oneshot};
use futures_util::{StreamExt, lock::Mutex};
use serde_json::json;
use wasm_bindgen::JsValue;
use webtest_protocol::{NATIVE_HOST, Piece};

use crate::{
    api::{self, Error, Listener, Result},
    toolbar,
};

/// A request, and where its answer goes.
type Letter = (Vec<u8>, oneshot::Sender<Vec<u8>>);

enum Link {
    Attendant(mpsc::UnboundedSender<Letter>),
    Host(Host),
}

thread_local! {
    static LINK: Rc<Mutex<Option<Link>>> = Rc::default();
}

pub async fn ask(request: Vec<u8>) -> Result<Vec<u8>> {
    let link = LINK.with(Rc::clone);
    let mut link = link.lock().await;
    // A link that fails is not put back, so the next request starts a new host.
    let mut used = link.take().map_or_else(|| Host::start().map(Link::Host), Ok)?;
    let answer = match &mut used {
        Link::Host(host) => host.ask(&request).await?,
        Link::Attendant(letters) => {
            let (reply, answer) = oneshot::channel();
            _ = letters.unbounded_send((request, reply));
            answer.await.map_err(|_| stopped())?
        }
    };
    *link = Some(used);
    Ok(answer)
}

fn stopped() -> Error {
    Error("the driver has stopped".into())
}

/// The requests that wait for the driver that started this browser.
pub struct Inbox {
    letters: mpsc::UnboundedReceiver<Letter>,
    unanswered: Option<oneshot::Sender<Vec<u8>>>,
}

impl Inbox {
    /// Sends all requests here from now on, and opens the extension's page.
    pub async fn open() -> Self {
        let (sender, letters) = mpsc::unbounded();
        *LINK.with(Rc::clone).lock().await = Some(Link::Attendant(sender));
        toolbar::open_page("");
        Self { letters, unanswered: None }
    }

    /// Answers the last request, and waits for the next.
    pub async fn next(&mut self, answer: &[u8]) -> Result<Vec<u8>> {
        if let Some(reply) = self.unanswered.take() {
            _ = reply.send(answer.to_vec());
        }
        let (request, reply) = self.letters.next().await.ok_or_else(stopped)?;
        self.unanswered = Some(reply);
        Ok(request)
    }
}

/// The native-messaging host. It runs, with the browsers that it has opened, until this is dropped.
struct Host {
    port: JsValue,
    answers: mpsc::UnboundedReceiver<Result<Vec<u8>>>,
    _listeners: [Listener; 2],
}

impl Host {
    fn start() -> Result<Self> {
        let port = api::start("runtime.connectNative", &[NATIVE_HOST.into()])?;
        let (answered, answers) = mpsc::unbounded();
        let (ended, so_far) = (answered.clone(), RefCell::default());
        let messages = Listener::on(api::get(&port, "onMessage"), &[], move |message, _| {
            let joined = api::from_js(&message).and_then(|piece: Piece| {
                piece.join(&mut so_far.borrow_mut()).map_err(|it| Error(it.to_string()))
            });
            if let Some(answer) = joined.transpose() {
                _ = answered.unbounded_send(answer);
            }
            JsValue::UNDEFINED
        })?;
        let disconnection = Listener::on(api::get(&port, "onDisconnect"), &[], move |port, _| {
            _ = ended.unbounded_send(Err(api::get(&port, "error.message")
                .as_string()
                .map_or_else(stopped, Error)));
            JsValue::UNDEFINED
        })?;
        Ok(Self { port, answers, _listeners: [messages, disconnection] })
    }

    async fn ask(&mut self, request: &[u8]) -> Result<Vec<u8>> {
        for piece in Piece::split(request) {
            api::invoke(&self.port, "postMessage", &[api::to_js(&json!(piece))])?;
        }
        self.answers.next().await.ok_or_else(stopped)?
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        _ = api::invoke(&self.port, "disconnect", &[]);
    }
}
