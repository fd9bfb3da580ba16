//! Connects, and checks at start-up all that the delivery guarantee depends on.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_nats::connection::State;
use async_nats::jetstream::consumer::{AckPolicy, PullConsumer, pull};
use async_nats::jetstream::context::ContextBuilder;
use async_nats::jetstream::{self, stream};
use async_nats::{Client, ConnectOptions, ServerAddr, Subject};

use super::NatsSettings;

/// The server's default of 1,000 for a whole consumer would be used up by one worker.
const MAX_ACK_PENDING: i64 = 20_000;

/// The most that one pull may bring, which with the groups in hand bounds a worker's memory.
const PULL_BYTES: usize = 8 << 20;

pub struct Broker {
    pub(super) client: Client,
    pub(super) jetstream: jetstream::Context,
    consumer: PullConsumer,
    pub(super) output: Outlet,
    pub(super) dead_letters: Outlet,
    pub(super) ack_wait: Duration,
    pub(super) max_expansion: u64,
}

/// A subject that a stream stores.
pub struct Outlet {
    pub subject: Subject,
    /// The stream's own limit on a message, headers included.
    pub max_message: Option<usize>,
}

impl Broker {
    pub async fn connect(settings: NatsSettings) -> Result<Option<Self>> {
        let NatsSettings {
            url: Some(url),
            stream: Some(stream),
            output: Some(output),
            dead_letter_subject: Some(dead_letters),
            ..
        } = &settings
        else {
            return Ok(None);
        };
        ensure!(output != dead_letters, "`--nats-output` and `--nats-dead-letter` must differ");
        let client = connect(url, &settings).await?;
        // Each group bounds its own unconfirmed publishes; a bound across groups could deadlock them.
        let jetstream = ContextBuilder::new().max_ack_inflight(1 << 20).build(client.clone());
        let source =
            jetstream.get_stream(stream).await.with_context(|| format!("cannot find the stream `{stream}`"))?;

        // Checked before the consumer is made too, so that a refused setting is not left on the server.
        let wanted = pull::Config {
            durable_name: Some(settings.consumer.clone()),
            filter_subject: settings.filter.clone().unwrap_or_default(),
            ack_policy: AckPolicy::Explicit,
            ack_wait: settings.ack_wait,
            max_ack_pending: MAX_ACK_PENDING,
            ..Default::default()
        };
        let existing = source.consumer_info(&settings.consumer).await.ok().map(|info| info.config);
        let (filter, ack_wait) = existing
            .as_ref()
            .map_or((&wanted.filter_subject, wanted.ack_wait), |config| (&config.filter_subject, config.ack_wait));
        if let Some(config) = &existing {
            ensure!(
                config.ack_policy == AckPolicy::Explicit && config.max_deliver <= 0,
                "the consumer `{}` could lose messages: it must acknowledge each explicitly, and deliver without limit",
                settings.consumer
            );
        }
        ensure!(ack_wait >= Duration::from_millis(100), "the ack wait must be at least 100ms");
        let outlet = async |subject: &str| {
            let name = jetstream
                .stream_by_subject(subject)
                .await
                .with_context(|| format!("no stream stores `{subject}`; create one that does"))?;
            ensure!(
                name != *stream || !filter.is_empty() && !matches(filter, subject),
                "the consumer would read its own output on `{subject}`; use another stream, or set `--nats-filter`"
            );
            Outlet::new(subject, &jetstream.get_stream(&name).await?.cached_info().config, ack_wait)
        };
        let (output, dead_letters) = (outlet(output).await?, outlet(dead_letters).await?);
        let consumer = source
            .get_or_create_consumer(&settings.consumer, wanted.clone())
            .await
            .context("cannot use the consumer")?;
        tracing::info!(stream, consumer = settings.consumer, "consuming");
        Ok(Some(Self {
            client,
            jetstream,
            consumer,
            output,
            dead_letters,
            ack_wait,
            max_expansion: settings.max_expansion.as_u64(),
        }))
    }

    pub fn is_connected(&self) -> bool {
        self.client.connection_state() == State::Connected
    }

    pub(super) async fn pull(&self, messages: usize) -> Result<pull::Stream> {
        let bytes = PULL_BYTES.max(2 * self.client.max_payload());
        let pull = self.consumer.stream().max_messages_per_batch(messages).max_bytes_per_batch(bytes);
        Ok(pull.heartbeat(Duration::from_secs(2)).expires(Duration::from_secs(10)).messages().await?)
    }

    /// Sends the last acknowledgements, unless the server is out of reach.
    pub(super) async fn flush(&self) {
        tokio::time::timeout(Duration::from_secs(2), self.client.flush()).await.ok();
    }
}

impl Outlet {
    fn new(subject: &str, stream: &stream::Config, ack_wait: Duration) -> Result<Self> {
        ensure!(
            !subject.split('.').any(|token| matches!(token, "*" | ">")),
            "`{subject}` has a wildcard, so it cannot be published to"
        );
        ensure!(
            stream.duplicate_window >= 2 * ack_wait,
            "the stream `{}` forgets message ids after {}, too soon to drop what is delivered again after {}; make its duplicate window at least twice the ack wait",
            stream.name,
            humantime::format_duration(stream.duplicate_window),
            humantime::format_duration(ack_wait),
        );
        Ok(Self {
            subject: subject.into(),
            max_message: usize::try_from(stream.max_message_size).ok().filter(|&size| size > 0),
        })
    }
}

async fn connect(url: &str, settings: &NatsSettings) -> Result<Client> {
    // The URL may hold a password, so no message repeats it.
    let servers = url
        .split(',')
        .map(str::parse)
        .collect::<Result<Vec<ServerAddr>, _>>()
        .ok()
        .context("`--nats` is not a URL such as nats://host:4222")?;
    let mut options = ConnectOptions::new().name("unspool").max_reconnects(None);
    options = match (servers[0].username(), servers[0].password()) {
        (Some(user), Some(password)) => options.user_and_password(user.to_owned(), password.to_owned()),
        (Some(token), None) => options.token(token.to_owned()),
        (None, _) => options,
    };
    if let Some(path) = &settings.credentials {
        options = options
            .credentials_file(path)
            .await
            .with_context(|| format!("cannot use the credentials in {}", path.display()))?;
    }
    if let Some(path) = &settings.authority {
        options = options.add_root_certificates(path.clone()).require_tls(true);
    }
    if let (Some(certificate), Some(key)) = (&settings.certificate, &settings.key) {
        options = options.add_client_certificate(certificate.clone(), key.clone()).require_tls(true);
    }
    let first = format!("{}:{}", servers[0].host(), servers[0].port());
    options.connect(servers).await.map_err(|error| anyhow::anyhow!("cannot connect to the broker at {first}: {error}"))
}

/// Whether `subject` falls under `filter`, in which `*` is any one token and `>` all the rest.
fn matches(filter: &str, subject: &str) -> bool {
    let mut tokens = subject.split('.');
    let agrees = filter
        .split('.')
        .all(|wanted| tokens.next().is_some_and(|token| matches!(wanted, "*" | ">") || wanted == token));
    agrees && (filter.ends_with('>') || tokens.next().is_none())
}
