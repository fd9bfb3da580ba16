use std::borrow::Cow;
use std::ops::Range;

use super::{Kind, Member, Value};

/// Finds the members of one object by key, in time that does not grow with its width.
/// Keep one and reuse it: that saves its memory being allocated for each record.
#[derive(Default)]
pub struct KeyIndex {
    /// The hash of each key and where its member lies, sorted.
    members: Vec<(u64, u32, u32)>,
}

impl KeyIndex {
    /// Indexes `object`, forgetting the last one.
    pub fn build(&mut self, object: Value) {
        self.members.clear();
        self.members.extend(object.members().map(|member| {
            let Range { start, end } = object.0.range_of(member.0);
            (hash(&name_bytes(member)), start as u32, end as u32)
        }));
        self.members.sort_unstable();
    }

    /// The last member of the indexed `object` whose key is `name`.
    pub(crate) fn find<'a>(&self, object: Value<'a>, name: &[u8]) -> Option<Member<'a>> {
        let wanted = hash(name);
        let candidates = &self.members[..self.members.partition_point(|&(hash, ..)| hash <= wanted)];
        (candidates.iter().rev().take_while(|&&(hash, ..)| hash == wanted))
            .map(|&(_, start, end)| Member(object.0.slice(start as usize..end as usize)))
            .find(|&member| *name_bytes(member) == *name)
    }

    /// The members of `object` that count: of duplicate keys, only the last.
    pub fn entries<'a>(&mut self, object: Value<'a>) -> impl Iterator<Item = Member<'a>> {
        self.build(object);
        let distinct = self.members.windows(2).all(|pair| pair[0].0 != pair[1].0);
        object.members().filter(move |&member| {
            distinct
                || self
                    .find(object, &name_bytes(member))
                    .is_some_and(|last| last.0.onward().len() == member.0.onward().len())
        })
    }

    /// The items of an array, or the [`entries`](Self::entries) of an object with their keys.
    #[inline(always)]
    pub fn elements<'a>(&mut self, container: Value<'a>) -> impl Iterator<Item = (Option<Value<'a>>, Value<'a>)> {
        let mut items = container.items();
        let mut entries = (container.kind() == Kind::Object).then(|| self.entries(container));
        std::iter::from_fn(move || match &mut entries {
            None => items.next().map(|item| (None, item)),
            Some(entries) => entries.next().map(Member::split).map(|(key, value)| (Some(key), value)),
        })
    }
}

/// The decoded key, without the cost of a UTF-8 check where it has no escapes.
#[inline]
pub(crate) fn name_bytes(member: Member<'_>) -> Cow<'_, [u8]> {
    let raw = member.split().0.0.inside().bytes();
    if raw.contains(&b'\\') { member.name().into_owned().into_bytes().into() } else { raw.into() }
}

/// FNV-1a: keys are short.
#[inline]
fn hash(name: &[u8]) -> u64 {
    name.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
