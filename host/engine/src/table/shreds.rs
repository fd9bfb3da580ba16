//! The values at one path, kept so that they can be given any type later, or be JSON text again.

use serde::{Deserialize, Serialize};
use unspool_sdk::scan::Cursor;
use unspool_sdk::{Kind, Value};

use super::cells::CellCounts;
use super::memory::Memory;
use super::numbers::NumberRange;
use super::runs::Runs;
use super::strings::Strings;
use super::types::table_shape;
use crate::shape::{Collector, Detail, Place, Shape};

/// What a value is, and so which of the lists in [`Shreds`] have the rest of it.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Form {
    #[default]
    Absent,
    Null,
    False,
    True,
    /// In `integers`.
    Integer,
    /// In `strings`.
    Plain,
    /// In `strings`, and in `spellings`.
    Escaped,
    /// Any other number, or a container that lies too deep: in `spellings`.
    Spelt,
    /// In `lengths`, and in the field of its items.
    Array,
    /// In the fields of its keys.
    Object,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Tag {
    pub form: Form,
    /// How many members come before it in its object.
    pub rank: u16,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Shreds {
    /// One for each item. For a key, one for each object at the parent's path, up to the last that has the key.
    pub tags: Runs<Tag>,
    pub integers: Vec<i64>,
    /// Without quotes and escapes.
    pub strings: Strings,
    /// As JSON.
    pub spellings: Strings,
    pub lengths: Vec<u32>,
    /// The furthest of `integers` from zero.
    largest: u64,
    /// Of the numbers in `spellings`.
    spelt_range: NumberRange,
    /// How many of `strings` have U+FFFD for half a surrogate pair.
    pub lone_surrogates: u64,
}

/// Its keys count as held, and not as used.
pub fn memory_of(shape: &Shape<Shreds>) -> Memory {
    shape.root.sum(&Shreds::memory) + Memory { used: 0, held: shape.size() }
}

/// Empties `shape`. It keeps its keys and its memory if that is no more than `max_bytes`, since growing each list anew
/// costs as much as filling it.
pub fn clear_within(shape: &mut Shape<Shreds>, max_bytes: usize) {
    if memory_of(shape).held <= max_bytes {
        shape.clear(Shreds::clear);
    } else {
        *shape = table_shape();
    }
}

impl Shreds {
    /// Whether each tag has a value other than null, and then no end of absent ones.
    pub fn presence(&self) -> impl Iterator<Item = (bool, usize)> {
        let runs = self.tags.iter().map(|(tag, count)| (!matches!(tag.form, Form::Absent | Form::Null), count));
        runs.chain([(false, usize::MAX)])
    }

    /// The form of each value other than null.
    pub fn forms(&self) -> impl Iterator<Item = Form> {
        let runs = self.tags.iter().filter(|(tag, _)| !matches!(tag.form, Form::Absent | Form::Null));
        runs.flat_map(|(tag, count)| std::iter::repeat_n(tag.form, count))
    }

    /// Fills `integers` again from all the `numbers`, some of which may have been spelt otherwise.
    pub fn restore_integers(&mut self, numbers: Vec<i64>) {
        let plain = numbers.into_iter().zip(self.forms()).filter(|&(_, form)| form == Form::Integer);
        self.integers = plain.map(|(integer, _)| integer).collect();
    }

    pub fn range(&self) -> NumberRange {
        let mut range = self.spelt_range;
        range.see_integers(&self.integers, self.largest);
        range
    }

    pub fn memory(&self) -> Memory {
        let numbers = Memory::of(&self.integers) + Memory::of(&self.lengths);
        self.tags.memory() + self.strings.memory() + self.spellings.memory() + numbers
    }

    pub fn clear(&mut self) {
        self.tags.clear();
        self.integers.clear();
        self.strings.clear();
        self.spellings.clear();
        self.lengths.clear();
        (self.largest, self.spelt_range, self.lone_surrogates) = Default::default();
    }

    #[inline(always)]
    fn tag(&mut self, place: Place, form: Form, count: usize) {
        let rank = self.go_to(place);
        self.tags.push(Tag { form, rank }, count);
    }

    /// Adds a tag for each object before `place` that lacked the key, and returns the rank.
    #[inline(always)]
    fn go_to(&mut self, place: Place) -> u16 {
        let Place::Member { objects, rank } = place else { return 0 };
        if self.tags.len() < objects as usize {
            self.tags.push(Tag::default(), objects as usize - self.tags.len());
        }
        // A table's shape has fewer keys than this can count.
        rank as u16
    }

    #[inline(always)]
    fn pass_integer(&mut self, cursor: &mut Cursor) -> bool {
        let Some(integer) = cursor.integer() else { return false };
        self.largest = self.largest.max(integer.unsigned_abs());
        self.integers.push(integer);
        true
    }

    #[inline(always)]
    fn pass_plain(&mut self, cursor: &mut Cursor) -> bool {
        let Some(string) = cursor.plain_string() else { return false };
        self.strings.push_inside(string);
        true
    }

    #[inline(never)]
    fn keep_spelling(&mut self, value: Value, kind: Kind) -> Form {
        self.spellings.push(value.bytes());
        self.spelt_range.see(value, kind);
        if kind != Kind::String {
            return Form::Spelt;
        }
        let mut counts = CellCounts::default();
        counts.decode(value, |text, _| self.strings.push(text));
        self.lone_surrogates += counts.lone_surrogates;
        Form::Escaped
    }
}

impl Collector for Shreds {
    #[inline(always)]
    fn pass(&mut self, place: Place, cursor: &mut Cursor, kind: Kind) {
        let form = match kind {
            Kind::Number if self.pass_integer(cursor) => Form::Integer,
            Kind::String if self.pass_plain(cursor) => Form::Plain,
            Kind::Null | Kind::Bool => match cursor.scalar().bytes()[0] {
                b'n' => Form::Null,
                b'f' => Form::False,
                _ => Form::True,
            },
            _ => self.keep_spelling(cursor.value(), kind),
        };
        self.tag(place, form, 1);
    }

    #[inline(never)]
    fn pass_alike(&mut self, place: Place, text: &Cursor, offsets: &mut [usize], kind: Kind) -> usize {
        let (form, count) = match kind {
            Kind::Number => (
                Form::Integer,
                text.pass_each(
                    offsets,
                    #[inline(always)]
                    |cursor| self.pass_integer(cursor),
                ),
            ),
            Kind::String => (
                Form::Plain,
                text.pass_each(
                    offsets,
                    #[inline(always)]
                    |cursor| self.pass_plain(cursor),
                ),
            ),
            _ => return 0,
        };
        self.tag(place, form, count);
        count
    }

    #[inline(always)]
    fn close(&mut self, place: Place, _: Value, kind: Kind, len: usize) {
        if kind == Kind::Object {
            return self.tag(place, Form::Object, 1);
        }
        self.tag(place, Form::Array, 1);
        self.lengths.push(len as u32);
    }

    fn append(&mut self, place: Place, later: &mut Self) {
        self.go_to(place);
        self.tags.extend(later.tags.iter());
        self.integers.extend_from_slice(&later.integers);
        self.strings.append(&later.strings);
        self.spellings.append(&later.spellings);
        self.lengths.extend_from_slice(&later.lengths);
        self.largest = self.largest.max(later.largest);
        self.spelt_range.merge(later.spelt_range);
        self.lone_surrogates += later.lone_surrogates;
    }
}
