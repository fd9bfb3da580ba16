use schemars::JsonSchema;
use serde::Deserialize;

use crate::span::Span;
use crate::{Buffer, Path, Pattern, Place, Result, Selection, Slot, Value};

/// Past this many bytes, copying a record around a value costs less than scanning the value.
const LONG_VALUE: usize = 128;

/// Which of a record's other fields go with each piece of it.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected true, false or a list of paths")]
pub enum Keep {
    /// All, or none.
    Every(bool),
    /// Every match of these.
    #[schemars(extend("x-keeps" = true))]
    Only(Vec<Pattern>),
}

/// The shape of the records made from one field of a parent: what surrounds each piece, and where
/// the piece goes.
pub struct Fanout {
    field: Path,
    into: Path,
    in_place: bool,
    /// What is kept of the parent; `None` for all of it, which needs no copy.
    selection: Option<Selection>,
    /// Nothing of the parent can show in the result, so it need not be scanned.
    from_scratch: bool,
    /// The selection is all but the field.
    keeps_the_rest: bool,
    selected: Buffer,
    /// Whether the field's own value is left out of the parent.
    drops_value: bool,
    /// The record with null for a long value, which the selection would only scan past.
    shortened: Buffer,
    /// Where each item of the last array found ends, if the search came by them.
    item_ends: Vec<u32>,
}

/// What a [`Fanout`] found in one record.
pub struct Found<'a> {
    /// What the record has at the field.
    pub value: Option<Value<'a>>,
    /// The record.
    pub record: Value<'a>,
    /// Where pieces go, if the whole record is kept.
    into: Place<'a>,
    has_item_ends: bool,
}

impl Fanout {
    /// Pieces of `field` go `into` a copy of the parent's kept fields, of which `field` may be one.
    pub fn beside(field: &Path, into: &Path, keep: &Keep) -> Self {
        Self::new(field, into, keep, false)
    }

    /// The same, but `field` itself is never copied.
    pub fn instead_of(field: &Path, into: &Path, keep: &Keep) -> Self {
        Self::new(field, into, keep, true)
    }

    fn new(field: &Path, into: &Path, keep: &Keep, removes_field: bool) -> Self {
        let in_place = field == into && !into.is_root();
        let kept = match keep {
            Keep::Every(true) => (removes_field && !in_place).then(Selection::all),
            Keep::Every(false) => Some(Selection::only(&[])),
            Keep::Only(patterns) => Some(Selection::only_matches(patterns)),
        };
        let selection = kept.map(|kept| match (in_place, removes_field) {
            (true, _) => kept.opening(field),
            (false, true) => kept.without(field),
            (false, false) => kept,
        });
        let passes_arrays = in_place && field.segments().iter().any(|segment| segment.index().is_some());
        let from_scratch = matches!(keep, Keep::Every(false)) && !passes_arrays;
        Self {
            field: field.clone(),
            into: into.clone(),
            in_place,
            selection,
            from_scratch,
            keeps_the_rest: matches!(keep, Keep::Every(true)) && !in_place,
            selected: Buffer::default(),
            drops_value: in_place || removes_field,
            shortened: Buffer::default(),
            item_ends: Vec::new(),
        }
    }

    /// Looks for the field in `record`.
    #[inline(always)]
    pub fn find<'a>(&self, record: Value<'a>) -> Found<'a> {
        let [field, into] = if self.selection.is_none() && !self.in_place {
            record.locate([&self.field, &self.into])
        } else {
            [record.locate([&self.field])[0]; 2]
        };
        Found { value: field.value(), record, into, has_item_ends: false }
    }

    /// The same, and quicker if the field is an array whose [`items`](Self::items) are wanted.
    #[inline(always)]
    pub fn find_array<'a>(&mut self, record: Value<'a>) -> Found<'a> {
        self.item_ends.clear();
        let Some(array) = record.sweep_to_array(&self.field, &mut self.item_ends) else { return self.find(record) };
        let needs_into = self.selection.is_none() && !self.in_place;
        let into = if needs_into { record.locate([&self.into])[0] } else { Place { reached: array, missing: 0 } };
        Found { value: Some(array), record, into, has_item_ends: true }
    }

    /// The place for each piece.
    #[inline(always)]
    pub fn slot<'a>(&'a mut self, found: &Found<'a>) -> Result<Slot<'a>> {
        self.slot_and_ends(found).map(|(slot, _)| slot)
    }

    /// The place for each piece, and the items of the array last found. Any other value has none.
    #[inline(always)]
    pub fn items<'a>(&'a mut self, found: &Found<'a>) -> Result<(Slot<'a>, impl Iterator<Item = Value<'a>>)> {
        let array = self.array_with_ends(found);
        let (slot, ends) = self.slot_and_ends(found)?;
        Ok((slot, split(array, ends)))
    }

    /// The [`parent`](Self::parent), and those items.
    #[inline(always)]
    pub fn parent_and_items<'a>(&'a mut self, found: &Found<'a>) -> (Value<'a>, impl Iterator<Item = Value<'a>>) {
        let array = self.array_with_ends(found);
        let (parent, ends) = self.parent_and_ends(found);
        (parent, split(array, ends))
    }

    #[inline(always)]
    fn array_with_ends<'a>(&mut self, found: &Found<'a>) -> Value<'a> {
        let array = found.value.unwrap_or(Value::null());
        if !found.has_item_ends || array.is_empty() {
            self.find_item_ends(array);
        }
        array
    }

    #[inline(never)]
    fn find_item_ends(&mut self, array: Value) {
        self.item_ends.clear();
        self.item_ends.extend(array.items().map(|item| array.0.range_of(item.0).end as u32));
    }

    #[inline(always)]
    fn slot_and_ends<'a>(&'a mut self, found: &Found<'a>) -> Result<(Slot<'a>, &'a [u32])> {
        let slot = match &mut self.selection {
            None => found.record.slot_at(found.into, &self.into)?,
            Some(_) if self.from_scratch => {
                let empty = Value::empty_object();
                empty.slot_at(Place { reached: empty, missing: self.into.segments().len() }, &self.into)?
            }
            Some(selection) => {
                let (record, value) = found.shortened(self.drops_value, &mut self.shortened);
                selection.slot(record, value, &self.into, &mut self.selected)?
            }
        };
        Ok((slot, &self.item_ends))
    }

    /// The kept fields alone, to [`Merge`](crate::Merge) pieces with when `into` is `.`.
    pub fn parent<'a>(&'a mut self, found: &Found<'a>) -> Value<'a> {
        self.parent_and_ends(found).0
    }

    fn parent_and_ends<'a>(&'a mut self, found: &Found<'a>) -> (Value<'a>, &'a [u32]) {
        let parent = match &mut self.selection {
            None => found.record,
            Some(_) if self.from_scratch => Value::empty_object(),
            Some(_) if let Some([head, tail]) = found.around_member(&self.field).filter(|_| self.keeps_the_rest) => {
                self.selected.clear();
                self.selected.copy(head);
                self.selected.copy(tail);
                self.selected.close(b'}');
                self.selected.value()
            }
            Some(selection) => {
                self.selected.load(selection.of(found.shortened(self.drops_value, &mut self.shortened).0))
            }
        };
        (parent, &self.item_ends)
    }
}

impl<'a> Found<'a> {
    /// The record before the field, and after it up to the closing brace, if that is sure to be its only such key.
    #[inline(always)]
    fn around_member(&self, field: &Path) -> Option<[Span<'a>; 2]> {
        let ([key], true) = (field.segments(), self.has_item_ends) else { return None };
        let (record, place) = (self.record.0, self.record.range_of(self.value?));
        let head = record.slice(0..place.start - key.plain_label()?.len());
        // The search for an array passes over an earlier duplicate that has escapes.
        (!head.bytes().contains(&b'\\'))
            .then(|| [head, record.slice((place.end + 1).min(record.len() - 1)..record.len() - 1)])
    }

    /// The record and the value, but with null for a long value if that `is_dropped`.
    #[inline(always)]
    fn shortened(&self, is_dropped: bool, buffer: &'a mut Buffer) -> (Value<'a>, Option<Value<'a>>) {
        match self.value.filter(|value| is_dropped && value.0.len() > LONG_VALUE) {
            Some(long) => with_null_for(long, self.record, buffer),
            None => (self.record, self.value),
        }
    }
}

/// `record` with null in the place of `value`, and that null.
fn with_null_for<'a>(value: Value, record: Value, buffer: &'a mut Buffer) -> (Value<'a>, Option<Value<'a>>) {
    let (start, null) = (record.range_of(value).start, Value::null());
    let shortened = buffer.load(record.around(value).with(null));
    (shortened, Some(Value(shortened.0.slice(start..start + null.0.len()))))
}

#[inline(always)]
fn split<'a>(array: Value<'a>, ends: &'a [u32]) -> impl Iterator<Item = Value<'a>> {
    let mut start = 1;
    ends.iter().map(move |&end| Value(array.0.slice(std::mem::replace(&mut start, end as usize + 1)..end as usize)))
}
