//! Accepts connections, and bounds how many there are and how long a silent peer can hold one.
//! `axum::serve` does neither.

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;
use tokio_io_timeout::TimeoutWriter;
use tokio_util::sync::CancellationToken;

use super::{HttpSettings, endpoints};
use crate::service::Service;

const MAX_CONNECTIONS: usize = 4096;

/// For the dead-letter file, reloads and the broker.
const SPARE_DESCRIPTORS: usize = 32;

const MAX_BUFFER: usize = 64 << 10;

/// How long a connection may wait for its next request's headers.
const IDLE: Duration = Duration::from_secs(75);

/// A connection that takes longer to close is busy.
const CLOSING: Duration = Duration::from_millis(20);

pub struct HttpServer {
    listener: TcpListener,
    settings: HttpSettings,
    token: Option<String>,
}

impl HttpServer {
    pub async fn bind(settings: HttpSettings) -> anyhow::Result<Self> {
        let token = settings.token()?;
        let cannot_listen = || format!("cannot listen on {}; choose another address with `--listen`", settings.listen);
        let address = tokio::net::lookup_host(&settings.listen)
            .await
            .with_context(cannot_listen)?
            .next()
            .with_context(cannot_listen)?;
        if !address.ip().is_loopback() && token.is_none() && !settings.no_auth {
            bail!(
                "{address} is open to other machines; set UNSPOOL_TOKEN or `--token-file` to require a bearer token, or pass `--no-auth`"
            );
        }
        Ok(Self { listener: TcpListener::bind(address).await.with_context(cannot_listen)?, settings, token })
    }

    pub async fn serve(self, service: Arc<Service>) {
        if let Ok(address) = self.listener.local_addr() {
            tracing::info!("listening on http://{address}");
        }
        let (patience, max_connections) = (self.settings.request_timeout, max_connections(&self.settings));
        let routes = TowerToHyperService::new(endpoints::routes(service.clone(), self.settings, self.token));
        let mut open = Connections::new(max_connections);
        let mut builder = http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(IDLE).max_buf_size(MAX_BUFFER);
        loop {
            let accept = async { (accept(&self.listener).await, open.admit().await) };
            let (stream, (slot, closing)) = tokio::select! {
                accepted = accept => accepted,
                () = service.stopped() => break,
            };
            let mut stream = TimeoutWriter::new(stream);
            stream.set_timeout(Some(patience));
            let connection = builder.serve_connection(TokioIo::new(Box::pin(stream)), routes.clone());
            tokio::spawn(async move {
                let mut connection = pin!(connection);
                let outcome = match closing.run_until_cancelled(connection.as_mut()).await {
                    Some(outcome) => outcome,
                    None => {
                        connection.as_mut().graceful_shutdown();
                        connection.await
                    }
                };
                closing.cancel();
                if let Err(error) = outcome {
                    tracing::debug!("connection ended: {error}");
                }
                drop(slot);
            });
        }
        drop(self.listener);
        // A request has this long to be processed, and as long again to be read.
        if timeout(2 * patience, open.close_all()).await.is_err() {
            tracing::warn!("closing connections that did not finish in time");
        }
    }
}

/// The open connections. One that is told to close first answers the request that it has begun.
struct Connections {
    max: usize,
    slots: Arc<Semaphore>,
    /// Oldest first. A token is cancelled once its connection is closing or closed.
    closers: VecDeque<CancellationToken>,
}

impl Connections {
    fn new(max: usize) -> Self {
        Self { max, slots: Arc::new(Semaphore::new(max)), closers: VecDeque::new() }
    }

    /// At the limit, closes the oldest, so that idle connections cannot shut out a new one.
    async fn admit(&mut self) -> (OwnedSemaphorePermit, CancellationToken) {
        loop {
            if self.slots.available_permits() == 0 {
                let oldest = std::iter::from_fn(|| self.closers.pop_front()).find(|closer| !closer.is_cancelled());
                oldest.iter().for_each(CancellationToken::cancel);
            } else if self.closers.len() > 2 * self.max {
                self.closers.retain(|closer| !closer.is_cancelled());
            }
            if let Ok(Ok(slot)) = timeout(CLOSING, self.slots.clone().acquire_owned()).await {
                return (slot, self.closers.push_back_mut(CancellationToken::new()).clone());
            }
        }
    }

    async fn close_all(self) {
        self.closers.iter().for_each(CancellationToken::cancel);
        drop(self.slots.acquire_many(self.max as u32).await);
    }
}

/// As many as leave descriptors for the work: a request may hold two temporary files beside its connection.
fn max_connections(settings: &HttpSettings) -> usize {
    let hard = getrlimit(Resource::Nofile).maximum;
    // Some systems refuse a soft limit that high, and then it stays as it was.
    setrlimit(Resource::Nofile, Rlimit { current: hard, maximum: hard }).ok();
    let limit = getrlimit(Resource::Nofile).current.map_or(usize::MAX, |limit| limit as usize);
    let free = limit.saturating_sub(std::fs::read_dir("/dev/fd").map_or(0, Iterator::count) + SPARE_DESCRIPTORS);
    let for_files = 2 * usize::from(settings.max_requests.get()).min(free / 3);
    let connections = (free - for_files).clamp(1, MAX_CONNECTIONS);
    if connections < MAX_CONNECTIONS {
        tracing::info!("at most {connections} connections at once, as {limit} files may be open; see `ulimit -n`");
    }
    connections
}

async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await.and_then(|(stream, _)| stream.set_nodelay(true).map(|()| stream)) {
            Ok(stream) => return stream,
            Err(error) => {
                // Most likely out of descriptors, which closing connections will free.
                tracing::warn!("cannot accept a connection: {error}");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}
