//! The files that a run writes: its records, in any format, and its dead letters.

mod access;
mod arrow;
mod clashes;
mod csv;
mod dead_letters;
mod destination;
mod file;
mod format;
mod gzip;
mod in_order;
mod json;
mod names;
mod parquet;
mod settings;
mod stream;

pub use arrow::{ArrowSink, ArrowTable};
pub use dead_letters::DeadLetterFile;
pub use destination::replace_file;
pub use file::OutputFile;
pub use settings::{OutputFormat, OutputPlan, OutputSettings};

pub use crate::table::arrow::TextLayout;
