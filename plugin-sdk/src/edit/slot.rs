use std::ops::Range;

use crate::view::Span;
use crate::{Buffer, Error, Json, Kind, Path, Result, Segment, Value};

/// A record with one place left open. Filling it costs a copy and no scan, however often.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    head: Span<'a>,
    /// The keys that the record lacks on the way to the place.
    new_keys: &'a [Segment],
    needs_comma: bool,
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

    /// Opens the place at `path`. A key that exists keeps its position; a new one goes last, inside
    /// new objects where they are missing. Fails if something other than an object is in the way.
    #[inline]
    pub fn slot(self, path: &'a Path) -> Result<Slot<'a>> {
        let mut parent = self;
        for (depth, segment) in path.segments().iter().enumerate() {
            if let Some(child) = parent.child(segment) {
                parent = child;
                continue;
            }
            let new_keys = &path.segments()[depth..];
            if parent.kind() != Kind::Object || new_keys.iter().any(|segment| segment.key().is_none()) {
                return Err(blocked(path, parent, new_keys));
            }
            let brace = self.0.range_of(parent.0).end - 1;
            return Ok(Slot { new_keys, needs_comma: !parent.is_empty(), ..Slot::over(self, brace..brace) });
        }
        Ok(self.around(parent))
    }
}

#[cold]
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
        Self { head, new_keys: &[], needs_comma: false, tail }
    }

    /// Whether the record has nothing at this place yet.
    pub fn is_new(&self) -> bool {
        !self.new_keys.is_empty()
    }

    /// The record with `value` in the open place.
    #[inline(always)]
    pub fn with(&self, value: impl Json) -> impl Json {
        Filled(self, value)
    }
}

struct Filled<'a, T>(&'a Slot<'a>, T);

impl<T: Json> Json for Filled<'_, T> {
    #[inline(always)]
    fn write_to(self, out: &mut Buffer) {
        let Self(slot, value) = self;
        out.copy(slot.head);
        let Some((outermost, inner)) = slot.new_keys.split_first() else {
            out.write(value);
            return out.copy(slot.tail);
        };
        if slot.needs_comma {
            out.push(b',');
        }
        out.copy(outermost.label().unwrap_or_default());
        for key in inner {
            out.push(b'{');
            out.copy(key.label().unwrap_or_default());
        }
        out.write(value);
        inner.iter().for_each(|_| out.push(b'}'));
        out.copy(slot.tail);
    }
}
