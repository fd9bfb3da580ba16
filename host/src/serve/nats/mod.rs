//! A JetStream worker. A message is acknowledged only once the server has confirmed all that was made
//! of it, and each piece of that has an id derived from the message, so the server drops repeats.

mod broker;
mod consumer;
mod publisher;
mod settings;

use std::convert::Infallible;
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::Context;
use async_nats::jetstream::{AckKind, Message};
use futures_util::StreamExt;
use tokio::task::JoinSet;

pub use broker::Broker;
pub use settings::NatsSettings;

use super::spool::Spool;
use super::{Processed, Service};
use crate::failure::{INPUT_STEP, Payload};
use crate::{Error, Failure, Input, Pipeline, Worker};
use publisher::Delivery;

/// Messages go to the pool in groups of up to this many, since a handover costs more than a small one.
const GROUP: usize = 64;
const GROUPS_IN_HAND: usize = 8;

const RETRY: Duration = Duration::from_millis(500);

/// Works until the service stops, and then finishes the messages in hand.
pub async fn consume(service: &Arc<Service>) {
    let Some(broker) = &service.broker else { return };
    let mut in_hand = JoinSet::new();
    let pulling = async {
        // The client pulls again by itself after a reconnect; after any error, so do we.
        loop {
            let Err(error) = pull(service, broker, &mut in_hand).await;
            tracing::warn!("cannot pull messages, and will try again: {error:#}");
            tokio::time::sleep(RETRY).await;
        }
    };
    tokio::select! {
        () = pulling => {}
        () = service.stopped() => {}
    }
    in_hand.join_all().await;
    broker.flush().await;
}

async fn pull(service: &Arc<Service>, broker: &Broker, in_hand: &mut JoinSet<()>) -> anyhow::Result<Infallible> {
    let mut groups = broker.consumer.pull(GROUP * GROUPS_IN_HAND).await?.ready_chunks(GROUP);
    loop {
        if in_hand.len() >= GROUPS_IN_HAND {
            in_hand.join_next().await;
        }
        let (mut group, mut failure) = (Vec::new(), Ok(()));
        for pulled in groups.next().await.context("the server ended the pull")? {
            failure = pulled.map(|message| group.push(message)).and(failure);
        }
        in_hand.spawn(handle(service.clone(), group));
        failure?;
    }
}

async fn handle(service: Arc<Service>, group: Vec<Message>) {
    let Some(broker) = &service.broker else { return };
    let group = Arc::new(group);
    let still_working = async {
        loop {
            tokio::time::sleep(broker.consumer.ack_wait() / 3).await;
            // Unsent, it only means that a message may be delivered again.
            for message in group.iter() {
                message.ack_with(AckKind::Progress).await.ok();
            }
        }
    };
    tokio::select! {
        () = finish(&service, broker, &group) => {}
        () = still_working => {}
    }
}

async fn finish(service: &Arc<Service>, broker: &Broker, group: &Arc<Vec<Message>>) {
    let (shared, messages) = (service.clone(), group.clone());
    let work = service.pool.run(move |worker| {
        let (pipeline, broker) =
            (shared.watcher.pipeline().current(), shared.broker.as_ref().expect("it is consuming"));
        messages
            .iter()
            .map(|message| prepare(&shared, broker, &pipeline, message, worker))
            .collect::<anyhow::Result<Vec<_>>>()
    });
    let mut deliveries = match work.await.unwrap_or_else(|| Err(anyhow::anyhow!("the run failed"))) {
        Ok(deliveries) => deliveries,
        Err(error) => return tracing::error!("{} messages are left to be delivered again: {error:#}", group.len()),
    };
    while let Err(error) = broker.publish(&mut deliveries).await {
        tracing::warn!("cannot publish, and will try again: {error:#}");
        tokio::select! {
            () = tokio::time::sleep(RETRY) => {}
            () = service.stopped() => return,
        }
    }
    for message in group.iter() {
        // A lost acknowledgement means a second delivery, whose output the server drops.
        message.ack().await.ok();
    }
    let failed = deliveries.iter().filter(|delivery| delivery.failed_whole).count() as u64;
    service.metrics.add_messages("processed", group.len() as u64 - failed);
    service.metrics.add_messages("failed", failed);
}

fn prepare(
    service: &Service,
    broker: &Broker,
    pipeline: &Pipeline,
    message: &Message,
    worker: &mut Worker,
) -> anyhow::Result<Delivery> {
    let source = message.info().map_err(anyhow::Error::from_boxed)?;
    let name = format!("{}/{}", source.stream, source.stream_sequence);
    // The time tells apart streams of one name; the digest, outputs that a reload has changed.
    let id = format!(
        "{name}/{:x}/{}/{}",
        source.published.unix_timestamp_nanos(),
        source.consumer,
        &pipeline.digest()[..12]
    );
    let input = Input::bytes(&name, &message.payload).at_most(broker.max_expansion);
    let Processed { mut records, letters, outcome } =
        super::process(pipeline, input, worker, broker.max_expansion, &AtomicBool::new(false));
    service.metrics.add_run(outcome.report);

    let too_much =
        || format!("it grows to over {}; raise `--nats-max-expansion`", bytesize::ByteSize(broker.max_expansion));
    let reason = match outcome.result {
        Ok(()) => match broker.oversized(&mut records)? {
            None => return Ok(Delivery { id, records, letters, failed_whole: false }),
            Some(reason) => reason,
        },
        Err(Error::Stopped(failure)) => failure.to_string(),
        Err(Error::InputTooLarge(_)) => too_much(),
        Err(Error::Output(cause) | Error::DeadLetters(cause)) if cause.kind() == std::io::ErrorKind::FileTooLarge => {
            too_much()
        }
        Err(other) => return Err(other.into()),
    };
    // Left unacknowledged it would come back for ever, so the whole message becomes one dead letter.
    let (mut letter, mut letters) = (unspool_sdk::Buffer::default(), Spool::new(u64::MAX));
    let failure = Failure { step: INPUT_STEP.to_owned(), reason, file: name, line: 1, emitted: 0, fatal: false };
    letter.write(failure.with(Some(Payload::Text(&message.payload)), pipeline.0.stamp.as_ref()));
    letters.write_all(letter.bytes())?;
    Ok(Delivery { id, records: Spool::new(0), letters, failed_whole: true })
}
