//! A checked plan, and the machinery that runs records through it on many threads, in order.
//!
//! A [`Run`] hands chunks of input to [`Worker`]s. Each pushes its batch down a chain of stages, one
//! for each step, and the ordered output puts the results back in sequence.

mod bypassed;
mod cancellation;
mod chain;
mod context;
mod dispatcher;
mod generation;
mod instance;
mod merger;
mod ordered;
mod pacing;
mod pipelines;
mod plan;
mod pool;
mod progress;
mod pull;
mod relay;
mod run;
mod shared;
mod stage;
#[cfg(test)]
mod stage_model;
mod ticket_lock;
mod tickets;
mod waker;
mod worker;

pub(crate) use cancellation::Cancellation;
pub use cancellation::Canceller;
pub(crate) use pacing::Pacing;
pub use pipelines::{LivePipeline, Pipeline};
pub use plan::PluginUse;
pub(crate) use plan::{Guard, Otherwise, Plan, StagePlan, Test};
pub use pool::Pool;
pub use pull::{Batches, Pulled};
pub use run::{Outcome, Run};
pub(crate) use ticket_lock::TicketLock;
pub use worker::Worker;
