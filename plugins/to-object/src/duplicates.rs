//! What becomes of a name that comes twice.

use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Buffer, Key, Value, json};

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OnDuplicate {
    #[default]
    Error,
    First,
    Last,
    List,
}

impl OnDuplicate {
    /// Loads `out` with `object`, each key once and where it first stood. Returns the first key that came twice.
    pub fn resolve<'a>(self, object: Value<'a>, out: &mut Buffer) -> Option<Key<'a>> {
        let mut members =
            Vec::from_iter(object.members().enumerate().map(|(at, member)| (member.name_bytes(), at, member)));
        members.sort_unstable_by(|a, b| (a.0.len(), &a.0, a.1).cmp(&(b.0.len(), &b.0, b.1)));
        let mut groups = Vec::from_iter(members.chunk_by(|a, b| a.0 == b.0));
        groups.sort_unstable_by_key(|group| group[0].1);
        out.load(json::object(groups.iter().map(|group| {
            let mut values = group.iter().map(|(.., member)| member.value());
            let value = json::from_fn(move |out| match self {
                Self::List => out.write(json::array(values)),
                Self::Last => out.write(values.next_back()),
                Self::First | Self::Error => out.write(values.next()),
            });
            (group[0].2.key(), value)
        })));
        groups.iter().find(|group| group.len() > 1).map(|group| group[0].2.key())
    }
}
