use super::plan::StagePlan;
use super::turnstile::Alarm;
use crate::batch::Address;
use crate::failure::Letterhead;
use crate::unmatched::PathWatch;

/// What a stage needs to know of its place and its run.
#[derive(Clone, Copy)]
pub struct StageContext<'a> {
    pub plan: &'a StagePlan,
    pub address: Address,
    pub letterhead: Letterhead<'a>,
    pub alarm: &'a Alarm<'a>,
    pub watches: &'a [PathWatch],
    /// How many records of its output to keep for the report.
    pub samples: usize,
}
