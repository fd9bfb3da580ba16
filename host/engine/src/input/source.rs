//! Opens an input as a stream of UTF-8: decompressed, and converted if need be.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::compression::{Stream, decompress};
use super::cuts::{CutReader, Cuts};
use super::non_finite::Rewritten;
use super::settings::NonFinite;
use crate::reason::Reason;

/// How long a pipe must be silent to count as paused.
const PAUSE: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };

/// What the caller of a run sees of its reading, and how it ends that.
#[derive(Clone, Copy, Default)]
pub struct ReadWatch<'a> {
    pub progress: Option<&'a AtomicU64>,
    pub end: Option<&'a AtomicBool>,
}

impl ReadWatch<'_> {
    pub fn has_ended(self) -> bool {
        self.end.is_some_and(|flag| flag.load(Relaxed))
    }
}

/// Somewhere to read records from. gzip and zstd are recognised by their first bytes.
pub struct Input<'a> {
    pub(super) name: String,
    pub(super) limit: u64,
    from: Location<'a>,
}

enum Location<'a> {
    Path(PathBuf),
    Stdin,
    Bytes(&'a [u8]),
    Reader(Stream<'a>),
}

impl<'a> Input<'a> {
    /// A file, a device or a named pipe. It is opened when its turn comes.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self { name: path.display().to_string(), limit: u64::MAX, from: Location::Path(path) }
    }

    /// The process's standard input.
    pub fn stdin() -> Self {
        Self { name: "stdin".to_owned(), limit: u64::MAX, from: Location::Stdin }
    }

    /// Bytes in memory. Failures are reported under `name`.
    pub fn bytes(name: &str, bytes: &'a [u8]) -> Self {
        Self { name: name.to_owned(), limit: u64::MAX, from: Location::Bytes(bytes) }
    }

    /// Any reader. What each read returns is processed at once, so give it a large buffer.
    pub fn reader(name: &str, reader: impl Read + Send + 'a) -> Self {
        Self { name: name.to_owned(), limit: u64::MAX, from: Location::Reader(Box::new(reader)) }
    }

    /// Ends the run with [`Error::InputTooLarge`](crate::Error::InputTooLarge) if it holds more than
    /// `bytes` once decompressed.
    #[must_use]
    pub fn at_most(self, bytes: u64) -> Self {
        Self { limit: bytes, ..self }
    }

    pub(super) fn open(self, encoding: Option<&'static Encoding>, watch: ReadWatch<'a>) -> io::Result<Source<'a>> {
        let reports_pauses = Arc::new(AtomicBool::new(false));
        let from_file = |file: File| -> io::Result<(Stream<'a>, bool)> {
            if file.metadata()?.is_file() {
                return Ok((Box::new(file), false));
            }
            crate::unix::widen_pipe(&file);
            Ok((Box::new(Pipe { file, reports_pauses: reports_pauses.clone(), watch }), true))
        };
        let (raw, is_live) = match self.from {
            Location::Path(path) => from_file(File::open(path)?)?,
            Location::Stdin => from_file(io::stdin().as_fd().try_clone_to_owned()?.into())?,
            Location::Bytes(bytes) => (Box::new(bytes) as Stream, false),
            Location::Reader(reader) => (reader, true),
        };
        let (bytes, compression) = decompress(Box::new(Counted { raw, progress: watch.progress }))?;
        let text = DecodeReaderBytesBuilder::new()
            .encoding(encoding)
            // With both set, a UTF-8 mark would be dropped and `encoding` applied all the same.
            .utf8_passthru(encoding.is_none())
            .strip_bom(true)
            .bom_override(true)
            .build(bytes);
        Ok(Source { text: Box::new(text), is_live, compression, reports_pauses })
    }
}

/// An open input.
pub(super) struct Source<'a> {
    text: Stream<'a>,
    /// Whether a read may wait on a writer, so that what has come must not wait for more.
    pub is_live: bool,
    compression: Option<&'static str>,
    reports_pauses: Arc<AtomicBool>,
}

impl Source<'_> {
    pub fn reading_non_finite(self, reading: NonFinite) -> Self {
        Self { text: Box::new(Rewritten::new(self.text, reading)), ..self }
    }

    pub fn cutting(self, cuts: Cuts) -> Self {
        Self { text: Box::new(CutReader::new(self.text, cuts)), is_live: true, ..self }
    }

    /// Fails with `WouldBlock` when a pipe falls silent.
    pub fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.text.read(buffer)?;
        // Only from here on can every decoder pick up after a pause.
        self.reports_pauses.store(true, Relaxed);
        Ok(count)
    }

    pub fn explain(&self, error: &io::Error) -> Reason {
        match (self.compression, error.kind()) {
            (Some(name), io::ErrorKind::UnexpectedEof) => {
                Reason::new(format!("the {name} stream is cut off")).with_note("is the file complete?")
            }
            (Some(name), _) if error.raw_os_error().is_none() => {
                Reason::new(format!("the {name} stream is damaged")).with_detail(error)
            }
            _ => unreadable(error),
        }
    }
}

pub(super) fn unreadable(error: &io::Error) -> Reason {
    Reason::new("cannot read").with_detail(error)
}

/// A pipe or terminal whose silence is reported, so that a run can stop or reload while it waits.
struct Pipe<'a> {
    file: File,
    reports_pauses: Arc<AtomicBool>,
    watch: ReadWatch<'a>,
}

impl Read for Pipe<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&self.file, PollFlags::IN)], Some(&PAUSE)))? == 0 {
            if self.reports_pauses.load(Relaxed) {
                return Err(io::ErrorKind::WouldBlock.into());
            }
            if self.watch.has_ended() {
                return Ok(0);
            }
        }
        self.file.read(buffer)
    }
}

struct Counted<'a> {
    raw: Stream<'a>,
    progress: Option<&'a AtomicU64>,
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.raw.read(buffer)?;
        if let Some(progress) = self.progress {
            progress.fetch_add(count as u64, Relaxed);
        }
        Ok(count)
    }
}
