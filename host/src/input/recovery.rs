//! Finds where to read on after text that is not JSON: the next line with `{` or `[` in column one,
//! unless that line is plainly a piece of the broken document.

use std::collections::VecDeque;

use super::cursor::Cursor;
use super::diagnosis::{Damage, NEVER_CLOSED};

#[derive(Default)]
pub struct Recovery {
    wreck: Option<Wreck>,
    /// Lines that open a value which was still open where the damage was met. Each would fail at that
    /// same place, so knowing them spares a scan apiece and keeps recovery linear.
    unclosed: VecDeque<u64>,
}

/// The text being skipped.
struct Wreck {
    start: Cursor,
    reason: String,
    /// Whether it began as an array or object that never ended.
    is_open: bool,
    has_fragments: bool,
    /// The last byte of the pieces that have failed already.
    last_byte: Option<u8>,
}

impl Wreck {
    fn new(start: Cursor, reason: String, is_open: bool) -> Self {
        Self { start, reason, is_open, has_fragments: false, last_byte: None }
    }

    /// Its last byte that is not whitespace, if it runs to the end of `text`.
    fn last_before(&self, text: &[u8]) -> Option<u8> {
        text[self.start.at..].trim_ascii_end().last().copied().or(self.last_byte)
    }
}

/// What a line with a bracket in column one is taken for.
pub enum Resumption {
    /// The start of a new value.
    Fresh,
    /// It stands where the broken document wanted a value, so what follows it must decide.
    Suspect,
    /// A value already known not to end.
    Unclosed,
    /// None yet, but the text so far should fail now: there is much of it, or the input has paused.
    Later,
}

impl Recovery {
    /// Where the text being skipped began, if there is any.
    #[inline]
    pub fn start(&self) -> Option<Cursor> {
        self.wreck.as_ref().map(|wreck| wreck.start)
    }

    pub fn shift(&mut self, dropped: usize) {
        if let Some(wreck) = &mut self.wreck {
            wreck.start.at -= dropped;
        }
    }

    /// Starts skipping at `start`, where `text` begins.
    pub fn begin(&mut self, start: Cursor, text: &[u8], damage: Damage, reason: String) {
        let is_open = matches!(text[0], b'{' | b'[') && !matches!(damage, Damage::NotAlone(_) | Damage::LogLine);
        // While lines of an earlier scan are still to come, this text lies inside that scan.
        if is_open && self.unclosed.back().is_none_or(|&last| last < start.line) {
            self.unclosed = unclosed_lines(&text[..damage.offset().min(text.len())], start.line);
        }
        self.wreck = Some(Wreck::new(start, reason, is_open));
    }

    pub fn begin_unclosed(&mut self, start: Cursor) {
        self.wreck = Some(Wreck::new(start, NEVER_CLOSED.to_owned(), true));
    }

    /// Goes on skipping from `here`; returns where the piece before it began, and why.
    pub fn split(&mut self, text: &[u8], here: Cursor) -> Option<(Cursor, String)> {
        let wreck = self.wreck.as_mut()?;
        wreck.last_byte = wreck.last_before(&text[..here.at]);
        Some((std::mem::replace(&mut wreck.start, here), wreck.reason.clone()))
    }

    /// Ends the skipping; returns where it began, and why.
    pub fn finish(&mut self) -> Option<(Cursor, String)> {
        self.wreck.take().map(|wreck| (wreck.start, wreck.reason))
    }

    /// Moves `cursor` to the next line to resume at, or as far as `text` rules one out.
    pub fn find(&mut self, text: &[u8], cursor: &mut Cursor, most: usize, is_paused: bool) -> Option<Resumption> {
        loop {
            let Some(found) = memchr::memchr(b'\n', &text[cursor.at..]) else {
                cursor.at = text.len();
                return None;
            };
            cursor.at += found;
            let wreck = self.wreck.as_ref()?;
            let is_waited_for = is_paused && !wreck.is_open && cursor.at + 1 == text.len();
            if cursor.at - wreck.start.at > if is_waited_for { 0 } else { most } {
                return Some(Resumption::Later);
            }
            let first = *text.get(cursor.at + 1)?;
            *cursor = Cursor { at: cursor.at + 1, line: cursor.line + 1 };
            if matches!(first, b'{' | b'[') {
                break;
            }
        }
        while self.unclosed.pop_front_if(|line| *line < cursor.line).is_some() {}
        let wants_value = |wreck: &Wreck| matches!(wreck.last_before(&text[..cursor.at]), Some(b',' | b':' | b'['));
        Some(match &self.wreck {
            _ if self.unclosed.front() == Some(&cursor.line) => Resumption::Unclosed,
            Some(wreck) if wreck.is_open && wants_value(wreck) => Resumption::Suspect,
            _ => Resumption::Fresh,
        })
    }

    /// Whether a valid suspect belongs to the broken document: punctuation follows it, or it continues
    /// a list of such pieces. `before` is all the text up to it.
    pub fn claims(&mut self, before: &[u8], punctuation_follows: bool) -> bool {
        let Some(wreck) = &mut self.wreck else { return false };
        wreck.has_fragments = punctuation_follows || wreck.has_fragments && wreck.last_before(before) == Some(b',');
        wreck.has_fragments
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
