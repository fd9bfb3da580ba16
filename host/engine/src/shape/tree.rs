use std::mem::replace;
use std::ops::Add;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use unspool_sdk::scan::{Cursor, TokenIndex};
use unspool_sdk::{Kind, Records, Segment, Selector, Value};

use super::detail::{Collector, Place};
use super::members::Members;

/// In a table, where a record goes that is not an object.
pub const VALUE_COLUMN: &str = "value";

/// How many rows are read side by side.
const ABREAST: usize = 64;

/// What keeps a shape's memory bounded.
#[derive(Clone, Copy)]
pub struct Bounds {
    /// Nothing deeper is looked at.
    pub depth: usize,
    /// Keys past this many in all, or longer than this, are left out.
    pub fields: usize,
    pub key_length: usize,
    /// Past this many keys, those of one path are taken for data, and folded into one.
    pub members: usize,
}

pub struct Shape<D> {
    pub root: Field<D>,
    tally: Tally,
}

#[derive(Clone)]
struct Tally {
    bounds: Bounds,
    fields: usize,
    objects: u64,
    is_partial: bool,
    has_duplicate_keys: bool,
}

#[derive(Clone, Copy)]
struct Object {
    /// Among all of the shape's, from 1.
    number: u64,
    /// How many came before it at its path.
    earlier: u64,
}

/// The values at one path.
#[derive(Default, Serialize, Deserialize)]
pub struct Field<D> {
    /// By [`Kind`].
    counts: [u64; 6],
    pub members: Members<Field<D>>,
    /// In place of `members`, once they are folded: the values under all keys.
    pub any_member: Option<Box<Field<D>>>,
    pub items: Option<Box<Field<D>>>,
    pub detail: D,
    /// The number of the last object that had this key.
    last_object: u64,
}

impl<D: Collector> Shape<D> {
    pub fn new(bounds: Bounds) -> Self {
        let tally = Tally { bounds, fields: 0, objects: 0, is_partial: false, has_duplicate_keys: false };
        Self { root: Field::default(), tally }
    }

    pub fn add(&mut self, record: Value) {
        self.add_at(TokenIndex::default().cursor(record, b'\\'));
    }

    pub fn add_all(&mut self, records: Records) {
        TokenIndex::default().cursors(records, b'\\').for_each(|cursor| self.add_at(cursor));
    }

    /// Adds records as the rows of a table, which are always objects.
    pub fn add_rows(&mut self, records: Records) {
        let mut index = TokenIndex::default();
        let text = index.first_cursor(records, b'\\');
        let mut starts = Vec::from_iter((0..records.len()).map(|record| records.start(record)));
        for rows in starts.chunks_mut(ABREAST) {
            if are_objects(&text, rows) {
                self.root.add_objects(Place::Next, &text, rows, self.tally.bounds.depth - 1, &mut self.tally);
            } else {
                rows.iter().for_each(|&row| self.add_row(text.at(row)));
            }
        }
    }

    #[inline(always)]
    fn add_at(&mut self, mut record: Cursor) {
        self.root.add(Place::Next, &mut record, self.tally.bounds.depth, &mut self.tally);
    }

    #[inline(always)]
    fn add_row(&mut self, mut record: Cursor) {
        if record.kind() == Kind::Object {
            return self.add_at(record);
        }
        let objects = self.root.count(Kind::Object);
        self.root.counts[Kind::Object as usize] += 1;
        if let Some(field) = self.root.member(VALUE_COLUMN, &mut self.tally) {
            field.add(Place::Member { objects, rank: 0 }, &mut record, self.tally.bounds.depth - 1, &mut self.tally);
        }
    }

    /// Gives the records a key, whether or not any has it.
    pub fn declare(&mut self, name: &str) {
        self.root.member(name, &mut self.tally);
    }

    pub fn merge(&mut self, mut later: Self) {
        self.append(&mut later);
    }

    /// The same, but leaves `later` to be [cleared](Self::clear) and used again.
    pub fn append(&mut self, later: &mut Self) {
        self.tally.is_partial |= later.tally.is_partial;
        self.root.merge_within(Place::Next, &mut later.root, &mut self.tally);
    }

    /// Forgets the values, and keeps the keys.
    pub fn clear(&mut self, clear_detail: impl Fn(&mut D)) {
        self.root.clear(&clear_detail);
    }

    /// The same paths and counts, with other details.
    pub fn map<E>(&self, convert: impl Fn(&D) -> E) -> Shape<E> {
        Shape { root: self.root.map(&convert), tally: self.tally.clone() }
    }

    /// Roughly the memory that it takes, less what its details own.
    pub fn size(&self) -> usize {
        self.tally.fields * 2 * size_of::<Field<D>>()
    }

    /// Whether any key was left out for the bounds.
    pub fn is_partial(&self) -> bool {
        self.tally.is_partial
    }

    /// Whether an object had a key twice, so that a value which does not count was counted.
    pub fn has_duplicate_keys(&self) -> bool {
        self.tally.has_duplicate_keys
    }

    /// Each path that ends in a key, with `[*]` for any item. Shorter ones come first, and then by name.
    pub fn paths(&self) -> Vec<Vec<Selector>> {
        let mut paths = Vec::new();
        self.root.list(&[], &mut paths);
        paths.sort_by_key(Vec::len);
        paths
    }
}

impl<D: Collector> Field<D> {
    pub fn count(&self, kind: Kind) -> u64 {
        self.counts[kind as usize]
    }

    /// How many values there were, nulls included.
    pub fn total(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// The kinds that there were, other than null.
    pub fn kinds(&self) -> impl Iterator<Item = Kind> {
        [Kind::Object, Kind::Array, Kind::String, Kind::Number, Kind::Bool]
            .into_iter()
            .filter(|&kind| self.count(kind) > 0)
    }

    /// The kind of every value that is not null, if that is one.
    pub fn only_kind(&self) -> Option<Kind> {
        self.kinds().next().filter(|_| self.kinds().count() == 1)
    }

    /// Takes in the values of another path.
    pub fn absorb(&mut self, mut other: Self) {
        self.merge_within(Place::Next, &mut other, &mut Tally::unbounded());
    }

    /// Takes its keys for data.
    pub fn fold(&mut self) {
        let any_member = self.any_member.get_or_insert_default();
        self.members.drain().for_each(|(_, member)| any_member.absorb(member));
    }

    /// Adds up a measure of its detail and of all those below it.
    pub fn sum<T: Add<Output = T>>(&self, measure: &impl Fn(&D) -> T) -> T {
        let others = self.any_member.iter().chain(&self.items).map(|field| &**field);
        let below = self.members.iter().map(|(_, member)| member).chain(others);
        below.fold(measure(&self.detail), |sum, field| sum + field.sum(measure))
    }

    fn clear(&mut self, clear_detail: &impl Fn(&mut D)) {
        self.counts = Default::default();
        clear_detail(&mut self.detail);
        self.members.iter_mut().for_each(|(_, member)| member.clear(clear_detail));
        self.any_member.iter_mut().chain(&mut self.items).for_each(|field| field.clear(clear_detail));
    }

    fn map<E>(&self, convert: &impl Fn(&D) -> E) -> Field<E> {
        let inner = |field: &Option<Box<Self>>| field.as_ref().map(|field| Box::new(field.map(convert)));
        Field {
            counts: self.counts,
            members: self.members.iter().map(|(name, member)| (name, member.map(convert))).collect(),
            any_member: inner(&self.any_member),
            items: inner(&self.items),
            detail: convert(&self.detail),
            last_object: self.last_object,
        }
    }

    #[inline(always)]
    fn add(&mut self, place: Place, cursor: &mut Cursor, depth: usize, tally: &mut Tally) {
        let (start, kind) = (cursor.offset(), cursor.kind());
        let earlier = self.count(kind);
        self.counts[kind as usize] += 1;
        let len = match kind {
            Kind::Object if depth > 0 => {
                tally.objects += 1;
                let object = Object { number: tally.objects, earlier };
                if cursor.enter() { self.add_members(object, 0, cursor, depth - 1, tally) } else { 0 }
            }
            Kind::Array if depth > 0 => self.add_items(cursor, depth - 1, tally),
            _ => return self.detail.pass(place, cursor, kind),
        };
        self.detail.close(place, cursor.since(start), kind, len);
    }

    fn add_items(&mut self, cursor: &mut Cursor, depth: usize, tally: &mut Tally) -> usize {
        let (items, mut len, mut goes_on) = (self.items.get_or_insert_default(), 0, cursor.enter());
        while goes_on {
            items.add(Place::Next, cursor, depth, tally);
            (len, goes_on) = (len + 1, cursor.has_next());
        }
        len
    }

    /// Adds the member at the cursor, which has `rank` others before it, and all after it. Returns how many the object has.
    fn add_members(
        &mut self,
        object: Object,
        mut rank: usize,
        cursor: &mut Cursor,
        depth: usize,
        tally: &mut Tally,
    ) -> usize {
        let mut guess = rank;
        loop {
            let member = match self.members.pass_key(cursor, guess) {
                Ok(position) => {
                    guess = position + 1;
                    Some(&mut self.members[position])
                }
                Err(name) => self.member(&name, tally),
            };
            if let Some(member) = member {
                tally.has_duplicate_keys |= replace(&mut member.last_object, object.number) >= object.number;
                member.add(Place::Member { objects: object.earlier, rank }, cursor, depth, tally);
            } else {
                cursor.value();
            }
            rank += 1;
            if !cursor.has_next() {
                return rank;
            }
        }
    }

    /// Adds the objects at `offsets`, and moves each offset past its own.
    ///
    /// For as long as they agree on the next key, it takes that key's values from all of them in one loop. That is quicker,
    /// since most of what is done for a value can then be done once for all.
    fn add_objects(&mut self, place: Place, text: &Cursor, offsets: &mut [usize], depth: usize, tally: &mut Tally) {
        let (first, count) =
            (Object { number: tally.objects + 1, earlier: self.count(Kind::Object) }, offsets.len() as u64);
        tally.objects += count;
        self.counts[Kind::Object as usize] += count;
        let (starts, mut rank) = (SmallVec::<[_; ABREAST]>::from_slice(offsets), 0);
        while let Some(member) = self.members.pass_common_key(text, offsets, rank) {
            tally.has_duplicate_keys |= replace(&mut member.last_object, first.number + count - 1) >= first.number;
            member.add_each(Place::Member { objects: first.earlier, rank }, text, offsets, depth, tally);
            rank += 1;
        }
        for (index, (offset, start)) in offsets.iter_mut().zip(starts).enumerate() {
            let object = Object { number: first.number + index as u64, earlier: first.earlier + index as u64 };
            let mut cursor = text.at(*offset);
            let goes_on = if rank == 0 { cursor.enter() } else { cursor.has_next() };
            let len = if goes_on { self.add_members(object, rank, &mut cursor, depth, tally) } else { rank };
            self.detail.close(place.later(index), cursor.since(start), Kind::Object, len);
            *offset = cursor.offset();
        }
    }

    /// The same for values of any kinds.
    #[inline(always)]
    fn add_each(&mut self, place: Place, text: &Cursor, offsets: &mut [usize], depth: usize, tally: &mut Tally) {
        if depth > 0 && are_objects(text, offsets) {
            return self.add_objects(place, text, offsets, depth - 1, tally);
        }
        let mut done = 0;
        while let Some(mut cursor) = offsets.get(done).map(|&offset| text.at(offset)) {
            let (place, kind) = (place.later(done), cursor.kind());
            let passed = self.detail.pass_alike(place, text, &mut offsets[done..], kind);
            self.counts[kind as usize] += passed as u64;
            if passed == 0 {
                self.add(place, &mut cursor, depth, tally);
                offsets[done] = cursor.offset();
            }
            done += passed.max(1);
        }
    }

    /// Where the values of a key are counted, unless that would pass the bounds.
    #[inline(never)]
    fn member(&mut self, name: &str, tally: &mut Tally) -> Option<&mut Self> {
        if let Some(position) = self.members.position(name) {
            return Some(&mut self.members[position]);
        }
        if self.members.len() >= tally.bounds.members {
            self.fold_within(tally);
        }
        if self.any_member.is_some() {
            return self.any_member.as_deref_mut();
        }
        if tally.fields >= tally.bounds.fields || name.len() > tally.bounds.key_length {
            tally.is_partial = true;
            return None;
        }
        tally.fields += 1;
        let position = self.members.add(name, Self::default());
        Some(&mut self.members[position])
    }

    fn fold_within(&mut self, tally: &mut Tally) {
        let before = self.key_count();
        let mut any_member = self.any_member.take().unwrap_or_default();
        tally.fields = tally.fields.saturating_sub(before - any_member.key_count());
        self.members.drain().for_each(|(_, mut member)| any_member.merge_within(Place::Next, &mut member, tally));
        self.any_member = Some(any_member);
    }

    fn key_count(&self) -> usize {
        let others = self.any_member.iter().chain(&self.items).map(|field| field.key_count());
        self.members.iter().map(|(_, member)| 1 + member.key_count()).chain(others).sum()
    }

    fn merge_within(&mut self, place: Place, later: &mut Self, tally: &mut Tally) {
        let objects = self.count(Kind::Object);
        self.counts.iter_mut().zip(later.counts).for_each(|(count, more)| *count += more);
        self.detail.append(place, &mut later.detail);
        if let Some(any_member) = &mut later.any_member {
            if self.any_member.is_none() {
                self.fold_within(tally);
            }
            self.any_member.get_or_insert_default().merge_within(Place::Next, any_member, tally);
        }
        for (name, member) in later.members.iter_mut() {
            if let Some(known) = self.member(name, tally) {
                known.merge_within(Place::Member { objects, rank: 0 }, member, tally);
            }
        }
        if let Some(items) = &mut later.items {
            self.items.get_or_insert_default().merge_within(Place::Next, items, tally);
        }
    }

    fn list(&self, here: &[Selector], paths: &mut Vec<Vec<Selector>>) {
        let mut members: Vec<_> = self.members.iter().collect();
        members.sort_by_key(|&(name, _)| name);
        for (name, member) in members {
            let path = [here, &[Selector::One(Segment::of_key(name))]].concat();
            member.list(&path, paths);
            paths.push(path);
        }
        for (selector, inner) in [(Selector::EveryMember, &self.any_member), (Selector::EveryItem, &self.items)] {
            inner.iter().for_each(|inner| inner.list(&[here, std::slice::from_ref(&selector)].concat(), paths));
        }
    }
}

fn are_objects(text: &Cursor, offsets: &[usize]) -> bool {
    offsets.iter().all(|&offset| text.at(offset).kind() == Kind::Object)
}

impl Tally {
    fn unbounded() -> Self {
        let most = usize::MAX;
        Shape::<()>::new(Bounds { depth: most, fields: most, key_length: most, members: most }).tally
    }
}

#[cfg(test)]
mod tests {
    use unspool_sdk::{Buffer, Pattern};

    use super::*;

    fn shape(records: &[&str]) -> Shape<()> {
        let mut shape = Shape::new(Bounds { depth: 8, fields: 12, key_length: 8, members: 3 });
        records.iter().for_each(|record| shape.add(Value::from_text(record, &mut Buffer::default()).unwrap()));
        shape
    }

    fn paths(shape: &Shape<()>) -> Vec<String> {
        shape.paths().into_iter().map(|path| Pattern::from_iter(path).to_string()).collect()
    }

    #[test]
    fn merging_gives_what_one_pass_would() {
        let records = [
            r#"{"b":[{"x":1}],"m":{"1":{"p":0},"2":{}}}"#,
            r#"{"\u0061":1,"m":{"3":{"q":0}}}"#,
            r#"{"m":{"4":{"p":0}},"a":null}"#,
        ];
        for cut in 0..=records.len() {
            let mut merged = shape(&records[..cut]);
            merged.merge(shape(&records[cut..]));
            assert_eq!(paths(&merged), ["a", "b", "m", "b[*].x", "m.*.p", "m.*.q"], "{cut}");
            assert_eq!(
                Vec::from_iter(merged.root.members.iter().map(|(name, field)| (name, field.total()))),
                [("b", 1), ("m", 3), ("a", 2)]
            );
        }
    }

    #[test]
    fn duplicate_and_left_out_keys_are_noticed() {
        assert!(shape(&[r#"{"a":{"a":1},"\u0061":2}"#]).has_duplicate_keys());
        assert!(!shape(&[r#"{"a":[{"a":1},{"a":1}]}"#, r#"{"a":1}"#]).has_duplicate_keys());
        for last in [r#"{"a":1,"a":1}"#, r#"{"a":1,"b":1,"a":1}"#] {
            let (mut rows, text) = (shape(&[r#"{"a":1,"b":1}"#]), format!("{last}\n"));
            rows.add_rows(Records { data: text.as_bytes(), ends: &[text.len() as u32] });
            assert!(rows.has_duplicate_keys());
        }
        assert!(shape(&[r#"{"a long key":1}"#]).is_partial());
    }
}
