//! Reads a sequence of JSON values: whole as records, or streamed item by item.

use bytesize::ByteSize;
use unspool_sdk::scan::{Checker, Verdict, is_space};
use unspool_sdk::{Buffer, Segment, json};

use super::chunker::End;
use super::cursor::Cursor;
use super::diagnosis::{self, Damage};
use super::recovery::{Recovery, Resumption};
use super::walker::{Event, Walker};
use super::{Context, Intake};
use crate::batch::Origin;
use crate::failure::{OnError, Payload};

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
    /// Streaming the items of the document at `start`, whose text is kept while it could still fail whole.
    Streaming { walker: Walker, is_kept: bool },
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
}

impl JsonReader {
    pub fn is_at_rest(&self) -> bool {
        matches!(self.state, State::Between) && self.taken_line != Some(self.cursor.line)
    }

    pub fn is_seeking_items(&self) -> bool {
        matches!(&self.state, State::Streaming { walker, is_kept: true } if !walker.has_found_array())
    }

    pub fn reset(&mut self) {
        (self.state, self.taken_line, self.recovery) = (State::Between, None, Recovery::default());
    }

    /// Says where the next text starts, when none is held over.
    pub fn locate(&mut self, Origin { file, line }: Origin) {
        (self.file, self.cursor) = (file, Cursor { at: 0, line });
        if !matches!(self.state, State::Streaming { .. }) {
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
        let mut pass = Pass { text, end, context, out };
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
            State::Streaming { .. } => self.stream(pass),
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
            self.state = State::Streaming { walker: Walker::default(), is_kept: true };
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
                if self.checker.has_spaces() {
                    self.cursor.advance(pass.text, self.start.at + len);
                }
                self.cursor.at = self.start.at + len;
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
        }
        Some(())
    }

    fn stream(&mut self, pass: &mut Pass) -> Option<()> {
        let State::Streaming { walker, is_kept } = &mut self.state else {
            unreachable!("the caller matched the state")
        };
        let items = pass.context.settings.items.as_ref();
        let path: &[Segment] = items.map_or(&[], |path| path.segments());
        let event = loop {
            match walker.next(pass.text, &mut self.cursor, path, &mut self.checker) {
                Event::Item { start, len } if !pass.out.has_stopped() => {
                    let (text, origin) = (&pass.text[start.at..], Origin { file: self.file, line: start.line });
                    let record = json::from_fn(|out| self.checker.copy_compact(text, len, out));
                    pass.out.record(pass.context, record, &text[..len], origin);
                    *is_kept = false;
                }
                Event::Item { .. } => return None,
                Event::NeedsMore if *pass.end == End::Finish => {
                    break Event::Damaged(Damage::Syntax(pass.text.len() - self.cursor.at));
                }
                other => break other,
            }
        };
        let is_large = (self.cursor.at - self.start.at) as u64 > KEPT_OF_DOCUMENT.as_u64();
        *is_kept &= !is_large && (!walker.has_found_array() || path.is_empty());
        // An array whose first item is nested too deep has streamed nothing, and can fail as one record.
        let can_fail_whole =
            *is_kept && (!walker.has_found_array() || matches!(event, Event::Damaged(Damage::TooDeep(_))));
        let (is_kept, is_in_item) = (*is_kept, walker.is_in_item());
        let lacks_array = !walker.has_found_array();
        if !is_kept {
            self.start.at = self.cursor.at;
        }
        let (reason, place) = match event {
            Event::NeedsMore | Event::Item { .. } => {
                if !is_kept && !lacks_array {
                    self.start = self.cursor;
                }
                return None;
            }
            Event::Done if !lacks_array => {
                (self.state, self.taken_line) = (State::Between, Some(self.cursor.line));
                return Some(());
            }
            Event::Done | Event::Damaged(_) if can_fail_whole => {
                self.checker.reset();
                self.state = State::Whole;
                return Some(());
            }
            Event::Done => {
                let path = items.map_or("", |path| path.as_str());
                (format!("the document has no array at `{path}`, and is too large to set aside"), self.start)
            }
            Event::Repeated => {
                ("a key on the way to the items comes twice, and the first one's were streamed".to_owned(), self.cursor)
            }
            Event::Damaged(damage) => {
                let text = &pass.text[self.cursor.at..];
                let cause = diagnosis::in_stream(text, damage, self.cursor.line);
                if !is_in_item {
                    self.cursor.advance(pass.text, pass.text.len().min(self.cursor.at + damage.offset()));
                }
                (format!("{cause}; a streamed array cannot be resumed"), self.cursor)
            }
        };
        pass.out.abort(pass.context, &reason, self.origin_of(place));
        None
    }

    fn report(&mut self, damage: Damage, pass: &mut Pass) -> Option<()> {
        let text = diagnosis::evidence(&pass.text[self.start.at..], damage, *pass.end == End::Finish)?;
        let reason = diagnosis::explain(text, damage, self.start.line);
        self.fail_skipped(self.start.at, pass);
        if pass.context.on_error == OnError::Stop {
            pass.out.fail(pass.context, &reason, Payload::Text(text), self.origin_of(self.start));
        }
        self.cursor = self.start;
        if let Damage::NotAlone(at) = damage {
            self.cursor.advance(pass.text, self.start.at + at);
        }
        self.recovery.begin(self.start, text, damage, reason);
        self.state = State::Skipping;
        Some(())
    }

    fn skip(&mut self, pass: &mut Pass) -> Option<()> {
        let most = pass.context.record_size.as_u64().min(KEPT_OF_DOCUMENT.as_u64()) as usize / 2;
        let resumption = self.recovery.find(pass.text, &mut self.cursor, most, *pass.end == End::Pause);
        self.start = self.cursor;
        match resumption {
            None if *pass.end != End::Finish => return None,
            Some(Resumption::Later) => {
                let piece = self.recovery.split(pass.text, self.cursor);
                self.fail_text(piece, self.cursor.at, pass);
            }
            None => {
                self.cursor.advance(pass.text, pass.text.len());
                self.resume(self.cursor, pass);
            }
            Some(Resumption::Fresh) => self.resume(self.start, pass),
            Some(Resumption::Suspect) => {
                self.checker.reset();
                self.state = State::Whole;
            }
            Some(Resumption::Unclosed) => {
                self.fail_skipped(self.start.at, pass);
                self.recovery.begin_unclosed(self.start);
            }
        }
        Some(())
    }

    fn judge_suspect(&mut self, is_part: bool, pass: &mut Pass) {
        if self.recovery.claims(&pass.text[..self.start.at], is_part) {
            self.state = State::Skipping;
            // The line that follows may be the next to resume at, so its newline must be seen again.
            if pass.text[self.cursor.at - 1] == b'\n' {
                self.cursor = Cursor { at: self.cursor.at - 1, line: self.cursor.line - 1 };
            }
        } else {
            self.resume(self.start, pass);
        }
    }

    fn resume(&mut self, at: Cursor, pass: &mut Pass) {
        self.fail_skipped(at.at, pass);
        (self.state, self.start, self.cursor) = (State::Between, at, at);
    }

    /// Fails all the text that recovery has skipped, up to `end`, as one record.
    fn fail_skipped(&mut self, end: usize, pass: &mut Pass) {
        let skipped = self.recovery.finish();
        self.fail_text(skipped, end, pass);
    }

    fn fail_text(&self, skipped: Option<(Cursor, String)>, end: usize, pass: &mut Pass) {
        let Some((mut start, reason)) = skipped else { return };
        if start.skip_space(&pass.text[..end]).is_some() {
            let text = &pass.text[start.at..end];
            let len = text.iter().rposition(|&byte| !is_space(byte)).map_or(0, |last| last + 1);
            pass.out.fail(pass.context, &reason, Payload::Text(&text[..len]), self.origin_of(start));
        }
    }
}
