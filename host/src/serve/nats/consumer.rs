//! The durable consumer that workers share, and what they need of its settings.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_nats::jetstream::consumer::{AckPolicy, Config, IntoConsumerConfig, PullConsumer, pull};
use async_nats::jetstream::stream::Stream;
use bytesize::ByteSize;

use super::NatsSettings;

/// The server's default of 1,000 for a whole consumer would be used up by one worker.
const MAX_ACK_PENDING: i64 = 20_000;

/// The most that one pull may bring, which with the groups in hand bounds a worker's memory.
const PULL_BYTES: usize = 8 << 20;
const PULL_TIME: Duration = Duration::from_secs(10);

pub struct Consumer {
    stream: Stream,
    name: String,
    /// As the server had them at start-up, or as it is to be made.
    config: Config,
    /// Room for the largest message, with its subject and headers.
    least_pull_bytes: usize,
    is_usable: AtomicBool,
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
        let config = stream.consumer_info(&name).await.map_or(wanted.into_consumer_config(), |info| info.config);
        let consumer = Self { stream, name, config, least_pull_bytes: 2 * max_payload, is_usable: true.into() };
        consumer.check(&consumer.config)?;
        Ok(consumer)
    }

    pub async fn create_if_missing(&self) -> Result<()> {
        let consumer = self.stream.get_or_create_consumer(&self.name, self.config.clone()).await;
        consumer.map(drop).context("cannot use the consumer")
    }

    fn check(&self, config: &Config) -> Result<()> {
        let name = &self.name;
        ensure!(config.deliver_subject.is_none(), "the consumer `{name}` pushes its messages; use a pull consumer");
        ensure!(
            config.ack_policy == AckPolicy::Explicit && config.max_deliver <= 0 && !config.headers_only,
            "the consumer `{name}` could lose messages: it must deliver them whole and without limit, and acknowledge each explicitly"
        );
        ensure!(config.ack_wait >= Duration::from_millis(100), "the ack wait must be at least 100ms");
        ensure!(
            within(self.least_pull_bytes, config.max_bytes) == self.least_pull_bytes,
            "the consumer `{name}` could be held up by one large message; raise its `max_bytes` to {}",
            ByteSize(self.least_pull_bytes as u64)
        );
        Ok(())
    }

    pub fn ack_wait(&self) -> Duration {
        self.config.ack_wait
    }

    /// The longest that the server waits before it delivers a message again.
    pub fn longest_wait(&self) -> Duration {
        self.config.backoff.iter().copied().fold(self.config.ack_wait, Duration::max)
    }

    /// Whether it would deliver what is published on `subject`, which `stream` stores.
    pub fn reads(&self, stream: &str, subject: &str) -> bool {
        let all = self.config.filter_subjects.iter().chain([&self.config.filter_subject]);
        let mut filters = all.filter(|filter| !filter.is_empty()).peekable();
        stream == self.stream.cached_info().config.name
            && (filters.peek().is_none() || filters.any(|filter| matches(filter, subject)))
    }

    /// Whether the last [`pull`](Self::pull) found it there and fit for use.
    pub fn is_usable(&self) -> bool {
        self.is_usable.load(Relaxed)
    }

    /// One that has gone is not made again: a new one would start over, and repeat all that was done.
    pub async fn pull(&self, messages: usize) -> Result<pull::Stream> {
        let messages = self.start_pull(messages).await;
        self.is_usable.store(messages.is_ok(), Relaxed);
        messages
    }

    async fn start_pull(&self, messages: usize) -> Result<pull::Stream> {
        let consumer: PullConsumer = self.stream.get_consumer(&self.name).await.map_err(anyhow::Error::from_boxed)?;
        let config = &consumer.cached_info().config;
        self.check(config)?;
        let time = if config.max_expires.is_zero() { PULL_TIME } else { PULL_TIME.min(config.max_expires) };
        let pull = consumer
            .stream()
            .max_messages_per_batch(within(messages, config.max_batch))
            .max_bytes_per_batch(within(PULL_BYTES.max(self.least_pull_bytes), config.max_bytes));
        Ok(pull.heartbeat(time / 5).expires(time).messages().await?)
    }
}

/// `wanted`, or the server's `limit` if that is lower. To the server, a limit that is not positive is none.
pub fn within(wanted: usize, limit: i64) -> usize {
    usize::try_from(limit).ok().filter(|&limit| limit > 0).map_or(wanted, |limit| wanted.min(limit))
}

/// Whether `subject` falls under `filter`, in which `*` is any one token and `>` all the rest.
fn matches(filter: &str, subject: &str) -> bool {
    let mut tokens = subject.split('.');
    let agrees = filter
        .split('.')
        .all(|wanted| tokens.next().is_some_and(|token| matches!(wanted, "*" | ">") || wanted == token));
    agrees && (filter.ends_with('>') || tokens.next().is_none())
}
