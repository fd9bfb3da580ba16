//! One pass of a pipeline over some inputs.

use std::io::Write;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::thread;

use parking_lot::Mutex;

use super::cancellation::{Cancellation, Canceller};
use super::dispatcher::Dispatcher;
use super::generation::Generation;
use super::ordered::{LetterSink, Ordered};
use super::pacing::Pacing;
use super::shared::Shared;
use super::ticket_lock::TicketLock;
use super::tickets::Tickets;
use super::waker::with_waker;
use super::{LivePipeline, Pipeline, Worker};
use crate::callback::Callback;
use crate::failure::INPUT_STEP;
use crate::input::{Chunker, InputSettings, InputSurvey, Parser, ReadWatch};
use crate::limits::{MAX_STEPS, worker_stack};
use crate::output::OutputFile;
use crate::report::{Report, StepReport};
use crate::sink::{JsonLines, RecordSink};
use crate::trace::tracer::Tracer;
use crate::{Error, Input, address_space};

/// One pass of a pipeline over some inputs. Stateful steps start empty and are flushed at its end.
#[must_use]
pub struct Run<'a> {
    pub(crate) pipeline: LivePipeline,
    pub(crate) inputs: Vec<Input<'a>>,
    letters: Option<LetterSink<'a>>,
    threads: Option<NonZeroUsize>,
    worker: Option<&'a mut Worker>,
    cancellation: Cancellation<'a>,
    watch: ReadWatch<'a>,
    pacing: Pacing,
    survey: Option<Arc<InputSurvey>>,
    tracer: Option<&'a Tracer>,
    callback: Option<&'a dyn Callback>,
    replays: bool,
    samples: usize,
    pub(crate) max_records: u64,
    checks_paths: bool,
    /// The most steps that it may come to run.
    max_steps: usize,
}

/// How a run went.
#[derive(Debug)]
#[must_use]
pub struct Outcome {
    /// The counts. After an error, those of the steps may include records that were never written.
    pub report: Report,
    /// Why it ended early, if it did.
    pub result: Result<(), Error>,
}

impl Outcome {
    /// The report of a run that finished, or the error of one that did not.
    pub fn into_result(self) -> Result<Report, Error> {
        self.result.map(|()| self.report)
    }
}

impl Pipeline {
    /// Prepares a run over `inputs`, one after another.
    pub fn run<'a>(&self, inputs: impl IntoIterator<Item = Input<'a>>) -> Run<'a> {
        Run { max_steps: self.plan.stages.len(), ..LivePipeline::from(self.clone()).run(inputs) }
    }
}

impl LivePipeline {
    /// Prepares a run that follows every [`replace`](Self::replace).
    pub fn run<'a>(&self, inputs: impl IntoIterator<Item = Input<'a>>) -> Run<'a> {
        Run {
            pipeline: self.clone(),
            inputs: inputs.into_iter().collect(),
            letters: None,
            threads: None,
            worker: None,
            cancellation: Cancellation::default(),
            watch: ReadWatch::default(),
            pacing: Pacing::default(),
            survey: None,
            tracer: None,
            callback: None,
            replays: false,
            samples: 0,
            max_records: u64::MAX,
            checks_paths: true,
            max_steps: MAX_STEPS,
        }
    }
}

impl<'a> Run<'a> {
    /// Where dead letters go, as JSON Lines. Without this, the first one ends the run.
    pub fn dead_letters(self, sink: &'a mut (dyn Write + Send)) -> Self {
        Self { letters: Some(sink), ..self }
    }

    /// How many threads to use; by default, one for each core. The output does not depend on it.
    pub fn threads(self, threads: NonZeroUsize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Runs on the calling thread, with the instances that `worker` has; only a timer fires on another. The thread may
    /// have any stack, but must not be one that drives async tasks.
    pub fn on(self, worker: &'a mut Worker) -> Self {
        Self { worker: Some(worker), ..self }
    }

    /// Ends the run with [`Error::Cancelled`] soon after `flag` is raised.
    pub fn cancel_on(self, flag: &'a AtomicBool) -> Self {
        Self { cancellation: Cancellation { flag: Some(flag), ..self.cancellation }, ..self }
    }

    /// Takes the input to end soon after `flag` is raised. The whole records that were read go on, and stateful steps are
    /// flushed. A [reader](Input::reader) that is waiting is not interrupted.
    pub fn end_input_on(self, flag: &'a AtomicBool) -> Self {
        Self { watch: ReadWatch { end: Some(flag), ..self.watch }, ..self }
    }

    /// What carries out the steps whose types are [the caller's](crate::Loader::callback_type).
    pub fn callback(self, callback: &'a dyn Callback) -> Self {
        Self { callback: Some(callback), ..self }
    }

    /// Something that can end the run, and that borrows nothing.
    pub fn canceller(&self) -> Canceller {
        self.cancellation.canceller.clone()
    }

    /// Adds the bytes read, before decompression, to `counter` as the run goes.
    pub fn progress(self, counter: &'a AtomicU64) -> Self {
        Self { watch: ReadWatch { progress: Some(counter), ..self.watch }, ..self }
    }

    /// Reads the inputs as dead letters, and feeds each record in at the step where it failed.
    pub fn replay(self) -> Self {
        Self { replays: true, ..self }
    }

    /// Keeps the first `count` records that leave each step in the report. Uses one thread.
    pub fn samples(self, count: usize) -> Self {
        Self { samples: count, ..self }.threads(NonZeroUsize::MIN)
    }

    /// Takes the input to end after its first `count` records.
    pub fn first(self, count: u64) -> Self {
        Self { max_records: count, ..self }
    }

    /// Does not look for [paths that no record has](crate::UnmatchedPath), which in a single request or
    /// message is no sign of a mistake.
    pub fn without_path_check(self) -> Self {
        Self { checks_paths: false, ..self }
    }

    /// Shortens any record that is too large to hold in little memory, and notes that in `survey`.
    pub(crate) fn surveying(self, survey: &Arc<InputSurvey>) -> Self {
        Self { survey: Some(survey.clone()), ..self }
    }

    pub(crate) fn paced(self, pacing: Pacing) -> Self {
        Self { pacing, ..self }
    }

    pub(crate) fn tracing(self, tracer: &'a Tracer) -> Self {
        Self { tracer: Some(tracer), ..self }
    }

    /// Runs, and writes the records to `output` as JSON Lines, in large writes of whole lines.
    pub fn write_to(self, output: &mut (dyn Write + Send)) -> Outcome {
        self.write_records(&mut JsonLines(output))
    }

    /// Runs, and gives the records to `output`.
    pub fn write_records(self, output: &mut dyn RecordSink) -> Outcome {
        self.write_with(output, None)
    }

    /// Runs, and [finishes](OutputFile::finish) `output`. Committing it is up to the caller.
    pub fn write_file(self, output: &mut OutputFile) -> Outcome {
        let Outcome { mut report, mut result } = self.write_records(output.sink());
        // All that came before a stop is written, unless the file is about to be dropped.
        if result.is_ok()
            || !output.is_atomic() && matches!(result, Err(Error::Stopped(_) | Error::MisspeltPath { .. }))
        {
            result = result.and(output.finish().map(|notes| report.output.notes = notes).map_err(Error::Output));
        }
        Outcome { report, result }
    }

    /// Dead letters go to `other_letters` if the run has nowhere for them.
    pub(super) fn write_with(self, output: &mut dyn RecordSink, other_letters: Option<LetterSink>) -> Outcome {
        let threads = match (&self.worker, self.threads) {
            (Some(_), _) => 1,
            (None, chosen) => chosen.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get),
        };
        let stack = worker_stack(self.max_steps);
        let (threads, pipeline) = (address_space::threads(threads, stack), self.pipeline.current());
        // Dead letters are plain JSON, whatever the input that they came from was.
        let plain = InputSettings::default();
        let Pacing { lines, waits, renews_instances } = self.pacing;
        let chunker = Chunker::new(self.inputs, if self.replays { &plain } else { &pipeline.plan.input }, self.watch);
        let dispatcher = Mutex::new(Dispatcher::new(chunker.cutting(lines, waits.keys().copied().collect()), waits));
        let mut report = Report { steps: vec![StepReport::new(INPUT_STEP.into())], ..Report::default() };
        let engine_threads = pipeline.threads.clone();
        let generation = Generation::new(pipeline, 0, self.checks_paths, &mut report);
        let letters = self.letters.map(|sink| sink as LetterSink).or(other_letters.map(|sink| sink as LetterSink));
        let shared = Shared {
            pipeline: self.pipeline,
            tickets: Mutex::new(Tickets::new(generation)),
            parser: TicketLock::new(0, (Parser::default(), self.max_records)),
            parser_is_idle: AtomicBool::new(true),
            output: Ordered::new(output, letters, threads),
            cancellation: self.cancellation,
            files: Default::default(),
            report: Mutex::new(report),
            survey: self.survey,
            tracer: self.tracer,
            callback: self.callback,
            replays: self.replays,
            samples: self.samples,
            checks_paths: self.checks_paths,
            renews_instances,
        };
        with_waker(&shared, stack, |on_timer| {
            let work = |worker: &mut Worker| worker.work(&shared, &dispatcher, on_timer);
            if let Some(worker) = self.worker {
                stacker::maybe_grow(stack, stack, || work(worker));
            } else if let Err(error) = engine_threads.on_each(threads, stack, || work(&mut Worker::default())) {
                shared.output.fail(Error::Thread(error), &shared.cancellation);
            }
        });

        let mut report = shared.report.into_inner();
        let last = shared.tickets.into_inner().generation;
        last.report(&last.last_flushes(), &mut report);
        last.report_unmatched(&mut report);
        let destination = shared.output.into_destination();
        (report.written, report.dead_letters) = (destination.written, destination.dead_letters);
        let is_cut_short =
            self.watch.has_ended() || report.steps.first().is_some_and(|input| input.records_out >= self.max_records);
        let error = destination.error.or_else(|| {
            let (step, path) = report
                .unmatched()
                .find(|(_, path)| path.is_misspelt)
                .filter(|_| report.written == 0 && !is_cut_short)?;
            Some(Error::MisspeltPath { step: step.to_owned(), path: Box::new(path.clone()) })
        });
        Outcome { report, result: error.map_or(Ok(()), Err) }
    }
}
