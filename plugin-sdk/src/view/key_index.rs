use std::ops::Range;

use super::{Kind, Member, Value};
use crate::scan::Parts;

/// Finds the members of one object by key, in time that does not grow with its width.
/// Keep one and reuse it: that saves its memory being allocated for each record.
#[derive(Default)]
pub struct KeyIndex {
    /// The hash of each key and where its member lies, sorted.
    members: Vec<(u64, u32, u32)>,
    /// A bit for the top six bits of each hash, which rules out most absent keys at once.
    sieve: u64,
}

impl KeyIndex {
    /// The memory that it takes for each key.
    pub const BYTES_PER_KEY: usize = size_of::<(u64, u32, u32)>();

    /// Indexes `object`, forgetting the last one.
    pub fn build(&mut self, object: Value) {
        self.members.clear();
        self.members.extend(object.members().map(|member| {
            let Range { start, end } = object.0.range_of(member.0);
            (hash(&member.name_bytes()), start as u32, end as u32)
        }));
        self.members.sort_unstable();
        self.sieve = self.members.iter().fold(0, |sieve, (hash, ..)| sieve | 1 << (hash >> 58));
    }

    /// The last member of the indexed `object` whose [key](Member::name_bytes) is `name`.
    #[inline(always)]
    pub fn find<'a>(&self, object: Value<'a>, name: &[u8]) -> Option<Member<'a>> {
        let wanted = hash(name);
        if self.sieve >> (wanted >> 58) & 1 == 0 { None } else { self.search(object, name, wanted) }
    }

    #[inline(never)]
    fn search<'a>(&self, object: Value<'a>, name: &[u8], wanted: u64) -> Option<Member<'a>> {
        let candidates = &self.members[..self.members.partition_point(|&(hash, ..)| hash <= wanted)];
        (candidates.iter().rev().take_while(|&&(hash, ..)| hash == wanted))
            .map(|&(_, start, end)| Member(object.0.slice(start as usize..end as usize)))
            .find(|&member| *member.name_bytes() == *name)
    }

    /// The items of an array, or the entries of an object with their keys: of duplicates, the last.
    /// It indexes the object.
    #[inline(always)]
    pub fn elements<'a>(&mut self, container: Value<'a>) -> Elements<'a, '_> {
        let is_object = container.kind() == Kind::Object;
        let has_duplicates = is_object && self.may_have_duplicates(container);
        let parts = container.parts(if is_object { Kind::Object } else { Kind::Array });
        Elements { container, parts, is_object, duplicates: has_duplicates.then_some(self) }
    }

    #[inline(never)]
    fn may_have_duplicates(&mut self, object: Value) -> bool {
        self.build(object);
        self.members.windows(2).any(|pair| pair[0].0 == pair[1].0)
    }

    /// Whether a later member of the indexed `object` has the same key.
    #[inline(never)]
    pub fn is_shadowed(&self, object: Value, member: Member) -> bool {
        self.find(object, &member.name_bytes())
            .is_some_and(|last| object.0.range_of(last.0) != object.0.range_of(member.0))
    }
}

/// See [`KeyIndex::elements`].
pub struct Elements<'a, 'index> {
    container: Value<'a>,
    parts: Parts<'a>,
    is_object: bool,
    duplicates: Option<&'index KeyIndex>,
}

impl<'a> Iterator for Elements<'a, '_> {
    /// The key, if it is an entry, and the value.
    type Item = (Option<Value<'a>>, Value<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let part = self.parts.next()?;
            if !self.is_object {
                return Some((None, Value(part)));
            }
            if !self.duplicates.is_some_and(|index| index.is_shadowed(self.container, Member(part))) {
                let (key, value) = Member(part).split();
                return Some((Some(key), value));
            }
        }
    }
}

/// A word at a time, since keys are short and this is most of the cost of a look-up.
#[inline(always)]
pub fn hash(name: &[u8]) -> u64 {
    let mix = |hash: u64, word: u64| (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let last = match (name.last_chunk(), name.first_chunk().zip(name.last_chunk())) {
        (Some(word), _) => u64::from_le_bytes(*word),
        (None, Some((low, high))) => u64::from(u32::from_le_bytes(*high)) << 32 | u64::from(u32::from_le_bytes(*low)),
        (None, None) => name.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    name.as_chunks().0.iter().fold(mix(name.len() as u64, last), |hash, word| mix(hash, u64::from_le_bytes(*word)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Buffer;

    #[test]
    fn of_keys_that_are_equal_however_spelt_the_last_counts() {
        let (mut buffer, mut index) = (Buffer::default(), KeyIndex::default());
        let object = Value::from_text(r#"{"a":1,"\ud800":2,"\u0061":3,"\ud801":4}"#, &mut buffer).unwrap();
        assert_eq!(Vec::from_iter(index.elements(object).map(|(_, value)| value.json())), ["2", "3", "4"]);
        assert_eq!(
            [b"a", b"b"].map(|name| index.find(object, name).map(|member| member.value().json())),
            [Some("3"), None]
        );
    }
}
