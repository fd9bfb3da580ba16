//! Connects, and checks at start-up all that the delivery guarantee depends on.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_nats::connection::State;
use async_nats::jetstream::context::ContextBuilder;
use async_nats::jetstream::{self, stream};
use async_nats::{Client, ConnectOptions, ServerAddr, Subject};
use percent_encoding::percent_decode_str;

use super::NatsSettings;
use super::consumer::Consumer;

pub struct Broker {
    pub(super) client: Client,
    pub(super) jetstream: jetstream::Context,
    pub(super) consumer: Consumer,
    pub(super) output: Outlet,
    pub(super) dead_letters: Outlet,
    pub(super) max_expansion: u64,
}

/// A subject that a stream stores.
pub struct Outlet {
    pub subject: Subject,
    /// The stream's own limit on a message, headers included.
    pub max_message: i64,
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
        let consumer = Consumer::find(source, &settings, client.max_payload()).await?;
        let outlet = async |subject: &str| {
            let name = jetstream
                .stream_by_subject(subject)
                .await
                .with_context(|| format!("no stream stores `{subject}`; create one that does"))?;
            ensure!(
                !consumer.reads(&name, subject),
                "the consumer would read its own output on `{subject}`; use another stream, or a consumer with a filter (`--nats-filter` for a new one)"
            );
            Outlet::new(subject, &jetstream.get_stream(&name).await?.cached_info().config, consumer.longest_wait())
        };
        let (output, dead_letters) = (outlet(output).await?, outlet(dead_letters).await?);
        consumer.create_if_missing().await?;
        tracing::info!(stream, consumer = settings.consumer, "consuming");
        Ok(Some(Self {
            client,
            jetstream,
            consumer,
            output,
            dead_letters,
            max_expansion: settings.max_expansion.as_u64(),
        }))
    }

    /// What keeps it from working now, if anything does.
    pub fn trouble(&self) -> Option<&'static str> {
        if self.client.connection_state() != State::Connected {
            Some("the broker is out of reach; reconnecting")
        } else {
            (!self.consumer.is_usable()).then_some("the consumer is gone or cannot be used; the log says why")
        }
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
        Ok(Self { subject: subject.into(), max_message: stream.max_message_size.into() })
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
    let decoded = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
    let mut options = ConnectOptions::new().name("unspool");
    options = match (servers[0].username().map(decoded), servers[0].password().map(decoded)) {
        (Some(user), Some(password)) => options.user_and_password(user, password),
        (Some(token), None) => options.token(token),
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
