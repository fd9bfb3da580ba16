//! Input that is read a line at a time: `--format lines`, and dead letters.

use unspool_sdk::json;

use super::chunker::End;
use super::diagnosis::not_utf8;
use super::{Parsed, ReadContext};
use crate::batch::Origin;
use crate::incident::Payload;

#[derive(Default)]
pub struct LineReader {
    origin: Origin,
    /// How much of the unfinished line is known to hold no newline.
    searched: usize,
}

impl LineReader {
    pub fn locate(&mut self, origin: Origin) {
        *self = Self { origin, searched: 0 };
    }

    pub fn origin(&self) -> Origin {
        self.origin
    }

    /// Gives each whole line that is not blank to `take`. Returns how much of `text` it is done with.
    pub fn read(
        &mut self,
        text: &[u8],
        end: &End,
        out: &mut Parsed,
        take: impl Fn(&[u8], Origin, &mut Parsed),
    ) -> usize {
        let (mut start, searched) = (0, self.searched);
        let newlines = memchr::memchr_iter(b'\n', &text[searched..]).map(|found| searched + found);
        for line_end in newlines.chain((*end == End::Finish).then_some(text.len())) {
            let line = &text[start..line_end];
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            let line = line.strip_prefix(super::marks::BYTE_ORDER_MARK).unwrap_or(line);
            if !line.trim_ascii_start().is_empty() && !out.has_stopped() {
                take(line, self.origin, out);
            }
            self.origin.line += 1;
            start = text.len().min(line_end + 1);
        }
        self.searched = text.len() - start;
        start
    }
}

/// Makes `line` the record `{"_raw": line}`.
pub fn record(line: &[u8], origin: Origin, context: &ReadContext, out: &mut Parsed) {
    let Ok(text) = str::from_utf8(line) else { return out.fail(context, &not_utf8(), Payload::Text(line), origin) };
    let record = json::from_fn(|out| {
        out.extend(br#"{"_raw":"#);
        out.write(text);
        out.push(b'}');
    });
    out.record(context, record, line, origin);
}
