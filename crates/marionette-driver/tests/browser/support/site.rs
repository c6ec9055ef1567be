//! A web server on loopback, with a thread for each connection.

use std::{
    io::{self, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use rustls::{ServerConfig, ServerConnection, StreamOwned, pki_types::PrivatePkcs8KeyDer};
use webtest_format::Headers;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// Without the query.
    pub path: String,
    pub query: String,
    pub headers: Headers,
    pub body: Vec<u8>,
    /// How many requests for this path came before.
    pub repeat: usize,
}

impl Request {
    /// What the JSON server on another loopback port answers, if asked the same for `path`.
    pub fn forward(&self, port: u16, path: &str) -> Reply {
        let mut socket = TcpStream::connect(("127.0.0.1", port)).unwrap();
        let (method, length) = (&self.method, self.body.len());
        let head = format!("{method} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n");
        socket.write_all(&[head.as_bytes(), &self.body].concat()).unwrap();
        let head = read_head(&mut socket).unwrap();
        let mut lines = [httparse::EMPTY_HEADER; 64];
        let mut parsed = httparse::Response::new(&mut lines);
        parsed.parse(&head).unwrap();
        let body = read_body(&mut socket, &headers_of(parsed.headers)).unwrap();
        Reply::of("application/json", body).status(parsed.code.unwrap())
    }
}

pub trait Stream: Read + Write {}
impl<T: Read + Write> Stream for T {}

type Talk = Box<dyn FnOnce(&mut dyn Stream)>;

pub struct Reply {
    status: u16,
    headers: String,
    body: Vec<u8>,
    then: Option<Talk>,
}

impl Reply {
    pub fn of(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, headers: String::new(), body: body.into(), then: None }
            .header("Content-Type", content_type)
    }

    pub fn html(body: impl Into<Vec<u8>>) -> Self {
        Self::of("text/html", body)
    }

    pub fn text(body: impl Into<Vec<u8>>) -> Self {
        Self::of("text/plain", body)
    }

    pub fn script(body: impl Into<Vec<u8>>) -> Self {
        Self::of("text/javascript", body)
    }

    /// A black rectangle.
    pub fn image(width: u32, height: u32) -> Self {
        let svg =
            "<svg xmlns='http://www.w3.org/2000/svg' width='W' height='H'><rect width='W' height='H'/></svg>";
        Self::of("image/svg+xml", svg.replace('W', &width.to_string()).replace('H', &height.to_string()))
    }

    pub fn not_found() -> Self {
        Self::text("not found").status(404)
    }

    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn header(self, name: &str, value: &str) -> Self {
        Self { headers: format!("{}{name}: {value}\r\n", self.headers), ..self }
    }

    pub fn after(self, milliseconds: u64) -> Self {
        thread::sleep(Duration::from_millis(milliseconds));
        self
    }

    /// Sends no length, and hands the connection over once the body is out.
    pub fn then(self, talk: impl FnOnce(&mut dyn Stream) + 'static) -> Self {
        Self { then: Some(Box::new(talk)), ..self }
    }

    fn send(self, stream: &mut dyn Stream) -> io::Result<()> {
        let framing = match self.then {
            Some(_) => String::new(),
            None => format!("Content-Length: {}\r\nConnection: close\r\n", self.body.len()),
        };
        let head = format!("HTTP/1.1 {} Fine\r\n{}{framing}\r\n", self.status, self.headers);
        stream.write_all(&[head.as_bytes(), &self.body].concat())?;
        stream.flush()?;
        self.then.into_iter().for_each(|talk| talk(stream));
        Ok(())
    }
}

/// It stops listening when dropped.
pub struct Site {
    pub port: u16,
    scheme: &'static str,
    requests: Arc<Mutex<Vec<Request>>>,
    stopped: Arc<AtomicBool>,
}

impl Site {
    pub fn http(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::start(None, answer)
    }

    /// With a self-signed certificate.
    pub fn https(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let signed = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
        let key = PrivatePkcs8KeyDer::from(signed.signing_key.serialize_der());
        #[expect(deprecated, reason = "ring is the only provider that is linked")]
        let config = ServerConfig::builder()
            .with_no_client_auth()
            .with_single_cert(vec![signed.cert.into()], key.into());
        Self::start(Some(Arc::new(config.unwrap())), answer)
    }

    /// Serves one page, and 404 for all else.
    pub fn of(body: &str) -> Self {
        let body = body.to_owned();
        Self::http(move |request| if request.path == "/" { super::page(&body) } else { Reply::not_found() })
    }

    fn start(
        tls: Option<Arc<ServerConfig>>,
        answer: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, scheme) =
            (listener.local_addr().unwrap().port(), if tls.is_some() { "https" } else { "http" });
        let site = Self { port, scheme, requests: Arc::default(), stopped: Arc::default() };
        let (requests, stopped, answer) = (site.requests.clone(), site.stopped.clone(), Arc::new(answer));
        thread::spawn(move || {
            for socket in listener.incoming().flatten().take_while(|_| !stopped.load(Ordering::SeqCst)) {
                let (tls, requests, answer) = (tls.clone(), requests.clone(), answer.clone());
                thread::spawn(move || {
                    let mut stream: Box<dyn Stream> = match tls {
                        Some(config) => {
                            Box::new(StreamOwned::new(ServerConnection::new(config).unwrap(), socket))
                        }
                        None => Box::new(socket),
                    };
                    let mut request = read_request(&mut stream)?;
                    let mut seen = requests.lock().unwrap();
                    request.repeat = seen.iter().filter(|it| it.path == request.path).count();
                    seen.push(request.clone());
                    drop(seen);
                    answer(&request).send(&mut stream).ok()
                });
            }
        });
        site
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}://localhost:{}{path}", self.scheme, self.port)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

fn read_head(stream: &mut impl Read) -> Option<Vec<u8>> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        let mut byte = [0];
        stream.read_exact(&mut byte).ok()?;
        head.extend(byte);
    }
    Some(head)
}

fn headers_of(lines: &[httparse::Header]) -> Headers {
    Headers(lines.iter().map(|it| (it.name.into(), String::from_utf8_lossy(it.value).into())).collect())
}

fn read_body(stream: &mut impl Read, headers: &Headers) -> Option<Vec<u8>> {
    let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    stream.read_exact(&mut body).ok().map(|()| body)
}

fn read_request(stream: &mut impl Read) -> Option<Request> {
    let head = read_head(stream)?;
    let mut lines = [httparse::EMPTY_HEADER; 64];
    let mut parsed = httparse::Request::new(&mut lines);
    parsed.parse(&head).ok()?;
    let headers = headers_of(parsed.headers);
    let body = read_body(stream, &headers)?;
    let (path, query) = parsed.path?.split_once('?').unwrap_or((parsed.path?, ""));
    Some(Request {
        method: parsed.method?.into(),
        path: path.into(),
        query: query.into(),
        headers,
        body,
        repeat: 0,
    })
}
