//! One worker's path through all the stages, for one job.
//!
//! A worker owns its stateless stages. A stateful one is shared behind a ticket lock: the worker gathers
//! that stage's input, takes its turn only to run it, and carries the output on after passing the turn.
//! So the steps on either side stay parallel.

use unspool_sdk::Value;

use super::Pipeline;
use super::context::StageContext;
use super::generation::Generation;
use super::ordered::PendingOutput;
use super::shared::Shared;
use super::stage::Stage;
use super::ticket_lock::{Ticket, TicketLock};
use crate::batch::{Address, Batch, BatchBuf, Origin};
use crate::incident::{FailureContext, Incident, Payload};
use crate::reason::Reason;
use crate::report::Report;
use crate::step::{FlushCause, Halt};
use crate::trace::{Remark, RemarkKind};

/// With more than this gathered on either side of a stateful stage, a worker streams within its turn.
const GATHERED_LIMIT: usize = 1 << 20;

/// A worker's part of one pipeline.
pub struct Chain {
    pub pipeline: Pipeline,
    links: Vec<Link>,
    pending: PendingOutput,
}

enum Link {
    Own(Box<Stage>),
    Shared { before: BatchBuf, after: BatchBuf },
}

/// A chain at work on one job.
#[derive(Clone, Copy)]
pub struct Job<'a, 'run> {
    pub shared: &'a Shared<'run>,
    pub generation: &'a Generation,
    pub ticket: Ticket,
}

impl Chain {
    pub fn new(pipeline: &Pipeline) -> Self {
        let links = pipeline.plan.stages.iter().map(|plan| {
            if plan.is_stateful {
                Link::Shared { before: BatchBuf::default(), after: BatchBuf::default() }
            } else {
                Link::Own(Box::new(Stage::new(plan)))
            }
        });
        Self { pipeline: pipeline.clone(), links: links.collect(), pending: PendingOutput::default() }
    }

    /// Takes `batch` through the stages, as far as it can go before the job [finishes](Self::finish).
    pub fn push(&mut self, job: Job, batch: Batch) -> Result<(), Halt> {
        job.push(&mut self.links, &mut self.pending, batch)
    }

    /// Drops what a job that was halted has left.
    pub fn abandon(&mut self) {
        self.pending.clear();
        for link in &mut self.links {
            if let Link::Shared { before, after } = link {
                before.clear();
                after.clear();
            }
        }
    }

    /// Takes all that the job has pushed on to the output. On the way it fires the timers that are due, and flushes each
    /// stage for which `flushes` has a cause.
    pub fn finish(&mut self, job: Job, flushes: &[Option<FlushCause>]) -> Result<(), Halt> {
        let mut rest = self.links.as_mut_slice();
        while let Some((link, after_link)) = std::mem::take(&mut rest).split_first_mut() {
            rest = after_link;
            let Link::Shared { before, after } = link else { continue };
            let (context, lock) = (job.context(rest.len() + 1), job.shared_stage(rest.len() + 1));
            let mut stage = lock.enter(job.ticket, &job.shared.cancellation)?;
            let mut gather = |batch: Batch| {
                if fits(after, batch) {
                    after.append(batch);
                    return Ok(());
                }
                drain(after, |gathered| job.push(rest, &mut self.pending, gathered))?;
                job.push(rest, &mut self.pending, batch)
            };
            drain(before, |gathered| stage.push(context, gathered, &mut gather))?;
            stage.wake_if_due(context, &mut gather)?;
            if let Some(&Some(cause)) = flushes.get(context.address.0 as usize) {
                stage.flush(cause, context, &mut gather)?;
            }
            lock.pass(stage);
            drain(after, |gathered| job.push(rest, &mut self.pending, gathered))?;
        }
        job.shared.output.finish(job.ticket, &mut self.pending, &job.shared.cancellation)
    }

    /// Moves the counts of its own stages to `report`.
    pub fn report(&mut self, report: &mut Report) {
        for link in &mut self.links {
            if let Link::Own(stage) = link {
                report.absorb(stage.counts.take());
            }
        }
    }
}

impl<'a> Job<'a, '_> {
    fn push(self, links: &mut [Link], pending: &mut PendingOutput, batch: Batch) -> Result<(), Halt> {
        if batch.is_empty() {
            return Ok(());
        }
        self.shared.cancellation.check()?;
        let remaining = links.len();
        let position = self.generation.pipeline.plan.stages.len() - remaining;
        let traced = self.shared.tracer.map(|tracer| tracer.see(position, batch, &self.shared.files));
        let batch = Batch { tags: traced.as_deref().unwrap_or(batch.tags), ..batch };
        let Some((link, rest)) = links.split_first_mut() else {
            let reject =
                |reason: &Reason, record: Value, origin, out: &mut BatchBuf| self.reject(reason, record, origin, out);
            return self.shared.output.push(self.ticket, pending, batch, &reject, &self.shared.cancellation);
        };
        let (context, mut downstream) = (self.context(remaining), |batch: Batch| self.push(rest, pending, batch));
        match link {
            Link::Own(stage) => stage.push(context, batch, &mut downstream),
            Link::Shared { before, .. } if fits(before, batch) => {
                before.append(batch);
                Ok(())
            }
            Link::Shared { before, .. } => {
                let mut stage = self.shared_stage(remaining).enter(self.ticket, &self.shared.cancellation)?;
                drain(before, |gathered| stage.push(context, gathered, &mut downstream))?;
                stage.push(context, batch, &mut downstream)
            }
        }
    }

    /// Fails a record that the output cannot hold.
    fn reject(self, reason: &Reason, record: Value, origin: Origin, out: &mut BatchBuf) {
        let plan = &self.generation.pipeline.plan;
        self.shared.report.lock().output.failed.add(reason.cause(), 1);
        if let Some(tracer) = self.shared.tracer {
            let (step, file) = (plan.output_id.as_str().into(), self.shared.files.name(origin.file));
            let (reason, text) = (reason.to_string(), record.json().to_owned());
            tracer
                .hear_output(origin, Remark { step, kind: RemarkKind::Failed, reason, file, line: origin.line, text });
        }
        let incident = Incident { step: &plan.output_id, reason, origin, emitted: 0 };
        incident.fail(plan.on_error, Payload::Record(record), self.failures(), out);
    }

    fn failures(self) -> FailureContext<'a> {
        FailureContext { files: &self.shared.files, metadata: self.generation.pipeline.plan.letter_metadata.as_ref() }
    }

    /// The stateful stage that is `remaining` from the end.
    fn shared_stage(self, remaining: usize) -> &'a TicketLock<Stage> {
        let stages = &self.generation.shared_stages;
        &stages[stages.len() - remaining].as_ref().expect("only stateful stages are shared").stage
    }

    /// The context of the stage that is `remaining` from the end.
    fn context(self, remaining: usize) -> StageContext<'a> {
        let stages = &self.generation.pipeline.plan.stages;
        let index = stages.len() - remaining;
        StageContext {
            plan: &stages[index],
            address: Address(index as u32),
            failures: self.failures(),
            cancellation: &self.shared.cancellation,
            timer: self.generation.shared_stages[index].as_ref().map(|shared| &shared.timer),
            watches: self.generation.watches.get(index).map_or(&[], Vec::as_slice),
            samples: self.shared.samples,
            tracer: self.shared.tracer,
            callback: self.shared.callback,
        }
    }
}

/// Whether `batch` may wait in `gathered`. A stop may not: its job will never reach its end.
fn fits(gathered: &BatchBuf, batch: Batch) -> bool {
    gathered.bytes() + batch.records.data.len() <= GATHERED_LIMIT && batch.stop.is_none()
}

fn drain(gathered: &mut BatchBuf, take: impl FnOnce(Batch) -> Result<(), Halt>) -> Result<(), Halt> {
    if !gathered.is_empty() {
        take(gathered.view())?;
        gathered.clear();
    }
    Ok(())
}
