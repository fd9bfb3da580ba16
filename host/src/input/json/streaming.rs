//! Hands on the items of an array as they arrive, and decides what a document that goes wrong midway comes to.

use unspool_sdk::{Path, json};

use super::holding::HeldItem;
use super::{JsonReader, KEPT_OF_DOCUMENT, Pass, State};
use crate::input::chunker::End;
use crate::input::cursor::Cursor;
use crate::input::diagnosis::{self, Damage};
use crate::input::walker::{Event, Walker};

/// The document whose items are the records.
#[derive(Default)]
pub struct Document {
    pub walker: Walker,
    pub held: Vec<HeldItem>,
    /// Whether an item or its text has been let go, so that it can no longer fail as one record.
    pub is_released: bool,
}

impl Document {
    pub fn reset(&mut self) {
        self.walker.reset();
        self.held.clear();
        self.is_released = false;
    }

    pub fn is_kept_while_seeking(&self) -> bool {
        !self.is_released && !self.walker.has_found_array()
    }
}

impl JsonReader {
    pub(super) fn stream(&mut self, pass: &mut Pass) -> Option<()> {
        let items = pass.context.settings.items.as_ref();
        let event = self.hand_on_items(items, pass)?;
        self.release_text(items);
        let (reason, place) = match event {
            Event::NeedsMore | Event::Item { .. } => return None,
            Event::Done if self.document.walker.has_found_array() => {
                (self.state, self.lines.value) = (State::Between, Some(self.cursor.line));
                return Some(());
            }
            Event::Done | Event::Damaged(_) if !self.document.is_released => {
                self.start_whole();
                return Some(());
            }
            Event::Done => {
                let path = items.map_or("", Path::as_str);
                (format!("the document has no array at `{path}`, and is too large to set aside"), self.start)
            }
            Event::Repeated => {
                ("a key on the way to the items comes twice, and the first one's were streamed".to_owned(), self.cursor)
            }
            Event::Damaged(damage) => self.explain(damage, pass.text),
        };
        pass.out.abort(pass.context, &reason, self.origin_of(place));
        None
    }

    /// Returns the event that ends the items at hand, unless one of them has stopped the run.
    fn hand_on_items(&mut self, items: Option<&Path>, pass: &mut Pass) -> Option<Event> {
        let path = items.map_or(&[][..], Path::segments);
        while !pass.out.has_stopped() {
            match self.document.walker.next(pass.text, &mut self.cursor, path, &mut self.checker) {
                Event::Item { start, len } => {
                    let text = &pass.text[start.at..];
                    let record = json::from_fn(|out| self.checker.copy_compact(text, len, out));
                    pass.out.record(pass.context, record, &text[..len], self.origin_of(start));
                    self.document.is_released = true;
                }
                Event::NeedsMore if *pass.end == End::Finish => {
                    return Some(Event::Damaged(Damage::Syntax(pass.text.len() - self.cursor.at)));
                }
                other => return Some(other),
            }
        }
        None
    }

    /// Lets go of the text before the cursor once there is too much of it, or a path has led to its array.
    fn release_text(&mut self, items: Option<&Path>) {
        let has_array = self.document.walker.has_found_array();
        let is_large = (self.cursor.at - self.start.at) as u64 > KEPT_OF_DOCUMENT.as_u64();
        self.document.is_released |= is_large || has_array && items.is_some_and(|path| !path.is_root());
        if self.document.is_released {
            // Until the array is found, a failure is the whole document's, and names its first line.
            self.start = if has_array { self.cursor } else { Cursor { at: self.cursor.at, ..self.start } };
        }
    }

    fn explain(&self, damage: Damage, text: &[u8]) -> (String, Cursor) {
        let mut place = self.cursor;
        let cause = diagnosis::in_stream(&text[place.at..], damage, place.line);
        if !self.document.walker.is_in_item() {
            place.advance(text, text.len().min(place.at + damage.offset()));
        }
        (format!("{cause}; a streamed array cannot be resumed"), place)
    }
}
