//! Reads a sequence of JSON values: whole as records, or streamed item by item.

mod following;
mod holding;
mod skipping;
mod streaming;
mod sweeping;

use bytesize::ByteSize;
use unspool_sdk::scan::{Checker, Verdict};

use super::chunker::End;
use super::cursor::Cursor;
use super::diagnosis::Damage;
use super::recovery::Recovery;
use super::{Context, Intake};
use crate::batch::Origin;
use streaming::Document;

pub const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// The record separator, which RFC 7464 puts before each value of a sequence.
pub const SEPARATOR: u8 = 0x1e;

/// An array or `--items` document of up to this many bytes is judged whole before any item is handed on.
const REACH: usize = 1 << 20;

/// How much of a document is kept while `--items` looks for the array, so that a document without
/// one can become a dead letter.
const KEPT_OF_DOCUMENT: ByteSize = ByteSize::mib(16);

#[derive(Default)]
pub struct JsonReader {
    state: State,
    file: u32,
    /// The start of the value at hand; all before it is done with, unless recovery holds on to it.
    start: Cursor,
    cursor: Cursor,
    lines: LastLines,
    /// How much text behind the cursor is known not to end its line, while the end is awaited.
    searched: usize,
    checker: Checker,
    document: Document,
    recovery: Recovery,
}

/// The last line on which each of these was seen.
#[derive(Default)]
struct LastLines {
    /// The end of a value, with no separator since. A bare scalar cannot share that line.
    value: Option<u64>,
    separator: Option<u64>,
    /// An array with more values behind it, all of which have been checked.
    checked: Option<u64>,
}

/// The valid value at `start`.
#[derive(Clone, Copy)]
struct Valid {
    len: usize,
    /// Whether the records are its items, which are being held.
    has_items: bool,
}

#[derive(Default)]
enum State {
    #[default]
    Between,
    /// Checking the value at `start` as a whole.
    Whole,
    /// Walking the document at `start`, and holding back its items.
    Holding,
    /// Looking at what follows a valid value.
    Following(Valid),
    /// Handing on the items of the document at `start` as they come.
    Streaming,
    /// Waiting for enough text to say what is wrong.
    Damaged(Damage),
    /// Looking for a line to resume at.
    Skipping,
}

/// The text at hand, and all that is needed to act on it.
struct Pass<'a> {
    text: &'a [u8],
    end: &'a End,
    context: &'a Context<'a>,
    out: &'a mut Intake,
    /// A stretch of the text that is known to be UTF-8, and where it starts.
    utf8: (usize, &'a str),
}

impl Pass<'_> {
    /// Whether the text ends in what may be the start of a byte-order mark, at `at`.
    fn may_be_cut_mark(&self, at: usize) -> bool {
        BYTE_ORDER_MARK.starts_with(&self.text[at..]) && *self.end != End::Finish
    }
}

impl JsonReader {
    pub fn is_at_rest(&self) -> bool {
        matches!(self.state, State::Between)
            && ![self.lines.value, self.lines.separator].contains(&Some(self.cursor.line))
    }

    /// Whether the pending text is more than one record, and is bounded by a limit of the reader's own.
    pub fn has_own_limit(&self) -> bool {
        match self.state {
            State::Holding | State::Damaged(_) => true,
            State::Following(value) => self.cursor.at - self.start.at - value.len <= REACH,
            State::Streaming => self.document.is_kept_while_seeking(),
            State::Between | State::Whole | State::Skipping => false,
        }
    }

    pub fn reset(&mut self) {
        (self.state, self.recovery) = (State::Between, Recovery::default());
        (self.lines, self.searched) = (LastLines::default(), 0);
    }

    /// Says where the next text starts, when none is held over.
    pub fn locate(&mut self, Origin { file, line }: Origin) {
        (self.file, self.cursor) = (file, Cursor { at: 0, line });
        if !matches!(self.state, State::Streaming) {
            self.start = self.cursor;
        }
    }

    /// Where the text that is still pending began.
    pub fn origin(&self) -> Origin {
        self.origin_of(self.recovery.start().unwrap_or(self.start))
    }

    fn origin_of(&self, cursor: Cursor) -> Origin {
        Origin { file: self.file, line: cursor.line }
    }

    /// Whether the value at `start` belongs to an RFC 7464 sequence.
    fn follows_separator(&self) -> bool {
        self.lines.separator == Some(self.start.line)
    }

    /// Reads as far as `text` allows. Returns how much of it is done with; the rest must come again.
    pub fn read(&mut self, text: &[u8], end: &End, context: &Context, out: &mut Intake) -> usize {
        let mut pass = Pass { text, end, context, out, utf8: (0, "") };
        while !pass.out.has_stopped() && self.step(&mut pass).is_some() {}
        let done = self.recovery.start().unwrap_or(self.start).at;
        self.recovery.shift(done);
        self.start.at -= done;
        self.cursor.at -= done;
        done
    }

    /// Takes one step, or returns `None` if more text is needed.
    #[inline(always)]
    fn step(&mut self, pass: &mut Pass) -> Option<()> {
        match self.state {
            State::Between => self.begin(pass),
            State::Whole => self.check_whole(pass),
            State::Holding => self.hold(pass),
            State::Following(value) => self.settle(value, pass),
            State::Streaming => self.stream(pass),
            State::Damaged(damage) => self.report(damage, pass),
            State::Skipping => self.skip(pass),
        }
    }

    #[inline(always)]
    fn begin(&mut self, pass: &mut Pass) -> Option<()> {
        let first = self.cursor.skip_space(pass.text);
        self.start = self.cursor;
        match first? {
            SEPARATOR => {
                self.lines = LastLines { separator: Some(self.cursor.line), ..LastLines::default() };
                self.cursor.at += 1;
            }
            // Files that were joined end to end each bring their own mark.
            0xef if pass.text[self.cursor.at..].starts_with(BYTE_ORDER_MARK) => self.cursor.at += BYTE_ORDER_MARK.len(),
            0xef if pass.may_be_cut_mark(self.cursor.at) => return None,
            _ => return self.start_value(pass),
        }
        Some(())
    }

    #[inline(always)]
    fn start_value(&mut self, pass: &mut Pass) -> Option<()> {
        let settings = pass.context.settings;
        let has_items = match pass.text[self.start.at] {
            b'{' => settings.items.is_some(),
            b'[' => !settings.keep_arrays,
            _ => false,
        };
        if has_items {
            self.document.reset();
            self.state = State::Holding;
            return Some(());
        }
        self.start_whole();
        self.check_whole(pass)
    }

    #[inline(always)]
    fn start_whole(&mut self) {
        self.checker.reset();
        self.state = State::Whole;
    }

    #[inline(always)]
    fn check_whole(&mut self, pass: &mut Pass) -> Option<()> {
        let (text, is_all) = (&pass.text[self.start.at..], *pass.end == End::Finish);
        self.state = State::Damaged(match self.checker.check(text, is_all) {
            Verdict::Valid(len) => {
                self.cursor = self.start;
                self.cursor.pass_value(pass.text, len, &self.checker);
                let value = Valid { len, has_items: false };
                self.state = State::Following(value);
                return self.settle(value, pass);
            }
            Verdict::Unfinished if !is_all => return None,
            Verdict::Unfinished => Damage::Syntax(text.len()),
            Verdict::Invalid(at) => Damage::Syntax(at),
            Verdict::TooDeep(at) => Damage::TooDeep(at),
        });
        Some(())
    }
}
