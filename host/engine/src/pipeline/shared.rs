//! What the workers of one run have in common.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;

use super::cancellation::Cancellation;
use super::ordered::Ordered;
use super::stage::Stage;
use super::ticket_lock::{Ticket, TicketLock};
use super::{LivePipeline, Pipeline};
use crate::callback::Callback;
use crate::incident::FileNames;
use crate::input::{Chunk, Chunker, InputSurvey, Parser};
use crate::report::{Report, StepReport};
use crate::step::Halt;
use crate::trace::tracer::Tracer;
use crate::unmatched::PathWatch;

pub struct Shared<'a> {
    pub pipeline: LivePipeline,
    pub dispatcher: Mutex<Dispatcher<'a>>,
    /// The parser that has seen every chunk so far, and how many more records are wanted.
    pub parser: TicketLock<(Parser, u64)>,
    /// Whether that parser was idle when last seen, so that guessing it still is will likely pay.
    pub parser_is_idle: AtomicBool,
    pub output: Ordered<'a>,
    pub cancellation: Cancellation<'a>,
    pub files: FileNames,
    pub report: Mutex<Report>,
    pub survey: Option<Arc<InputSurvey>>,
    pub tracer: Option<&'a Tracer>,
    pub callback: Option<&'a dyn Callback>,
    pub replays: bool,
    pub samples: usize,
    pub checks_paths: bool,
}

/// A pipeline's time in force within a run, with the one instance of each of its stateful steps.
pub struct Generation {
    pub pipeline: Pipeline,
    shared_stages: Vec<Option<TicketLock<Stage>>>,
    /// For each stage, unless the run does not check paths.
    pub watches: Vec<Vec<PathWatch>>,
}

impl Generation {
    pub fn new(pipeline: Pipeline, first: Ticket, checks_paths: bool, report: &mut Report) -> Arc<Self> {
        let stages = &pipeline.plan.stages;
        stages.iter().for_each(|plan| report.absorb(StepReport::new(plan.id.clone())));
        let shared_stages =
            stages.iter().map(|plan| plan.is_stateful.then(|| TicketLock::new(first, Stage::new(plan)))).collect();
        let watched = stages.iter().filter(|_| checks_paths);
        let watches = watched.map(|plan| plan.reads.iter().cloned().map(PathWatch::new).collect()).collect();
        Arc::new(Self { pipeline, shared_stages, watches })
    }

    /// The stateful stage that is `remaining` from the end.
    pub fn shared_stage(&self, remaining: usize) -> &TicketLock<Stage> {
        self.shared_stages[self.shared_stages.len() - remaining].as_ref().expect("only stateful stages are shared")
    }

    /// Moves the counts of its stateful stages to `report`.
    pub fn report(&self, report: &mut Report) {
        self.shared_stages.iter().flatten().for_each(|lock| report.absorb(lock.peek().counts.take()));
    }

    /// Adds the paths that no record had to `report`, which has all the counts.
    pub fn report_unmatched(&self, report: &mut Report) {
        let stages = &self.pipeline.plan.stages;
        for (index, watches) in self.watches.iter().enumerate() {
            let is_involved = |step: &&StepReport| {
                stages[index..=index + stages[index].inner_stages].iter().any(|stage| stage.id == step.id)
            };
            let has_losses = report.steps.iter().filter(is_involved).any(StepReport::has_losses);
            if let Some(step) = report.steps.iter_mut().find(|step| step.id == stages[index].id) {
                step.unmatched = watches.iter().flat_map(|watch| watch.unmatched(has_losses)).collect();
            }
        }
    }
}

/// Hands out the work of a run, one job at a time.
pub struct Dispatcher<'a> {
    /// `None` once the input is over.
    pub chunker: Option<Chunker<'a>>,
    pub generation: Arc<Generation>,
    next_ticket: Ticket,
    next_chunk: Ticket,
}

/// What a worker is to do next: flush a generation that has ended, process a chunk, or both.
pub struct NextJobs {
    pub flush: Option<(Arc<Generation>, Ticket)>,
    pub chunk: Option<ChunkJob>,
}

pub struct ChunkJob {
    pub generation: Arc<Generation>,
    pub ticket: Ticket,
    /// Its position among chunks alone.
    pub number: Ticket,
}

impl<'a> Dispatcher<'a> {
    pub fn new(chunker: Chunker<'a>, generation: Arc<Generation>) -> Self {
        Self { chunker: Some(chunker), generation, next_ticket: 0, next_chunk: 0 }
    }

    /// Reads the next chunk into `chunk`. With `has_enough`, ends the input early instead.
    pub fn assign(&mut self, shared: &Shared, chunk: &mut Chunk, has_enough: bool) -> Result<Option<NextJobs>, Halt> {
        shared.cancellation.check()?;
        let Some(chunker) = &mut self.chunker else { return Ok(None) };
        if has_enough
            || !chunker.next(chunk, &shared.files).map_err(|error| shared.output.fail(error, &shared.cancellation))?
        {
            self.chunker = None;
            return Ok(Some(NextJobs { flush: Some((self.generation.clone(), self.ticket())), chunk: None }));
        }
        let current = shared.pipeline.current();
        let flush = (!current.is(&self.generation.pipeline)).then(|| {
            let ticket = self.ticket();
            let next = Generation::new(current, self.next_ticket, shared.checks_paths, &mut shared.report.lock());
            (std::mem::replace(&mut self.generation, next), ticket)
        });
        self.next_chunk += 1;
        let chunk =
            ChunkJob { generation: self.generation.clone(), ticket: self.ticket(), number: self.next_chunk - 1 };
        Ok(Some(NextJobs { flush, chunk: Some(chunk) }))
    }

    fn ticket(&mut self) -> Ticket {
        self.next_ticket += 1;
        self.next_ticket - 1
    }
}
