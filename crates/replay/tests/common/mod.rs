//! Short ways to write a recording and to replay it.
#![allow(dead_code, reason = "each test file uses some of these")]

use replay::{Answer, Incoming, Replayer};
use webtest_format::{Archive, Exchange, Headers, Request, Response};

/// Tue, 14 Nov 2023 22:13:20 GMT.
pub const FROZEN_AT: u64 = 1_700_000_000_000;
pub const YEAR_MS: u64 = 366 * 86_400_000;

pub fn headers(lines: &[(&str, &str)]) -> Headers {
    Headers(lines.iter().map(|&(name, value)| (name.into(), value.into())).collect())
}

#[derive(Default)]
pub struct Recording(Archive);

impl Recording {
    pub fn get(&mut self, url: &str, reply: &str) -> &mut Exchange {
        self.send("GET", url, "", reply)
    }

    pub fn send(&mut self, method: &str, url: &str, body: &str, reply: &str) -> &mut Exchange {
        let [body, reply] = [body, reply].map(|it| (!it.is_empty()).then(|| self.0.add_blob(it.to_owned())));
        self.0.test.exchanges.push_mut(Exchange {
            request: Request { method: method.into(), url: url.into(), body, ..Request::default() },
            response: Some(Response { status: 200, body: reply, ..Response::default() }),
            ..Exchange::default()
        })
    }

    pub fn reply(&mut self, url: &str, status: u16, lines: &[(&str, &str)], body: &str) -> &mut Exchange {
        let exchange = self.get(url, body);
        let response = exchange.response.as_mut().unwrap();
        (response.status, response.headers) = (status, headers(lines));
        exchange
    }

    /// Replays a year after the recording.
    pub fn replay(mut self) -> Replay {
        self.0.test.frozen_at = FROZEN_AT;
        Replay(Replayer::new(self.0, FROZEN_AT + YEAR_MS))
    }
}

pub struct Replay(pub Replayer);

impl Replay {
    pub fn ask(&mut self, method: &str, url: &str, lines: &[(&str, &str)], body: &str) -> Option<Answer> {
        self.0.answer(&Incoming { method, url, headers: &headers(lines), body: body.as_bytes() })
    }

    /// The body, after `~` if the match is approximate; or `miss`.
    pub fn show(&self, answer: Option<Answer>) -> String {
        answer.map_or("miss".into(), |answer| {
            let body = answer.payload(self.0.archive()).unwrap();
            format!("{}{}", if answer.exact { "" } else { "~" }, str::from_utf8(&body).unwrap())
        })
    }

    pub fn get(&mut self, url: &str) -> String {
        self.get_with(url, &[])
    }

    pub fn get_with(&mut self, url: &str, lines: &[(&str, &str)]) -> String {
        let answer = self.ask("GET", url, lines, "");
        self.show(answer)
    }

    pub fn post(&mut self, url: &str, body: &str) -> String {
        let answer = self.ask("POST", url, &[], body);
        self.show(answer)
    }
}
