//! One thread's share of a run: take a chunk, parse it, push it down the chain.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use parking_lot::Mutex;

use super::chain::{Chain, Job};
use super::dispatcher::{ChunkJob, Dispatcher};
use super::generation::Generation;
use super::shared::Shared;
use super::tickets::FlushJob;
use crate::batch::Address;
use crate::clock::Clock;
use crate::incident::FailureContext;
use crate::input::{Chunk, Parsed, Parser, ReadContext};
use crate::limits::{MAX_STEPS, worker_stack};
use crate::report::StepReport;
use crate::step::Halt;

/// One thread's plugin instances and buffers. A server that does many small runs keeps one for each
/// thread and passes it to [`Run::on`](crate::Run::on), so that they are not made anew each time.
/// The instances of stateful steps are never kept from run to run.
#[derive(Default)]
pub struct Worker {
    chunk: Chunk,
    parser: Parser,
    parsed: Parsed,
    chain: Option<Chain>,
}

impl Worker {
    /// A thread with this much stack runs any pipeline on its own stack. On a smaller one, each run maps a stack, which
    /// takes some microseconds. A [`Pool`](crate::Pool) has such threads.
    pub const STACK_SIZE: usize = worker_stack(MAX_STEPS + 1);

    /// Works until the run is over. It calls `on_timer` after any job that leaves a timer set on the system's clock.
    pub(super) fn work(&mut self, shared: &Shared, dispatcher: &Mutex<Dispatcher>, on_timer: &dyn Fn()) {
        self.take_part(shared, |worker| worker.take_jobs(shared, dispatcher, on_timer));
    }

    /// Does only these jobs.
    pub(super) fn wake(&mut self, shared: &Shared, mut jobs: impl Iterator<Item = FlushJob>) {
        self.take_part(shared, |worker| jobs.try_for_each(|job| worker.flush(shared, &job)));
    }

    fn take_part(&mut self, shared: &Shared, work: impl FnOnce(&mut Self) -> Result<(), Halt>) {
        // Should this thread panic, the others must not wait for its turn for ever.
        struct CancelOnPanic<'a, 'run>(&'a Shared<'run>);
        impl Drop for CancelOnPanic<'_, '_> {
            fn drop(&mut self) {
                if std::thread::panicking() {
                    self.0.cancellation.raise();
                }
            }
        }
        let _guard = CancelOnPanic(shared);
        if work(self).is_err() {
            shared.output.fail(crate::Error::Cancelled, &shared.cancellation);
            self.chain.iter_mut().for_each(Chain::abandon);
        }
        if let Some(chain) = &mut self.chain {
            chain.report(&mut shared.report.lock());
        }
    }

    fn take_jobs(&mut self, shared: &Shared, dispatcher: &Mutex<Dispatcher>, on_timer: &dyn Fn()) -> Result<(), Halt> {
        let mut has_enough = false;
        loop {
            let jobs = dispatcher.lock().assign(shared, &mut self.chunk, has_enough)?;
            let Some(jobs) = jobs else { return Ok(()) };
            jobs.flush.iter().try_for_each(|job| self.flush(shared, job))?;
            let Some(chunk @ ChunkJob { generation, ticket, .. }) = &jobs.chunk else { continue };
            let context = read_context(shared, generation);
            has_enough = self.parse(shared, chunk, &context)?;
            self.process(Job { shared, generation, ticket: *ticket }, &context)?;
            if generation.next_wake().is_some() && matches!(generation.pipeline.plan.clock, Clock::System) {
                on_timer();
            }
        }
    }

    fn flush(&mut self, shared: &Shared, FlushJob { generation, ticket, flushes }: &FlushJob) -> Result<(), Halt> {
        chain_for(&mut self.chain, generation, shared).finish(Job { shared, generation, ticket: *ticket }, flushes)?;
        generation.report(flushes, &mut shared.report.lock());
        Ok(())
    }

    fn process(&mut self, job: Job, context: &ReadContext) -> Result<(), Halt> {
        let (shared, mut samples) = (job.shared, Vec::new());
        let chain = chain_for(&mut self.chain, job.generation, shared);
        let wanted = if shared.samples == 0 {
            0
        } else {
            shared.samples.saturating_sub(shared.report.lock().steps[0].samples.len())
        };
        shared
            .survey
            .iter()
            .for_each(|survey| _ = survey.has_split_a_document.fetch_or(self.parsed.has_items, Relaxed));
        let outcome = self.parsed.hand_on(context, &mut |batch| {
            let records = batch.records.iter().zip(batch.tags).filter(|(_, tag)| tag.to != Address::DEAD_LETTER);
            samples.extend(records.take(wanted - samples.len()).map(|(record, _)| record.json().to_owned()));
            chain.push(job, batch)
        });
        shared.report.lock().absorb(StepReport { samples, ..self.parsed.counts.take() });
        outcome.and_then(|()| chain.finish(job, &[]))
    }

    /// Fills `parsed` from the chunk, and says whether that is all the records wanted.
    ///
    /// Chunks are cut where a record probably starts, so the worker parses on that guess, in parallel.
    /// In its turn it learns whether the guess held, and if not gives the chunk to the run's own parser.
    fn parse(&mut self, shared: &Shared, job: &ChunkJob, context: &ReadContext) -> Result<bool, Halt> {
        let mut feed = |parser: &mut Parser| {
            let start = Instant::now();
            self.parsed.clear();
            parser.feed(&self.chunk, context, &mut self.parsed);
            self.parsed.counts.time = start.elapsed();
        };
        let has_guessed = shared.parser_is_idle.load(Relaxed);
        if has_guessed {
            self.parser.reset();
            feed(&mut self.parser);
        }
        let mut turn = shared.parser.enter(job.number, &shared.cancellation)?;
        let (parser, wanted) = &mut *turn;
        if has_guessed && parser.is_idle() {
            std::mem::swap(parser, &mut self.parser);
        } else {
            feed(parser);
        }
        shared.parser_is_idle.store(parser.is_idle(), Relaxed);
        self.parsed.truncate(usize::try_from(*wanted).unwrap_or(usize::MAX));
        *wanted -= self.parsed.len() as u64;
        let has_enough = *wanted == 0;
        shared.parser.pass(turn);
        Ok(has_enough)
    }
}

fn read_context<'a>(shared: &'a Shared, generation: &'a Generation) -> ReadContext<'a> {
    let plan = &generation.pipeline.plan;
    ReadContext {
        settings: &plan.input,
        raw_field: plan.raw_field.as_ref(),
        file_field: plan.file_field.as_ref(),
        survey: shared.survey.as_deref(),
        record_size: plan.record_size,
        on_error: plan.on_error,
        failures: FailureContext { files: &shared.files, metadata: plan.letter_metadata.as_ref() },
        replay: shared.replays.then_some(&plan.entries),
    }
}

/// The worker's chain for this generation's pipeline; another's is let go.
fn chain_for<'a>(chain: &'a mut Option<Chain>, generation: &Generation, shared: &Shared) -> &'a mut Chain {
    if let Some(mut old) = chain.take_if(|chain| shared.renews_instances || !chain.pipeline.is(&generation.pipeline)) {
        old.report(&mut shared.report.lock());
    }
    chain.get_or_insert_with(|| Chain::new(&generation.pipeline))
}
