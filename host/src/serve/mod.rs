//! A pipeline as a service: over HTTP, and as a JetStream worker. Each request or message is a run of
//! its own, on one thread of a pool.

mod brokers;
mod http;
mod metrics;
#[cfg(feature = "nats")]
mod nats;
mod pool;
mod service;
mod spool;

use std::sync::Arc;

pub use brokers::BrokerSettings;
pub use http::{HttpServer, HttpSettings};
pub use service::Service;

/// Serves until the service has stopped and drained.
pub async fn run(service: Service, server: HttpServer) {
    let service = Arc::new(service);
    let consuming = service.transport.clone().map(|transport| transport.consume(service.clone()));
    tokio::join!(server.serve(service), futures_util::future::OptionFuture::from(consuming));
}
