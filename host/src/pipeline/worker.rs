//! One thread's share of a run: take a chunk, parse it, push it down the chain.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::chain::{Chain, Job};
use super::shared::{ChunkJob, Generation, Shared};
use crate::batch::Batch;
use crate::failure::Letterhead;
use crate::input::{Chunk, Context, Intake, Parser};
use crate::limits::{MAX_STEPS, worker_stack};
use crate::step::Halt;

/// One thread's plugin instances and buffers. A server that does many small runs keeps one for each
/// thread and passes it to [`Run::on`](crate::Run::on), so that they are not made anew each time.
/// The instances of stateful steps are never kept from run to run.
#[derive(Default)]
pub struct Worker {
    chunk: Chunk,
    parser: Parser,
    intake: Intake,
    chain: Option<Chain>,
}

impl Worker {
    /// The stack that a worker's thread needs: steps call into one another, each with a stack allowance
    /// of its own. Only the pages that are touched take memory.
    pub const STACK_SIZE: usize = worker_stack(MAX_STEPS);

    /// Works until the run is over.
    pub(super) fn work(&mut self, shared: &Shared) {
        // Should this thread panic, the others must not wait for its turn for ever.
        struct Lookout<'a, 'run>(&'a Shared<'run>);
        impl Drop for Lookout<'_, '_> {
            fn drop(&mut self) {
                if std::thread::panicking() {
                    self.0.alarm.raise();
                }
            }
        }
        let _lookout = Lookout(shared);
        if self.take_jobs(shared).is_err() {
            shared.output.fail(crate::Error::Cancelled, &shared.alarm);
        }
        if let Some(chain) = &mut self.chain {
            chain.report(&mut shared.report.lock());
        }
    }

    fn take_jobs(&mut self, shared: &Shared) -> Result<(), Halt> {
        let mut is_sated = false;
        loop {
            let assignment = shared.dispatcher.lock().assign(shared, &mut self.chunk, is_sated)?;
            let Some(assignment) = assignment else { return Ok(()) };
            if let Some((generation, ticket)) = assignment.flush {
                let job = Job { shared, generation: &generation, ticket };
                chain_for(&mut self.chain, &generation, shared).run(job, Batch::default(), true)?;
                generation.report(&mut shared.report.lock());
            }
            if let Some(chunk) = assignment.chunk {
                is_sated = self.parse(shared, &chunk)?;
                let job = Job { shared, generation: &chunk.generation, ticket: chunk.ticket };
                chain_for(&mut self.chain, &chunk.generation, shared).run(job, self.intake.batch(), false)?;
            }
        }
    }

    /// Fills `intake` from the chunk, and says whether that is all the records wanted.
    ///
    /// Chunks are cut where a record probably starts, so the worker parses on that guess, in parallel.
    /// In its turn it learns whether the guess held, and if not gives the chunk to the run's own parser.
    fn parse(&mut self, shared: &Shared, job: &ChunkJob) -> Result<bool, Halt> {
        let plan = &job.generation.pipeline.0;
        let context = Context {
            settings: &plan.input,
            raw_field: plan.raw_field.as_ref(),
            record_size: plan.record_size,
            on_error: plan.on_error,
            letterhead: Letterhead { files: &shared.files, stamp: plan.stamp.as_ref() },
            replay: shared.replays.then_some(&plan.entries),
        };
        let mut feed = |parser: &mut Parser| {
            let start = Instant::now();
            self.intake.clear();
            parser.feed(&self.chunk, &context, &mut self.intake);
            self.intake.counts.time = start.elapsed();
        };
        let has_guessed = shared.parser_rests.load(Relaxed);
        if has_guessed {
            self.parser.reset();
            feed(&mut self.parser);
        }
        let mut turn = shared.parser.enter(job.number, &shared.alarm)?;
        let (parser, wanted) = &mut *turn;
        if has_guessed && parser.is_at_rest() {
            std::mem::swap(parser, &mut self.parser);
        } else {
            feed(parser);
        }
        shared.parser_rests.store(parser.is_at_rest(), Relaxed);
        self.intake.truncate(usize::try_from(*wanted).unwrap_or(usize::MAX));
        *wanted -= self.intake.batch().len() as u64;
        let is_sated = *wanted == 0;
        shared.parser.pass(turn);

        let (mut counts, batch) = (self.intake.counts.take(), self.intake.batch());
        let mut report = shared.report.lock();
        let records = batch.records.iter().zip(batch.tags).filter(|(_, tag)| !tag.to.is_failure());
        let wanted_samples = shared.samples.saturating_sub(report.steps[0].samples.len());
        counts.samples.extend(records.take(wanted_samples).map(|(record, _)| record.json().to_owned()));
        report.absorb(counts);
        Ok(is_sated)
    }
}

/// The worker's chain for this generation's pipeline; another's is let go.
fn chain_for<'a>(chain: &'a mut Option<Chain>, generation: &Generation, shared: &Shared) -> &'a mut Chain {
    if let Some(mut old) = chain.take_if(|chain| !chain.pipeline.is(&generation.pipeline)) {
        old.report(&mut shared.report.lock());
    }
    chain.get_or_insert_with(|| Chain::new(&generation.pipeline))
}
