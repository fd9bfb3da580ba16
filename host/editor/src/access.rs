//! Who may ask: a browser on this machine that has the address, from no other page.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName, HeaderValue};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use parking_lot::Mutex;
use subtle::ConstantTimeEq;

pub struct Access {
    address: SocketAddr,
    pub token: String,
    /// Leads to the page once. Other users can see a browser's command line, so that gets this and not the token.
    ticket: Mutex<Option<String>>,
    /// Lets CodeMirror add its style sheet.
    pub nonce: String,
}

impl Access {
    pub fn new(address: SocketAddr) -> anyhow::Result<Self> {
        Ok(Self { address, token: secret()?, ticket: Mutex::new(Some(secret()?)), nonce: secret()? })
    }

    pub fn url(&self) -> String {
        format!("http://{}/{}/", self.address, self.token)
    }

    pub fn single_use_url(&self) -> String {
        format!("http://{}/{}/", self.address, self.ticket.lock().as_deref().unwrap_or_default())
    }

    /// Another host is a name that was made to resolve to this machine, and another origin is another site's page.
    fn is_own(&self, headers: &HeaderMap) -> bool {
        let port = if self.address.port() == 80 { String::new() } else { format!(":{}", self.address.port()) };
        let ip =
            if self.address.is_ipv6() { format!("[{}]", self.address.ip()) } else { self.address.ip().to_string() };
        [ip + &port, format!("localhost{port}")].iter().any(|host| {
            headers.get(header::HOST).is_some_and(|given| given == host)
                && headers.get_all(header::ORIGIN).iter().all(|origin| *origin == format!("http://{host}"))
        })
    }

    fn headers(&self) -> [(HeaderName, HeaderValue); 5] {
        let policy = format!(
            "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{}'; img-src 'self'; connect-src 'self'; \
             base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
            self.nonce
        );
        [
            (header::CONTENT_SECURITY_POLICY, policy.parse().expect("it is ASCII")),
            (header::CACHE_CONTROL, HeaderValue::from_static("no-store")),
            (header::REFERRER_POLICY, HeaderValue::from_static("same-origin")),
            (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
            (HeaderName::from_static("cross-origin-resource-policy"), HeaderValue::from_static("same-origin")),
        ]
    }
}

/// Stands in front of every route.
pub async fn guard(State(access): State<Arc<Access>>, request: Request, next: Next) -> Response {
    let (path, refuse) = (request.uri().path(), |why| (StatusCode::FORBIDDEN, why).into_response());
    let matches =
        |secret: &str| bool::from(path.split('/').nth(1).unwrap_or_default().as_bytes().ct_eq(secret.as_bytes()));
    let to_page = || Redirect::to(&format!("/{}/", access.token)).into_response();
    let response = match () {
        () if !access.is_own(request.headers()) => {
            refuse("The editor answers only its own page, at its own address.\n")
        }
        () if access.ticket.lock().take_if(|ticket| matches(ticket)).is_some() => to_page(),
        () if !matches(&access.token) => refuse("Open the whole address that `unspool edit` printed.\n"),
        () if path.matches('/').count() == 1 => to_page(),
        () => next.run(request).await,
    };
    (access.headers(), response).into_response()
}

fn secret() -> anyhow::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| anyhow::anyhow!("the system gives no randomness: {error}"))?;
    Ok(hex::encode(bytes))
}
