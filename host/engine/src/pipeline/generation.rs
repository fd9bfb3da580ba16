//! A pipeline's time in force within a run, with the one instance of each of its stateful steps.

use std::sync::Arc;

use super::Pipeline;
use super::plan::StagePlan;
use super::stage::Stage;
use super::ticket_lock::{Ticket, TicketLock};
use crate::clock::Timer;
use crate::report::{Report, StepReport};
use crate::step::FlushCause;
use crate::unmatched::PathWatch;

pub struct Generation {
    pub pipeline: Pipeline,
    /// For each stage, if it is stateful. One that a reload leaves unchanged is in the next generation too.
    pub shared_stages: Vec<Option<Arc<SharedStage>>>,
    /// For each stage, unless the run does not check paths.
    pub watches: Vec<Vec<PathWatch>>,
}

pub struct SharedStage {
    pub stage: TicketLock<Stage>,
    pub timer: Timer,
}

/// For each stage, why a job is to flush it, if it is. It may be cut short.
pub type Flushes = Vec<Option<FlushCause>>;

impl Generation {
    pub fn new(pipeline: Pipeline, first: Ticket, checks_paths: bool, report: &mut Report) -> Self {
        let (stages, clock) = (&pipeline.plan.stages, &pipeline.plan.clock);
        stages.iter().for_each(|plan| report.absorb(StepReport::new(plan.id.clone())));
        let share =
            |plan| SharedStage { stage: TicketLock::new(first, Stage::new(plan)), timer: Timer::new(clock.clone()) };
        let shared_stages = stages.iter().map(|plan| plan.is_stateful.then(|| Arc::new(share(plan)))).collect();
        let watched = stages.iter().filter(|_| checks_paths);
        let watches = watched.map(|plan| plan.reads.iter().cloned().map(PathWatch::new).collect()).collect();
        Self { pipeline, shared_stages, watches }
    }

    /// Takes over the stateful steps of `old` that have not changed, and says how to flush those of `old`.
    pub fn inherit(&mut self, old: &Self) -> Flushes {
        let (old_plans, new_plans) = (&old.pipeline.plan.stages, &self.pipeline.plan.stages);
        let flush = |(was, shared): (usize, &Option<Arc<SharedStage>>)| {
            let Some(is) = new_plans.iter().position(|plan| plan.fingerprint == old_plans[was].fingerprint) else {
                return Some(FlushCause::End);
            };
            self.shared_stages[is].clone_from(shared);
            // Otherwise a held record would pass through the first half of one pipeline and the second half of
            // another, and could miss a step that has moved.
            let is_one_side_same =
                are_same(&old_plans[..was], &new_plans[..is]) || are_same(&old_plans[was..], &new_plans[is..]);
            (!is_one_side_same).then_some(FlushCause::Order)
        };
        old.shared_stages.iter().enumerate().map(flush).collect()
    }

    /// How to flush it when the run ends.
    pub fn last_flushes(&self) -> Flushes {
        vec![Some(FlushCause::End); self.shared_stages.len()]
    }

    /// When the first of its timers is due.
    pub fn next_wake(&self) -> Option<u64> {
        self.shared_stages.iter().flatten().filter_map(|shared| shared.timer.time()).min()
    }

    /// Moves the counts of the stateful stages that `flushes` has ended to `report`.
    pub fn report(&self, flushes: &Flushes, report: &mut Report) {
        let ended = self.shared_stages.iter().zip(flushes).filter(|(_, cause)| **cause == Some(FlushCause::End));
        ended.flat_map(|(shared, _)| shared).for_each(|shared| report.absorb(shared.stage.peek().counts.take()));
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
                step.unmatched.iter_mut().for_each(|path| path.hide(&stages[index].secrets));
            }
        }
    }
}

fn are_same(old: &[StagePlan], new: &[StagePlan]) -> bool {
    old.iter().map(|plan| plan.fingerprint).eq(new.iter().map(|plan| plan.fingerprint))
}
