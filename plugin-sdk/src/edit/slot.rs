use std::ops::Range;

use crate::span::Span;
use crate::{Buffer, Error, Json, Kind, Path, Place, Result, Segment, Value, json};

/// A record with one place left open. Filling it costs a copy and no scan, however often.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    head: Span<'a>,
    /// The first key that the record lacks on the way to the place, if it lacks any, as `,"key":`.
    label: Span<'a>,
    /// The keys after that one, each in an object of its own.
    new_objects: &'a [Segment],
    tail: Span<'a>,
}

impl<'a> Value<'a> {
    /// Opens the place where `part` is.
    ///
    /// # Panics
    /// If `part` was not found in this value.
    #[inline(always)]
    pub fn around(self, part: Value) -> Slot<'a> {
        Slot::over(self, self.0.range_of(part.0))
    }

    /// Where `part` lies in its text.
    ///
    /// # Panics
    /// If `part` was not found in this value.
    #[inline(always)]
    pub fn range_of(self, part: Value) -> Range<usize> {
        self.0.range_of(part.0)
    }

    /// The value with several of its parts replaced, each by what is paired with it.
    ///
    /// # Panics
    /// Unless they were found in this value, come in its order and do not overlap.
    #[inline(always)]
    pub fn replacing(self, parts: impl IntoIterator<Item = (Value<'a>, impl Json)>) -> impl Json {
        json::from_fn(
            #[inline(always)]
            move |out| {
                let mut copied = 0;
                for (part, new) in parts {
                    let place = self.range_of(part);
                    assert!(copied <= place.start, "the parts overlap or are out of order");
                    out.copy(self.0.slice(copied..place.start));
                    out.write(new);
                    copied = place.end;
                }
                out.copy(self.0.slice(copied..self.0.len()));
            },
        )
    }

    /// Opens the place at `path`. A key that exists keeps its position; a new one goes last, inside
    /// new objects where they are missing. Fails if something other than an object is in the way.
    #[inline(always)]
    pub fn slot(self, path: &'a Path) -> Result<Slot<'a>> {
        self.slot_at(self.locate([path])[0], path)
    }

    /// The same, given the `place` that [`locate`](Self::locate) found for `path`.
    #[inline(always)]
    pub fn slot_at(self, Place { reached, missing }: Place, path: &'a Path) -> Result<Slot<'a>> {
        if missing == 0 {
            return Ok(self.around(reached));
        }
        let new_keys = &path.segments()[path.segments().len() - missing..];
        if reached.kind() != Kind::Object || new_keys.iter().any(|segment| segment.key().is_none()) {
            return Err(blocked(path, reached, new_keys));
        }
        let brace = self.0.range_of(reached.0).end - 1;
        Ok(Slot {
            label: new_keys[0].label(!reached.is_empty()),
            new_objects: &new_keys[1..],
            ..Slot::over(self, brace..brace)
        })
    }
}

#[cold]
#[inline(never)]
fn blocked(path: &Path, parent: Value, new_keys: &[Segment]) -> Error {
    match new_keys.iter().find(|segment| segment.key().is_none()).and_then(Segment::index) {
        Some(index) => format!("cannot write `{path}`: there is no item [{index}] to write to").into(),
        None => format!("cannot write `{path}`: {} is in the way, where an object is needed", parent.kind()).into(),
    }
}

impl<'a> Slot<'a> {
    #[inline(always)]
    pub(crate) fn over(record: Value<'a>, place: Range<usize>) -> Self {
        let (head, tail) = (record.0.slice(0..place.start), record.0.slice(place.end..record.0.len()));
        Self { head, label: Span::default(), new_objects: &[], tail }
    }

    /// Whether the record has nothing at this place yet.
    pub fn is_new(&self) -> bool {
        self.label.len() > 0
    }

    /// The record with `value` in the open place.
    #[inline(always)]
    pub fn with(&self, value: impl Json) -> impl Json {
        Filled(self, value)
    }
}

impl Buffer {
    /// Adds a member to the object that was written last, which must lack it. `key` must not be an index.
    #[inline(always)]
    pub fn add_member(&mut self, key: &Segment, value: impl Json) {
        self.truncate(self.len() - 1);
        self.copy(key.label(self.bytes().last() != Some(&b'{')));
        self.write(value);
        self.push(b'}');
    }
}

struct Filled<'a, T>(&'a Slot<'a>, T);

impl<T: Json> Json for Filled<'_, T> {
    #[inline(always)]
    fn write_to(self, out: &mut Buffer) {
        let Self(slot, value) = self;
        out.copy(slot.head);
        if slot.label.len() > 0 {
            out.copy(slot.label);
        }
        if slot.new_objects.is_empty() {
            out.write(value);
        } else {
            open_objects(slot.new_objects, out);
            out.write(value);
            slot.new_objects.iter().for_each(|_| out.push(b'}'));
        }
        out.copy(slot.tail);
    }
}

#[inline(never)]
fn open_objects(keys: &[Segment], out: &mut Buffer) {
    for key in keys {
        out.push(b'{');
        out.copy(key.label(false));
    }
}
