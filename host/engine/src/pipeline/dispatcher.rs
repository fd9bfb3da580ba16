//! Reads the input, and hands out the work of a run, one job at a time.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::generation::Generation;
use super::shared::Shared;
use super::ticket_lock::Ticket;
use super::tickets::FlushJob;
use crate::input::{Chunk, Chunker};
use crate::step::Halt;

pub struct Dispatcher<'a> {
    /// `None` once the input is over.
    chunker: Option<Chunker<'a>>,
    next_chunk: Ticket,
    /// The time that has yet to pass after each of these lines.
    waits: BTreeMap<u64, Duration>,
}

/// What a worker is to do next: flush, process a chunk, or both.
pub struct NextJobs {
    pub flush: Option<FlushJob>,
    pub chunk: Option<ChunkJob>,
}

pub struct ChunkJob {
    pub generation: Arc<Generation>,
    pub ticket: Ticket,
    /// Its position among chunks alone.
    pub number: Ticket,
}

impl<'a> Dispatcher<'a> {
    pub fn new(chunker: Chunker<'a>, waits: BTreeMap<u64, Duration>) -> Self {
        Self { chunker: Some(chunker), next_chunk: 0, waits }
    }

    /// Reads the next chunk into `chunk`. With `has_enough`, ends the input early instead.
    pub fn assign(&mut self, shared: &Shared, chunk: &mut Chunk, has_enough: bool) -> Result<Option<NextJobs>, Halt> {
        let only = |flush| NextJobs { flush: Some(flush), chunk: None };
        shared.cancellation.check()?;
        if let Some(wake) = self.pass_time(shared)? {
            return Ok(Some(only(wake)));
        }
        let Some(chunker) = &mut self.chunker else { return Ok(shared.tickets.lock().close().map(only)) };
        if has_enough
            || !chunker.next(chunk, &shared.files).map_err(|error| shared.output.fail(error, &shared.cancellation))?
        {
            self.chunker = None;
            return self.assign(shared, chunk, has_enough);
        }
        let (current, mut tickets) = (shared.pipeline.current(), shared.tickets.lock());
        let flush = (!current.is(&tickets.generation.pipeline)).then(|| {
            tickets.reload(|first| Generation::new(current, first, shared.checks_paths, &mut shared.report.lock()))
        });
        self.next_chunk += 1;
        let chunk =
            ChunkJob { generation: tickets.generation.clone(), ticket: tickets.take(), number: self.next_chunk - 1 };
        Ok(Some(NextJobs { flush, chunk: Some(chunk) }))
    }

    /// Moves the clock of a test through the waits after the lines read so far, but stops at each timer on the way.
    fn pass_time(&mut self, shared: &Shared) -> Result<Option<FlushJob>, Halt> {
        let lines_read = self.chunker.as_ref().map_or(u64::MAX, Chunker::lines_read);
        while let Some(mut wait) = self.waits.first_entry().filter(|wait| *wait.key() <= lines_read) {
            let mut tickets = shared.tickets.lock();
            // Every earlier record must see the earlier time.
            shared.output.wait_for_turn(tickets.next, &shared.cancellation)?;
            let clock = tickets.generation.pipeline.plan.clock.clone();
            let end = clock.now().saturating_add(wait.get().as_nanos().try_into().unwrap_or(u64::MAX));
            if let Some((wake, time)) = tickets.wake_by(end) {
                clock.set(time);
                wait.insert(Duration::from_nanos(end - time));
                return Ok(Some(wake));
            }
            clock.set(end);
            wait.remove();
        }
        Ok(None)
    }
}
