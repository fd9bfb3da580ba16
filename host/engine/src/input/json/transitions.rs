//! Drives the reader from state to state, and starts on each value.

use std::ops::ControlFlow::{Break, Continue};

use unspool_sdk::scan::Verdict;

use super::reader::{JsonReader, LastLines, Pass};
use super::state::{Following, Next, State};
use crate::input::chunker::End;
use crate::input::diagnosis::Damage;
use crate::input::marks::{BYTE_ORDER_MARK, SEPARATOR};
use crate::input::{Parsed, ReadContext};

impl JsonReader {
    /// Reads as far as `text` allows. Returns how much of it is done with; the rest must come again.
    pub fn read(&mut self, text: &[u8], end: &End, context: &ReadContext, out: &mut Parsed) -> usize {
        let (mut pass, mut state) = (Pass { text, end, context, out, utf8: (0, "") }, std::mem::take(&mut self.state));
        self.state = loop {
            match self.transition(state, &mut pass) {
                Continue(next) => state = next,
                Break(waiting) => break waiting,
            }
        };
        let done = self.recovery.start().unwrap_or(self.start).at;
        self.recovery.shift(done);
        self.start.at -= done;
        self.cursor.at -= done;
        done
    }

    #[inline(always)]
    fn transition(&mut self, state: State, pass: &mut Pass) -> Next {
        match state {
            _ if pass.out.has_stopped() => Break(state),
            State::Between => self.begin(pass),
            State::Whole => self.check_whole(pass),
            State::Holding(document) => self.hold(document, pass),
            State::Following(value) => self.judge_value(value, pass),
            State::Streaming(document) => self.stream(document, pass),
            State::Damaged(damage) => self.diagnose(damage, pass),
            State::Skipping => self.skip(pass),
        }
    }

    #[inline(always)]
    fn begin(&mut self, pass: &mut Pass) -> Next {
        let first = self.cursor.skip_space(pass.text);
        self.start = self.cursor;
        match first {
            None => return Break(State::Between),
            Some(SEPARATOR) => {
                self.lines = LastLines { separator: Some(self.cursor.line), ..LastLines::default() };
                self.cursor.at += 1;
            }
            // Files that were joined end to end each bring their own mark.
            Some(0xef) if pass.text[self.cursor.at..].starts_with(BYTE_ORDER_MARK) => {
                self.cursor.at += BYTE_ORDER_MARK.len()
            }
            Some(0xef) if pass.may_be_cut_mark(self.cursor.at) => return Break(State::Between),
            Some(_) => return self.start_value(pass),
        }
        Continue(State::Between)
    }

    #[inline(always)]
    pub(super) fn start_value(&mut self, pass: &mut Pass) -> Next {
        let settings = pass.context.settings;
        let has_items = match pass.text[self.start.at] {
            b'{' => settings.items.is_some(),
            b'[' => !settings.keep_arrays,
            _ => false,
        };
        if has_items {
            return Continue(State::Holding(self.spare.take().unwrap_or_default()));
        }
        self.checker.reset();
        self.check_whole(pass)
    }

    pub(super) fn start_whole(&mut self) -> Next {
        self.checker.reset();
        Continue(State::Whole)
    }

    #[inline(always)]
    fn check_whole(&mut self, pass: &mut Pass) -> Next {
        let (text, is_all) = (&pass.text[self.start.at..], *pass.end == End::Finish);
        Continue(State::Damaged(match self.checker.check(text, is_all) {
            Verdict::Valid(len) => {
                self.cursor = self.start;
                self.cursor.pass_value(pass.text, len, &self.checker);
                return self.judge_value(Following { len, items: None, searched: 0 }, pass);
            }
            Verdict::Unfinished if !is_all => return Break(State::Whole),
            Verdict::Unfinished => Damage::Syntax(text.len()),
            Verdict::Invalid(at) => Damage::Syntax(at),
            Verdict::TooDeep(at) => Damage::TooDeep(at),
        }))
    }
}
