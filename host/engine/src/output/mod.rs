//! The files that a run writes: its records, and its dead letters.

mod access;
mod dead_letters;
mod gzip;
mod name;
mod records;

pub use dead_letters::DeadLetterFile;
pub use name::Compression;
pub use records::{OutputFile, follow_links, replace_file};

pub use crate::unix::identity;
