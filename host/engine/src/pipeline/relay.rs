//! Takes a step's results for one batch: has [`Progress`] account for them, and [`Merger`] send them on.
//!
//! `Instance` drives it in this order, and nothing may follow a `Halt`:
//!
//! 1. While it [`is_blocked`](Relay::is_blocked): flush the step into a [`call`](Relay::call), and [`resume`](Relay::resume).
//! 2. Give the step the records from [`position`](Relay::position) up to at most [`reach`](Relay::reach), with a `call`.
//! 3. If that returns, [`settle`](Relay::settle) them. If it crashes, [`rewind`](Relay::rewind), and
//!    [`report_crash`](Relay::report_crash) once it is known whether a record is at fault.
//! 4. Go back to 1 until every record is settled, and then [`finish`](Relay::finish).

use std::sync::LazyLock;

use unspool_sdk::{Level, Records};

use super::bypassed::Bypassed;
use super::context::StageContext;
use super::merger::{Downstream, Merger};
use super::progress::Progress;
use crate::batch::{Address, Batch, BatchBuf, Origin, Tag};
use crate::callback::Callback;
use crate::clock::Timer;
use crate::counters::Counters;
use crate::failure::OnError;
use crate::incident::{Incident, Payload};
use crate::reason::Reason;
use crate::report::StepReport;
use crate::step::{Halt, Remark, Results};
use crate::trace::RemarkKind;

static NO_OUTPUT: LazyLock<Reason> = LazyLock::new(|| Reason::new("no output"));

/// What a stage's relays keep from batch to batch.
#[derive(Default)]
pub struct RelayMemory {
    buffer: BatchBuf,
    tags: Vec<Tag>,
    progress: Progress,
    origins: Origins,
}

impl RelayMemory {
    pub fn is_holding(&self) -> bool {
        self.origins.held.is_some()
    }
}

/// Where a stateful step's output is said to come from.
#[derive(Default)]
struct Origins {
    /// The record that it holds, under which its next output is reported.
    held: Option<Origin>,
    /// The last record that it was given.
    last: Origin,
}

pub struct Relay<'a> {
    context: StageContext<'a>,
    input: Batch<'a>,
    counts: &'a mut StepReport,
    progress: &'a mut Progress,
    merger: Merger<'a>,
    origins: &'a mut Origins,
    tags: &'a mut Vec<Tag>,
    /// What the step has counted since it last emitted, which a crash takes back.
    counters: Counters,
}

/// Takes the results of one call to the step.
pub struct Call<'r, 'a> {
    relay: &'r mut Relay<'a>,
    /// The index in the input of the call's first record.
    base: usize,
    is_buffered: bool,
}

impl<'a> Relay<'a> {
    pub fn new(
        context: StageContext<'a>,
        input: Batch<'a>,
        bypassed: &'a Bypassed,
        RelayMemory { buffer, tags, progress, origins }: &'a mut RelayMemory,
        counts: &'a mut StepReport,
        downstream: Downstream<'a>,
    ) -> Self {
        progress.reset();
        origins.last = input.tags.last().map_or(origins.last, |tag| tag.origin());
        let mut merger = Merger::new(bypassed, buffer, downstream);
        merger.release(0, origins.held.is_some());
        Self { context, input, counts, progress, merger, origins, tags, counters: Counters::default() }
    }

    pub fn input(&self) -> Batch<'a> {
        self.input
    }

    /// The first record that is not settled.
    pub fn position(&self) -> usize {
        self.progress.position()
    }

    /// How far the next call may go. A stateful step must stop wherever a record bypasses it.
    pub fn reach(&self) -> usize {
        self.merger.next_position().filter(|_| self.context.plan.is_stateful).unwrap_or(self.input.len())
    }

    /// Whether a record waits to bypass the step, behind one that the step holds.
    pub fn is_blocked(&self) -> bool {
        self.origins.held.is_some() && self.merger.due(self.position()).is_some_and(|to| to != Address::DEAD_LETTER)
    }

    /// Goes on after the step has emitted what it held.
    pub fn resume(&mut self) -> Result<(), Halt> {
        self.origins.held = None;
        self.progress.forget_output();
        self.merger.release(self.position(), false);
        self.merger.send_if_full()
    }

    /// For a call that starts at the first record not settled. One that gives little at a time `is_buffered`.
    pub fn call(&mut self, is_buffered: bool) -> Call<'_, 'a> {
        self.keep_counters();
        Call { base: self.position(), relay: self, is_buffered }
    }

    /// Counts what became of every record before `end`.
    pub fn settle(&mut self, end: usize) -> Result<(), Halt> {
        while self.position() < end {
            let mut is_explained = self.progress.made() > 0 || self.context.plan.is_stateful;
            while let Some((remark, reason)) = self.progress.take_remark() {
                is_explained |= remark != Remark::Note;
                match remark {
                    Remark::Reject => self.fail(&reason)?,
                    Remark::Skip => self.count(RemarkKind::Skipped, &reason),
                    Remark::Note => self.count(RemarkKind::Noted, &reason),
                    Remark::Hold => self.origins.held = Some(self.origin()),
                }
            }
            if !is_explained {
                self.count(RemarkKind::Skipped, &NO_OUTPUT);
            }
            self.progress.advance();
            self.merger.release(self.position(), self.origins.held.is_some());
        }
        self.merger.send_if_full()
    }

    /// After a crash: forgets what the step said of the records that it did not finish.
    pub fn rewind(&mut self) {
        self.progress.rewind();
        self.counters = Counters::default();
    }

    /// Counts and logs one crash. With `is_at_fault`, it fails the first record that is not settled.
    pub fn report_crash(&mut self, cause: &Reason, is_at_fault: bool) -> Result<(), Halt> {
        self.counts.restarts += 1;
        if is_at_fault {
            self.progress.add_remark(self.position(), Remark::Reject, cause.clone());
            self.settle(self.position() + 1)?;
        }
        let verdict = if is_at_fault { "the record failed" } else { "no record was at fault" };
        self.context.plan.crashes.write(Level::Warn, format!("restarted, and {verdict}: {cause}").as_bytes());
        Ok(())
    }

    /// Stops the run at the current record, whatever the policy.
    pub fn abort(&mut self, reason: &Reason) -> Halt {
        self.count(RemarkKind::Failed, reason);
        self.incident(reason).abort(self.context.failures, self.merger.buffer);
        self.merger.send().err().unwrap_or(Halt)
    }

    pub fn finish(mut self) -> Result<(), Halt> {
        self.keep_counters();
        self.merger.finish()
    }

    fn keep_counters(&mut self) {
        self.counts.counters.absorb(std::mem::take(&mut self.counters));
    }

    fn origin(&self) -> Origin {
        self.input.tags.get(self.position()).map_or(self.origins.last, |tag| tag.origin())
    }

    fn count(&mut self, kind: RemarkKind, reason: &Reason) {
        let record = (self.position() < self.input.len()).then(|| self.input.records.get(self.position()));
        let origin = self.origin();
        self.context.count(self.counts, kind, reason, record, origin);
    }

    fn incident<'r>(&self, reason: &'r Reason) -> Incident<'r>
    where
        'a: 'r,
    {
        Incident { step: &self.context.plan.id, reason, origin: self.origin(), emitted: self.progress.made() }
    }

    fn fail(&mut self, reason: &Reason) -> Result<(), Halt> {
        let record = self.input.records.get(self.position());
        // Once some of its output has gone on, the record itself would be there twice.
        if self.context.plan.on_error == OnError::Pass && self.progress.made() > 0 {
            return Err(self.abort(
                &reason.clone().with_note("some of its output is out, so it cannot pass; use `on_error: dead-letter`"),
            ));
        }
        if self.context.plan.on_error == OnError::Pass {
            self.count(RemarkKind::Passed, reason);
            self.counts.records_out += 1;
            self.merger.buffer.push(record, Tag::new(self.origin(), self.context.plan.exit));
            return self.merger.send_if_full();
        }
        self.count(RemarkKind::Failed, reason);
        let record = Payload::Record(record);
        self.incident(reason).fail(self.context.plan.on_error, record, self.context.failures, self.merger.buffer);
        if self.merger.buffer.stops() { self.merger.send().and(Err(Halt)) } else { self.merger.send_if_full() }
    }

    /// Sends output on as it is, still in the step's memory.
    fn forward(&mut self, records: Records, origins: &[u32], base: usize) -> Result<(), Halt> {
        let (sources, next) = (&self.input.tags[base..], self.context.plan.next);
        self.tags.clear();
        self.tags.extend(origins.iter().map(|&origin| Tag::new(sources[origin as usize].origin(), next)));
        self.counts.records_out += origins.len() as u64;
        self.settle(base + origins[0] as usize)?;
        for run in origins[self.progress.skip_ahead(origins, base)..].chunk_by(|earlier, later| earlier == later) {
            self.settle(base + run[0] as usize)?;
            self.progress.add_output(run.len());
        }
        self.merger.forward(Batch { records, tags: self.tags, stop: None })
    }

    /// Copies output to the merger's buffer, a record at a time.
    fn merge(&mut self, records: Records, origins: &[u32], base: usize) -> Result<(), Halt> {
        for (record, &origin) in records.iter().zip(origins) {
            self.settle(base + origin as usize)?;
            if self.progress.admit() {
                let origin = self.origins.held.take().unwrap_or_else(|| self.origin());
                self.merger.buffer.push(record, Tag::new(origin, self.context.plan.next));
                self.counts.records_out += 1;
            }
        }
        Ok(())
    }
}

impl Results for Call<'_, '_> {
    fn emit(&mut self, records: Records, origins: &[u32], finished: u32) -> Result<(), Halt> {
        let relay = &mut *self.relay;
        relay.keep_counters();
        let wanted = relay.context.samples.saturating_sub(relay.counts.samples.len());
        relay.counts.samples.extend(records.iter().take(wanted).map(|record| record.json().to_owned()));
        let is_plain = relay.merger.is_idle() && relay.progress.admits_all() && relay.origins.held.is_none();
        if is_plain && !self.is_buffered && !origins.is_empty() {
            relay.forward(records, origins, self.base)?;
        } else {
            relay.merge(records, origins, self.base)?;
        }
        relay.settle(self.base + finished as usize)
    }

    fn remark(&mut self, index: u32, remark: Remark, reason: Reason) {
        self.relay.progress.add_remark(self.base + index as usize, remark, reason);
    }

    fn count(&mut self, name: &str, amount: u64) {
        self.relay.counters.add(name, amount);
    }

    fn timer(&self) -> Option<&Timer> {
        self.relay.context.timer
    }

    fn check(&self) -> Result<(), Halt> {
        self.relay.context.cancellation.check()
    }

    fn callback(&self) -> Option<&dyn Callback> {
        self.relay.context.callback
    }
}
