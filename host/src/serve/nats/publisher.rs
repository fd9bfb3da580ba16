//! Publishes what was made of messages, and waits for the server to confirm each piece.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Seek};

use anyhow::Result;
use async_nats::HeaderMap;
use async_nats::header::NATS_MESSAGE_ID;
use async_nats::jetstream::context::PublishAckFuture;
use bytes::Bytes;
use bytesize::ByteSize;

use super::broker::{Broker, Outlet};
use super::consumer::within;
use crate::serve::spool::Spool;

/// Headers count towards the server's limit on a message. Ours hold two names, of 255 bytes at most.
const HEADER_ROOM: usize = 768;

/// How much one group may have published and not yet seen confirmed.
const WINDOW_MESSAGES: usize = 512;
const WINDOW_BYTES: usize = 2 << 20;

/// All that is to be published for one message.
pub struct Delivery {
    /// What the id of each piece starts with.
    pub id: String,
    pub records: Spool,
    pub letters: Spool,
    pub failed_whole: bool,
}

impl Broker {
    /// Publishes everything. After an error it can be called again: the server drops what it has.
    pub(super) async fn publish(&self, deliveries: &mut [Delivery]) -> Result<()> {
        let mut window = Window::new(self);
        for Delivery { id, records, letters, .. } in deliveries {
            window.publish_lines(&self.output, records, Some(&format!("{id}/r"))).await?;
            window.publish_lines(&self.dead_letters, letters, Some(&format!("{id}/d"))).await?;
        }
        window.confirm_all().await
    }

    /// For the dead letters of an HTTP request, which has no identity to derive ids from.
    pub async fn publish_letters(&self, mut letters: Spool) -> Result<()> {
        let mut window = Window::new(self);
        window.publish_lines(&self.dead_letters, &mut letters, None).await?;
        window.confirm_all().await
    }

    /// Why `records` cannot be published, if one of them is too large for a message.
    pub(super) fn oversized(&self, records: &mut Spool) -> io::Result<Option<String>> {
        let room = self.room(&self.output);
        if records.len() <= room as u64 {
            return Ok(None);
        }
        let longest = lines(records)?.try_fold(0, |longest, line| line.map(|line| line.len().max(longest)))?;
        let (size, room) = (ByteSize(longest as u64), ByteSize(room as u64));
        Ok((size > room)
            .then(|| format!("it gives a record of {size}, and the broker takes {room}; raise its `max_payload`")))
    }

    fn room(&self, outlet: &Outlet) -> usize {
        let limit = within(self.client.max_payload(), outlet.max_message);
        limit.saturating_sub(HEADER_ROOM).max(limit / 2).max(1)
    }
}

fn lines(spool: &mut Spool) -> io::Result<impl Iterator<Item = io::Result<Vec<u8>>>> {
    spool.rewind()?;
    let capacity = spool.len().min(64 << 10) as usize;
    Ok(BufReader::with_capacity(capacity, spool).split(b'\n'))
}

struct Window<'a> {
    broker: &'a Broker,
    unconfirmed: VecDeque<(PublishAckFuture, usize)>,
    bytes: usize,
}

impl<'a> Window<'a> {
    fn new(broker: &'a Broker) -> Self {
        Self { broker, unconfirmed: VecDeque::new(), bytes: 0 }
    }

    /// One message a line. A dead letter can outgrow a message, and then goes in numbered parts.
    async fn publish_lines(&mut self, outlet: &Outlet, spool: &mut Spool, id: Option<&str>) -> Result<()> {
        let room = self.broker.room(outlet);
        for (number, line) in lines(spool)?.enumerate() {
            let mut rest = Bytes::from(line?);
            let parts = rest.len().div_ceil(room);
            for part in 1..=parts {
                let mut headers = HeaderMap::new();
                if let Some(id) = id {
                    headers.insert(
                        NATS_MESSAGE_ID,
                        if parts == 1 { format!("{id}{number}") } else { format!("{id}{number}.{part}") },
                    );
                }
                if parts > 1 {
                    headers.insert("Unspool-Part", format!("{part}/{parts}"));
                }
                self.publish(outlet, headers, rest.split_to(room.min(rest.len()))).await?;
            }
        }
        Ok(())
    }

    async fn publish(&mut self, outlet: &Outlet, headers: HeaderMap, payload: Bytes) -> Result<()> {
        while self.unconfirmed.len() >= WINDOW_MESSAGES || self.bytes > WINDOW_BYTES {
            self.confirm_oldest().await?;
        }
        let size = payload.len();
        let confirmation = self.broker.jetstream.publish_with_headers(outlet.subject.clone(), headers, payload).await?;
        self.unconfirmed.push_back((confirmation, size));
        self.bytes += size;
        Ok(())
    }

    async fn confirm_oldest(&mut self) -> Result<()> {
        if let Some((confirmation, size)) = self.unconfirmed.pop_front() {
            self.bytes -= size;
            confirmation.await?;
        }
        Ok(())
    }

    async fn confirm_all(mut self) -> Result<()> {
        while !self.unconfirmed.is_empty() {
            self.confirm_oldest().await?;
        }
        Ok(())
    }
}
