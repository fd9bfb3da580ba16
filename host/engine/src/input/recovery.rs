//! Finds where to read on after text that is not JSON: the next line with `{` or `[` in column one,
//! unless that line is plainly a piece of the broken document. In an RFC 7464 sequence, it is the next
//! separator.

use std::collections::VecDeque;

use super::cursor::Cursor;
use super::diagnosis::{self, Damage};
use super::marks::SEPARATOR;
use crate::reason::Reason;

#[derive(Default)]
pub struct Recovery {
    skipped: Option<Skipped>,
    /// Lines that open a value which was still open where the damage was met. Each would fail at that
    /// same place, so knowing them spares a scan apiece and keeps recovery linear.
    unclosed: VecDeque<u64>,
}

/// The text being skipped.
#[derive(Default)]
struct Skipped {
    start: Cursor,
    reason: Reason,
    /// Whether it began as an array or object that never ended.
    is_open: bool,
    is_array: bool,
    /// Whether it began behind a separator, so that only another ends it.
    is_in_sequence: bool,
    /// Whether it has been seen to hold a list with an item on each line.
    has_fragments: bool,
    /// The last byte of the pieces that have failed already.
    last_byte: Option<u8>,
}

impl Skipped {
    /// Its last byte that is not whitespace, if it runs to the end of `text`.
    fn last_before(&self, text: &[u8]) -> Option<u8> {
        text[self.start.at..].trim_ascii_end().last().copied().or(self.last_byte)
    }

    /// Whether a value is due at the end of `text`.
    fn wants_value(&self, text: &[u8]) -> bool {
        matches!(self.last_before(text), Some(b',' | b':' | b'['))
    }

    /// What to take the line behind `text` for, which starts with the bracket `first`. `None` if it is
    /// plainly one more item of the broken document.
    fn judge_line(&mut self, text: &[u8], first: u8, is_unclosed: bool) -> Option<Resumption> {
        let (last, closer) = (self.last_before(text), if self.is_array { b']' } else { b'}' });
        let is_damaged_item = is_unclosed && self.is_array && first == b'{';
        if is_damaged_item || self.has_fragments && last == Some(b',') {
            self.has_fragments = true;
            return None;
        }
        Some(match last {
            _ if is_unclosed => Resumption::Unclosed,
            _ if !self.is_open => Resumption::Fresh,
            _ if self.wants_value(text) => Resumption::Wanted,
            Some(last) if last == closer && !self.has_fragments => Resumption::Fresh,
            _ => Resumption::Suspect,
        })
    }
}

/// What a separator, or a line with a bracket in column one, is taken for.
pub enum Resumption {
    /// The start of a new value.
    Fresh,
    /// The broken document has not visibly ended, so what follows the value must decide.
    Suspect,
    /// A suspect that stands just where the broken document wanted a value.
    Wanted,
    /// A value already known not to end.
    Unclosed,
    /// None yet, but the text so far should fail now: there is much of it, or the input has paused.
    Later,
}

impl Recovery {
    /// Where the text being skipped began, if there is any.
    #[inline]
    pub fn start(&self) -> Option<Cursor> {
        self.skipped.as_ref().map(|skipped| skipped.start)
    }

    pub fn shift(&mut self, dropped: usize) {
        if let Some(skipped) = &mut self.skipped {
            skipped.start.at -= dropped;
        }
    }

    /// Starts skipping at `start`, where `text` begins.
    pub fn begin(&mut self, start: Cursor, text: &[u8], damage: Damage, reason: Reason, is_in_sequence: bool) {
        let is_open =
            matches!(text[0], b'{' | b'[') && !matches!(damage, Damage::NotAlone(_)) && !diagnosis::is_log_line(text);
        // While lines of an earlier scan are still to come, this text lies inside that scan.
        if is_open && self.unclosed.back().is_none_or(|&last| last < start.line) {
            self.unclosed = unclosed_lines(&text[..damage.offset().min(text.len())], start.line);
        }
        self.skipped =
            Some(Skipped { start, reason, is_open, is_array: text[0] == b'[', is_in_sequence, ..Skipped::default() });
    }

    pub fn begin_unclosed(&mut self, start: Cursor) {
        self.skipped = Some(Skipped { start, reason: diagnosis::never_closed(), is_open: true, ..Skipped::default() });
    }

    /// Goes on skipping from `here`; returns where the piece before it began, and why.
    pub fn split(&mut self, text: &[u8], here: Cursor) -> Option<(Cursor, Reason)> {
        let skipped = self.skipped.as_mut()?;
        skipped.last_byte = skipped.last_before(&text[..here.at]);
        Some((std::mem::replace(&mut skipped.start, here), skipped.reason.clone()))
    }

    /// Ends the skipping; returns where it began, and why.
    pub fn finish(&mut self) -> Option<(Cursor, Reason)> {
        self.skipped.take().map(|skipped| (skipped.start, skipped.reason))
    }

    /// Moves `cursor` to the next place to resume at, or as far as `text` rules one out.
    pub fn find(&mut self, text: &[u8], cursor: &mut Cursor, most: usize, is_paused: bool) -> Option<Resumption> {
        let skipped = self.skipped.as_mut()?;
        // Outside a sequence, a separator within a line is only a stray control character.
        let stop = if skipped.is_in_sequence { SEPARATOR } else { b'\n' };
        loop {
            let Some(found) = memchr::memchr2(b'\n', stop, &text[cursor.at..]) else {
                cursor.at = text.len();
                return None;
            };
            cursor.at += found;
            if text[cursor.at] == SEPARATOR {
                return Some(Resumption::Fresh);
            }
            let is_waited_for = is_paused && !skipped.is_open && cursor.at + 1 == text.len();
            if cursor.at - skipped.start.at > if is_waited_for { 0 } else { most } {
                return Some(Resumption::Later);
            }
            let first = *text.get(cursor.at + 1)?;
            *cursor = Cursor { at: cursor.at + 1, line: cursor.line + 1 };
            match first {
                SEPARATOR => return Some(Resumption::Fresh),
                b'{' | b'[' if !skipped.is_in_sequence => {
                    while self.unclosed.pop_front_if(|line| *line < cursor.line).is_some() {}
                    let is_unclosed = self.unclosed.front() == Some(&cursor.line);
                    if let Some(resumption) = skipped.judge_line(&text[..cursor.at], first, is_unclosed) {
                        return Some(resumption);
                    }
                }
                _ => {}
            }
        }
    }

    /// Notes that a suspect has proved to be a piece of the broken document. `before` is all the text up to it.
    pub fn absorb_suspect(&mut self, before: &[u8]) {
        if let Some(skipped) = &mut self.skipped {
            skipped.has_fragments |= skipped.wants_value(before);
        }
    }
}

/// The later lines of `text`, which is valid JSON so far, that start with a bracket it never closes.
fn unclosed_lines(text: &[u8], mut line: u64) -> VecDeque<u64> {
    if memchr::memchr(b'\n', text).is_none() {
        return VecDeque::new();
    }
    let mut open = Vec::new();
    let (mut in_string, mut is_escaped, mut previous) = (false, false, 0);
    for &byte in text {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => in_string = !in_string,
            b'\n' => line += 1,
            b'{' | b'[' if !in_string => open.push((previous == b'\n').then_some(line)),
            b'}' | b']' if !in_string => drop(open.pop()),
            _ => {}
        }
        previous = byte;
    }
    open.into_iter().flatten().collect()
}
