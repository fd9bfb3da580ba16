//! Asks the consumer for messages whenever the worker has room for them.
//!
//! The client's own message stream will not do. It prefetches into a buffer where no progress can be reported for a
//! message, and emptying that buffer makes it fetch more.

use std::convert::Infallible;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use async_nats::jetstream::consumer::pull::BatchConfig;
use async_nats::jetstream::{self, Message};
use async_nats::{StatusCode, Subject, Subscriber};
use futures_util::StreamExt;
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::{sleep, timeout};

use super::Broker;
use super::pending::{Delivery, Pending};
use super::retry::RETRY_DELAY;

/// How long after a pull should have ended it counts as lost.
const GRACE: Duration = Duration::from_secs(3);

pub struct Puller<'a> {
    broker: &'a Broker,
    jetstream: jetstream::Context,
    pending: &'a Pending,
    queue: UnboundedSender<Delivery>,
}

impl<'a> Puller<'a> {
    pub fn new(broker: &'a Broker, pending: &'a Pending, queue: UnboundedSender<Delivery>) -> Self {
        Self { broker, jetstream: jetstream::new(broker.client.clone()), pending, queue }
    }

    /// Fills the queue for as long as it is polled.
    pub async fn run(self) -> Infallible {
        loop {
            let Err(error) = self.pull_until_error().await;
            self.broker.consumer.note_failure();
            tracing::warn!("cannot pull messages, and will try again: {error:#}");
            sleep(RETRY_DELAY).await;
        }
    }

    async fn pull_until_error(&self) -> Result<Infallible> {
        let (consumer, batch) = self.broker.consumer.open().await?;
        let (inbox, mut pulls) = (self.broker.client.new_inbox(), 0_u64);
        let mut answers = self.broker.client.subscribe(format!("{inbox}.*")).await?;
        loop {
            self.pending.wait_for_room().await;
            pulls += 1;
            // A subject for each pull, so that a status which trails one pull cannot end the next.
            let reply = Subject::from(format!("{inbox}.{pulls}"));
            consumer.request_batch(batch.clone(), reply.clone()).await?;
            self.receive(&mut answers, &reply, &batch).await?;
            self.broker.consumer.note_answer();
        }
    }

    /// Queues the messages of one pull as they arrive, until it ends.
    async fn receive(&self, answers: &mut Subscriber, reply: &Subject, batch: &BatchConfig) -> Result<()> {
        let (mut left, patience) = (batch.batch, batch.expires.unwrap_or_default() + GRACE);
        while left > 0 {
            let message =
                timeout(patience, answers.next()).await.ok().flatten().context("the server did not answer")?;
            match (message.status, message.description.as_deref()) {
                (None, _) => {
                    left -= 1;
                    if let Some(delivery) = self.pending.add(Message { message, context: self.jetstream.clone() })? {
                        self.queue.send(delivery).ok();
                    }
                }
                _ if message.subject != *reply => {}
                (Some(StatusCode::TIMEOUT), _) | (_, Some("Message Size Exceeds MaxBytes" | "Batch Completed")) => {
                    break;
                }
                (Some(status), description) => {
                    bail!("the server answered {status} {}", description.unwrap_or_default())
                }
            }
        }
        Ok(())
    }
}
