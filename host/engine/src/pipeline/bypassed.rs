//! The records of a batch that a step does not see, each with its place among those that it does.

use crate::batch::{Address, Batch, BatchBuf};
use crate::failure::Failure;

#[derive(Default)]
pub struct Bypassed {
    records: BatchBuf,
    /// For each, how many of the step's own records come before it.
    positions: Vec<usize>,
}

impl Bypassed {
    pub fn clear(&mut self) {
        self.records.clear();
        self.positions.clear();
    }

    #[inline]
    pub fn add(&mut self, position: usize, write: impl FnOnce(&mut BatchBuf)) {
        write(&mut self.records);
        self.positions.resize(self.records.len(), position);
    }

    pub fn all(&self) -> Batch<'_> {
        self.records.view()
    }

    /// The failure that stops the run, after all of them and all of the step's own.
    pub fn stop(&self) -> Option<&Failure> {
        self.records.view().stop
    }

    /// The position and address of the one at `index`, if there are that many.
    #[inline]
    pub fn get(&self, index: usize) -> Option<(usize, Address)> {
        Some((*self.positions.get(index)?, self.records.view().tags[index].to))
    }

    #[inline]
    pub fn copy(&self, index: usize, out: &mut BatchBuf) {
        let all = self.records.view();
        out.push(all.records.get(index), all.tags[index]);
    }
}
