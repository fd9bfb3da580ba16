//! The messages that this worker has been delivered and has not yet acknowledged, queued ones included.

use std::collections::HashMap;
use std::convert::Infallible;
use std::time::Duration;

use anyhow::{Context, Result};
use async_nats::jetstream::{AckKind, Message};
use async_nats::{Client, Subject};
use tokio::sync::watch;

/// The worker pulls only while it has no more than this. With the size of a pull, that bounds its memory.
const MAX_MESSAGES: usize = 768;
const MAX_BYTES: usize = 32 << 20;

/// A message's sequence and time. The time tells apart streams of one name.
type Key = (u64, i128);

#[derive(Clone, Default)]
pub struct Pending(watch::Sender<Messages>);

#[derive(Default)]
struct Messages {
    ack_subjects: HashMap<Key, Subject>,
    bytes: usize,
}

/// A message, which is pending until this is dropped.
pub struct Delivery {
    pub message: Message,
    pub ack_subject: Subject,
    key: Key,
    pending: Pending,
}

impl Pending {
    /// `None` if it is pending already, as after an outage longer than the ack wait. Starting on it again would send
    /// confirmed pieces again, and acknowledging the first delivery settles both.
    pub fn add(&self, message: Message) -> Result<Option<Delivery>> {
        let info = message.info().map_err(anyhow::Error::from_boxed)?;
        let key = (info.stream_sequence, info.published.unix_timestamp_nanos());
        let ack_subject = message.reply.clone().context("a message cannot be acknowledged")?;
        let is_new = self.0.send_if_modified(|messages| {
            let is_new = messages.ack_subjects.insert(key, ack_subject.clone()).is_none();
            messages.bytes += if is_new { message.length } else { 0 };
            is_new
        });
        Ok(is_new.then(|| Delivery { message, ack_subject, key, pending: self.clone() }))
    }

    pub async fn wait_for_room(&self) {
        let has_room = |messages: &Messages| messages.ack_subjects.len() <= MAX_MESSAGES && messages.bytes <= MAX_BYTES;
        self.0.subscribe().wait_for(has_room).await.ok();
    }

    /// Keeps the server from delivering any of them again, for as long as it is polled.
    pub async fn report_progress(&self, client: &Client, ack_wait: Duration) -> Infallible {
        loop {
            tokio::time::sleep(ack_wait / 3).await;
            let subjects: Vec<_> = self.0.borrow().ack_subjects.values().cloned().collect();
            for subject in subjects {
                // Unsent, it only means that the message may be delivered again.
                client.publish(subject, AckKind::Progress.into()).await.ok();
            }
        }
    }
}

impl Drop for Delivery {
    fn drop(&mut self) {
        self.pending.0.send_modify(|messages| {
            messages.ack_subjects.remove(&self.key);
            messages.bytes -= self.message.length;
        });
    }
}
