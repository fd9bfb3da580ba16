//! An HTTP server that answers as a test tells it to, and remembers what it was asked.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::json;

use super::user::sha256;

pub struct Mock {
    pub host: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub target: String,
    pub authorization: Option<String>,
    pub body: Vec<u8>,
}

pub enum Reply {
    /// A status, header lines, and a body.
    Whole(u16, String, Vec<u8>),
    /// This much, and then silence.
    Stalled(&'static str),
    /// A body with no end, in pieces of this size with this pause between.
    Endless(usize, Duration),
}

impl Reply {
    pub fn ok(body: impl Into<Vec<u8>>) -> Self {
        Self::Whole(200, String::new(), body.into())
    }

    pub fn status(status: u16) -> Self {
        Self::Whole(status, String::new(), Vec::new())
    }

    pub fn pointing(status: u16, location: &str) -> Self {
        Self::Whole(status, format!("Location: {location}\r\n"), Vec::new())
    }

    pub fn challenge(challenge: &str) -> Self {
        Self::Whole(401, format!("WWW-Authenticate: {challenge}\r\n"), Vec::new())
    }

    fn send(self, mut stream: &TcpStream) -> io::Result<()> {
        match self {
            Self::Whole(status, headers, body) => {
                let length = body.len();
                let head =
                    format!("HTTP/1.1 {status} X\r\n{headers}Content-Length: {length}\r\nConnection: close\r\n\r\n");
                stream.write_all(&[head.into_bytes(), body].concat())
            }
            Self::Stalled(start) => {
                stream.write_all(start.as_bytes())?;
                stream.read_to_end(&mut Vec::new()).map(drop)
            }
            Self::Endless(size, pause) => {
                stream.write_all(b"HTTP/1.1 200 X\r\nConnection: close\r\n\r\n")?;
                loop {
                    stream.write_all(&vec![0; size])?;
                    thread::sleep(pause);
                }
            }
        }
    }
}

impl Mock {
    pub fn start(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self { host: listener.local_addr().unwrap().to_string(), requests: Arc::default() };
        let (requests, answer) = (mock.requests.clone(), Arc::new(answer));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (requests, answer) = (requests.clone(), answer.clone());
                thread::spawn(move || {
                    let request = read(&stream)?;
                    requests.lock().unwrap().push(request.clone());
                    answer(&request).send(&stream).ok()
                });
            }
        });
        mock
    }

    /// A registry that needs no login, with `plugin` under the tag `1`.
    pub fn holding(plugin: &[u8]) -> (Self, Contents) {
        let contents = Contents::holding(plugin);
        let served = contents.clone();
        (Self::start(move |request| served.answer(request)), contents)
    }

    pub fn reference(&self) -> String {
        format!("{}/acme/mine:1", self.host)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn read(stream: &TcpStream) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let head = Vec::from_iter(reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()));
    let header = |name: &str| {
        let mut headers = head.iter().filter_map(|line| line.split_once(": "));
        headers.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.to_owned())
    };
    let mut body = vec![0; header("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    let mut words = head.first()?.split(' ').map(str::to_owned);
    Some(Request { method: words.next()?, target: words.next()?, authorization: header("authorization"), body })
}

/// Manifests and blobs, by the last part of their paths.
#[derive(Clone, Default)]
pub struct Contents(Arc<Mutex<HashMap<String, Vec<u8>>>>);

impl Contents {
    pub fn holding(plugin: &[u8]) -> Self {
        let contents = Self::default();
        contents.tag("1", plugin);
        contents
    }

    pub fn tag(&self, tag: &str, plugin: &[u8]) {
        let digest = format!("sha256:{}", sha256(plugin));
        self.put(&digest, plugin);
        self.put(tag, json!({ "layers": [{ "mediaType": "application/wasm", "digest": digest }] }).to_string());
    }

    pub fn put(&self, name: &str, bytes: impl Into<Vec<u8>>) {
        self.0.lock().unwrap().insert(name.to_owned(), bytes.into());
    }

    pub fn answer(&self, request: &Request) -> Reply {
        let found = self.0.lock().unwrap().get(request.target.rsplit('/').next().unwrap()).cloned();
        found.map_or(Reply::status(404), Reply::ok)
    }
}
