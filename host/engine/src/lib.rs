//! The engine of unspool: from a manifest to a pipeline, and from inputs through it to an output.
//!
//! Programs should depend on the crate `unspool`, which has the names that stay from release to release.

mod address_space;
mod atomic_file;
mod batch;
mod callback;
mod callback_step;
mod closing_line;
mod diagnostic;
mod engine;
mod error;
mod expression;
mod failure;
mod incident;
mod input;
pub mod inspect;
mod limits;
mod load;
mod log;
pub mod manifest;
pub mod output;
mod pipeline;
mod plugin;
mod printable;
mod reason;
mod reload;
mod replay;
mod report;
mod shape;
mod sink;
pub mod snapshot;
mod spelling;
mod step;
mod suggestion;
mod table;
mod threads;
pub mod trace;
mod unix;
mod unmatched;

pub use callback::{Answers, Callback};
pub use diagnostic::{Code, Diagnostic, LoadError, Position, Span};
pub use engine::{Engine, Preview, PreviewSettings};
pub use error::Error;
pub use expression::Function;
pub use failure::{Failure, OnError};
pub use input::{Format, Input, InputFiles, InputSettings, NonFinite};
pub use load::{Dependencies, Loader, Property, StepType, form};
pub use log::LogLine;
pub use pipeline::{Batches, Canceller, LivePipeline, Outcome, Pipeline, PluginUse, Pool, Pulled, Run, Worker};
pub use printable::{Printable, counted};
pub use reload::Watcher;
pub use report::{OutputReport, Reasons, Report, StepReport};
pub use sink::{Block, Encoder, RecordBuf, RecordSink};
pub use unmatched::UnmatchedPath;
pub use unspool_sdk::Records;
