//! Starts the parts of the server, and runs them until it is told to stop.

use std::num::NonZeroUsize;
use std::sync::Arc;

use anyhow::{Context, Result};
use futures_util::future::OptionFuture;
use tokio::runtime::Runtime;
use tokio::sync::watch;
use unspool_engine::{Loader, Watcher};

use crate::brokers::BrokerSettings;
use crate::http::{HttpServer, HttpSettings};
use crate::service::Service;

/// The flags of `unspool serve` that say where it listens and what it connects to.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Settings {
    #[command(flatten)]
    http: HttpSettings,
    #[command(flatten)]
    broker: BrokerSettings,
}

impl Settings {
    /// Tells `loader` that a broker takes dead letters, if there is one.
    pub fn apply(&self, loader: Loader) -> Loader {
        let loader = loader.runs_per_message();
        if self.broker.names_one() { loader.with_dead_letters() } else { loader }
    }
}

/// A server that is listening and connected, and has taken no work yet.
pub struct Server {
    service: Arc<Service>,
    http: HttpServer,
    runtime: Runtime,
}

impl Server {
    /// It will process `threads` requests or messages at once, and drain once `stopping` turns true.
    pub fn start(
        settings: Settings,
        watcher: Watcher,
        threads: NonZeroUsize,
        stopping: watch::Receiver<bool>,
    ) -> Result<Self> {
        // These threads only move bytes; the pipeline runs on threads of its own.
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(threads.get().div_ceil(4))
            .enable_all()
            .build()?;
        let mut service = Service::new(watcher, threads, stopping)?;
        let http = runtime.block_on(HttpServer::bind(settings.http))?;
        service.transport = runtime.block_on(settings.broker.connect())?;
        Ok(Self { service: Arc::new(service), http, runtime })
    }

    /// Serves until it has stopped and drained.
    pub fn run(self) -> Result<()> {
        let Self { service, http, runtime } = self;
        let consuming = service.transport.clone().map(|transport| transport.consume(service.clone()));
        // On the runtime's own threads, so that handing a message to a task wakes no other.
        let serving = runtime.spawn(async { _ = tokio::join!(http.serve(service), OptionFuture::from(consuming)) });
        runtime.block_on(serving).context("the server failed")
    }
}
