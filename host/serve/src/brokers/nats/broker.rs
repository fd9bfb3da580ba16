//! The broker as a worker uses it, once all that the delivery guarantee depends on has been checked.

use anyhow::{Context, Result, ensure};
use async_nats::{Client, ConnectOptions, jetstream};

use super::consumer::Consumer;
use super::permissions::{self, Violations};
use super::publisher::{Order, Publisher};
use super::retry::Stall;
use super::storage::Storage;
use super::{NatsSettings, connection};

pub struct Broker {
    pub(super) client: Client,
    pub(super) consumer: Consumer,
    pub(super) output: Publisher,
    pub(super) dead_letters: Publisher,
    pub(super) order: Order,
    pub(super) max_expansion: u64,
    pub(super) publishing: Stall,
    pub(super) acknowledging: Stall,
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
        let (options, violations) = Violations::watch(ConnectOptions::new().name("unspool"));
        let client = connection::connect(url, &settings, options).await?;
        let broker = violations.fail(Self::set_up(client, stream, [output, dead_letters], &settings)).await?;
        tracing::info!(stream, consumer = settings.consumer, "consuming");
        Ok(Some(broker))
    }

    async fn set_up(client: Client, stream: &str, subjects: [&str; 2], settings: &NatsSettings) -> Result<Self> {
        let jetstream = jetstream::new(client.clone());
        let source =
            jetstream.get_stream(stream).await.with_context(|| format!("cannot find the stream `{stream}`"))?;
        let consumer = Consumer::find(source, settings, client.max_payload()).await?;
        let publisher = async |subject| {
            let storage = Storage::find(&jetstream, subject).await?;
            storage.check(&consumer, settings.allow_memory).await?;
            anyhow::Ok(Publisher::new(jetstream.clone(), subject, storage.max_message()))
        };
        let (output, dead_letters) = (publisher(subjects[0]).await?, publisher(subjects[1]).await?);
        consumer.create_if_missing().await?;
        permissions::probe(&client, stream, &settings.consumer, subjects).await;
        Ok(Self {
            client,
            consumer,
            output,
            dead_letters,
            order: if settings.unordered { Order::Any } else { Order::Kept },
            max_expansion: settings.max_expansion.as_u64(),
            publishing: Stall::new("publish"),
            acknowledging: Stall::new("acknowledge"),
        })
    }
}
