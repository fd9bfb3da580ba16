//! Holds back the items of a document until it has been judged whole, or has proved too long or too slow
//! to wait for. Their positions are kept, so that nothing is checked twice.

use unspool_sdk::scan::compact;
use unspool_sdk::{Path, json};

use super::{JsonReader, Pass, REACH, State, Valid};
use crate::batch::Origin;
use crate::input::chunker::End;
use crate::input::diagnosis;
use crate::input::walker::Event;

/// A valid item, placed from the start of its document. No count passes [`REACH`].
pub struct HeldItem {
    offset: u32,
    lines: u32,
    len: u32,
    has_spaces: bool,
}

impl JsonReader {
    pub(super) fn hold(&mut self, pass: &mut Pass) -> Option<()> {
        let (start, document) = (self.start, &mut self.document);
        let path = pass.context.settings.items.as_ref().map_or(&[][..], Path::segments);
        let text = &pass.text[..pass.text.len().min(start.at + REACH)];
        let event = loop {
            match document.walker.next(text, &mut self.cursor, path, &mut self.checker) {
                Event::Item { start: item, len } => document.held.push(HeldItem {
                    offset: (item.at - start.at) as u32,
                    lines: (item.line - start.line) as u32,
                    len: len as u32,
                    has_spaces: self.checker.has_spaces(),
                }),
                other => break other,
            }
        };
        match (event, pass.end) {
            (Event::Done, _) if document.walker.has_found_array() => {
                self.state = State::Following(Valid { len: self.cursor.at - start.at, has_items: true });
            }
            (Event::Repeated, _) => self.start_streaming(pass),
            (Event::NeedsMore, _) if text.len() < pass.text.len() => self.start_streaming(pass),
            (Event::NeedsMore, End::More) => return None,
            (Event::NeedsMore, End::Pause | End::Broken(_)) => {
                if document.held.is_empty() || diagnosis::may_be_log_line(&text[start.at..]) {
                    return None;
                }
                self.start_streaming(pass);
            }
            // It is damaged, cut off or without the array, and will fail as any other value does.
            _ => self.start_whole(),
        }
        Some(())
    }

    fn start_streaming(&mut self, pass: &mut Pass) {
        self.fail_skipped(self.start.at, pass);
        self.hand_on_held(pass);
        self.state = State::Streaming;
    }

    pub(super) fn hand_on_held(&mut self, pass: &mut Pass) {
        for item in &self.document.held {
            if pass.out.has_stopped() {
                break;
            }
            let (text, len) = (&pass.text[self.start.at + item.offset as usize..], item.len as usize);
            let record =
                json::from_fn(|out| if item.has_spaces { compact(text, len, out) } else { out.extend(&text[..len]) });
            let origin = Origin { file: self.file, line: self.start.line + u64::from(item.lines) };
            pass.out.record(pass.context, record, &text[..len], origin);
        }
        self.document.is_released = !self.document.held.is_empty();
    }
}
