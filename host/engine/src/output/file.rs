//! The output: standard output, a device or pipe, or a regular file that is replaced on success.

use std::io;
use std::num::NonZeroUsize;
use std::path::Path;

use super::csv::CsvSink;
use super::destination::{follow_links, open, stdout_file};
use super::format::{FormatSink, SpoolFolder, Target};
use super::json::JsonSink;
use super::parquet::ParquetSink;
use super::settings::{OutputFormat, OutputPlan};
use crate::atomic_file::{AtomicFile, folder_of};
use crate::sink::RecordSink;
use crate::unix::{identity, widen_pipe};

/// Give its [`sink`](Self::sink) to a run, then [`finish`](Self::finish) it, and then [`commit`](Self::commit) it.
pub struct OutputFile {
    sink: Box<dyn FormatSink>,
    /// `None` for what is written in place.
    replacement: Option<AtomicFile>,
    written_in_place: Option<(u64, u64)>,
}

impl OutputFile {
    /// Fails now if the file could not be replaced later. Tables and zstd use `threads` of their own.
    pub fn create(plan: &OutputPlan, threads: NonZeroUsize) -> io::Result<Self> {
        let (file, replacement) = plan.path.as_deref().map_or_else(|| Ok((stdout_file()?, None)), open)?;
        widen_pipe(&file);
        let written_in_place =
            file.metadata().ok().and_then(|found| identity(&found)).filter(|_| replacement.is_none());
        let beside = plan
            .path
            .as_deref()
            .filter(|_| replacement.is_some())
            .map(|path| folder_of(&follow_links(path)).to_owned());
        let spool = SpoolFolder(beside.unwrap_or_else(std::env::temp_dir));
        let target = Target { file, is_private: replacement.is_some(), spool, threads };
        let sink: Box<dyn FormatSink> = match plan.format {
            OutputFormat::Jsonl | OutputFormat::Array => Box::new(JsonSink::new(plan, target)?),
            OutputFormat::Csv | OutputFormat::Tsv => Box::new(CsvSink::new(plan, target)?),
            OutputFormat::Parquet => Box::new(ParquetSink::new(plan, target)?),
        };
        Ok(Self { sink, replacement, written_in_place })
    }

    /// The file that must not be left behind if the process is ended.
    pub fn temporary_path(&self) -> Option<&Path> {
        self.replacement.as_ref()?.temporary_path()
    }

    /// Whether nothing shows of it before [`commit`](Self::commit).
    pub fn is_atomic(&self) -> bool {
        self.replacement.is_some()
    }

    /// The regular file that is being written in place, as standard output may be.
    pub fn written_in_place(&self) -> Option<(u64, u64)> {
        self.written_in_place
    }

    /// What to give the run.
    pub fn sink(&mut self) -> &mut dyn RecordSink {
        &mut *self.sink
    }

    /// Writes what had to wait for the last record, which may be all of a table. Returns what the user should hear of
    /// how values were written.
    pub fn finish(&mut self) -> io::Result<Vec<String>> {
        self.sink.finish()
    }

    /// Puts the finished file in its place. Dropping it instead leaves the old file as it was.
    pub fn commit(self) -> io::Result<()> {
        self.replacement.map_or(Ok(()), AtomicFile::commit)
    }
}
