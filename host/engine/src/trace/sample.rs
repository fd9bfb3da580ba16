//! How much of the input is little enough to run on every keystroke.

use std::io;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::Serialize;
use unspool_sdk::Records;

use crate::input::{Input, InputSurvey};
use crate::pipeline::{Pipeline, Run};
use crate::sink::RecordSink;

const MAX_BYTES: usize = 8 << 20;

/// The start of some input.
pub struct SampleInput<'a> {
    /// Where to read it.
    pub inputs: Vec<Input<'a>>,
    /// The most records to read.
    pub records: u64,
    /// Ends the work soon after this is raised.
    pub cancel_on: &'a AtomicBool,
}

/// The size of a sample.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Sample {
    /// How many records to read, if that is not all there are.
    pub first: Option<u64>,
}

impl<'a> SampleInput<'a> {
    /// Prepares a run of it, on one thread.
    pub fn run(self, pipeline: &Pipeline) -> Run<'a> {
        pipeline.run(self.inputs).first(self.records).threads(NonZeroUsize::MIN).cancel_on(self.cancel_on)
    }
}

impl Pipeline {
    /// Finds how many of the records fit in 8 MiB, of which there is at least one. The pipeline must have no steps.
    pub fn sample(&self, input: SampleInput) -> Sample {
        let (survey, mut letters, most) = (Arc::new(InputSurvey::brief()), io::sink(), input.records);
        let mut measure = Measure { survey: &survey, records: 0, bytes: 0, is_full: false };
        let run = SampleInput { records: most.saturating_add(1), ..input }.run(self);
        let report = run.surveying(&survey).dead_letters(&mut letters).write_records(&mut measure).report;
        let read = measure.records + report.dead_letters;
        Sample { first: (measure.is_full || read > most).then_some(read.min(most)) }
    }
}

struct Measure<'a> {
    survey: &'a InputSurvey,
    records: u64,
    bytes: usize,
    is_full: bool,
}

impl RecordSink for Measure<'_> {
    fn write_records(&mut self, records: Records) -> io::Result<()> {
        for record in records.iter() {
            self.is_full = self.bytes >= MAX_BYTES;
            if self.is_full {
                break;
            }
            // The true size of an abridged record is not known.
            self.bytes += if self.survey.has_abridged.load(Relaxed) { MAX_BYTES } else { record.bytes().len() };
            self.records += 1;
        }
        self.is_full |= self.survey.has_given_up.load(Relaxed);
        if self.is_full { Err(io::Error::other("the sample is full")) } else { Ok(()) }
    }
}
