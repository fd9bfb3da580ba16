//! Runs a pipeline under a tracer.

use std::io;
use std::num::NonZeroUsize;
use std::ops::Range;

use super::kept::Kept;
use super::sample::SampleInput;
use super::tracer::Tracer;
use crate::diagnostic::Span;
use crate::error::Error;
use crate::output::{OutputFile, OutputPlan, OutputSettings};
use crate::pipeline::{Outcome, Pipeline, StagePlan};

/// The part of a pipeline whose records a trace keeps.
#[derive(Clone, Debug)]
pub enum Focus {
    /// The records as they are read. Each is its own output.
    Input,
    /// The step that is written at these bytes of the manifest, with any steps inside it.
    Step(Range<usize>),
    /// The input, every step and the output.
    Whole,
}

/// What a pipeline did with a sample.
#[non_exhaustive]
pub struct Trace {
    /// As a run gives it: the policies for failed records apply, though no dead letter is written.
    pub outcome: Outcome,
    /// For each step of the report after the input.
    pub steps: Vec<TracedStep>,
    /// The records in focus.
    pub kept: Kept,
}

/// A step that ran.
#[non_exhaustive]
pub struct TracedStep {
    /// Where it was written.
    pub span: Option<Span>,
    /// Whether it may hold records back, and join them.
    pub is_stateful: bool,
    /// Whether its records were kept.
    pub is_in_focus: bool,
}

impl Pipeline {
    /// Runs a sample, writes nothing, and keeps each record in `focus` with what it became.
    pub fn trace(&self, input: SampleInput, focus: &Focus) -> Trace {
        let all = &self.plan.stages;
        let stages = match focus {
            Focus::Input => 0..0,
            Focus::Whole => 0..all.len(),
            Focus::Step(written) => {
                let is_inside = |span: &Span| written.contains(&span.range.start);
                match all.iter().position(|stage| stage.span.as_ref().is_some_and(is_inside)) {
                    Some(first) => {
                        // One table function can give several stages.
                        let same = all[first..].iter().take_while(|stage| stage.span == all[first].span).count();
                        first..first + same.max(1 + all[first].inner_stages)
                    }
                    // It is disabled.
                    None => usize::MAX..usize::MAX,
                }
            }
        };
        let (tracer, mut letters) =
            (Tracer::new(stages.clone(), !matches!(focus, Focus::Step(_)), matches!(focus, Focus::Whole)), io::sink());
        let run = input.run(self).tracing(&tracer).dead_letters(&mut letters);
        let outcome = match self.discarded_table() {
            None => run.write_to(&mut io::sink()),
            Some(Ok(mut table)) => run.write_file(&mut table),
            Some(Err(error)) => Outcome { result: Err(Error::Output(error)), ..run.write_to(&mut io::sink()) },
        };
        let step = |(position, stage): (usize, &StagePlan)| TracedStep {
            span: stage.span.clone(),
            is_stateful: stage.is_stateful,
            is_in_focus: stages.contains(&position),
        };
        Trace { outcome, steps: all.iter().enumerate().map(step).collect(), kept: tracer.into_kept() }
    }

    /// A table can fail records, and change values, so the manifest's is made even though no one reads it.
    fn discarded_table(&self) -> Option<io::Result<OutputFile>> {
        let format = Some(self.output().table_format()?);
        let plan = OutputPlan::new(
            Some("/dev/null".as_ref()),
            &OutputSettings::default(),
            &OutputSettings { format, ..self.output().clone() },
        );
        Some(plan.map_err(io::Error::other).and_then(|plan| OutputFile::create(&plan, NonZeroUsize::MIN)))
    }
}
