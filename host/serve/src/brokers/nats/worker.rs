//! Takes pulled messages through the pipeline and the publishers, and acknowledges them.

use std::future::ready;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use async_nats::Client;
use async_nats::jetstream::AckKind;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::sync::mpsc::{self, UnboundedReceiver};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::Broker;
use super::pending::{Delivery, Pending};
use super::prepare::{Prepared, prepare};
use super::pull::Puller;
use super::retry::Retry;
use crate::service::Service;

/// Messages go to the pool in groups of up to this many, since a handover costs more than a small one.
const GROUP: usize = 64;
const GROUPS_IN_PROGRESS: usize = 8;

/// How long to wait for the server to take acknowledgements.
const ACK_TIMEOUT: Duration = Duration::from_secs(5);

/// A message whose output is all stored.
struct Published {
    delivery: Delivery,
    failed_whole: bool,
}

pub async fn consume(service: &Arc<Service>, broker: &Arc<Broker>) {
    let pending = Pending::default();
    let work = async {
        let ((sender, mut queue), mut in_progress) = (mpsc::unbounded_channel(), JoinSet::new());
        tokio::select! {
            never = Puller::new(broker, &pending, sender).run() => match never {},
            () = start_groups(service, broker, &mut queue, &mut in_progress) => {}
            () = service.stopped() => {}
        }
        // If the server is out of reach, it delivers them again after the ack wait.
        timeout(ACK_TIMEOUT, give_back(&broker.client, queue)).await.ok();
        in_progress.join_all().await;
    };
    tokio::select! {
        () = work => {}
        never = pending.report_progress(&broker.client, broker.consumer.shortest_wait()) => match never {},
    }
}

async fn start_groups(
    service: &Arc<Service>,
    broker: &Arc<Broker>,
    queue: &mut UnboundedReceiver<Delivery>,
    in_progress: &mut JoinSet<()>,
) {
    loop {
        if in_progress.len() >= GROUPS_IN_PROGRESS {
            in_progress.join_next().await;
        }
        let mut group = Vec::new();
        if queue.recv_many(&mut group, GROUP).await == 0 {
            return;
        }
        in_progress.spawn(handle(service.clone(), broker.clone(), group));
    }
}

/// Lets other workers have the queued messages at once.
async fn give_back(client: &Client, mut queue: UnboundedReceiver<Delivery>) -> Result<()> {
    while let Ok(delivery) = queue.try_recv() {
        client.publish(delivery.ack_subject.clone(), AckKind::Nak(None).into()).await?;
    }
    Ok(client.flush().await?)
}

/// Each message is acknowledged when its own output is stored, whatever becomes of the rest of its group.
async fn handle(service: Arc<Service>, broker: Arc<Broker>, group: Vec<Delivery>) {
    let count = group.len();
    let group = match prepare_group(&service, broker.clone(), group).await {
        Ok(group) => group,
        Err(error) => return tracing::error!("{count} messages are left to be delivered again: {error:#}"),
    };
    group
        .into_iter()
        .map(|(delivery, prepared)| publish(&service, &broker, delivery, prepared))
        .collect::<FuturesUnordered<_>>()
        .filter_map(|result| ready(result.inspect_err(log_unfinished).ok()))
        .ready_chunks(GROUP)
        .for_each_concurrent(None, async |messages| {
            acknowledge(&service, &broker, &messages).await.inspect_err(log_unfinished).ok();
        })
        .await;
}

fn log_unfinished(error: &anyhow::Error) {
    tracing::warn!("a message is left to be delivered again: {error:#}");
}

async fn prepare_group(
    service: &Arc<Service>,
    broker: Arc<Broker>,
    group: Vec<Delivery>,
) -> Result<Vec<(Delivery, Prepared)>> {
    let work = service.on_worker(move |service, pipeline, worker| {
        let with_output = |delivery: Delivery| {
            prepare(service, &broker, pipeline, &delivery.message, worker).map(|prepared| (delivery, prepared))
        };
        group.into_iter().map(with_output).collect()
    });
    work.await?
}

async fn publish(service: &Service, broker: &Broker, delivery: Delivery, prepared: Prepared) -> Result<Published> {
    let Prepared { id, records, letters, failed_whole } = prepared;
    let mut retry = Retry::until_stopped(service, &broker.publishing);
    for (publisher, spool, kind) in [(&broker.output, records, 'r'), (&broker.dead_letters, letters, 'd')] {
        if spool.len() > 0 {
            publisher.publish(spool, Some(&format!("{id}/{kind}")), broker.order, &mut retry).await?;
        }
    }
    Ok(Published { delivery, failed_whole })
}

async fn acknowledge(service: &Service, broker: &Broker, messages: &[Published]) -> Result<()> {
    let mut retry = Retry::until_stopped(service, &broker.acknowledging);
    while let Err(error) = send_acks(&broker.client, messages).await {
        retry.after(error).await?;
    }
    let failed = messages.iter().filter(|message| message.failed_whole).count() as u64;
    service.metrics.add_messages("processed", messages.len() as u64 - failed);
    service.metrics.add_messages("failed", failed);
    Ok(())
}

async fn send_acks(client: &Client, messages: &[Published]) -> Result<()> {
    let send = async {
        for message in messages {
            client.publish(message.delivery.ack_subject.clone(), AckKind::Ack.into()).await?;
        }
        // One reply shows that the consumer hears us, at less cost than a reply to each. It is asked of a progress
        // report, which is always answered; an acknowledgement is not, if a new leader has yet to deliver its message.
        client.request(messages[0].delivery.ack_subject.clone(), AckKind::Progress.into()).await?;
        Ok(())
    };
    timeout(ACK_TIMEOUT, send).await.context("the server did not answer; may the user publish to `$JS.ACK.>`?")?
}
