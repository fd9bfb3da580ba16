//! A checked plan, and the machinery that runs records through it on many threads, in order.
//!
//! A [`Run`] hands chunks of input to [`Worker`]s. Each pushes its batch down a chain of stages, one
//! for each step, and the ordered output puts the results back in sequence.

mod bypassed;
mod chain;
mod context;
mod instance;
mod merger;
mod ordered;
mod plan;
mod progress;
mod relay;
mod run;
mod shared;
mod stage;
#[cfg(test)]
mod stage_model;
mod turnstile;
mod worker;

pub(crate) use plan::{Guard, Otherwise, Plan, StagePlan, Test};
pub use plan::{LivePipeline, Pipeline, PluginUse};
pub use run::{Outcome, Run};
pub use worker::Worker;
