//! One worker's path through all the stages, for one job.
//!
//! A worker owns its stateless stages. A stateful one is shared behind a turnstile: the worker gathers
//! that stage's input, takes its turn only to run it, and carries the output on after passing the turn.
//! So the steps on either side stay parallel.

use super::Pipeline;
use super::context::StageContext;
use super::ordered::Parcel;
use super::shared::{Generation, Shared};
use super::stage::Stage;
use super::turnstile::Ticket;
use crate::batch::{Address, Batch, BatchBuf};
use crate::failure::Letterhead;
use crate::report::Report;
use crate::step::Halt;

/// With more than this gathered on either side of a stateful stage, a worker streams within its turn.
const GATHERED_LIMIT: usize = 1 << 20;

/// A worker's part of one pipeline.
pub struct Chain {
    pub pipeline: Pipeline,
    links: Vec<Link>,
    parcel: Parcel,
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
        let links = pipeline.0.stages.iter().map(|plan| {
            if plan.is_stateful {
                Link::Shared { before: BatchBuf::default(), after: BatchBuf::default() }
            } else {
                Link::Own(Box::new(Stage::new(plan)))
            }
        });
        Self { pipeline: pipeline.clone(), links: links.collect(), parcel: Parcel::default() }
    }

    /// Takes `batch` through every stage to the output. With `flushes`, stateful steps then give up
    /// all that they hold.
    pub fn run(&mut self, job: Job, batch: Batch, flushes: bool) -> Result<(), Halt> {
        let outcome = self.deliver(job, batch, flushes);
        if outcome.is_err() {
            self.parcel.clear();
            for link in &mut self.links {
                if let Link::Shared { before, after } = link {
                    before.clear();
                    after.clear();
                }
            }
        }
        outcome
    }

    fn deliver(&mut self, job: Job, batch: Batch, flushes: bool) -> Result<(), Halt> {
        job.push(&mut self.links, &mut self.parcel, batch)?;
        let mut rest = self.links.as_mut_slice();
        while let Some((link, after_link)) = std::mem::take(&mut rest).split_first_mut() {
            rest = after_link;
            let Link::Shared { before, after } = link else { continue };
            let (context, turnstile) = (job.context(rest.len() + 1), job.generation.turnstile(rest.len() + 1));
            let mut stage = turnstile.enter(job.ticket, &job.shared.alarm)?;
            let mut gather = |batch: Batch| {
                if fits(after, batch) {
                    after.append(batch);
                    return Ok(());
                }
                drain(after, |gathered| job.push(rest, &mut self.parcel, gathered))?;
                job.push(rest, &mut self.parcel, batch)
            };
            drain(before, |gathered| stage.push(context, gathered, &mut gather))?;
            if flushes {
                stage.flush(context, &mut gather)?;
            }
            turnstile.pass(stage);
            drain(after, |gathered| job.push(rest, &mut self.parcel, gathered))?;
        }
        job.shared.output.finish(job.ticket, &mut self.parcel, &job.shared.alarm)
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
    fn push(self, links: &mut [Link], parcel: &mut Parcel, batch: Batch) -> Result<(), Halt> {
        if batch.len() == 0 {
            return Ok(());
        }
        self.shared.alarm.check()?;
        let remaining = links.len();
        let Some((link, rest)) = links.split_first_mut() else {
            return self.shared.output.push(self.ticket, parcel, batch, &self.shared.alarm);
        };
        let (context, mut downstream) = (self.context(remaining), |batch: Batch| self.push(rest, parcel, batch));
        match link {
            Link::Own(stage) => stage.push(context, batch, &mut downstream),
            Link::Shared { before, .. } if fits(before, batch) => {
                before.append(batch);
                Ok(())
            }
            Link::Shared { before, .. } => {
                let mut stage = self.generation.turnstile(remaining).enter(self.ticket, &self.shared.alarm)?;
                drain(before, |gathered| stage.push(context, gathered, &mut downstream))?;
                stage.push(context, batch, &mut downstream)
            }
        }
    }

    /// The context of the stage that is `remaining` from the end.
    fn context(self, remaining: usize) -> StageContext<'a> {
        let stages = &self.generation.pipeline.0.stages;
        let index = stages.len() - remaining;
        StageContext {
            plan: &stages[index],
            address: Address(index as u32),
            letterhead: Letterhead { files: &self.shared.files, stamp: self.generation.pipeline.0.stamp.as_ref() },
            alarm: &self.shared.alarm,
            watches: self.generation.watches.get(index).map_or(&[], Vec::as_slice),
            samples: self.shared.samples,
        }
    }
}

/// Whether `batch` may wait in `gathered`. A stop may not: its job will never reach its end.
fn fits(gathered: &BatchBuf, batch: Batch) -> bool {
    gathered.bytes() + batch.records.data.len() <= GATHERED_LIMIT && !batch.stops()
}

fn drain(gathered: &mut BatchBuf, take: impl FnOnce(Batch) -> Result<(), Halt>) -> Result<(), Halt> {
    if !gathered.is_empty() {
        take(gathered.view())?;
        gathered.clear();
    }
    Ok(())
}
