//! Ends each read after a chosen line, so that a test decides which records share a chunk.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read};
use std::num::NonZeroU64;

/// Where reads end.
#[derive(Clone, Default)]
pub struct Cuts {
    /// After every so many lines.
    pub every: Option<NonZeroU64>,
    /// And after each of these.
    pub after: BTreeSet<u64>,
}

pub struct CutReader<R> {
    text: BufReader<R>,
    cuts: Cuts,
    lines_read: u64,
}

impl<R: Read> CutReader<R> {
    pub fn new(text: R, cuts: Cuts) -> Self {
        Self { text: BufReader::with_capacity(64 << 10, text), cuts, lines_read: 0 }
    }
}

impl<R: Read> Read for CutReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let text = self.text.fill_buf()?;
        let text = &text[..text.len().min(buffer.len())];
        let cut = memchr::memchr_iter(b'\n', text).find(|_| {
            self.lines_read += 1;
            self.cuts.every.is_some_and(|every| self.lines_read % every == 0)
                || self.cuts.after.contains(&self.lines_read)
        });
        let len = cut.map_or(text.len(), |newline| newline + 1);
        buffer[..len].copy_from_slice(&text[..len]);
        self.text.consume(len);
        Ok(len)
    }
}
