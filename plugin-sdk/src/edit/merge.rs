use std::ops::Range;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::view::KeySieve;
use crate::{Buffer, Error, Json, KeyIndex, Kind, Member, Path, Result, Value, bail, json};

/// What to do with a key that both objects have.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Conflict {
    /// Fail the record.
    #[default]
    Error,
    /// The item's value stays, in the parent's place.
    Item,
    /// The parent's value stays.
    Parent,
}

/// Adds the members of one object after another to the same parent.
#[derive(Default)]
pub struct Merge {
    conflict: Conflict,
    remedy: &'static str,
    prefix: String,
    /// The prefix as the start of a JSON string.
    opening: Buffer,
    parent: Buffer,
    sieve: KeySieve,
    /// Built only for an item that the sieve does not settle.
    parent_keys: KeyIndex,
    is_indexed: bool,
    prefixed_name: Vec<u8>,
    /// Where a value of the parent lies, and where the item's value that replaces it does.
    replacements: Vec<(Range<usize>, Range<usize>)>,
    added: Buffer,
    merged: Buffer,
}

impl Merge {
    /// The remedy for a conflict in a step that has the options `prefix` and `on_conflict`.
    pub const REMEDY: &'static str = "set `prefix` to keep both, or `on_conflict` to choose one";

    /// `prefix` goes before each added key. `remedy` ends the message about a conflict.
    pub fn new(conflict: Conflict, prefix: &str, remedy: &'static str) -> Self {
        let mut opening = Buffer::of(prefix);
        opening.truncate(opening.len() - 1);
        Self { conflict, remedy, prefix: prefix.to_owned(), opening, ..Self::default() }
    }

    /// For a step with the options `into`, `prefix` and `on_conflict`: a merge if `into` is `.`. Otherwise the
    /// other two are refused.
    pub fn for_into(into: &Path, prefix: Option<&str>, on_conflict: Option<Conflict>) -> Result<Option<Self>> {
        for (name, is_set) in [("prefix", prefix.is_some()), ("on_conflict", on_conflict.is_some())] {
            if is_set && !into.is_root() {
                return Err(Error::option(name, format!("`{name}` only applies with `into: .`")));
            }
        }
        Ok(into.is_root().then(|| Self::new(on_conflict.unwrap_or_default(), prefix.unwrap_or(""), Self::REMEDY)))
    }

    /// Sets the parent.
    pub fn onto(&mut self, parent: Value) -> &mut Self {
        self.sieve.build(self.parent.load(parent));
        self.is_indexed = false;
        self
    }

    /// The same as [`with`](Self::with), and quicker if it is only to be written.
    #[inline(always)]
    pub fn joined<'a>(&'a mut self, item: Value<'a>) -> Result<impl Json> {
        let has_members = |value: Value| value.kind() == Kind::Object && !value.is_empty();
        let is_whole = self.prefix.is_empty()
            && has_members(self.parent.value())
            && has_members(item)
            && self.sieve.rules_out(item);
        self.replacements.clear();
        let start = if is_whole { self.parent.value() } else { self.with(item)? };
        Ok(json::from_fn(
            #[inline(always)]
            move |out| {
                out.write(start);
                if is_whole {
                    out.truncate(out.len() - 1);
                    out.push(b',');
                    out.copy(item.0.slice(1..item.0.len()));
                }
            },
        ))
    }

    /// The parent with the members of `item`. If the parent is empty, `item` need not be an object.
    #[inline(never)]
    pub fn with<'a>(&'a mut self, item: Value<'a>) -> Result<Value<'a>> {
        self.replacements.clear();
        let parent = self.parent.value();
        if parent.is_empty() && (self.prefix.is_empty() || item.kind() != Kind::Object) {
            return Ok(item);
        }
        if (parent.kind(), item.kind()) != (Kind::Object, Kind::Object) {
            bail!("cannot merge {} into {}: both must be objects", item.kind(), parent.kind());
        }
        if !std::mem::replace(&mut self.is_indexed, true) {
            self.parent_keys.build(parent);
        }
        // Most often no key needs more than copying, and then the item's members go in whole.
        let clashes = |member: Member| self.parent_keys.find(parent, &member.name_bytes()).is_some();
        let added = if self.prefix.is_empty() && !item.members().any(clashes) {
            item.0.inside()
        } else {
            self.sort_members(item)?;
            self.added.span()
        };
        let parent = self.parent.value();
        self.merged.clear();
        let mut copied = 0;
        for (old, new) in &self.replacements {
            self.merged.copy(parent.0.slice(copied..old.start));
            self.merged.copy(item.0.slice(new.clone()));
            copied = old.end;
        }
        self.merged.copy(parent.0.slice(copied..parent.0.len() - 1));
        if !parent.is_empty() {
            self.merged.push(b',');
        }
        self.merged.copy(added);
        self.merged.close(b'}');
        Ok(self.merged.value())
    }

    /// Whether the last item took the place of any of the parent's values.
    pub fn has_replaced(&self) -> bool {
        !self.replacements.is_empty()
    }

    /// Puts each member of `item` among those to add, or among the replacements.
    #[inline(never)]
    fn sort_members(&mut self, item: Value) -> Result<()> {
        let parent = self.parent.value();
        self.added.clear();
        for member in item.members() {
            self.prefixed_name.clear();
            self.prefixed_name.extend(self.prefix.bytes().chain(member.name_bytes().iter().copied()));
            match (self.parent_keys.find(parent, &self.prefixed_name), self.conflict) {
                (None, _) => {
                    self.added.append(&self.opening);
                    self.added.copy(member.0.slice(1..member.0.len()));
                    self.added.push(b',');
                }
                (Some(clash), Conflict::Error) => {
                    bail!("the record already has the key {:?}; {}", clash.split().0, self.remedy)
                }
                (Some(clash), Conflict::Item) => {
                    self.replacements.push((parent.0.range_of(clash.value().0), item.0.range_of(member.value().0)));
                }
                (Some(_), Conflict::Parent) => {}
            }
        }
        // Of an item's duplicate keys the last counts, so it sorts first and the rest are dropped.
        self.replacements.sort_unstable_by_key(|(old, new)| (old.start, usize::MAX - new.start));
        self.replacements.dedup_by_key(|(old, _)| old.start);
        Ok(())
    }
}
