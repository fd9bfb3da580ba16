use super::cancellation::Cancellation;
use super::plan::StagePlan;
use crate::batch::Address;
use crate::incident::FailureContext;
use crate::unmatched::PathWatch;

/// What a stage needs to know of its place and its run.
#[derive(Clone, Copy)]
pub struct StageContext<'a> {
    pub plan: &'a StagePlan,
    pub address: Address,
    pub failures: FailureContext<'a>,
    pub cancellation: &'a Cancellation<'a>,
    pub watches: &'a [PathWatch],
    /// How many records of its output to keep for the report.
    pub samples: usize,
}
