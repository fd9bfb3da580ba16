//! Gives each job of a run its place in the order.

use std::sync::Arc;

use super::generation::{Flushes, Generation};
use super::ticket_lock::Ticket;

pub struct Tickets {
    /// The one that the next job belongs to.
    pub generation: Arc<Generation>,
    pub next: Ticket,
    is_closed: bool,
}

/// A job with no records. It fires the timers that are due, and flushes some steps.
pub struct FlushJob {
    pub generation: Arc<Generation>,
    pub ticket: Ticket,
    pub flushes: Flushes,
}

impl Tickets {
    pub fn new(generation: Generation) -> Self {
        Self { generation: Arc::new(generation), next: 0, is_closed: false }
    }

    pub fn take(&mut self) -> Ticket {
        self.next += 1;
        self.next - 1
    }

    /// A job for the first timer and its time, if that is no later than `moment`.
    pub fn wake_by(&mut self, moment: u64) -> Option<(FlushJob, u64)> {
        let time = self.generation.next_wake().filter(|&time| time <= moment && !self.is_closed)?;
        Some((self.flush(Flushes::new()), time))
    }

    /// The job that ends this generation. `start` makes the next, given its first ticket.
    pub fn reload(&mut self, start: impl FnOnce(Ticket) -> Generation) -> FlushJob {
        let mut next = start(self.next + 1);
        let job = self.flush(next.inherit(&self.generation));
        self.generation = Arc::new(next);
        job
    }

    /// The last job, unless it has been given out.
    pub fn close(&mut self) -> Option<FlushJob> {
        (!std::mem::replace(&mut self.is_closed, true)).then(|| self.flush(self.generation.last_flushes()))
    }

    fn flush(&mut self, flushes: Flushes) -> FlushJob {
        FlushJob { generation: self.generation.clone(), ticket: self.take(), flushes }
    }
}
