use unspool_sdk::Value;

use super::cancellation::Cancellation;
use super::plan::StagePlan;
use crate::batch::{Address, Origin};
use crate::callback::Callback;
use crate::clock::Timer;
use crate::incident::FailureContext;
use crate::reason::Reason;
use crate::report::StepReport;
use crate::trace::tracer::Tracer;
use crate::trace::{Remark, RemarkKind};
use crate::unmatched::PathWatch;

/// What a stage needs to know of its place and its run.
#[derive(Clone, Copy)]
pub struct StageContext<'a> {
    pub plan: &'a StagePlan,
    pub address: Address,
    pub failures: FailureContext<'a>,
    pub cancellation: &'a Cancellation<'a>,
    /// Only a stateful step has one.
    pub timer: Option<&'a Timer>,
    pub watches: &'a [PathWatch],
    /// How many records of its output to keep for the report.
    pub samples: usize,
    pub tracer: Option<&'a Tracer>,
    pub callback: Option<&'a dyn Callback>,
}

impl StageContext<'_> {
    /// Counts a record that did not simply go through. A failure in a flush has no `record`.
    #[inline]
    pub fn count(
        &self,
        counts: &mut StepReport,
        kind: RemarkKind,
        reason: &Reason,
        record: Option<Value>,
        origin: Origin,
    ) {
        let reasons = match kind {
            RemarkKind::Failed => &mut counts.failed,
            RemarkKind::Passed => &mut counts.passed,
            RemarkKind::Skipped => &mut counts.skipped,
            RemarkKind::Noted => &mut counts.noted,
        };
        reasons.add(reason.cause(), 1);
        if let Some(tracer) = self.tracer {
            tracer.hear(self.address.0 as usize, origin, || Remark {
                step: self.plan.id.clone(),
                kind,
                reason: reason.to_string(),
                file: self.failures.files.name(origin.file),
                line: origin.line,
                text: record.map_or("", Value::json).to_owned(),
            });
        }
    }
}
