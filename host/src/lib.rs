//! Runs JSON records through a chain of sandboxed WebAssembly processors: fast, exact to the byte, in
//! constant memory, and with no record lost in silence.
//!
//! A [`Loader`] turns a manifest into a [`Pipeline`]. Each [`Run`] of it reads some [`Input`]s, writes
//! JSON Lines, and gives a [`Report`].
//!
//! ```
//! use unspool::{Input, Loader};
//!
//! let pipeline = Loader::from_text("{type: split-record, key: items}").load()?;
//!
//! let input = Input::bytes("orders", br#"{"total": 1.10, "items": ["apple", "pear"]}"#);
//! let mut output = Vec::new();
//! let report = pipeline.run([input]).write_to(&mut output).into_result()?;
//!
//! assert_eq!(output, b"{\"total\":1.10,\"items\":\"apple\"}\n{\"total\":1.10,\"items\":\"pear\"}\n");
//! assert_eq!(report.written, 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! What plugins log goes to [`tracing`]. The features `http` and `nats`, on by default, serve only the
//! binary; a library user can turn them off.

mod address_space;
mod atomic_file;
mod batch;
#[doc(hidden)]
pub mod cli;
mod error;
mod expression;
mod failure;
mod input;
mod limits;
mod log;
mod manifest;
mod output;
mod pipeline;
mod plugin;
mod printable;
mod reload;
mod report;
#[cfg(feature = "http")]
mod serve;
mod shape;
mod sink;
mod stamp;
mod step;
mod suggestion;
mod unix;
mod unmatched;

pub use error::Error;
pub use expression::Function;
pub use failure::{Failure, OnError};
pub use input::{Format, Input, InputSettings};
pub use manifest::{LoadError, Loader, Property, StepType};
pub use pipeline::{LivePipeline, Outcome, Pipeline, PluginUse, Run, Worker};
pub use reload::Watcher;
pub use report::{Reasons, Report, StepReport};
pub use unmatched::UnmatchedPath;
