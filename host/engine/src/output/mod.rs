//! The files that a run writes: its records, in any format, and its dead letters.

mod access;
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

pub use dead_letters::DeadLetterFile;
pub use destination::{follow_links, replace_file};
pub use file::OutputFile;
pub use settings::{OutputFormat, OutputPlan, OutputSettings};

pub use crate::unix::identity;
