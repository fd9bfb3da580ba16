//! Decides whether a valid value is a record, by what follows it. Punctuation shows it to be a piece of
//! something larger, and other text to be the start of a line of text.

use std::ops::ControlFlow::{Break, Continue};

use unspool_sdk::scan::{Checker, Verdict};
use unspool_sdk::{Buffer, json};

use super::reader::{JsonReader, MAX_JUDGED_WHOLE, Pass};
use super::state::{Following, Holding, Kept, Next, State};
use crate::incident::Payload;
use crate::input::chunker::End;
use crate::input::diagnosis::{self, Damage};
use crate::input::marks::{BYTE_ORDER_MARK, SEPARATOR};
use crate::input::walker::Walker;
use crate::reason::Reason;

impl JsonReader {
    #[inline(always)]
    pub(super) fn judge_value(&mut self, mut value: Following, pass: &mut Pass) -> Next {
        if self.recovery.start().is_some() {
            return self.judge_suspect(pass).map_or(Break(State::Following(value)), Continue);
        }
        let next = self.cursor.skip_blanks(pass.text);
        let verdict = match (pass.text[self.start.at], next) {
            (b'{' | b'[', Some(b'\n' | SEPARATOR)) | (b'{', Some(b'{' | b'[')) => Some(Ok(())),
            (b'{' | b'[', _) => self.judge_container(next, &mut value.searched, pass),
            _ => self.judge_scalar(value.len, next, pass),
        };
        match verdict {
            None => return Break(State::Following(value)),
            Some(Err(damage)) => return Continue(State::Damaged(damage)),
            Some(Ok(())) => self.accept(value.len, value.items, pass),
        }
        self.lines.value = Some(self.cursor.line);
        if next == Some(b'\n') {
            self.sweep_after(value.len, pass);
        }
        Continue(State::Between)
    }

    #[inline(always)]
    fn accept(&mut self, len: usize, items: Option<Box<Holding>>, pass: &mut Pass) {
        if let Some(mut document) = items {
            let first = self.hand_on_held(&mut document.items, pass);
            self.keep_for_items(first, &mut document.walker, &mut Kept::Undecided, true, pass);
            document.walker = Walker::default();
            return self.spare = Some(document);
        }
        let (text, origin) = (&pass.text[self.start.at..], self.origin_of(self.start));
        let record = json::from_fn(|out| self.checker.copy_compact(text, len, out));
        match &pass.context.settings.items {
            None => pass.out.record(pass.context, record, &text[..len], origin),
            Some(path) => {
                let reason = Reason::new(format!("the document has no array at `{path}`"));
                pass.out.fail(pass.context, &reason, Payload::Record(Buffer::default().load(record)), origin);
            }
        }
    }

    /// A scalar must be alone on its line, or between separators. `None`, here and below, means that more text is needed.
    fn judge_scalar(&self, len: usize, next: Option<u8>, pass: &Pass) -> Option<Result<(), Damage>> {
        let ends_in_digit = pass.text[self.cursor.at - 1].is_ascii_digit();
        Some(match next {
            None if *pass.end != End::Finish => return None,
            _ if self.lines.value == Some(self.start.line) => Err(self.not_alone()),
            // In a sequence, only whitespace behind a number shows that it is complete.
            Some(SEPARATOR) if ends_in_digit => Err(Damage::CutNumber(len)),
            None if ends_in_digit && self.follows_separator() => Err(Damage::CutNumber(len)),
            None | Some(b'\n' | SEPARATOR) => Ok(()),
            Some(_) => Err(self.not_alone()),
        })
    }

    /// An object or array may share its line with others of those two kinds.
    fn judge_container(&mut self, next: Option<u8>, searched: &mut usize, pass: &Pass) -> Option<Result<(), Damage>> {
        let rest = &pass.text[self.cursor.at..];
        let is_sound = match next {
            Some(b'{' | b'[') => self.is_rest_of_line_json(searched, pass)?,
            _ if rest.starts_with(BYTE_ORDER_MARK) => true,
            None if self.must_wait(pass) => return None,
            Some(_) if pass.may_be_cut_mark(self.cursor.at) => return None,
            _ => next.is_none(),
        };
        Some(if is_sound { Ok(()) } else { Err(self.not_alone()) })
    }

    /// Tells `[1][2] {"v":3}` from `[1234] [INFO] started`. A line is checked once, up to [`MAX_JUDGED_WHOLE`].
    fn is_rest_of_line_json(&mut self, searched: &mut usize, pass: &Pass) -> Option<bool> {
        if self.start.line != self.cursor.line || self.lines.checked == Some(self.cursor.line) {
            return Some(true);
        }
        let rest = &pass.text[self.cursor.at..];
        let (near, is_long) = (&rest[..rest.len().min(MAX_JUDGED_WHOLE)], rest.len() > MAX_JUDGED_WHOLE);
        let line = match memchr::memchr2(b'\n', SEPARATOR, &near[*searched..]) {
            Some(found) => &near[..=*searched + found],
            None if !is_long && self.must_wait(pass) => {
                *searched = near.len();
                return None;
            }
            None => near,
        };
        self.lines.checked = Some(self.cursor.line);
        Some(holds_only_containers(line, *pass.end == End::Finish && !is_long))
    }

    /// Whether the rest of the value's line is worth waiting for. After a pause it seldom is.
    fn must_wait(&self, pass: &Pass) -> bool {
        match pass.end {
            End::More => true,
            End::Pause | End::Broken(_) => diagnosis::may_be_log_line(&pass.text[self.start.at..]),
            End::Finish => false,
        }
    }

    fn not_alone(&self) -> Damage {
        Damage::NotAlone(self.cursor.at - self.start.at)
    }
}

/// Whether `line` is valid objects and arrays, the last of which may go on beyond it.
fn holds_only_containers(mut line: &[u8], is_all: bool) -> bool {
    let mut checker = Checker::default();
    while let [b'{' | b'[', ..] = line {
        checker.reset();
        match checker.check(line, is_all) {
            Verdict::Valid(len) => line = line[len..].trim_ascii_start(),
            // Depth is counted from each record, which may be an item.
            Verdict::Unfinished | Verdict::TooDeep(_) => return true,
            Verdict::Invalid(_) => return false,
        }
    }
    line == [SEPARATOR] || line.iter().zip(BYTE_ORDER_MARK).all(|(byte, mark)| byte == mark)
}
