//! The parts of HAR 1.2 that a replay needs, with the writers' own fields, whose names begin with `_`.
//! Every writer leaves out something that the specification requires, or makes it `null`.

use std::{fmt, ops::Deref};

use serde::{Deserialize, Deserializer, de};

#[derive(Deserialize)]
#[serde(expecting = "an object with a `log`")]
pub struct Root {
    pub log: Log,
}

#[derive(Deserialize)]
pub struct Log {
    pub creator: Option<Pair>,
    pub pages: Option<Vec<Page>>,
    pub entries: Vec<Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Page {
    pub id: Text,
    /// Browsers put the address here.
    pub title: Text,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    #[serde(default)]
    pub pageref: Text,
    #[serde(default)]
    pub started_date_time: Text,
    pub time: Option<f64>,
    pub request: Request,
    pub response: Option<Response>,
    #[serde(default, rename = "_resourceType")]
    pub resource_type: Text,
    #[serde(default, rename = "_frameref")]
    pub frame: Text,
    #[serde(rename = "_webSocketMessages")]
    pub socket_messages: Option<Vec<Message>>,
    #[serde(rename = "_eventSourceMessages")]
    pub source_messages: Option<Vec<Message>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub method: Text,
    pub url: Text,
    pub headers: Option<Vec<Pair>>,
    pub post_data: Option<Content>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Response {
    /// 0 or -1 if there was none.
    pub status: Option<f64>,
    pub status_text: Text,
    pub headers: Option<Vec<Pair>>,
    pub content: Option<Content>,
    #[serde(rename = "redirectURL")]
    pub redirect_url: Text,
    #[serde(rename = "_error", alias = "_failureText")]
    pub error: Text,
}

/// The body of a request or a response.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Content {
    pub mime_type: Text,
    /// Of the whole body with its content coding undone, or -1.
    pub size: Option<f64>,
    pub text: Option<Text>,
    pub encoding: Text,
    /// A form's fields, which Charles gives in place of `text`.
    pub params: Option<Vec<Pair>>,
    #[serde(rename = "_file")]
    pub file: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Pair {
    pub name: Text,
    pub value: Text,
}

/// A message of a WebSocket or an EventSource.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Message {
    /// `send`, `receive` or `error`, for a WebSocket.
    #[serde(rename = "type")]
    pub direction: Text,
    pub time: Option<f64>,
    pub opcode: Option<i32>,
    pub data: Text,
    pub event_name: Text,
    pub event_id: Text,
}

/// A JavaScript string, which may hold half of a surrogate pair. `null` is empty.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Text(pub String);

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Text;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_none<E>(self) -> Result<Text, E> {
                Ok(Text::default())
            }

            fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Text, D::Error> {
                deserializer.deserialize_bytes(self)
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Text, E> {
                Ok(Text(String::from_utf8_lossy(bytes).into()))
            }
        }

        deserializer.deserialize_option(Visitor)
    }
}

/// The programs whose habits cannot be told from an entry alone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writer {
    Firefox,
    Safari,
    Playwright,
    Other,
}

impl Log {
    pub fn writer(&self) -> Writer {
        match self.creator.as_ref().map_or("", |it| &it.name) {
            "Firefox" => Writer::Firefox,
            "WebKit Web Inspector" => Writer::Safari,
            "Playwright" => Writer::Playwright,
            _ => Writer::Other,
        }
    }
}
