//! Merges what a step makes with the records that bypass it, and sends the result downstream.
//!
//! - A bypassed record goes out after the output of every record before it, and before that of any later one.
//! - A stop from upstream goes out last of all.
//! - Nothing overtakes the buffer, which is sent once it passes [`BUFFER_LIMIT`].

use super::bypassed::Bypassed;
use crate::batch::{Address, Batch, BatchBuf};
use crate::step::Halt;

const BUFFER_LIMIT: usize = 256 << 10;

/// The rest of the chain.
pub type Downstream<'a> = &'a mut dyn FnMut(Batch) -> Result<(), Halt>;

pub struct Merger<'a> {
    bypassed: &'a Bypassed,
    /// How many of those are in the buffer or gone.
    released: usize,
    pub buffer: &'a mut BatchBuf,
    downstream: Downstream<'a>,
}

impl<'a> Merger<'a> {
    pub fn new(bypassed: &'a Bypassed, buffer: &'a mut BatchBuf, downstream: Downstream<'a>) -> Self {
        buffer.clear();
        Self { bypassed, released: 0, buffer, downstream }
    }

    /// How many of the step's records come before the next bypassed one.
    pub fn next_position(&self) -> Option<usize> {
        self.bypassed.get(self.released).map(|(position, _)| position)
    }

    /// The address of the next bypassed record, if it comes just before the step's record at `position`.
    #[inline]
    pub fn due(&self, position: usize) -> Option<Address> {
        self.bypassed.get(self.released).filter(|&(at, _)| at == position).map(|(_, to)| to)
    }

    /// Buffers those that are due. While the step `is_holding` an earlier record, only dead letters may pass it.
    #[inline]
    pub fn release(&mut self, position: usize, is_holding: bool) {
        while self.due(position).is_some_and(|to| to == Address::DEAD_LETTER || !is_holding) {
            self.bypassed.copy(self.released, self.buffer);
            self.released += 1;
        }
    }

    /// Whether there is nothing to merge with, so that output can be [forwarded](Self::forward).
    pub fn is_idle(&self) -> bool {
        self.buffer.is_empty() && self.next_position().is_none()
    }

    /// Sends `batch` without a copy.
    pub fn forward(&mut self, batch: Batch) -> Result<(), Halt> {
        debug_assert!(self.is_idle());
        (self.downstream)(batch)
    }

    pub fn send_if_full(&mut self) -> Result<(), Halt> {
        if self.buffer.bytes() >= BUFFER_LIMIT { self.send() } else { Ok(()) }
    }

    pub fn send(&mut self) -> Result<(), Halt> {
        if !self.buffer.is_empty() {
            (self.downstream)(self.buffer.view())?;
            self.buffer.clear();
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<(), Halt> {
        if let Some(failure) = self.bypassed.stop() {
            self.buffer.stop(failure.clone());
        }
        self.send()
    }
}
