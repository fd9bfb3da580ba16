//! The broker as the service sees it.

use std::sync::Arc;

use anyhow::Result;
use async_nats::connection::State;
use futures_util::future::BoxFuture;

use super::publisher::Order;
use super::retry::Retry;
use super::{Broker, NatsSettings, worker};
use crate::service::{Service, Transport};
use crate::spool::Spool;

/// `None` if the settings name no server.
pub async fn connect(settings: NatsSettings) -> Result<Option<Arc<dyn Transport>>> {
    Ok(Broker::connect(settings).await?.map(|broker| Arc::new(broker) as _))
}

impl Transport for Broker {
    fn consume(self: Arc<Self>, service: Arc<Service>) -> BoxFuture<'static, ()> {
        Box::pin(async move { worker::consume(&service, &self).await })
    }

    fn trouble(&self) -> Option<&'static str> {
        [
            (self.client.connection_state() != State::Connected, "the broker is out of reach; reconnecting"),
            (!self.consumer.is_usable(), "the consumer is gone or cannot be used; the log says why"),
            (self.publishing.is_on(), "the worker cannot publish; the log says why"),
            (self.acknowledging.is_on(), "the worker cannot acknowledge messages; the log says why"),
        ]
        .into_iter()
        .find_map(|(applies, trouble)| applies.then_some(trouble))
    }

    /// A request has no identity to derive ids from.
    fn publish_letters(&self, letters: Spool) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move { self.dead_letters.publish(letters, None, Order::Any, &mut Retry::never()).await })
    }
}
