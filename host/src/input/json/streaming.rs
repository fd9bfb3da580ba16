//! Hands on the items of an array as they arrive, and decides what a document that goes wrong midway comes to.

use unspool_sdk::{Segment, json};

use super::{JsonReader, KEPT_OF_DOCUMENT, Pass, State};
use crate::batch::Origin;
use crate::input::chunker::End;
use crate::input::diagnosis::{self, Damage};
use crate::input::walker::Event;

impl JsonReader {
    pub(super) fn stream(&mut self, pass: &mut Pass) -> Option<()> {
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
}
