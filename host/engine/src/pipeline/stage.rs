//! One step at work: picks the records that are its own, and has its instance run them.

use std::time::{Duration, Instant};

use unspool_sdk::Value;

use super::bypassed::Bypassed;
use super::context::StageContext;
use super::instance::Instance;
use super::merger::Downstream;
use super::plan::{Guard, Otherwise, StagePlan, Test};
use super::relay::{Relay, RelayMemory};
use crate::batch::{Batch, BatchBuf, Tag};
use crate::clock::Timer;
use crate::expression::{Check, Unevaluated, Workspace};
use crate::failure::OnError;
use crate::incident::{Incident, Payload};
use crate::reason::Reason;
use crate::report::StepReport;
use crate::step::{FlushCause, Halt};
use crate::trace::{RemarkKind, Route};

pub struct Stage {
    pub counts: StepReport,
    instance: Instance,
    selected: BatchBuf,
    bypassed: Bypassed,
    memory: RelayMemory,
    workspace: Workspace,
}

impl Stage {
    pub fn new(plan: &StagePlan) -> Self {
        Self {
            counts: StepReport::new(plan.id.clone()),
            instance: Instance::default(),
            selected: BatchBuf::default(),
            bypassed: Bypassed::default(),
            memory: RelayMemory::default(),
            workspace: Workspace::default(),
        }
    }

    pub fn push(&mut self, context: StageContext, batch: Batch, downstream: Downstream) -> Result<(), Halt> {
        let own = batch.tags.iter().filter(|tag| tag.to == context.address).count();
        if own == 0 && !context.plan.is_stateful {
            return downstream(batch);
        }
        self.wake_if_due(context, downstream)?;
        self.timed(downstream, |stage, downstream| {
            context.watches.iter().for_each(|watch| watch.see_input(batch.bound_for(context.address)));
            let downstream = &mut |made: Batch| {
                context.watches.iter().for_each(|watch| watch.see_output(made.bound_for(context.plan.next)));
                downstream(made)
            };
            stage.bypassed.clear();
            let is_all_own = own == batch.len() && batch.stop.is_none() && context.plan.guards.is_empty();
            if !is_all_own {
                stage.sort(context, batch)?;
            }
            if context.plan.step.is_none() {
                return downstream(stage.bypassed.all());
            }
            let input = if is_all_own { batch } else { stage.selected.view() };
            stage.counts.records_in += input.len() as u64;
            let mut relay =
                Relay::new(context, input, &stage.bypassed, &mut stage.memory, &mut stage.counts, downstream);
            stage.instance.run(context, &mut relay)?;
            // What a stateful step holds came before the stop, so it must be written.
            if stage.bypassed.stop().is_some() {
                stage.instance.flush(FlushCause::End, context, &mut relay)?;
            }
            relay.finish()
        })
    }

    pub fn wake_if_due(&mut self, context: StageContext, downstream: Downstream) -> Result<(), Halt> {
        if context.timer.is_some_and(Timer::fire) { self.flush(FlushCause::Timer, context, downstream) } else { Ok(()) }
    }

    /// Has a stateful step emit what it holds.
    pub fn flush(&mut self, cause: FlushCause, context: StageContext, downstream: Downstream) -> Result<(), Halt> {
        if cause == FlushCause::Order && !self.memory.is_holding() {
            return Ok(());
        }
        self.timed(downstream, |stage, downstream| {
            stage.bypassed.clear();
            let mut relay = Relay::new(
                context,
                Batch::default(),
                &stage.bypassed,
                &mut stage.memory,
                &mut stage.counts,
                downstream,
            );
            stage.instance.flush(cause, context, &mut relay)?;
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
    fn sort(&mut self, context: StageContext, batch: Batch) -> Result<(), Halt> {
        self.selected.clear();
        let (plan, check) = (context.plan, &|| context.cancellation.check());
        for (record, &tag) in batch.records.iter().zip(batch.tags) {
            if tag.to != context.address {
                self.bypassed.add(self.selected.len(), |out| out.push(record, tag));
                continue;
            }
            let refusal = plan.guards.iter().find_map(|guard| guard.refusal(record, &mut self.workspace, check));
            if refusal.is_none() && plan.step.is_some() {
                self.selected.push(record, tag);
                continue;
            }
            self.counts.records_in += 1;
            if let Some(tracer) = context.tracer {
                let route = match &refusal {
                    Some(Ok(Otherwise::GoTo(_, route))) => Some(*route),
                    other => (other.is_none() && plan.kind == "if").then_some(Route::Then),
                };
                route.into_iter().for_each(|route| tracer.see_route(context.address.0 as usize, tag.origin(), route));
            }
            match refusal {
                None => self.bypass(context, record, Tag::new(tag.origin(), plan.next)),
                Some(Ok(Otherwise::GoTo(to, _))) => self.bypass(context, record, Tag::new(tag.origin(), *to)),
                Some(Ok(Otherwise::Skip(reason))) => {
                    context.count(&mut self.counts, RemarkKind::Skipped, reason, Some(record), tag.origin())
                }
                Some(Ok(Otherwise::Fail(policy, reason))) => self.fail(context, *policy, reason, record, tag),
                Some(Err(Unevaluated::Failed(reason))) => self.fail(context, plan.on_error, &reason, record, tag),
                Some(Err(Unevaluated::Halt)) => return Err(Halt),
            }
            if self.bypassed.stop().is_some() {
                return Ok(());
            }
        }
        if let Some(failure) = batch.stop {
            self.bypassed.add(self.selected.len(), |out| out.stop(failure.clone()));
        }
        Ok(())
    }

    fn bypass(&mut self, context: StageContext, record: Value, tag: Tag) {
        self.counts.records_out += 1;
        if self.counts.samples.len() < context.samples && context.plan.step.is_none() {
            self.counts.samples.push(record.json().to_owned());
        }
        self.bypassed.add(self.selected.len(), |out| out.push(record, tag));
    }

    fn fail(&mut self, context: StageContext, policy: OnError, reason: &Reason, record: Value, tag: Tag) {
        let reason = &reason.hiding(&context.plan.secrets);
        if policy == OnError::Pass {
            context.count(&mut self.counts, RemarkKind::Passed, reason, Some(record), tag.origin());
            return self.bypass(context, record, Tag::new(tag.origin(), context.plan.exit));
        }
        context.count(&mut self.counts, RemarkKind::Failed, reason, Some(record), tag.origin());
        let incident = Incident { step: &context.plan.id, reason, origin: tag.origin(), emitted: 0 };
        self.bypassed
            .add(self.selected.len(), |out| incident.fail(policy, Payload::Record(record), context.failures, out));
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
