//! What the reader keeps in every state.

use bytesize::ByteSize;
use unspool_sdk::scan::Checker;

use super::state::{Holding, State};
use crate::batch::Origin;
use crate::input::chunker::End;
use crate::input::cursor::Cursor;
use crate::input::marks::BYTE_ORDER_MARK;
use crate::input::recovery::Recovery;
use crate::input::{Parsed, ReadContext};

/// An array or `--items` document of up to this many bytes is judged whole before any item is handed on.
pub const MAX_JUDGED_WHOLE: usize = 1 << 20;

/// How much of a document is kept while `--items` looks for the array, so that a document without
/// one can become a dead letter.
pub const KEPT_OF_DOCUMENT: ByteSize = ByteSize::mib(16);

#[derive(Default)]
pub struct JsonReader {
    /// Between two reads. During one, it is passed from step to step.
    pub(super) state: State,
    pub(super) file: u32,
    /// The start of the value at hand; all before it is done with, unless recovery holds on to it.
    pub(super) start: Cursor,
    pub(super) cursor: Cursor,
    pub(super) lines: LastLines,
    pub(super) checker: Checker,
    /// Empty, and kept only for its memory.
    pub(super) spare: Option<Box<Holding>>,
    pub(super) recovery: Recovery,
}

/// The last line on which each of these was seen.
#[derive(Default)]
pub struct LastLines {
    /// The end of a value, with no separator since. A bare scalar cannot share that line.
    pub value: Option<u64>,
    pub separator: Option<u64>,
    /// An array with more values behind it, all of which have been checked.
    pub checked: Option<u64>,
}

/// The text at hand, and all that is needed to act on it.
pub struct Pass<'a> {
    pub text: &'a [u8],
    pub end: &'a End,
    pub context: &'a ReadContext<'a>,
    pub out: &'a mut Parsed,
    /// A stretch of the text that is known to be UTF-8, and where it starts.
    pub utf8: (usize, &'a str),
}

impl Pass<'_> {
    /// Whether the text ends in what may be the start of a byte-order mark, at `at`.
    pub(super) fn may_be_cut_mark(&self, at: usize) -> bool {
        BYTE_ORDER_MARK.starts_with(&self.text[at..]) && *self.end != End::Finish
    }
}

impl JsonReader {
    pub fn is_idle(&self) -> bool {
        matches!(self.state, State::Between)
            && ![self.lines.value, self.lines.separator].contains(&Some(self.cursor.line))
    }

    /// Whether the pending text is more than one record, and is bounded by a limit of the reader's own.
    pub fn has_own_limit(&self) -> bool {
        match &self.state {
            State::Holding(_) | State::Damaged(_) => true,
            State::Following(value) => self.cursor.at - self.start.at - value.len <= MAX_JUDGED_WHOLE,
            State::Streaming(document) => !document.is_partly_consumed && !document.walker.has_found_array(),
            State::Between | State::Whole | State::Skipping => false,
        }
    }

    /// Forgets what it has seen of the value that it is in the middle of, if that is to be a record, so that the text can
    /// be changed. Returns where the value starts.
    pub fn restart_value(&mut self) -> Option<usize> {
        match &mut self.state {
            State::Whole => self.checker.reset(),
            State::Streaming(document) => return document.walker.restart_item().then_some(self.cursor.at),
            _ => return None,
        }
        Some(self.start.at)
    }

    pub fn reset(&mut self) {
        (self.state, self.recovery) = (State::Between, Recovery::default());
        self.lines = LastLines::default();
    }

    /// Says where the next text starts, when none is held over.
    pub fn locate(&mut self, Origin { file, line }: Origin) {
        (self.file, self.cursor) = (file, Cursor { at: 0, line });
        if !matches!(self.state, State::Streaming(_)) {
            self.start = self.cursor;
        }
    }

    /// Where the text that is still pending began.
    pub fn origin(&self) -> Origin {
        self.origin_of(self.recovery.start().unwrap_or(self.start))
    }

    pub(super) fn origin_of(&self, cursor: Cursor) -> Origin {
        Origin { file: self.file, line: cursor.line }
    }

    /// Whether the value at `start` belongs to an RFC 7464 sequence.
    pub(super) fn follows_separator(&self) -> bool {
        self.lines.separator == Some(self.start.line)
    }
}
