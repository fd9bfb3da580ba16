//! Publishes to a subject that a stream stores, and waits for the server to confirm each piece.

use std::io;

use anyhow::{Result, ensure};
use async_nats::{Client, Subject, jetstream};
use bytesize::ByteSize;
use futures_util::future::{Either, join_all};
use tokio::sync::{RwLock, Semaphore};

use super::pieces::{self, Piece};
use super::retry::Retry;
use crate::spool::Spool;

/// Headers count towards the server's limit on a message. Ours hold two names, of 255 bytes at most.
const HEADER_ROOM: usize = 768;

/// How much may be published and not yet confirmed: for all messages together, and for one in any order.
const IN_FLIGHT_BYTES: usize = 16 << 20;
const WINDOW_BYTES: usize = 256 << 10;
const WINDOW_PIECES: usize = 512;

/// The order in which the pieces of one message are stored.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    /// A piece is sent only once the one before it is confirmed, because the server can refuse or miss one piece and
    /// store the next.
    ///
    /// `Nats-Expected-Last-Msg-Id` would save the round trips, but does harm. Any other publisher makes the condition
    /// fail, a replicated stream on 2.10 then blocks the piece's id for its duplicate window, and the header is
    /// stored, so a mirror checks it again and can stop there.
    Kept,
    /// Many pieces are sent at once, so one that is retried is stored after later ones.
    Any,
}

pub struct Publisher {
    client: Client,
    jetstream: jetstream::Context,
    subject: Subject,
    /// The stream's own limit on a message, headers included.
    max_message: usize,
    in_flight_bytes: Semaphore,
    /// Held exclusively to publish a line in parts, so that this worker puts nothing between them.
    turn: RwLock<()>,
}

impl Publisher {
    pub fn new(jetstream: jetstream::Context, subject: &str, max_message: usize) -> Self {
        let in_flight_bytes = Semaphore::new(IN_FLIGHT_BYTES);
        Self {
            client: jetstream.client(),
            jetstream,
            subject: subject.into(),
            max_message,
            in_flight_bytes,
            turn: RwLock::new(()),
        }
    }

    /// Why `records` cannot be published, if one of them is too large for a message.
    pub fn oversized(&self, records: &mut Spool) -> io::Result<Option<String>> {
        let room = self.room();
        if records.len() <= room as u64 {
            return Ok(None);
        }
        let longest = pieces::lines(records)?.try_fold(0, |longest, line| line.map(|line| line.len().max(longest)))?;
        let (size, room) = (ByteSize(longest as u64), ByteSize(room as u64));
        Ok((size > room).then(|| {
            format!(
                "it gives a record of {size}, and the broker takes {room}; raise its `max_payload`, or the stream's limit"
            )
        }))
    }

    /// Publishes each line of `spool`, with ids that start with `id`. A piece that fails is sent again for as long as
    /// `retry` allows; one that is confirmed never is.
    pub async fn publish(&self, mut spool: Spool, id: Option<&str>, order: Order, retry: &mut Retry<'_>) -> Result<()> {
        let (room, mut window, mut bytes) = (self.room(), Vec::new(), 0);
        let mut lines = pieces::lines(&mut spool)?.enumerate().peekable();
        while let Some((number, line)) = lines.next() {
            let line = line?;
            bytes += line.len();
            window.extend(pieces::cut(line, id.map(|id| format!("{id}{number}")), room));
            if order == Order::Kept || window.len() >= WINDOW_PIECES || bytes >= WINDOW_BYTES || lines.peek().is_none()
            {
                self.store_window(std::mem::take(&mut window), order, retry).await?;
                bytes = 0;
            }
        }
        Ok(())
    }

    async fn store_window(&self, window: Vec<Piece>, order: Order, retry: &mut Retry<'_>) -> Result<()> {
        let has_parts = window.iter().any(Piece::is_part);
        let _turn =
            if has_parts { Either::Left(self.turn.write().await) } else { Either::Right(self.turn.read().await) };
        for together in window.chunks(if order == Order::Kept { 1 } else { WINDOW_PIECES }) {
            self.store_all(together, retry).await?;
        }
        Ok(())
    }

    /// Sends `pieces` together, and then those that failed, until all are stored.
    async fn store_all(&self, pieces: &[Piece], retry: &mut Retry<'_>) -> Result<()> {
        let mut unconfirmed: Vec<_> = pieces.iter().collect();
        loop {
            let results = join_all(unconfirmed.iter().map(|piece| self.store(piece))).await;
            let (failed, errors): (_, Vec<_>) =
                unconfirmed.into_iter().zip(results).filter_map(|(piece, result)| Some((piece, result.err()?))).unzip();
            let Some(error) = errors.into_iter().next() else {
                retry.succeeded();
                return Ok(());
            };
            retry.after(error.context(format!("`{}`", self.subject))).await?;
            unconfirmed = failed;
        }
    }

    async fn store(&self, Piece { headers, payload }: &Piece) -> Result<()> {
        let _permit = self.in_flight_bytes.acquire_many(payload.len().min(IN_FLIGHT_BYTES) as u32).await?;
        let sent = self.jetstream.publish_with_headers(self.subject.clone(), headers.clone(), payload.clone()).await?;
        // A replicated stream on 2.10 notes an id before it stores the piece, and keeps the note if it then refuses
        // it. Until the note expires it answers "duplicate" with no sequence. Sending under another id would be
        // quicker, but a later delivery of the message could not know that id, and would store the piece again.
        ensure!(
            sent.await?.sequence > 0,
            "the stream remembers the id of a piece that it has not stored, and may refuse it until its duplicate window has passed"
        );
        Ok(())
    }

    /// The largest payload that a piece may have.
    fn room(&self) -> usize {
        let limit = self.client.max_payload().min(self.max_message);
        limit.saturating_sub(HEADER_ROOM).max(limit / 2).max(1)
    }
}
