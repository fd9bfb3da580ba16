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
//! A program that loads many pipelines keeps an [`Engine`], builds or changes them as a [`manifest::Manifest`], and reads
//! their errors as [`Diagnostic`]s. [`Run::batches`] gives results as they are asked for.
//!
//! What plugins log goes to the `tracing` crate. The features `cli`, `editor`, `http` and `nats`, on by default, serve only the
//! binary; a library user can turn them off.

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

#[doc(inline)]
pub use unspool_engine::{
    Batches, Block, Canceller, Code, Counters, Diagnostic, Encoder, Engine, Error, Failure, Format, Function, Input,
    InputSettings, LivePipeline, LoadError, Loader, NonFinite, OnError, Outcome, OutputReport, Pipeline, PluginUse,
    Pool, Position, Preview, PreviewSettings, Property, Pulled, Reasons, RecordBuf, RecordSink, Records, Report, Run,
    Span, StateScope, StepReport, StepType, UnmatchedPath, Watcher, Worker, inspect, manifest,
};

/// Writing a run's records to a file, as JSON or as a table.
pub mod output {
    #[doc(inline)]
    pub use unspool_engine::output::{OutputFile, OutputFormat, OutputPlan, OutputSettings};
}
