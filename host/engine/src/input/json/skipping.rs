//! Sets damaged text aside, up to the place at which reading can go on.

use std::ops::ControlFlow::{Break, Continue};

use unspool_sdk::scan::is_space;

use super::reader::{JsonReader, KEPT_OF_DOCUMENT, Pass};
use super::state::{Next, State};
use crate::failure::OnError;
use crate::incident::Payload;
use crate::input::chunker::End;
use crate::input::cursor::Cursor;
use crate::input::diagnosis::{self, Damage};
use crate::input::recovery::Resumption;
use crate::reason::Reason;

impl JsonReader {
    pub(super) fn diagnose(&mut self, damage: Damage, pass: &mut Pass) -> Next {
        let Some(text) = diagnosis::evidence(&pass.text[self.start.at..], damage, *pass.end == End::Finish) else {
            return Break(State::Damaged(damage));
        };
        let reason = diagnosis::explain(text, damage, self.start.line);
        self.fail_skipped(self.start.at, pass);
        if pass.context.on_error == OnError::Stop {
            pass.out.fail(pass.context, &reason, Payload::Text(text), self.origin_of(self.start));
        }
        self.cursor = self.start;
        if let Damage::NotAlone(at) = damage {
            self.cursor.advance(pass.text, self.start.at + at);
        }
        self.recovery.begin(self.start, text, damage, reason, self.follows_separator());
        Continue(State::Skipping)
    }

    pub(super) fn skip(&mut self, pass: &mut Pass) -> Next {
        let most = pass.context.record_size.as_u64().min(KEPT_OF_DOCUMENT.as_u64()) as usize / 2;
        let resumption = self.recovery.find(pass.text, &mut self.cursor, most, *pass.end == End::Pause);
        self.start = self.cursor;
        match resumption {
            None if *pass.end != End::Finish => Break(State::Skipping),
            Some(Resumption::Later) => {
                let piece = self.recovery.split(pass.text, self.cursor);
                self.fail_text(piece, self.cursor.at, pass);
                Continue(State::Skipping)
            }
            None => {
                self.cursor.advance(pass.text, pass.text.len());
                Continue(self.resume(self.cursor, pass))
            }
            Some(Resumption::Fresh) => Continue(self.resume(self.start, pass)),
            Some(Resumption::Suspect) => self.start_value(pass),
            // However long it is, none of its items may be handed on before it is judged.
            Some(Resumption::Wanted) => self.start_whole(),
            Some(Resumption::Unclosed) => {
                self.fail_skipped(self.start.at, pass);
                self.recovery.begin_unclosed(self.start);
                Continue(State::Skipping)
            }
        }
    }

    /// A valid value belongs to the broken document before it if punctuation follows, on whichever line.
    /// `None` if more text is needed.
    pub(super) fn judge_suspect(&mut self, pass: &mut Pass) -> Option<State> {
        match self.cursor.skip_space(pass.text) {
            None if *pass.end == End::More => None,
            Some(b',' | b':' | b']' | b'}') => {
                self.recovery.absorb_suspect(&pass.text[..self.start.at]);
                // The line that follows may be the next to resume at, so its newline must be seen again.
                if pass.text[self.cursor.at - 1] == b'\n' {
                    self.cursor = Cursor { at: self.cursor.at - 1, line: self.cursor.line - 1 };
                }
                Some(State::Skipping)
            }
            _ => Some(self.resume(self.start, pass)),
        }
    }

    fn resume(&mut self, at: Cursor, pass: &mut Pass) -> State {
        self.fail_skipped(at.at, pass);
        (self.start, self.cursor) = (at, at);
        State::Between
    }

    /// Fails all the text that recovery has skipped, up to `end`, as one record.
    pub(super) fn fail_skipped(&mut self, end: usize, pass: &mut Pass) {
        let skipped = self.recovery.finish();
        self.fail_text(skipped, end, pass);
    }

    fn fail_text(&self, skipped: Option<(Cursor, Reason)>, end: usize, pass: &mut Pass) {
        let Some((mut start, reason)) = skipped else { return };
        if start.skip_space(&pass.text[..end]).is_some() {
            let text = &pass.text[start.at..end];
            let len = text.iter().rposition(|&byte| !is_space(byte)).map_or(0, |last| last + 1);
            pass.out.fail(pass.context, &reason, Payload::Text(&text[..len]), self.origin_of(start));
        }
    }
}
