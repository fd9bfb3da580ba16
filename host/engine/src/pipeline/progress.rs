//! The accounting for one batch in one step: which record the step is at, and what it has made and said of it.
//!
//! - Records are settled one at a time, in order, and each once.
//! - A remark counts only when its record is settled, so a crash takes back those on unfinished records.
//! - Output cannot be taken back. A record that is tried again has as much of its output dropped as went out before.

use std::collections::VecDeque;

use crate::reason::Reason;
use crate::step::Remark;

#[derive(Default)]
pub struct Progress {
    /// The first record that is not settled: the current one.
    position: usize,
    /// How many records of its output have gone out.
    made: u64,
    /// How many of those it has yet to make again.
    repeats: u64,
    /// On the current record and later ones, in order.
    remarks: VecDeque<(usize, Remark, Reason)>,
}

impl Progress {
    pub fn reset(&mut self) {
        (self.position, self.made, self.repeats) = (0, 0, 0);
        self.remarks.clear();
    }

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn made(&self) -> u64 {
        self.made
    }

    pub fn add_remark(&mut self, index: usize, remark: Remark, reason: Reason) {
        self.remarks.push_back((index, remark, reason));
    }

    /// The next one on the current record.
    pub fn take_remark(&mut self) -> Option<(Remark, Reason)> {
        self.remarks.pop_front_if(|(index, ..)| *index == self.position).map(|(_, remark, reason)| (remark, reason))
    }

    /// Whether all output may go out as it is, whatever the remarks so far.
    pub fn admits_all(&self) -> bool {
        self.repeats == 0 && self.remarks.iter().all(|(_, remark, _)| matches!(remark, Remark::Skip | Remark::Note))
    }

    /// Counts one record of output for the current one, unless that is rejected or has made it before.
    pub fn admit(&mut self) -> bool {
        let mut own = self.remarks.iter().take_while(|(index, ..)| *index == self.position);
        let is_admitted = self.repeats == 0 && !own.any(|(_, remark, _)| *remark == Remark::Reject);
        self.repeats = self.repeats.saturating_sub(1);
        self.made += u64::from(is_admitted);
        is_admitted
    }

    /// Settles at once all but the last of the records that made some output, if none needs a closer look. Returns how
    /// much of the output was theirs. `origins` are in order, count from `base`, and start at the current record.
    pub fn skip_ahead(&mut self, origins: &[u32], base: usize) -> usize {
        let (first, last) = (origins[0], origins[origins.len() - 1]);
        // Most often each record makes output and draws no remark.
        let steps: u32 = origins.iter().zip(&origins[1..]).map(|(earlier, later)| u32::from(earlier != later)).sum();
        if steps == 0 || steps < last - first || !self.remarks.is_empty() {
            return 0;
        }
        let before_last = origins.partition_point(|&origin| origin < last);
        (self.position, self.made) = (base + last as usize, 0);
        before_last
    }

    /// Counts output of the current record, if it [`admits_all`](Self::admits_all).
    pub fn add_output(&mut self, count: usize) {
        self.made += count as u64;
    }

    /// Output from a flush belongs to no record of the batch.
    pub fn forget_output(&mut self) {
        self.made = 0;
    }

    /// Goes on to the next record, once the remarks on this one are taken.
    pub fn advance(&mut self) {
        debug_assert!(self.remarks.front().is_none_or(|(index, ..)| *index > self.position));
        (self.position, self.made, self.repeats) = (self.position + 1, 0, 0);
    }

    /// After a crash.
    pub fn rewind(&mut self) {
        self.remarks.clear();
        self.repeats = self.made;
    }
}
