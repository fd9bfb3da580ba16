//! Flat columns, named `a.b`, and which of a record's values go in each.

use std::collections::HashMap;
use std::io;

use indexmap::IndexSet;
use unspool_sdk::scan::Cursor;
use unspool_sdk::{Kind, Value};

use super::limit::{MAX_COLUMNS, too_many_columns};
use crate::reason::Reason;
use crate::shape::{Members, VALUE_COLUMN, key_name};

/// The names of all columns together. Keys can be of any length, and each is repeated in all the names below it.
const MAX_HEADER_BYTES: usize = 16 << 20;

#[derive(Clone)]
pub struct Columns {
    names: IndexSet<Box<str>>,
    name_bytes: usize,
    /// The keys of the record, and then of each object inside it.
    objects: Vec<Members<Key>>,
    /// Whether the user chose them. Then an object that is a column is its JSON text, and other values are left out.
    are_chosen: bool,
}

#[derive(Clone, Copy)]
struct Key {
    column: Option<usize>,
    /// Its position in `objects`.
    inner: Option<usize>,
}

impl Key {
    const NONE: Self = Self { column: None, inner: None };
}

/// A record has a value for which there is no column yet, or may have a key twice.
pub struct Unknown;

impl Columns {
    /// With no `chosen` names, they are those that it [learns](Self::learn).
    pub fn new(chosen: &[String]) -> Self {
        let names: IndexSet<Box<str>> = chosen.iter().map(|name| name.as_str().into()).collect();
        let (mut objects, mut by_prefix) = (vec![Members::<Key>::default()], HashMap::from([("", 0)]));
        // Any dot in a name may be between two keys, or inside one.
        for (column, name) in names.iter().enumerate() {
            let ends = || name.match_indices('.').map(|(at, _)| at);
            for start in [0].into_iter().chain(ends().map(|at| at + 1)) {
                let outer = by_prefix[&name[..start]];
                for end in ends().filter(|&end| end >= start) {
                    let inner = *by_prefix.entry(&name[..=end]).or_insert(objects.len());
                    objects.resize_with(objects.len().max(inner + 1), Members::default);
                    key(&mut objects[outer], &name[start..end]).inner = Some(inner);
                }
                key(&mut objects[outer], &name[start..]).column = Some(column);
            }
        }
        drop(by_prefix);
        Self { names, name_bytes: 0, objects, are_chosen: !chosen.is_empty() }
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Rises with everything that it learns.
    pub fn key_count(&self) -> usize {
        let keys = self.objects.iter().flat_map(Members::iter);
        keys.map(|(_, key)| usize::from(key.column.is_some()) + usize::from(key.inner.is_some())).sum()
    }

    pub fn are_chosen(&self) -> bool {
        self.are_chosen
    }

    pub fn name(&self, column: usize) -> &str {
        &self.names[column]
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(|name| &**name)
    }

    /// Calls `take` with each of the record's cells: its column, and a cursor whose value it must pass. Unless the record's
    /// keys are known to be unique, it also gives up on one that may have come before.
    #[inline(always)]
    pub fn each_cell<'a>(
        &self,
        record: Cursor<'a>,
        is_unique: bool,
        take: impl FnMut(usize, &mut Cursor<'a>),
    ) -> Result<(), Unknown> {
        self.each_cell_after(0, record, is_unique, take)
    }

    /// How many of the first columns each come from the record's key at the same position, and from no other.
    pub fn leading_count(&self) -> usize {
        let is_own =
            |&(position, (name, key)): &(usize, (&str, &Key))| key.column == Some(position) && !name.contains('.');
        if self.are_chosen { 0 } else { self.objects[0].iter().enumerate().take_while(is_own).count() }
    }

    /// As [`each_cell`](Self::each_cell), from a key that follows the first `passed` of those.
    #[inline(always)]
    pub fn each_cell_after<'a>(
        &self,
        passed: usize,
        mut cursor: Cursor<'a>,
        is_unique: bool,
        take: impl FnMut(usize, &mut Cursor<'a>),
    ) -> Result<(), Unknown> {
        let (mut walk, cursor) = (Walk { columns: self, is_unique, take }, &mut cursor);
        match cursor.kind() {
            Kind::Object => walk.members(0, 0, cursor),
            _ if passed > 0 => walk.members(0, passed, cursor),
            _ => walk.cell(self.objects[0].get(VALUE_COLUMN).unwrap_or(&Key::NONE), cursor),
        }
    }

    /// The cells of a record without duplicate keys, in the order of their columns, which must be chosen.
    pub fn cells<'a>(&self, record: Cursor<'a>) -> Result<Vec<(usize, Value<'a>)>, Reason> {
        let mut cells = Vec::new();
        self.each_cell(record, true, |column, cursor| cells.push((column, cursor.value()))).ok();
        self.sort(&mut cells).map(|()| cells)
    }

    /// Puts cells in the order of their columns, and fails if two have the same.
    pub fn sort<T>(&self, cells: &mut [(usize, T)]) -> Result<(), Reason> {
        cells.sort_unstable_by_key(|(column, _)| *column);
        let Some(pair) = cells.windows(2).find(|pair| pair[0].0 == pair[1].0) else { return Ok(()) };
        let cause = format!("it has two values for the column `{}`", self.name(pair[0].0));
        Err(Reason::new(cause).with_note("rename one with `fields`, or `flatten` with another `separator`"))
    }

    /// Adds the columns of `record` that it lacks.
    pub fn learn(&mut self, record: Value) -> io::Result<()> {
        match record.kind() {
            Kind::Object => self.learn_members(0, record, &mut String::new()),
            _ => self.learn_member(0, VALUE_COLUMN, record, &mut String::new()),
        }
    }

    fn learn_members(&mut self, object: usize, value: Value, prefix: &mut String) -> io::Result<()> {
        value
            .members()
            .map(|member| member.split())
            .try_for_each(|(key, value)| self.learn_member(object, &key_name(key), value, prefix))
    }

    fn learn_member(&mut self, object: usize, name: &str, value: Value, prefix: &mut String) -> io::Result<()> {
        let (outer, mut known) = (prefix.len(), *key(&mut self.objects[object], name));
        prefix.push_str(name);
        if value.kind() == Kind::Object && !value.is_empty() {
            let inner = *known.inner.get_or_insert(self.objects.len());
            self.objects.resize_with(self.objects.len().max(inner + 1), Members::default);
            prefix.push('.');
            self.learn_members(inner, value, prefix)?;
        } else {
            known.column = Some(self.column(prefix)?);
        }
        *key(&mut self.objects[object], name) = known;
        prefix.truncate(outer);
        Ok(())
    }

    fn column(&mut self, name: &str) -> io::Result<usize> {
        if let Some(column) = self.names.get_index_of(name) {
            return Ok(column);
        }
        self.name_bytes += name.len();
        if self.len() == MAX_COLUMNS {
            return Err(too_many_columns(name));
        }
        if self.name_bytes > MAX_HEADER_BYTES {
            return Err(io::Error::other("the names of the columns come to over 16 MiB; choose some with `--columns`"));
        }
        Ok(self.names.insert_full(name.into()).0)
    }

    /// Adds what `later` knows. Returns the column here of each of its own.
    pub fn merge(&mut self, later: &Self) -> io::Result<Vec<usize>> {
        let columns = later.names().map(|name| self.column(name)).collect::<io::Result<Vec<_>>>()?;
        let mut pairs = vec![(0, 0)];
        while let Some((ours, theirs)) = pairs.pop() {
            for (name, found) in later.objects[theirs].iter() {
                let next = self.objects.len();
                let known = key(&mut self.objects[ours], name);
                known.column = known.column.or(found.column.map(|column| columns[column]));
                if let Some(their_inner) = found.inner {
                    let inner = *known.inner.get_or_insert(next);
                    self.objects.resize_with(next.max(inner + 1), Members::default);
                    pairs.push((inner, their_inner));
                }
            }
        }
        Ok(columns)
    }
}

struct Walk<'c, F> {
    columns: &'c Columns,
    is_unique: bool,
    take: F,
}

impl<'a, F: FnMut(usize, &mut Cursor<'a>)> Walk<'_, F> {
    fn members(&mut self, object: usize, passed: usize, cursor: &mut Cursor<'a>) -> Result<(), Unknown> {
        let keys = &self.columns.objects[object];
        let (mut guess, mut highest, mut seen, mut goes_on) =
            (passed, passed, !u64::MAX.unbounded_shl(passed as u32), passed > 0 || cursor.enter());
        while goes_on {
            let mut key = &Key::NONE;
            if let Ok(position) = keys.pass_key(cursor, guess) {
                let bit = 1 << (position % 64);
                if position < highest && seen & bit != 0 && !self.is_unique {
                    return Err(Unknown);
                }
                (key, guess, highest, seen) = (&keys[position], position + 1, highest.max(position + 1), seen | bit);
            }
            if cursor.kind() == Kind::Object && !cursor.is_empty() {
                self.nested(key, cursor)?;
            } else {
                self.cell(key, cursor)?;
            }
            goes_on = cursor.has_next();
        }
        Ok(())
    }

    #[inline(always)]
    fn nested(&mut self, key: &Key, cursor: &mut Cursor<'a>) -> Result<(), Unknown> {
        if let Some(column) = key.column.filter(|_| self.columns.are_chosen) {
            (self.take)(column, &mut cursor.clone());
        }
        match key.inner {
            Some(inner) => self.members(inner, 0, cursor),
            None => self.cell(&Key::NONE, cursor),
        }
    }

    #[inline(always)]
    fn cell(&mut self, key: &Key, cursor: &mut Cursor<'a>) -> Result<(), Unknown> {
        match key.column {
            Some(column) => (self.take)(column, cursor),
            None if self.columns.are_chosen => _ = cursor.value(),
            None => return Err(Unknown),
        }
        Ok(())
    }
}

fn key<'a>(keys: &'a mut Members<Key>, name: &str) -> &'a mut Key {
    let position = keys.position(name).unwrap_or_else(|| keys.add(name, Key::NONE));
    &mut keys[position]
}
