//! The keys that the objects at one path have had.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use unspool_sdk::scan::{Cursor, Label};
use unspool_sdk::{Buffer, Value};

/// Keys in the order first seen, each with a `T`. Most objects have them in that order, so each is found with one comparison.
#[derive(Clone)]
pub struct Members<T>(IndexMap<Box<str>, (Label, T), foldhash::fast::RandomState>);

impl<T> Default for Members<T> {
    fn default() -> Self {
        Self(IndexMap::default())
    }
}

impl<T> Members<T> {
    /// Passes the key at the cursor. Returns its position, which is likely to be `guess`, or else its name.
    #[inline(always)]
    pub fn pass_key<'a>(&self, cursor: &mut Cursor<'a>, guess: usize) -> Result<usize, Cow<'a, str>> {
        match self.0.get_index(guess) {
            Some((_, (label, _))) if cursor.pass_label(label) => Ok(guess),
            _ => self.look_up(cursor.key()),
        }
    }

    #[inline(never)]
    fn look_up<'a>(&self, key: Value<'a>) -> Result<usize, Cow<'a, str>> {
        let name = key_name(key);
        self.position(&name).ok_or(name)
    }

    /// Each offset is at a brace or a comma. If one known key follows them all, they are moved past it.
    #[inline(always)]
    pub fn pass_common_key(&mut self, text: &Cursor, offsets: &mut [usize], guess: usize) -> Option<&mut T> {
        let mut first = Some(text.at(offsets[0] + 1)).filter(Cursor::is_string)?;
        let position = self.pass_key(&mut first, guess).ok()?;
        let (label, member) = &mut self.0[position];
        offsets.iter().all(|offset| text.at(offset + 1).pass_label(label)).then(|| {
            offsets.iter_mut().for_each(|offset| *offset += 1 + label.width());
            member
        })
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.0.get_index_of(name)
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        self.0.get(name).map(|(_, member)| member)
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut T> {
        self.0.get_mut(name).map(|(_, member)| member)
    }

    /// Adds a key that it does not have, and returns its position.
    pub fn add(&mut self, name: &str, member: T) -> usize {
        self.0.insert_full(name.into(), (Label::new(Buffer::of(name).value()), member)).0
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &T)> + Clone {
        self.0.iter().map(|(name, (_, member))| (&**name, member))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&str, &mut T)> {
        self.0.iter_mut().map(|(name, (_, member))| (&**name, member))
    }

    pub fn drain(&mut self) -> impl Iterator<Item = (Box<str>, T)> {
        self.0.drain(..).map(|(name, (_, member))| (name, member))
    }
}

impl<T> std::ops::Index<usize> for Members<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, position: usize) -> &T {
        &self.0[position].1
    }
}

impl<T> std::ops::IndexMut<usize> for Members<T> {
    #[inline(always)]
    fn index_mut(&mut self, position: usize) -> &mut T {
        &mut self.0[position].1
    }
}

impl<K: AsRef<str>, T> FromIterator<(K, T)> for Members<T> {
    fn from_iter<I: IntoIterator<Item = (K, T)>>(pairs: I) -> Self {
        let mut members = Self::default();
        pairs.into_iter().for_each(|(name, member)| _ = members.add(name.as_ref(), member));
        members
    }
}

impl<T: Serialize> Serialize for Members<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Members<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::<(String, T)>::deserialize(deserializer).map(Self::from_iter)
    }
}

/// The text of a key. One with half a surrogate pair has no text, so it keeps its escapes, and stays distinct.
pub fn key_name(key: Value<'_>) -> Cow<'_, str> {
    let spelt = &key.json()[1..key.bytes().len() - 1];
    match key.text() {
        Some(text) if spelt.contains('\\') && str::from_utf8(&text.exact_bytes()).is_ok() => text.into_str(),
        _ => spelt.into(),
    }
}
