//! Carries a step's results downstream, merged in order with the records that went round it.

use std::collections::VecDeque;

use unspool_sdk::{Level, Records};

use super::bystanders::Bystanders;
use super::stage::{Downstream, Setting};
use crate::batch::{Address, Batch, BatchBuf, Origin, Tag};
use crate::failure::{Incident, Payload};
use crate::report::StepReport;
use crate::step::{Halt, Remark, Results};

/// Merged output goes downstream once there is this much.
const MERGED_LIMIT: usize = 256 << 10;

/// What a stage's relays keep from batch to batch.
#[derive(Default)]
pub struct RelayMemory {
    merged: BatchBuf,
    tags: Vec<Tag>,
    /// Remarks on records that are not settled yet, in order.
    remarks: VecDeque<(usize, Remark, String)>,
    /// The record that a stateful step's next output is reported under.
    held: Option<Origin>,
    last: Origin,
}

pub struct Relay<'a> {
    setting: Setting<'a>,
    input: Batch<'a>,
    bystanders: &'a Bystanders,
    memory: &'a mut RelayMemory,
    counts: &'a mut StepReport,
    downstream: Downstream<'a>,
    /// The index in `input` at which the step's current call starts.
    window: usize,
    /// Whether output is gathered even when it could go on as it is, because it comes in crumbs.
    gathers: bool,
    /// The first record that is not settled, and how many records it has made so far.
    position: usize,
    made: u64,
    /// How many of those it will make again, now that it is being tried again after a crash.
    repeats: u64,
    next_bystander: usize,
}

impl<'a> Relay<'a> {
    pub fn new(
        setting: Setting<'a>,
        input: Batch<'a>,
        bystanders: &'a Bystanders,
        memory: &'a mut RelayMemory,
        counts: &'a mut StepReport,
        downstream: Downstream<'a>,
    ) -> Self {
        memory.merged.clear();
        memory.remarks.clear();
        memory.last = input.tags.last().map_or(memory.last, |tag| tag.origin());
        Self {
            setting,
            input,
            bystanders,
            memory,
            counts,
            downstream,
            window: 0,
            gathers: false,
            position: 0,
            made: 0,
            repeats: 0,
            next_bystander: 0,
        }
    }

    pub fn input(&self) -> Batch<'a> {
        self.input
    }

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn start(&mut self) -> Result<(), Halt> {
        self.release_bystanders();
        self.send_if_full()
    }

    /// How far the next call may go. A stateful step must stop wherever a record goes round it.
    pub fn reach(&self) -> usize {
        let next = self.bystanders.get(self.next_bystander).filter(|_| self.setting.plan.is_stateful);
        next.map_or(self.input.len(), |(position, _)| position)
    }

    /// Whether a record waits to go round the step, behind one that the step holds.
    pub fn is_held_up(&self) -> bool {
        self.memory.held.is_some() && self.due_bystander().is_some_and(|to| !to.is_failure())
    }

    /// The address of the next bystander, if its turn has come.
    #[inline]
    fn due_bystander(&self) -> Option<Address> {
        self.bystanders.get(self.next_bystander).filter(|&(position, _)| position == self.position).map(|(_, to)| to)
    }

    /// Goes on after a flush that made way.
    pub fn resume(&mut self) -> Result<(), Halt> {
        (self.memory.held, self.made) = (None, 0);
        self.start()
    }

    /// Begins a call to the step with the first record that is not settled.
    pub fn open_window(&mut self, gathers: bool) {
        (self.window, self.gathers) = (self.position, gathers);
    }

    /// Closes the books on every record before `end`.
    pub fn settle(&mut self, end: usize) -> Result<(), Halt> {
        while self.position < end {
            let mut is_explained = self.made > 0 || self.setting.plan.is_stateful;
            while let Some((_, remark, reason)) =
                self.memory.remarks.pop_front_if(|(index, ..)| *index == self.position)
            {
                is_explained |= remark != Remark::Note;
                match remark {
                    Remark::Reject => self.fail(&reason)?,
                    Remark::Skip => self.counts.skipped.add(&reason, 1),
                    Remark::Note => self.counts.noted.add(&reason, 1),
                    Remark::Hold => self.memory.held = Some(self.origin()),
                }
            }
            if !is_explained {
                self.counts.skipped.add("no output", 1);
            }
            (self.position, self.made, self.repeats) = (self.position + 1, 0, 0);
            self.release_bystanders();
        }
        self.send_if_full()
    }

    /// After a crash: forgets what the step said of the records that it did not finish.
    pub fn rewind(&mut self) {
        self.memory.remarks.clear();
        self.repeats = self.made;
    }

    /// Counts and logs one crash. With `is_at_fault`, it fails the first record that is not settled.
    pub fn report_crash(&mut self, cause: &str, is_at_fault: bool) -> Result<(), Halt> {
        self.counts.restarts += 1;
        if is_at_fault {
            self.memory.remarks.push_back((self.position, Remark::Reject, cause.to_owned()));
            self.settle(self.position + 1)?;
        }
        let verdict = if is_at_fault { "the record failed" } else { "no record was at fault" };
        self.setting.plan.crashes.write(Level::Warn, format!("restarted, and {verdict}: {cause}").as_bytes());
        Ok(())
    }

    pub fn abort_stateful(&mut self, cause: &str) -> Halt {
        self.abort(&format!("{cause}; this was at or after this line, and the records that the step held are gone"))
    }

    /// Stops the run at the current record, whatever the policy.
    pub fn abort(&mut self, reason: &str) -> Halt {
        self.counts.fail(reason);
        self.incident(reason).abort(self.setting.letterhead, &mut self.memory.merged);
        self.send().err().unwrap_or(Halt)
    }

    /// Sends on what is left, and last of all any stop from upstream.
    pub fn finish(mut self) -> Result<(), Halt> {
        if self.bystanders.stop() {
            self.bystanders.copy(self.next_bystander, &mut self.memory.merged);
        }
        self.send()
    }

    fn origin(&self) -> Origin {
        self.input.tags.get(self.position).map_or(self.memory.last, |tag| tag.origin())
    }

    fn incident<'r>(&self, reason: &'r str) -> Incident<'r>
    where
        'a: 'r,
    {
        Incident { step: &self.setting.plan.id, reason, origin: self.origin(), emitted: self.made }
    }

    fn fail(&mut self, reason: &str) -> Result<(), Halt> {
        self.counts.fail(reason);
        let record = Payload::Record(self.input.records.get(self.position));
        self.incident(reason).fail(
            self.setting.plan.on_error,
            record,
            self.setting.letterhead,
            &mut self.memory.merged,
        );
        if self.memory.merged.view().stops() { self.send().and(Err(Halt)) } else { self.send_if_full() }
    }

    #[inline]
    fn release_bystanders(&mut self) {
        while self.due_bystander().is_some_and(|to| to != Address::STOP) && !self.is_held_up() {
            self.bystanders.copy(self.next_bystander, &mut self.memory.merged);
            self.next_bystander += 1;
        }
    }

    fn send_if_full(&mut self) -> Result<(), Halt> {
        if self.memory.merged.bytes() >= MERGED_LIMIT { self.send() } else { Ok(()) }
    }

    fn send(&mut self) -> Result<(), Halt> {
        if !self.memory.merged.is_empty() {
            (self.downstream)(self.memory.merged.view())?;
            self.memory.merged.clear();
        }
        Ok(())
    }

    /// Whether nothing has to be woven into the step's output, so that it can go on without a copy.
    fn is_plain(&self) -> bool {
        !self.gathers
            && self.memory.merged.is_empty()
            && self.memory.held.is_none()
            && self.bystanders.get(self.next_bystander).is_none()
            && self.memory.remarks.iter().all(|(_, remark, _)| matches!(remark, Remark::Skip | Remark::Note))
    }

    fn is_rejected(&self) -> bool {
        let mut own = self.memory.remarks.iter().take_while(|(index, ..)| *index == self.position);
        own.any(|(_, remark, _)| *remark == Remark::Reject)
    }

    fn forward(&mut self, records: Records, origins: &[u32]) -> Result<(), Halt> {
        let (sources, next) = (&self.input.tags[self.window..], self.setting.plan.next);
        self.memory.tags.clear();
        self.memory.tags.extend(origins.iter().map(|&origin| Tag::new(sources[origin as usize].origin(), next)));
        self.counts.records_out += origins.len() as u64;

        // Most often each record makes output and draws no remark, and there are no books to close.
        let (first, last) = (origins[0], origins[origins.len() - 1]);
        let steps: u32 = origins.iter().zip(&origins[1..]).map(|(earlier, later)| u32::from(earlier != later)).sum();
        if self.memory.remarks.is_empty() && steps == last - first {
            self.settle(self.window + first as usize)?;
            let of_last = origins.len() - origins.partition_point(|&origin| origin < last);
            self.made = if steps == 0 { self.made } else { 0 } + of_last as u64;
            self.position = self.window + last as usize;
        } else {
            for run in origins.chunk_by(|earlier, later| earlier == later) {
                self.settle(self.window + run[0] as usize)?;
                self.made += run.len() as u64;
            }
        }
        (self.downstream)(Batch { records, tags: &self.memory.tags })
    }

    fn weave(&mut self, records: Records, origins: &[u32]) -> Result<(), Halt> {
        for (record, &origin) in records.iter().zip(origins) {
            self.settle(self.window + origin as usize)?;
            if self.repeats > 0 {
                self.repeats -= 1;
            } else if !self.is_rejected() {
                let origin = self.memory.held.take().unwrap_or_else(|| self.origin());
                self.memory.merged.push(record, Tag::new(origin, self.setting.plan.next));
                self.made += 1;
                self.counts.records_out += 1;
            }
        }
        Ok(())
    }
}

impl Results for Relay<'_> {
    fn emit(&mut self, records: Records, origins: &[u32], finished: u32) -> Result<(), Halt> {
        let wanted = self.setting.samples.saturating_sub(self.counts.samples.len());
        self.counts.samples.extend(records.iter().take(wanted).map(|record| record.json().to_owned()));
        if !origins.is_empty() && self.is_plain() {
            self.forward(records, origins)?;
        } else {
            self.weave(records, origins)?;
        }
        self.settle(self.window + finished as usize)
    }

    fn remark(&mut self, index: u32, remark: Remark, reason: &str) {
        self.memory.remarks.push_back((self.window + index as usize, remark, reason.to_owned()));
    }

    fn check(&self) -> Result<(), Halt> {
        self.setting.alarm.check()
    }
}
