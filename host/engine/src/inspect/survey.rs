//! Runs a pipeline, and keeps only the shape of its output.

use std::io;
use std::sync::Arc;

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
use crate::{Engine, Input, LoadError, Loader, Outcome, Pipeline};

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
        let (pipeline, input_count) = (self.load(&loader.clone().with_dead_letters())?, inputs.len());
        let (mut survey, mut letters, reading) = (Survey(Shape::new(BOUNDS)), io::sink(), InputSurvey::default());
        let outcome =
            pipeline.run(inputs).first(read).surveying(&reading).dead_letters(&mut letters).write_records(&mut survey);
        Ok(survey.conclude(&pipeline, input_count, reading, outcome, read))
    }
}

impl Pipeline {
    /// [`Engine::inspect`] for a [sample](Self::sample), of which a very long record is not read to its end.
    pub fn inspect(&self, input: SampleInput) -> Inspection {
        let (input_count, read) = (input.inputs.len(), input.records);
        let (mut survey, mut letters, reading) = (Survey(Shape::new(BOUNDS)), io::sink(), InputSurvey::brief());
        let outcome = input.run(self).surveying(&reading).dead_letters(&mut letters).write_records(&mut survey);
        survey.conclude(self, input_count, reading, outcome, read)
    }
}

impl Survey {
    fn conclude(
        self,
        pipeline: &Pipeline,
        input_count: usize,
        reading: InputSurvey,
        outcome: Outcome,
        read: u64,
    ) -> Inspection {
        let (Self(mut shape), is_abridged, input) = (self, reading.has_abridged.into_inner(), &pipeline.plan.input);
        folding::fold(&mut shape.root);
        let is_as_read = pipeline.plan.stages.is_empty()
            && !reading.has_split_a_document.into_inner()
            && input.raw_field.is_none()
            && input.file_field.is_none();
        let may_stream = is_as_read && (is_abridged || shape.root.total() <= input_count as u64);
        Inspection {
            is_cut_short: outcome.report.steps[0].records_in >= read,
            outcome,
            is_abridged,
            lacks_paths: shape.is_partial(),
            fields: fields::list(&shape.root, may_stream),
            suggestions: if shape.root.total() == 0 { Vec::new() } else { suggest(&shape.root, may_stream) },
        }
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
