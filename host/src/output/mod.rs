//! The files that a run writes: its records, and its dead letters.

mod dead_letters;
mod records;

pub use dead_letters::DeadLetterFile;
pub use records::{OutputFile, follow_links};
