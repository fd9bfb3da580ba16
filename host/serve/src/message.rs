//! The one way that a request or a message is processed.

use std::io::{self, Write};
use std::sync::atomic::AtomicBool;

use unspool_engine::{Error, Failure, Input, Outcome, Pipeline, Worker};

use crate::metrics::Metrics;
use crate::spool::Spool;

/// The body of a request, or the payload of a message.
#[derive(Clone, Copy)]
pub struct Message<'a> {
    /// What failures are reported under.
    pub name: &'a str,
    pub payload: &'a [u8],
    /// The most that it may decompress to.
    pub max_input: u64,
    /// The most that its records may come to, and the same for its dead letters.
    pub max_output: u64,
    /// Raised when no one waits for the result any more.
    pub is_abandoned: &'a AtomicBool,
}

/// All that a message gave. None of it has gone out.
pub struct Processed {
    pub records: Spool,
    pub letters: Spool,
    pub counts: Counts,
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub records: u64,
    pub failed: u64,
    pub dead_letters: u64,
    pub skipped: u64,
}

/// Why a message gave nothing.
pub enum Rejection {
    /// A record stopped the run.
    Failed(Box<Failure>),
    InputTooLarge,
    OutputTooLarge,
    /// The message is not at fault, and could pass another time.
    Internal(Error),
}

impl Message<'_> {
    pub fn process(self, pipeline: &Pipeline, worker: &mut Worker, metrics: &Metrics) -> Result<Processed, Rejection> {
        let (mut records, mut letters) = (Spool::new(self.max_output), Spool::new(self.max_output));
        let Outcome { report, result } = pipeline
            .run([Input::bytes(self.name, self.payload).at_most(self.max_input)])
            .on(worker)
            .without_path_check()
            .cancel_on(self.is_abandoned)
            .dead_letters(&mut letters)
            .write_to(&mut records);
        let skipped = report.steps.iter().map(|step| step.skipped.total()).sum();
        let counts =
            Counts { records: report.written, failed: report.failed(), dead_letters: report.dead_letters, skipped };
        metrics.add_run(report);
        result.map(|()| Processed { records, letters, counts }).map_err(|error| match error {
            Error::Stopped(failure) => Rejection::Failed(failure),
            Error::InputTooLarge(_) => Rejection::InputTooLarge,
            Error::Output(cause) | Error::DeadLetters(cause) if cause.kind() == io::ErrorKind::FileTooLarge => {
                Rejection::OutputTooLarge
            }
            other => Rejection::Internal(other),
        })
    }

    /// The whole message as one dead letter. A broker would otherwise deliver it again for ever.
    pub fn set_aside(self, pipeline: &Pipeline, reason: &str) -> io::Result<Spool> {
        let mut letter = Spool::new(u64::MAX);
        letter.write_all(&pipeline.dead_letter_for(self.name, self.payload, reason)).map(|()| letter)
    }
}
