//! Reads the inputs in turn, in chunks that usually end where a record does.

use std::collections::BTreeSet;
use std::io;
use std::num::NonZeroU64;

use encoding_rs::Encoding;

use super::cuts::Cuts;
use super::marks::SEPARATOR;
use super::settings::{InputSettings, NonFinite};
use super::source::{Input, ReadWatch, Source, unreadable};
use crate::Error;
use crate::batch::Origin;
use crate::incident::FileNames;
use crate::reason::Reason;

/// Small enough that a chunk and what is made of it stay in a core's own cache.
const CHUNK_SIZE: usize = 256 << 10;

/// Text from one input. A worker keeps one and refills it.
#[derive(Default)]
pub struct Chunk {
    room: Vec<u8>,
    len: usize,
    /// Where its first byte is.
    pub(super) origin: Origin,
    pub(super) end: End,
}

/// What follows a chunk.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum End {
    #[default]
    More,
    /// A live input has fallen silent.
    Pause,
    /// The end of this input.
    Finish,
    /// Reading failed, for this reason.
    Broken(Reason),
}

impl Chunk {
    pub(super) fn text(&self) -> &[u8] {
        &self.room[..self.len]
    }
}

pub struct Chunker<'a> {
    waiting: std::vec::IntoIter<Input<'a>>,
    encoding: Option<&'static Encoding>,
    non_finite: Option<NonFinite>,
    watch: ReadWatch<'a>,
    cuts: Option<Cuts>,
    open: Option<Source<'a>>,
    origin: Origin,
    /// Read, but left for the next chunk.
    rest: Vec<u8>,
    size: u64,
    limit: u64,
}

impl<'a> Chunker<'a> {
    pub fn new(inputs: Vec<Input<'a>>, settings: &InputSettings, watch: ReadWatch<'a>) -> Self {
        let (encoding, non_finite) = (settings.foreign_encoding(), settings.non_finite);
        let (waiting, origin) = (inputs.into_iter(), Origin::default());
        Self {
            waiting,
            encoding,
            non_finite,
            watch,
            cuts: None,
            open: None,
            origin,
            rest: Vec::new(),
            size: 0,
            limit: 0,
        }
    }

    /// Also ends a chunk after `every` so many lines, and `after` each of these.
    pub fn cutting(self, every: Option<NonZeroU64>, after: BTreeSet<u64>) -> Self {
        Self { cuts: (every.is_some() || !after.is_empty()).then_some(Cuts { every, after }), ..self }
    }

    /// How many whole lines of the current input are in the chunks so far.
    pub fn lines_read(&self) -> u64 {
        self.origin.line.saturating_sub(1)
    }

    /// Refills `chunk`, or returns false after the last input.
    pub fn next(&mut self, chunk: &mut Chunk, files: &FileNames) -> Result<bool, Error> {
        if self.watch.has_ended() {
            return Ok(false);
        }
        chunk.len = 0;
        chunk.end = match self.open.take().map(Ok).or_else(|| self.open_next(files)) {
            None => return Ok(false),
            Some(Err(error)) => End::Broken(unreadable(&error)),
            Some(Ok(mut source)) => {
                let end = self.fill(&mut source, chunk);
                self.open = matches!(end, End::More | End::Pause).then_some(source);
                end
            }
        };
        if let End::Broken(_) = chunk.end {
            self.waiting = Vec::new().into_iter();
        }
        if chunk.end == End::More {
            let cut = likely_boundary(chunk.text());
            self.rest.extend_from_slice(&chunk.text()[cut..]);
            chunk.len = cut;
        }
        chunk.origin = self.origin;
        self.origin.line += memchr::memchr_iter(b'\n', chunk.text()).count() as u64;
        self.size += chunk.len as u64;
        if self.size > self.limit { Err(Error::InputTooLarge(self.limit)) } else { Ok(true) }
    }

    fn open_next(&mut self, files: &FileNames) -> Option<io::Result<Source<'a>>> {
        let input = self.waiting.next()?;
        self.origin = Origin { file: files.number(&input.name), line: 1 };
        (self.size, self.limit) = (0, input.limit);
        let source = input.open(self.encoding, self.watch);
        let source = source.map(|source| self.non_finite.into_iter().fold(source, Source::reading_non_finite));
        Some(source.map(|source| self.cuts.clone().into_iter().fold(source, Source::cutting)))
    }

    fn fill(&mut self, source: &mut Source, chunk: &mut Chunk) -> End {
        if chunk.room.is_empty() {
            chunk.room = vec![0; CHUNK_SIZE];
        }
        chunk.len = self.rest.len();
        chunk.room[..chunk.len].copy_from_slice(&self.rest);
        self.rest.clear();
        while chunk.len < CHUNK_SIZE {
            match source.read(&mut chunk.room[chunk.len..]) {
                Ok(0) => return End::Finish,
                Ok(count) => chunk.len += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return End::Pause,
                Err(error) => return End::Broken(source.explain(&error)),
            }
            if source.is_live {
                break;
            }
        }
        End::More
    }
}

/// Where a record probably starts near the end of `text`. A good guess lets the next chunk be parsed
/// in parallel; a bad one only costs time.
fn likely_boundary(text: &[u8]) -> usize {
    let Some(newline) = memchr::memrchr(b'\n', text) else { return text.len() };
    let last_line = &text[newline + 1..];
    if last_line.is_empty() || last_line.ends_with(b"}") && text.len() < CHUNK_SIZE {
        // It may end a record that a live reader is waiting for.
        return text.len();
    }
    if matches!(last_line[0], b'{' | SEPARATOR) || text.len() < CHUNK_SIZE {
        return newline + 1;
    }
    let last_quarter = CHUNK_SIZE / 4 * 3;
    let line_starting = |first: u8| memchr::memmem::find(&text[last_quarter..], &[b'\n', first]);
    line_starting(SEPARATOR).or_else(|| line_starting(b'{')).map_or(newline, |found| last_quarter + found) + 1
}
