//! The durable consumer that workers share, and what they need of its settings.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_nats::jetstream::ErrorCode;
use async_nats::jetstream::consumer::{AckPolicy, Config, IntoConsumerConfig, PullConsumer, pull};
use async_nats::jetstream::context::ConsumerInfoErrorKind;
use async_nats::jetstream::stream::{ConsumerError, ConsumerErrorKind, Stream};
use bytesize::ByteSize;

use super::NatsSettings;
use super::limit::within;

/// The server's default of 1,000 for a whole consumer would be used up by one worker.
const MAX_ACK_PENDING: i64 = 20_000;

/// The most that one pull may bring.
const PULL_MESSAGES: usize = 512;
const PULL_BYTES: usize = 8 << 20;
/// Short, because a pull that is lost in a reconnect is missed only after it should have ended.
const PULL_TIME: Duration = Duration::from_secs(2);

pub struct Consumer {
    stream: Stream,
    name: String,
    /// As the server had them at start-up, or as it is to be made.
    config: Config,
    /// Room for the largest message, with its subject and headers.
    least_pull_bytes: usize,
    failures_in_a_row: AtomicU32,
}

impl Consumer {
    /// Does not create it yet, so that a setting that is refused is not left on the server.
    pub async fn find(stream: Stream, settings: &NatsSettings, max_payload: usize) -> Result<Self> {
        let name = settings.consumer.clone();
        let wanted = pull::Config {
            durable_name: Some(name.clone()),
            filter_subject: settings.filter.clone().unwrap_or_default(),
            ack_policy: AckPolicy::Explicit,
            ack_wait: settings.ack_wait,
            max_ack_pending: MAX_ACK_PENDING,
            ..Default::default()
        };
        let config = match stream.consumer_info(&name).await {
            Err(error) if error.kind() == ConsumerInfoErrorKind::NotFound => wanted.into_consumer_config(),
            found => found.with_context(|| format!("cannot look up the consumer `{name}`"))?.config,
        };
        let consumer = Self { stream, name, config, least_pull_bytes: 2 * max_payload, failures_in_a_row: 0.into() };
        consumer.check(&consumer.config)?;
        Ok(consumer)
    }

    pub async fn create_if_missing(&self) -> Result<()> {
        let mut config = self.config.clone();
        loop {
            match self.stream.get_or_create_consumer(&self.name, config.clone()).await {
                // The server, the account and the stream may each have a limit, and a client cannot read all three.
                Err(error) if is_over_pending_limit(&error) && config.max_ack_pending > 1 => {
                    config.max_ack_pending /= 2;
                }
                result => return result.map(drop).context("cannot use the consumer"),
            }
        }
    }

    fn check(&self, config: &Config) -> Result<()> {
        let name = &self.name;
        ensure!(config.deliver_subject.is_none(), "the consumer `{name}` pushes its messages; use a pull consumer");
        ensure!(
            config.ack_policy == AckPolicy::Explicit && config.max_deliver <= 0 && !config.headers_only,
            "the consumer `{name}` could lose messages: it must deliver them whole and without limit, and acknowledge each explicitly"
        );
        ensure!(
            waits(config).all(|wait| wait >= Duration::from_millis(100)),
            "the ack wait, and each `backoff`, must be at least 100ms"
        );
        ensure!(
            within(self.least_pull_bytes, config.max_bytes) == self.least_pull_bytes,
            "the consumer `{name}` could be held up by one large message; raise its `max_bytes` to {}",
            ByteSize(self.least_pull_bytes as u64)
        );
        Ok(())
    }

    pub fn stream(&self) -> &str {
        &self.stream.cached_info().config.name
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn shortest_wait(&self) -> Duration {
        waits(&self.config).min().unwrap_or_default()
    }

    pub fn longest_wait(&self) -> Duration {
        waits(&self.config).max().unwrap_or_default()
    }

    /// Looks it up afresh, and returns it with the largest pull that it allows.
    /// One that has gone is not made again: a new one would start over, and repeat all that was done.
    pub async fn open(&self) -> Result<(PullConsumer, pull::BatchConfig)> {
        let consumer: PullConsumer = self.stream.get_consumer(&self.name).await.map_err(anyhow::Error::from_boxed)?;
        let config = &consumer.cached_info().config;
        self.check(config)?;
        let batch = pull::BatchConfig {
            batch: within(PULL_MESSAGES, config.max_batch),
            max_bytes: within(PULL_BYTES.max(self.least_pull_bytes), config.max_bytes),
            expires: Some(if config.max_expires.is_zero() { PULL_TIME } else { PULL_TIME.min(config.max_expires) }),
            ..Default::default()
        };
        Ok((consumer, batch))
    }

    pub fn note_answer(&self) {
        self.failures_in_a_row.store(0, Relaxed);
    }

    pub fn note_failure(&self) {
        self.failures_in_a_row.fetch_add(1, Relaxed);
    }

    /// One failed pull does not count against it, since any reconnect or change of leader causes one.
    pub fn is_usable(&self) -> bool {
        self.failures_in_a_row.load(Relaxed) <= 1
    }
}

/// Each time that the server may wait for an acknowledgement before it delivers a message again.
fn waits(config: &Config) -> impl Iterator<Item = Duration> {
    config.backoff.iter().copied().chain([config.ack_wait])
}

fn is_over_pending_limit(error: &ConsumerError) -> bool {
    matches!(error.kind(), ConsumerErrorKind::JetStream(error) if error.kind() == ErrorCode::CONSUMER_MAX_PENDING_ACK_EXCESS)
}
