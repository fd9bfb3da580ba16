//! From files and pipes to batches of valid, compact records.
//!
//! [`Chunker`] reads, one thread at a time. [`Parser`] takes its chunks in order, and gives the same
//! result wherever they are cut.

mod abridge;
mod chunker;
mod compression;
mod cursor;
mod cuts;
mod diagnosis;
mod files;
mod item_spool;
mod json;
mod kept;
mod lines;
mod marks;
mod non_finite;
mod parsed;
mod parser;
mod recovery;
mod replayed;
mod settings;
mod source;
mod walker;

pub(crate) use abridge::MAX_PART;
pub(crate) use chunker::{Chunk, Chunker};
pub use files::InputFiles;
pub(crate) use parsed::{InputSurvey, Parsed, ReadContext};
pub(crate) use parser::Parser;
pub use settings::{Format, InputSettings, NonFinite};
pub use source::{Input, ReadWatch};
