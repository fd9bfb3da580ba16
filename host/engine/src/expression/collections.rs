//! Lists and maps, whether they lie in the record or were built.

use unspool_sdk::{KeyIndex, Kind, Member, Segment, Value};

use super::compare::equals;
use super::fault::{Fault, Result};
use super::indexes::Index;
use super::scope::Scope;
use super::value::Val;

/// Scanning a container of fewer bytes costs no more than looking for its index.
const WORTH_INDEXING: usize = 512;

/// Answers from the index of `container` if it has earned one, and otherwise by `scan`.
#[inline(always)]
fn look_into<T>(container: Value, scope: &Scope, ask: impl FnOnce(&Index) -> T, scan: impl FnOnce() -> T) -> Result<T> {
    let bytes = container.bytes();
    if scope.repeats && bytes.len() >= WORTH_INDEXING {
        let indexes = &mut scope.indexes().borrow_mut().0;
        match indexes.get_mut(&bytes.as_ptr().addr()) {
            Some(Some(index)) => return Ok(ask(index)),
            Some(index) => return Ok(ask(index.insert(Index::of(container, scope.budget)?))),
            None => indexes.insert(bytes.as_ptr().addr(), None),
        };
    }
    scope.budget.work(bytes.len())?;
    Ok(scan())
}

#[derive(Clone)]
pub enum Items<'a> {
    Built(std::slice::Iter<'a, Val<'a>>),
    Json(unspool_sdk::Items<'a>),
}

impl<'a> Iterator for Items<'a> {
    type Item = Val<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Val<'a>> {
        match self {
            Self::Built(items) => items.next().copied(),
            Self::Json(items) => items.next().map(Val::from),
        }
    }
}

impl<'a> Val<'a> {
    /// `None` unless it is a list.
    #[inline(always)]
    pub fn items(self) -> Option<Items<'a>> {
        match self {
            Self::List(items) => Some(Items::Built(items.iter())),
            Self::Json(array) if array.kind() == Kind::Array => Some(Items::Json(array.items())),
            _ => None,
        }
    }

    pub fn is_map(self) -> bool {
        matches!(self, Self::Map(_)) || matches!(self, Self::Json(object) if object.kind() == Kind::Object)
    }

    /// A map's keys and values, in order. Of duplicate keys the last counts.
    pub fn entries(self, scope: &Scope<'a>) -> Result<&'a [(Self, Self)]> {
        match self {
            Self::Map(entries) => Ok(entries),
            Self::Json(object) => scope.collect(
                KeyIndex::default().elements(object).filter_map(|(key, value)| Some(Ok((key?.into(), value.into())))),
            ),
            _ => Ok(&[]),
        }
    }

    /// `None` unless it is a list or a map.
    pub fn size(self, scope: &Scope) -> Result<Option<usize>> {
        let indexed = |index: &Index| match index {
            Index::Array(items) => items.count(),
            Index::Object(_, count) => *count,
        };
        Ok(match self {
            Self::List(items) => Some(items.len()),
            Self::Map(entries) => Some(entries.len()),
            Self::Json(json) if json.kind() == Kind::Array => {
                Some(look_into(json, scope, indexed, || json.items().count())?)
            }
            Self::Json(json) if json.kind() == Kind::Object => {
                Some(look_into(json, scope, indexed, || KeyIndex::default().elements(json).count())?)
            }
            _ => None,
        })
    }

    /// `self.key`, `self["key"]` or `self[0]`, where that is a literal.
    #[inline(always)]
    pub fn select(self, segment: &'a Segment, scope: &Scope<'a>) -> Result<Self> {
        let key = || {
            segment
                .key()
                .map_or_else(|| Self::count(segment.index().unwrap_or_default()), |key| Self::Text(key.as_bytes()))
        };
        match self {
            Self::Json(json) if json.bytes().len() < WORTH_INDEXING => {
                Ok(json.child(segment).map_or(Self::Absent(None), Self::from))
            }
            _ => self.index(key(), scope),
        }
    }

    /// `self[key]`. What is not there is absent, as in a path.
    #[inline(never)]
    pub fn index(self, key: Self, scope: &Scope<'a>) -> Result<Self> {
        let found = match key.decoded(scope)? {
            _ if self.items().is_none() => self.member(key, scope)?,
            Self::Null | Self::Absent(_) | Self::Text(_) => None,
            Self::Number(number) if let Some(position @ 0..) = number.whole() => self.item(position as usize, scope)?,
            _ => return Err(Fault::new("a position in a list is a whole number from 0", &[key])),
        };
        Ok(found.map_or(Self::Absent(None), |value| if value.is_null() { Self::Null } else { value }))
    }

    fn item(self, position: usize, scope: &Scope) -> Result<Option<Self>> {
        let array = match self {
            Self::Json(array) => array,
            Self::List(items) => return Ok(items.get(position).copied()),
            _ => return Ok(None),
        };
        let indexed = |index: &Index| if let Index::Array(items) = index { items.get(array, position) } else { None };
        Ok(look_into(array, scope, indexed, || array.items().nth(position))?.map(Self::from))
    }

    /// The value under `key`, if it is a map that has one.
    pub fn member(self, key: Self, scope: &Scope<'a>) -> Result<Option<Self>> {
        match (self, key.decoded(scope)?) {
            (Self::Json(object), Self::Text(name)) if object.kind() == Kind::Object => {
                let indexed =
                    |index: &Index| if let Index::Object(keys, _) = index { keys.find(object, name) } else { None };
                let scan = || object.members().filter(|member| *member.name_bytes() == *name).last();
                Ok(look_into(object, scope, indexed, scan)?.map(Member::value).map(Self::from))
            }
            (Self::Map(entries), key) => {
                for &(known, value) in entries {
                    if equals(known, key, scope)? {
                        return Ok(Some(value));
                    }
                }
                Ok(None)
            }
            _ => Ok(None),
        }
    }
}
