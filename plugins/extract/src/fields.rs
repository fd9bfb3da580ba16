//! The fields that the named groups become.

use std::ops::Range;

use unspool_sdk::{Buffer, Json, KeyIndex, Kind, Node, Segment, Text, Value, json};

pub struct Fields {
    /// The number of each group, and its key.
    keys: Vec<(usize, Segment)>,
    /// An object with those keys, for `index` to look in.
    object: Buffer,
    index: KeyIndex,
}

impl Fields {
    pub fn new<'a>(names: impl Iterator<Item = (usize, &'a str)>, prefix: &str) -> Self {
        let keys = Vec::from_iter(names.map(|(group, name)| (group, Segment::of_key(&format!("{prefix}{name}")))));
        let object = Buffer::of(json::object(keys.iter().map(|(_, key)| (key.key(), Value::null()))));
        let mut index = KeyIndex::default();
        index.build(object.value());
        Self { keys, object, index }
    }

    /// Whether `record` is an object that has none of the keys.
    #[inline(always)]
    pub fn fit_into(&self, record: Node) -> bool {
        record.value().kind() == Kind::Object
            && record.members().all(|(key, _)| self.index.find(self.object.value(), &key.bytes()).is_none())
    }

    /// `object`, into which they must fit, with the `groups` of `text` last.
    #[inline(always)]
    pub fn added_to(&self, object: Value, text: &Text, groups: &[Option<Range<usize>>]) -> impl Json {
        json::from_fn(
            #[inline(always)]
            move |out| {
                out.write(object);
                for (group, key) in &self.keys {
                    out.add_member(key, groups[*group].clone().map(|range| text.slice(range)));
                }
            },
        )
    }
}
