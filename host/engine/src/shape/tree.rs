use unspool_sdk::scan::{Cursor, TokenIndex};
use unspool_sdk::{Kind, Records, Segment, Selector, Value};

use super::members::Members;

/// In a table, where a record goes that is not an object.
pub const VALUE_COLUMN: &str = "value";

/// What is learnt of the values at one path, beyond their kinds.
pub trait Detail: Default {
    fn see(&mut self, value: Value, kind: Kind);

    /// Takes in what was learnt of later values.
    fn merge(&mut self, later: Self);
}

impl Detail for () {
    fn see(&mut self, _: Value, _: Kind) {}

    fn merge(&mut self, (): Self) {}
}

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

struct Tally {
    bounds: Bounds,
    fields: usize,
    objects: u64,
    is_partial: bool,
    has_duplicate_keys: bool,
}

/// The values at one path.
#[derive(Default)]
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

impl<D: Detail> Shape<D> {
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
        TokenIndex::default().cursors(records, b'\\').for_each(|cursor| self.add_row(cursor));
    }

    #[inline(always)]
    fn add_at(&mut self, mut record: Cursor) {
        self.root.add(&mut record, self.tally.bounds.depth, &mut self.tally);
    }

    #[inline(always)]
    fn add_row(&mut self, mut record: Cursor) {
        if record.kind() == Kind::Object {
            return self.add_at(record);
        }
        self.root.counts[Kind::Object as usize] += 1;
        if let Some(field) = self.root.member(VALUE_COLUMN, &mut self.tally) {
            field.add(&mut record, self.tally.bounds.depth - 1, &mut self.tally);
        }
    }

    /// Gives the records a key, whether or not any has it.
    pub fn declare(&mut self, name: &str) {
        self.root.member(name, &mut self.tally);
    }

    pub fn merge(&mut self, later: Self) {
        self.tally.is_partial |= later.tally.is_partial;
        self.root.merge_within(later.root, &mut self.tally);
    }

    /// Roughly the memory that it takes.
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

impl<D: Detail> Field<D> {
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
    pub fn absorb(&mut self, other: Self) {
        self.merge_within(other, &mut Tally::unbounded());
    }

    /// Takes its keys for data.
    pub fn fold(&mut self) {
        let any_member = self.any_member.get_or_insert_default();
        self.members.drain().for_each(|(_, member)| any_member.absorb(member));
    }

    #[inline(always)]
    fn add(&mut self, cursor: &mut Cursor, depth: usize, tally: &mut Tally) {
        let (start, kind) = (cursor.offset(), cursor.kind());
        self.counts[kind as usize] += 1;
        match kind {
            Kind::Object if depth > 0 => self.add_members(cursor, depth - 1, tally),
            Kind::Array if depth > 0 => self.add_items(cursor, depth - 1, tally),
            Kind::Object | Kind::Array => _ = cursor.value(),
            _ => _ = cursor.scalar(),
        }
        self.detail.see(cursor.since(start), kind);
    }

    fn add_items(&mut self, cursor: &mut Cursor, depth: usize, tally: &mut Tally) {
        let (items, mut goes_on) = (self.items.get_or_insert_default(), cursor.enter());
        while goes_on {
            items.add(cursor, depth, tally);
            goes_on = cursor.has_next();
        }
    }

    fn add_members(&mut self, cursor: &mut Cursor, depth: usize, tally: &mut Tally) {
        tally.objects += 1;
        let (object, mut guess, mut goes_on) = (tally.objects, 0, cursor.enter());
        while goes_on {
            let member = match self.members.pass_key(cursor, guess) {
                Ok(position) => {
                    guess = position + 1;
                    Some(&mut self.members[position])
                }
                Err(name) => self.member(&name, tally),
            };
            if let Some(member) = member {
                tally.has_duplicate_keys |= std::mem::replace(&mut member.last_object, object) == object;
                member.add(cursor, depth, tally);
            } else {
                cursor.value();
            }
            goes_on = cursor.has_next();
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
        self.members.drain().for_each(|(_, member)| any_member.merge_within(member, tally));
        self.any_member = Some(any_member);
    }

    fn key_count(&self) -> usize {
        let others = self.any_member.iter().chain(&self.items).map(|field| field.key_count());
        self.members.iter().map(|(_, member)| 1 + member.key_count()).chain(others).sum()
    }

    fn merge_within(&mut self, mut later: Self, tally: &mut Tally) {
        self.counts.iter_mut().zip(later.counts).for_each(|(count, more)| *count += more);
        self.detail.merge(later.detail);
        if let Some(any_member) = later.any_member {
            if self.any_member.is_none() {
                self.fold_within(tally);
            }
            self.any_member.get_or_insert_default().merge_within(*any_member, tally);
        }
        for (name, member) in later.members.drain() {
            if let Some(known) = self.member(&name, tally) {
                known.merge_within(member, tally);
            }
        }
        if let Some(items) = later.items {
            self.items.get_or_insert_default().merge_within(*items, tally);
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
        assert!(shape(&[r#"{"a long key":1}"#]).is_partial());
    }
}
