//! Where records go: standard output, a device or pipe, or a regular file that is replaced on success.

use std::fs::{self, File};
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use super::gzip::GzipSink;
use super::{Compression, access};
use crate::atomic_file::AtomicFile;
use crate::sink::{JsonLines, RecordSink};
use crate::unix::{identity, widen_pipe};

/// What one thread compresses at a time. The default takes four times the memory.
const ZSTD_JOB: u32 = 2 << 20;

/// A [`RecordSink`] on a file, which shows only once it is committed if it is a regular one.
pub struct OutputFile {
    sink: Sink,
    /// `None` for what is written in place.
    replacement: Option<AtomicFile>,
}

enum Sink {
    Plain(JsonLines<File>),
    Gzip(GzipSink<File>),
    Zstd(JsonLines<zstd::Encoder<'static, File>>),
}

impl OutputFile {
    /// Standard output.
    pub fn stdout() -> io::Result<Self> {
        let file = stdout_file()?;
        widen_pipe(&file);
        Ok(Self { sink: Sink::Plain(JsonLines(file)), replacement: None })
    }

    /// Fails now if the file could not be replaced later. zstd compresses on `threads` of its own.
    pub fn create(path: &Path, compression: Compression, threads: NonZeroUsize) -> io::Result<Self> {
        let (file, replacement) = open(path)?;
        widen_pipe(&file);
        let sink = match compression {
            Compression::Gzip => Sink::Gzip(GzipSink::new(file)?),
            Compression::Zstd => {
                let mut encoder = zstd::Encoder::new(file, 0)?;
                encoder.include_checksum(true)?;
                // Unlike an `Encoder` of ours, this gives one frame. Some readers silently stop after the first.
                encoder.multithread(threads.get() as u32)?;
                encoder.set_parameter(zstd::zstd_safe::CParameter::JobSize(ZSTD_JOB))?;
                Sink::Zstd(JsonLines(encoder))
            }
            Compression::None => Sink::Plain(JsonLines(file)),
        };
        Ok(Self { sink, replacement })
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
        match (&self.sink, &self.replacement) {
            (Sink::Plain(JsonLines(file)), None) => identity(&file.metadata().ok()?),
            _ => None,
        }
    }

    /// Ends the stream and puts the file in its place. Dropping it instead leaves the old file as it was.
    pub fn commit(self) -> io::Result<()> {
        match self.sink {
            Sink::Plain(_) => {}
            Sink::Gzip(mut sink) => sink.finish()?,
            Sink::Zstd(JsonLines(encoder)) => drop(encoder.finish()?),
        }
        self.replacement.map_or(Ok(()), AtomicFile::commit)
    }

    /// What to give the run.
    pub fn sink(&mut self) -> &mut dyn RecordSink {
        match &mut self.sink {
            Sink::Plain(sink) => sink,
            Sink::Gzip(sink) => sink,
            Sink::Zstd(sink) => sink,
        }
    }
}

/// Replaces the file at `path` as an output would, so that whoever watches it never sees half of it.
pub fn replace_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    let (mut file, replacement) = open(path)?;
    file.write_all(contents)?;
    replacement.map_or(Ok(()), AtomicFile::commit)
}

/// The file to write to and, unless that is written in place, what puts it there.
fn open(path: &Path) -> io::Result<(File, Option<AtomicFile>)> {
    let existing = fs::metadata(path).ok();
    Ok(match &existing {
        // A link to an open descriptor, such as /dev/stdout, may lead to a regular file.
        Some(found) if !found.is_file() || names_a_descriptor(path) => (File::options().append(true).open(path)?, None),
        Some(found) => {
            let target = follow_links(path);
            access::require_writable(&target, found)?;
            let replacement = AtomicFile::create(&target, 0o600)?;
            access::copy(&target, found, replacement.file())?;
            (replacement.file().try_clone()?, Some(replacement))
        }
        None => {
            let new = AtomicFile::create(&follow_links(path), 0o666)?;
            (new.file().try_clone()?, Some(new))
        }
    })
}

/// Unbuffered, unlike `io::Stdout`, which would search every batch for its last newline.
fn stdout_file() -> io::Result<File> {
    Ok(io::stdout().as_fd().try_clone_to_owned()?.into())
}

fn names_a_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|prefix| path.starts_with(prefix))
}

/// The file that `path` leads to, which need not exist yet.
pub fn follow_links(path: &Path) -> PathBuf {
    let next = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(40).last().unwrap_or_default()
}
