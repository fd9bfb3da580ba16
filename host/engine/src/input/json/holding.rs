//! Holds back the items of a document until it has been judged whole, or has proved too long or too slow
//! to wait for. Their positions are kept, so that nothing is checked twice.

use std::ops::ControlFlow::{Break, Continue};

use unspool_sdk::json;
use unspool_sdk::scan::compact;

use super::reader::{JsonReader, MAX_JUDGED_WHOLE, Pass};
use super::state::{Following, HeldItem, Holding, Kept, Next, State, Streaming};
use crate::batch::Origin;
use crate::input::chunker::End;
use crate::input::diagnosis;
use crate::input::walker::Event;

impl JsonReader {
    pub(super) fn hold(&mut self, mut document: Box<Holding>, pass: &mut Pass) -> Next {
        let start = self.start;
        let text = &pass.text[..pass.text.len().min(start.at + MAX_JUDGED_WHOLE)];
        let event = loop {
            match document.walker.next(text, &mut self.cursor, pass.context.settings, &mut self.checker) {
                Event::Item { start: item, len } => document.items.push(HeldItem {
                    offset: (item.at - start.at) as u32,
                    lines: (item.line - start.line) as u32,
                    len: len as u32,
                    has_spaces: self.checker.has_spaces(),
                }),
                other => break other,
            }
        };
        match (event, pass.end) {
            (Event::Done, _) if document.walker.has_found_array() => Continue(State::Following(Following {
                len: self.cursor.at - start.at,
                items: Some(document),
                searched: 0,
            })),
            (Event::Repeated, _) => self.start_streaming(*document, pass),
            (Event::NeedsMore, _) if text.len() < pass.text.len() => self.start_streaming(*document, pass),
            (Event::NeedsMore, End::Pause | End::Broken(_))
                if !document.items.is_empty() && !diagnosis::may_be_log_line(&text[start.at..]) =>
            {
                self.start_streaming(*document, pass)
            }
            (Event::NeedsMore, End::More | End::Pause | End::Broken(_)) => Break(State::Holding(document)),
            // It is damaged, cut off or without the array, and will fail as any other value does.
            _ => self.start_whole(),
        }
    }

    fn start_streaming(&mut self, Holding { mut walker, mut items }: Holding, pass: &mut Pass) -> Next {
        self.fail_skipped(self.start.at, pass);
        let is_partly_consumed = !items.is_empty();
        let (first, mut kept) = (self.hand_on_held(&mut items, pass), Kept::Undecided);
        self.keep_for_items(first, &mut walker, &mut kept, false, pass);
        Continue(State::Streaming(Streaming { walker, is_partly_consumed, kept }.into()))
    }

    /// Returns where in the output they start.
    pub(super) fn hand_on_held(&self, items: &mut Vec<HeldItem>, pass: &mut Pass) -> usize {
        let first = pass.out.batch().len();
        pass.out.has_items = true;
        for item in items.drain(..) {
            if pass.out.has_stopped() {
                break;
            }
            let (text, len) = (&pass.text[self.start.at + item.offset as usize..], item.len as usize);
            let record =
                json::from_fn(|out| if item.has_spaces { compact(text, len, out) } else { out.extend(&text[..len]) });
            let origin = Origin { file: self.file, line: self.start.line + u64::from(item.lines) };
            pass.out.record(pass.context, record, &text[..len], origin);
        }
        first
    }
}
