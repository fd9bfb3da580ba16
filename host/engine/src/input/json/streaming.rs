//! Hands on the items of an array as they arrive, and decides what a document that goes wrong midway comes to.

use std::ops::ControlFlow::{Break, Continue};

use unspool_sdk::{Path, json};

use super::reader::{JsonReader, KEPT_OF_DOCUMENT, Pass};
use super::state::{Next, State, Streaming};
use crate::input::chunker::End;
use crate::input::cursor::Cursor;
use crate::input::diagnosis::{self, Damage};
use crate::input::walker::{Event, Walker};
use crate::reason::Reason;

impl JsonReader {
    pub(super) fn stream(&mut self, mut document: Box<Streaming>, pass: &mut Pass) -> Next {
        let items = pass.context.settings.items.as_ref();
        let (first, event) = (pass.out.batch().len(), self.hand_on_items(&mut document, pass));
        self.keep_for_items(first, &mut document.walker, &mut document.kept, matches!(event, Some(Event::Done)), pass);
        let Some(event) = event.filter(|_| !pass.out.has_stopped()) else {
            return Break(State::Streaming(document));
        };
        self.release_text(&mut document, items);
        let (reason, place) = match event {
            Event::NeedsMore | Event::Item { .. } => return Break(State::Streaming(document)),
            Event::Done if document.walker.has_found_array() => {
                self.lines.value = Some(self.cursor.line);
                return Continue(State::Between);
            }
            Event::Done | Event::Damaged(_) if !document.is_partly_consumed => return self.start_whole(),
            Event::Done => {
                let path = items.map_or("", Path::as_str);
                (
                    Reason::new(format!("the document has no array at `{path}`, and is too large to set aside")),
                    self.start,
                )
            }
            Event::Repeated => (
                Reason::new(
                    "a key on the way to the items or to a kept field comes twice, and items were streamed with the first",
                ),
                self.cursor,
            ),
            Event::Damaged(damage) => self.explain(damage, &document.walker, pass.text),
        };
        pass.out.abort(pass.context, &reason, self.origin_of(place));
        Break(State::Streaming(document))
    }

    /// Returns the event that ends the items at hand, unless one of them has stopped the run.
    fn hand_on_items(&mut self, document: &mut Streaming, pass: &mut Pass) -> Option<Event> {
        while !pass.out.has_stopped() {
            match document.walker.next(pass.text, &mut self.cursor, pass.context.settings, &mut self.checker) {
                Event::Item { start, len } => {
                    let text = &pass.text[start.at..];
                    let record = json::from_fn(|out| self.checker.copy_compact(text, len, out));
                    pass.out.record(pass.context, record, &text[..len], self.origin_of(start));
                    document.is_partly_consumed = true;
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
    fn release_text(&mut self, document: &mut Streaming, items: Option<&Path>) {
        let has_array = document.walker.has_found_array();
        let is_large = (self.cursor.at - self.start.at) as u64 > KEPT_OF_DOCUMENT.as_u64();
        document.is_partly_consumed |= is_large || has_array && items.is_some_and(|path| !path.is_root());
        if document.is_partly_consumed {
            // Until the array is found, a failure is the whole document's, and names its first line.
            self.start = if has_array { self.cursor } else { Cursor { at: self.cursor.at, ..self.start } };
        }
    }

    fn explain(&self, damage: Damage, walker: &Walker, text: &[u8]) -> (Reason, Cursor) {
        let mut place = self.cursor;
        let cause = diagnosis::in_stream(&text[place.at..], damage, place.line);
        if !walker.is_in_item() {
            place.advance(text, text.len().min(place.at + damage.offset()));
        }
        (cause.with_note("a streamed array cannot be resumed"), place)
    }
}
