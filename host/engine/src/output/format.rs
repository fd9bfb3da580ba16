//! What every output format is given, and what it must do.

use std::fs::File;
use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::sink::RecordSink;
use crate::table::{CellCounts, Schema, TableShape};

pub trait FormatSink: RecordSink {
    /// Writes whatever had to wait for the last record. Returns what the user should hear of how values were written.
    fn finish(&mut self) -> io::Result<Vec<String>>;
}

pub struct Target {
    pub file: File,
    /// Whether no one sees the file until it is whole, so that it may be read back and started again.
    pub is_private: bool,
    pub spool: SpoolFolder,
    pub threads: NonZeroUsize,
}

/// Where a table waits for its last record: beside the output, which has room for it, or else in `TMPDIR`.
#[derive(Clone)]
pub struct SpoolFolder(pub PathBuf);

impl SpoolFolder {
    /// A file without a name.
    pub fn create(&self) -> io::Result<File> {
        tempfile::tempfile_in(&self.0).map_err(|error| self.explain(error))
    }

    pub fn explain(&self, error: io::Error) -> io::Error {
        let remedy = "it is beside the file of `-o`, or else in `TMPDIR`; CSV with `--columns` needs none";
        io::Error::other(format!("the table's temporary file in {}: {error}; {remedy}", self.0.display()))
    }
}

/// A note for each of the `chosen` columns that no record had.
pub fn absent_columns<'a>(chosen: impl Iterator<Item = (&'a str, bool)>) -> impl Iterator<Item = String> {
    chosen.filter(|(_, is_used)| !is_used).map(|(name, _)| format!("no record had the column `{name}`"))
}

/// All that the user should hear of a table with types.
pub fn typed_table_notes(counts: CellCounts, schema: &Schema, shape: &TableShape) -> Vec<String> {
    let chosen = shape.root.members.iter().map(|(name, field)| (name, field.total() > 0));
    counts.notes().chain(schema.notes()).chain(absent_columns(chosen)).collect()
}
