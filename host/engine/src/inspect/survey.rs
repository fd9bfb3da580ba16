//! Runs a pipeline, and keeps only the shape of its output.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use unspool_sdk::Records;

use super::facts::Facts;
use super::fields::{self, FieldSummary};
use super::folding;
use super::suggestions::{Suggestion, suggest};
use crate::input::InputSurvey;
use crate::shape::{Bounds, Shape};
use crate::sink::{Block, Encoder, RecordSink};
use crate::table::MAX_COLUMNS;
use crate::trace::SampleInput;
use crate::{Engine, Input, LoadError, Loader, Outcome, Pipeline, Run};

const BOUNDS: Bounds = Bounds { depth: 64, fields: 30_000, key_length: 512, members: MAX_COLUMNS };

/// What is in some data.
#[derive(Debug)]
#[non_exhaustive]
pub struct Inspection {
    /// The run's counts, and why it ended early if it did. Failed records are counted, and stop nothing.
    pub outcome: Outcome,
    /// Whether it read as many records as it was allowed, so that there may be more.
    pub is_cut_short: bool,
    /// Whether a record was too large to hold, so that only the start of its long parts was looked at.
    pub is_abridged: bool,
    /// Whether there were too many paths to list them all.
    pub lacks_paths: bool,
    /// The record itself, and then each path in it.
    pub fields: Vec<FieldSummary>,
    /// Ways to make a table, the likeliest first.
    pub suggestions: Vec<Suggestion>,
}

impl Engine {
    /// Describes what comes out of the pipeline for the first `read` records. Its memory does not depend on the input.
    pub fn inspect(&self, loader: &Loader, inputs: Vec<Input>, read: u64) -> Result<Inspection, LoadError> {
        let (pipeline, mut letters) = (self.load(&loader.clone().with_dead_letters())?, io::sink());
        Ok(pipeline.run(inputs).first(read).dead_letters(&mut letters).inspect())
    }
}

impl Pipeline {
    /// [`Engine::inspect`] for a [sample](Self::sample), of which a very long record is not read to its end.
    pub fn inspect(&self, input: SampleInput) -> Inspection {
        survey(input.run(self).dead_letters(&mut io::sink()), InputSurvey::brief())
    }
}

impl Run<'_> {
    /// Runs, and describes the records in place of writing them.
    pub fn inspect(self) -> Inspection {
        survey(self, InputSurvey::default())
    }
}

fn survey(run: Run, reading: InputSurvey) -> Inspection {
    let (plan, input_count, read) = (run.pipeline.current().plan, run.inputs.len() as u64, run.max_records);
    let (mut survey, reading) = (Survey(Shape::new(BOUNDS)), Arc::new(reading));
    let outcome = run.surveying(&reading).write_records(&mut survey);
    let (Survey(mut shape), is_abridged) = (survey, reading.has_abridged.load(Relaxed));
    folding::fold(&mut shape.root);
    let is_as_read = plan.stages.is_empty()
        && !reading.has_split_a_document.load(Relaxed)
        && plan.input.raw_field.is_none()
        && plan.input.file_field.is_none();
    let may_stream = is_as_read && (is_abridged || shape.root.total() <= input_count);
    Inspection {
        is_cut_short: outcome.report.steps[0].records_in >= read,
        outcome,
        is_abridged,
        lacks_paths: shape.is_partial(),
        fields: fields::list(&shape.root, may_stream),
        suggestions: if shape.root.total() == 0 { Vec::new() } else { suggest(&shape.root, may_stream) },
    }
}

struct Survey(Shape<Facts>);

struct Surveyor;

impl Encoder for Surveyor {
    fn encode(&self, records: Records) -> io::Result<Block> {
        let mut shape = Shape::<Facts>::new(BOUNDS);
        shape.add_all(records);
        let size = shape.size();
        Ok(Block::new(shape, size))
    }
}

impl RecordSink for Survey {
    fn encoder(&self) -> Option<Arc<dyn Encoder>> {
        Some(Arc::new(Surveyor))
    }

    fn write_block(&mut self, block: Block) -> io::Result<()> {
        self.0.merge(block.into_contents());
        Ok(())
    }
}
