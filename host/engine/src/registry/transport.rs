//! HTTP for one pull or push: where a request may go, who gets its credentials, and how long it all may take.

use std::io::Read;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use ureq::http::header::{AUTHORIZATION, HeaderName, LOCATION};
use ureq::http::{Method, Request, Response};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Body};
use url::Url;

use super::reference::is_loopback;
use crate::diagnostic::{Code, Diagnostic};
use crate::printable::Printable;

const TIMEOUT_VARIABLE: &str = "UNSPOOL_REGISTRY_TIMEOUT";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);
const MAX_SILENCE: Duration = Duration::from_secs(30);
const MAX_REDIRECTS: usize = 5;
const MAX_ERROR_SIZE: ByteSize = ByteSize::kib(64);

pub struct Transport {
    agent: Agent,
    registry: Url,
    start: Instant,
    timeout: Duration,
}

pub struct Call<'a> {
    pub method: Method,
    pub url: Url,
    /// `Accept` or `Content-Type`.
    pub header: Option<(HeaderName, &'a str)>,
    pub body: &'a [u8],
}

pub struct Reply {
    /// Who gave it, after any redirects.
    pub url: Url,
    pub response: Response<Body>,
}

impl Transport {
    pub fn new(registry: &Url) -> Result<Self, Diagnostic> {
        let timeout = std::env::var(TIMEOUT_VARIABLE).ok().filter(|text| !text.is_empty());
        let timeout = timeout.map_or(Ok(DEFAULT_TIMEOUT), |text| {
            let message = format!("{TIMEOUT_VARIABLE} must be a time such as 30s or 10m");
            humantime::parse_duration(&text).map_err(|_| Diagnostic::new(Code::BadValue, message))
        })?;
        let roots = rustls_native_certs::load_native_certs().certs;
        #[expect(
            deprecated,
            reason = "it has no post-quantum key exchange, but NATS uses it, and the other is a large build"
        )]
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
            .root_certs(RootCerts::from(roots.iter().map(|root| Certificate::from_der(root).to_owned())))
            .build();
        let config = Agent::config_builder()
            .tls_config(tls)
            .user_agent(concat!("unspool/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(MAX_SILENCE))
            .timeout_per_read(Some(MAX_SILENCE))
            .timeout_per_write(Some(MAX_SILENCE));
        Ok(Self { agent: config.build().into(), registry: registry.clone(), start: Instant::now(), timeout })
    }

    pub fn time_left(&self) -> Duration {
        self.timeout.saturating_sub(self.start.elapsed())
    }

    /// Follows redirects. `authorization` goes only to the scheme, host and port of `owner`.
    pub fn send(&self, call: &Call, owner: &Url, authorization: Option<&str>) -> Result<Reply, Diagnostic> {
        let mut url = call.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let reply = self.send_once(call, &url, authorization.filter(|_| url.origin() == owner.origin()))?;
            match reply.status() {
                307 | 308 => url = reply.location()?,
                301..=303 if call.method == Method::GET => url = reply.location()?,
                _ => return Ok(reply),
            }
        }
        Err(Diagnostic::new(Code::Io, format!("it was redirected more than {MAX_REDIRECTS} times")))
    }

    /// Sends `call` to `url`, and follows no redirect.
    pub fn send_once(&self, call: &Call, url: &Url, authorization: Option<&str>) -> Result<Reply, Diagnostic> {
        if !may_follow(&self.registry, url) {
            let message = format!("the registry points to {}://{}, which is not HTTPS", url.scheme(), host(url));
            return Err(Diagnostic::new(Code::Io, message));
        }
        let headers = call.header.clone().into_iter().chain(authorization.map(|value| (AUTHORIZATION, value)));
        let request = Request::builder().method(&call.method).uri(url.as_str());
        let request = headers.fold(request, |request, (name, value)| request.header(name, value));
        let response = if call.method == Method::GET {
            request.body(()).map_err(Into::into).and_then(|request| self.run(request, url))
        } else {
            request.body(call.body).map_err(Into::into).and_then(|request| self.run(request, url))
        };
        Ok(Reply { response: response.map_err(|error| unreachable(url, error))?, url: url.clone() })
    }

    fn run(&self, request: Request<impl ureq::AsSendBody>, url: &Url) -> Result<Response<Body>, ureq::Error> {
        // A proxy has a loopback of its own, and would see the password in plain HTTP.
        let proxy = self.agent.config().proxy().filter(|_| !is_loopback(url)).cloned();
        let request = self.agent.configure_request(request).proxy(proxy).timeout_global(Some(self.time_left()));
        self.agent.run(request.build())
    }
}

impl Reply {
    pub fn status(&self) -> u16 {
        self.response.status().as_u16()
    }

    pub fn location(&self) -> Result<Url, Diagnostic> {
        let location = self.response.headers().get(LOCATION).and_then(|value| self.url.join(value.to_str().ok()?).ok());
        location.ok_or_else(|| Diagnostic::new(Code::Io, format!("{} gave no valid `Location`", host(&self.url))))
    }

    /// Itself if it tells of success, and otherwise what the server says went wrong.
    pub fn accepted(self) -> Result<Self, Diagnostic> {
        let (status, server) = (self.response.status(), host(&self.url));
        let code = match status.as_u16() {
            200..300 => return Ok(self),
            404 | 408 | 429 | 500.. => Code::Unavailable,
            _ => Code::Io,
        };
        let body = self.read("the error", MAX_ERROR_SIZE).unwrap_or_default();
        let errors = serde_json::from_slice::<serde_json::Value>(&body).unwrap_or_default();
        let reason = errors["errors"][0]["message"].as_str().map(|reason| format!(" ({reason:.200})"));
        Err(Diagnostic::new(code, format!("{server} answered {status}{}", Printable(&reason.unwrap_or_default()))))
    }

    /// Its body, which is `what`.
    pub fn read(self, what: &str, limit: ByteSize) -> Result<Vec<u8>, Diagnostic> {
        let (body, mut bytes) = (self.response.into_body(), Vec::new());
        check_size(what, body.content_length().unwrap_or(0), limit)?;
        let mut reader = body.into_reader().take(limit.as_u64() + 1);
        reader.read_to_end(&mut bytes).map_err(|error| unreachable(&self.url, error.into()))?;
        check_size(what, bytes.len() as u64, limit).map(|()| bytes)
    }
}

fn check_size(what: &str, size: u64, limit: ByteSize) -> Result<(), Diagnostic> {
    if size > limit.as_u64() {
        return Err(Diagnostic::new(Code::TooLarge, format!("{what} is larger than {limit}, the most that it may be")));
    }
    Ok(())
}

/// Plain HTTP is for a registry on this machine, and stays on this machine.
fn may_follow(registry: &Url, url: &Url) -> bool {
    url.scheme() == "https" || url.scheme() == "http" && registry.scheme() == "http" && is_loopback(url)
}

/// All that a message shows of a URL, since its query may hold a signature.
fn host(url: &Url) -> String {
    url[url::Position::BeforeHost..url::Position::AfterPort].to_owned()
}

fn unreachable(url: &Url, error: ureq::Error) -> Diagnostic {
    let failed = |cause: &str| Diagnostic::new(Code::Unavailable, format!("{} {}", host(url), Printable(cause)));
    match error {
        ureq::Error::Timeout(ureq::Timeout::Global) => {
            failed("took too long").help(format!("{TIMEOUT_VARIABLE} sets how long it may take"))
        }
        ureq::Error::Timeout(_) => failed(&format!("was silent for {} s", MAX_SILENCE.as_secs())),
        ureq::Error::Io(error) if error.get_ref().is_some_and(|cause| cause.is::<rustls::Error>()) => {
            failed(&format!("gave no secure connection: {error}"))
                .help("it must speak HTTPS, with a certificate that the system or SSL_CERT_FILE trusts")
        }
        ureq::Error::Io(error) => failed(&format!("cannot be reached: {error}")),
        other => failed(&format!("cannot be reached: {other}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_registry_cannot_point_to_plain_http_elsewhere() {
        for (registry, url, is_allowed) in [
            ("https://registry.example", "https://storage.example/a", true),
            ("https://registry.example", "http://registry.example/a", false),
            ("https://registry.example", "http://localhost/a", false),
            ("http://localhost:5000", "http://127.0.0.1:5001/a", true),
            ("http://localhost:5000", "https://storage.example/a", true),
            ("http://localhost:5000", "http://storage.example/a", false),
            ("http://localhost:5000", "http://localhost@storage.example/a", false),
            ("http://localhost:5000", "file://localhost/a", false),
        ] {
            assert_eq!(may_follow(&registry.parse().unwrap(), &url.parse().unwrap()), is_allowed, "{registry} {url}");
        }
    }
}
