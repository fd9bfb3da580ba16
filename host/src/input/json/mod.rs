//! Reads a sequence of JSON values: whole as records, or streamed item by item.

mod skipping;
mod streaming;
mod sweeping;

use bytesize::ByteSize;
use unspool_sdk::scan::{Checker, Verdict};
use unspool_sdk::{Buffer, json};

use super::chunker::End;
use super::cursor::Cursor;
use super::diagnosis::{self, Damage};
use super::recovery::Recovery;
use super::{Context, Intake};
use crate::batch::Origin;
use crate::failure::Payload;
use streaming::Document;

pub const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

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
    /// The line on which the last value ended. A bare scalar cannot share it.
    taken_line: Option<u64>,
    checker: Checker,
    document: Document,
    recovery: Recovery,
}

#[derive(Default)]
enum State {
    #[default]
    Between,
    /// Checking the value at `start` as a whole.
    Whole,
    /// It is valid and this long; looking at what follows it.
    Following(usize),
    /// Streaming the items of the document at `start`.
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

impl JsonReader {
    pub fn is_at_rest(&self) -> bool {
        matches!(self.state, State::Between) && self.taken_line != Some(self.cursor.line)
    }

    pub fn is_seeking_items(&self) -> bool {
        matches!(self.state, State::Streaming) && self.document.is_kept_while_seeking()
    }

    pub fn reset(&mut self) {
        (self.state, self.taken_line, self.recovery) = (State::Between, None, Recovery::default());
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
            State::Following(len) => self.settle(len, pass),
            State::Streaming => self.stream(pass),
            State::Damaged(damage) => self.report(damage, pass),
            State::Skipping => self.skip(pass),
        }
    }

    #[inline(always)]
    fn begin(&mut self, pass: &mut Pass) -> Option<()> {
        let first = self.cursor.skip_space(pass.text);
        self.start = self.cursor;
        let (first, rest, settings) = (first?, &pass.text[self.cursor.at..], pass.context.settings);
        // Files that were joined end to end each bring their own mark.
        if first == BYTE_ORDER_MARK[0] {
            if rest.starts_with(BYTE_ORDER_MARK) {
                self.cursor.at += BYTE_ORDER_MARK.len();
                return Some(());
            } else if BYTE_ORDER_MARK.starts_with(rest) && *pass.end != End::Finish {
                return None;
            }
        }
        self.checker.reset();
        let streams = if settings.items.is_some() {
            matches!(first, b'{' | b'[')
        } else {
            first == b'[' && !settings.keep_arrays
        };
        if first == b'[' && diagnosis::is_log_line(rest, *pass.end == End::More)? {
            self.state = State::Damaged(Damage::LogLine);
            return Some(());
        }
        if streams {
            (self.state, self.document) = (State::Streaming, Document::default());
            return Some(());
        }
        self.state = State::Whole;
        self.check_whole(pass)
    }

    #[inline(always)]
    fn check_whole(&mut self, pass: &mut Pass) -> Option<()> {
        let (text, is_all) = (&pass.text[self.start.at..], *pass.end == End::Finish);
        self.state = State::Damaged(match self.checker.check(text, is_all) {
            Verdict::Valid(len) => {
                self.cursor = self.start;
                self.cursor.pass_value(pass.text, len, &self.checker);
                self.state = State::Following(len);
                return self.settle(len, pass);
            }
            Verdict::Unfinished if !is_all => return None,
            Verdict::Unfinished => Damage::Syntax(text.len()),
            Verdict::Invalid(at) => Damage::Syntax(at),
            Verdict::TooDeep(at) => Damage::TooDeep(at),
        });
        Some(())
    }

    /// Decides on a valid value by what follows it: punctuation shows it to be part of something larger.
    #[inline(always)]
    fn settle(&mut self, len: usize, pass: &mut Pass) -> Option<()> {
        let text = &pass.text[self.start.at..];
        let (is_bare, is_suspect) = (!matches!(text[0], b'{' | b'['), self.recovery.start().is_some());
        let next = if is_suspect { self.cursor.skip_space(pass.text) } else { self.cursor.skip_blanks(pass.text) };
        if next.is_none() && (*pass.end == End::More || is_bare && *pass.end != End::Finish) {
            return None;
        }
        let is_part = matches!(next, Some(b',' | b':' | b']' | b'}'));
        if is_suspect {
            self.judge_suspect(is_part, pass);
        } else if is_part
            || is_bare && (next.is_some_and(|next| next != b'\n') || self.taken_line == Some(self.start.line))
        {
            self.state = State::Damaged(Damage::NotAlone(self.cursor.at - self.start.at));
        } else {
            let record = json::from_fn(|out| self.checker.copy_compact(text, len, out));
            match &pass.context.settings.items {
                None => pass.out.record(pass.context, record, &text[..len], self.origin_of(self.start)),
                Some(path) => {
                    let reason = format!("the document has no array at `{path}`");
                    pass.out.fail(
                        pass.context,
                        &reason,
                        Payload::Record(Buffer::default().load(record)),
                        self.origin_of(self.start),
                    );
                }
            }
            (self.state, self.taken_line) = (State::Between, Some(self.cursor.line));
            if next == Some(b'\n') {
                self.sweep_after(len, pass);
            }
        }
        Some(())
    }
}
