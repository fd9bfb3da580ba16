//! One step at work: picks the records that are its own, and has its instance run them.

use std::time::{Duration, Instant};

use unspool_sdk::Value;

use super::bystanders::Bystanders;
use super::instance::Instance;
use super::plan::{Guard, Otherwise, StagePlan, Test};
use super::relay::{Relay, RelayMemory};
use super::turnstile::Alarm;
use crate::batch::{Address, Batch, BatchBuf, Tag};
use crate::expression::{Check, Unevaluated, Workspace};
use crate::failure::{Incident, Letterhead, OnError, Payload};
use crate::report::StepReport;
use crate::step::Halt;
use crate::unmatched::PathWatch;

/// The rest of the chain.
pub type Downstream<'a> = &'a mut dyn FnMut(Batch) -> Result<(), Halt>;

/// What a stage needs to know of its place and its run.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub plan: &'a StagePlan,
    pub address: Address,
    pub letterhead: Letterhead<'a>,
    pub alarm: &'a Alarm<'a>,
    pub watches: &'a [PathWatch],
    /// How many records of its output to keep for the report.
    pub samples: usize,
}

pub struct Stage {
    pub counts: StepReport,
    instance: Instance,
    selected: BatchBuf,
    bystanders: Bystanders,
    memory: RelayMemory,
    workspace: Workspace,
}

impl Stage {
    pub fn new(plan: &StagePlan) -> Self {
        Self {
            counts: StepReport::new(plan.id.clone()),
            instance: Instance::default(),
            selected: BatchBuf::default(),
            bystanders: Bystanders::default(),
            memory: RelayMemory::default(),
            workspace: Workspace::default(),
        }
    }

    pub fn push(&mut self, setting: Setting, batch: Batch, downstream: Downstream) -> Result<(), Halt> {
        let own = batch.tags.iter().filter(|tag| tag.to == setting.address).count();
        if own == 0 && !setting.plan.is_stateful {
            return downstream(batch);
        }
        self.timed(downstream, |stage, downstream| {
            setting.watches.iter().for_each(|watch| watch.see_input(batch.bound_for(setting.address)));
            let downstream = &mut |made: Batch| {
                setting.watches.iter().for_each(|watch| watch.see_output(made.bound_for(setting.plan.next)));
                downstream(made)
            };
            stage.bystanders.clear();
            let is_all_own = own == batch.len() && setting.plan.guards.is_empty();
            if !is_all_own {
                stage.sort(setting, batch)?;
            }
            if setting.plan.step.is_none() {
                return downstream(stage.bystanders.all());
            }
            let input = if is_all_own { batch } else { stage.selected.view() };
            stage.counts.records_in += input.len() as u64;
            let mut relay =
                Relay::new(setting, input, &stage.bystanders, &mut stage.memory, &mut stage.counts, downstream);
            stage.instance.run(setting, &mut relay)?;
            // What a stateful step holds came before the stop, so it must be written.
            if stage.bystanders.stop() {
                stage.instance.flush(setting, &mut relay)?;
            }
            relay.finish()
        })
    }

    /// Has a stateful step emit all that it holds.
    pub fn flush(&mut self, setting: Setting, downstream: Downstream) -> Result<(), Halt> {
        self.timed(downstream, |stage, downstream| {
            stage.bystanders.clear();
            let mut relay = Relay::new(
                setting,
                Batch::default(),
                &stage.bystanders,
                &mut stage.memory,
                &mut stage.counts,
                downstream,
            );
            stage.instance.flush(setting, &mut relay)?;
            relay.finish()
        })
    }

    /// Counts the time of `work`, less what it spends downstream.
    fn timed(
        &mut self,
        downstream: Downstream,
        work: impl FnOnce(&mut Self, Downstream) -> Result<(), Halt>,
    ) -> Result<(), Halt> {
        let (start, mut elsewhere) = (Instant::now(), Duration::ZERO);
        let outcome = work(self, &mut |batch| {
            let start = Instant::now();
            let outcome = downstream(batch);
            elsewhere += start.elapsed();
            outcome
        });
        self.counts.time += start.elapsed().saturating_sub(elsewhere);
        outcome
    }

    /// Divides `batch` into the records for the step and those that go round it.
    fn sort(&mut self, setting: Setting, batch: Batch) -> Result<(), Halt> {
        self.selected.clear();
        let (plan, check) = (setting.plan, &|| setting.alarm.check());
        for (record, &tag) in batch.records.iter().zip(batch.tags) {
            if tag.to != setting.address {
                self.bystanders.add(self.selected.len(), |out| out.push(record, tag));
                continue;
            }
            let refusal = plan.guards.iter().find_map(|guard| guard.refusal(record, &mut self.workspace, check));
            if refusal.is_none() && plan.step.is_some() {
                self.selected.push(record, tag);
                continue;
            }
            self.counts.records_in += 1;
            match refusal {
                None => self.let_by(setting, record, Tag::new(tag.origin(), plan.next)),
                Some(Ok(Otherwise::GoTo(to))) => self.let_by(setting, record, Tag::new(tag.origin(), *to)),
                Some(Ok(Otherwise::Skip(reason))) => self.counts.skipped.add(reason, 1),
                Some(Ok(Otherwise::Fail(policy, reason))) => self.fail(setting, *policy, reason, record, tag),
                Some(Err(Unevaluated::Failed(reason))) => self.fail(setting, plan.on_error, &reason, record, tag),
                Some(Err(Unevaluated::Halt)) => return Err(Halt),
            }
            if self.bystanders.stop() {
                break;
            }
        }
        Ok(())
    }

    fn let_by(&mut self, setting: Setting, record: Value, tag: Tag) {
        self.counts.records_out += 1;
        if self.counts.samples.len() < setting.samples && setting.plan.step.is_none() {
            self.counts.samples.push(record.json().to_owned());
        }
        self.bystanders.add(self.selected.len(), |out| out.push(record, tag));
    }

    fn fail(&mut self, setting: Setting, policy: OnError, reason: &str, record: Value, tag: Tag) {
        self.counts.fail(reason);
        let incident = Incident { step: &setting.plan.id, reason, origin: tag.origin(), emitted: 0 };
        self.bystanders
            .add(self.selected.len(), |out| incident.fail(policy, Payload::Record(record), setting.letterhead, out));
    }
}

impl Guard {
    /// `None` if the record passes; an error if the test itself failed on it.
    #[inline]
    fn refusal(
        &self,
        record: Value,
        workspace: &mut Workspace,
        check: Check,
    ) -> Option<Result<&Otherwise, Unevaluated>> {
        let passes = match &self.test {
            Test::IsTrue(condition) => condition.is_true(record, workspace, check),
            Test::IsNotTrue(condition) => condition.is_true(record, workspace, check).map(|is_true| !is_true),
            Test::Has(path) => Ok(record.get_non_null(path).is_some()),
        };
        passes.map(|passes| (!passes).then_some(&self.otherwise)).transpose()
    }
}
