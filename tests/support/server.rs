//! `unspool serve` on a free loopback port, and a client for it.

use rustix::process::Signal;
use ureq::Agent;
use ureq::http::HeaderMap;

use super::{Finished, Folder, Running};

pub struct Server {
    pub process: Running,
    pub client: Client,
}

#[derive(Clone)]
pub struct Client {
    pub address: String,
    pub token: Option<String>,
    agent: Agent,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Server {
    pub fn start(folder: &Folder, args: &[&str]) -> Self {
        Self::of(folder.start(&[&["serve", "--listen", "127.0.0.1:0"], args].concat()))
    }

    pub fn of(process: Running) -> Self {
        let line = process.logged("listening on http://");
        let address = line.split_once("http://").unwrap().1.split('"').next().unwrap().to_owned();
        let agent = Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        Self { process, client: Client { address, token: None, agent } }
    }

    pub fn stop(self) -> Finished {
        self.process.signal(Signal::TERM);
        self.process.ended().exited(0, &["drained"])
    }
}

impl Client {
    pub fn post(&self, body: impl AsRef<[u8]>) -> Reply {
        self.send("POST", "/v1/process", body.as_ref())
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, b"")
    }

    /// The value of one series on the metrics page.
    #[track_caller]
    pub fn metric(&self, series: &str) -> f64 {
        let page = self.get("/metrics").body;
        let value = page.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' '));
        value.unwrap_or_else(|| panic!("no {series} in:\n{page}")).parse().unwrap()
    }

    fn send(&self, method: &str, path: &str, body: &[u8]) -> Reply {
        let request = ureq::http::Request::builder().method(method).uri(format!("http://{}{path}", self.address));
        let request = self
            .token
            .iter()
            .fold(request, |request, token| request.header("authorization", format!("Bearer {token}")));
        let (parts, mut body) = self.agent.run(request.body(body).unwrap()).unwrap().into_parts();
        Reply {
            status: parts.status.as_u16(),
            headers: parts.headers,
            body: body.with_config().limit(1 << 30).read_to_string().unwrap(),
        }
    }
}
