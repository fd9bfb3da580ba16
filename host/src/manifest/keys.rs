//! Matches the keys of a map with the names in a schema, whatever their case style.

use serde_json::Value as Json;

use super::LoadError;
use super::node::Node;
use crate::suggestion::{same_name, suggest};

/// The value under any of `names` in `map`, before its schema is known.
pub fn peek<'a>(map: &'a Node, names: &[&str]) -> Option<&'a Node> {
    let is_wanted = |key: &Node| key.as_text().is_some_and(|key| names.iter().any(|name| same_name(key, name)));
    map.entries().ok()?.iter().find(|(key, _)| is_wanted(key)).map(|(_, value)| value)
}

pub fn properties(schema: &Json) -> impl Iterator<Item = (&str, &Json)> + Clone {
    schema["properties"].as_object().into_iter().flatten().map(|(name, property)| (name.as_str(), property))
}

pub fn strings(list: &Json) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Json::as_str)
}

/// The entries of a map under their proper names.
pub struct Keys<'a> {
    pub map: &'a Node,
    pub entries: Vec<Entry<'a>>,
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub name: &'a str,
    pub key: &'a Node,
    pub value: &'a Node,
    pub schema: &'a Json,
}

impl<'a> Keys<'a> {
    /// Reads `map` by `schemas`, the last of which says whether other names are allowed. `owner` ends
    /// the sentence "unknown name ... in".
    pub fn read(map: &'a Node, schemas: &[&'a Json], owner: &str) -> Result<Self, LoadError> {
        let known = schemas.iter().rev().flat_map(|schema| properties(schema));
        let last = schemas.last().copied().unwrap_or(&Json::Null);
        let others = match &last["additionalProperties"] {
            Json::Bool(false) => None,
            Json::Null if last["properties"].is_object() => None,
            others => Some(others),
        };
        let mut entries: Vec<Entry> = Vec::new();
        for (key, value) in map.entries()? {
            let written = key.text()?;
            let found = (known.clone().find(|(name, _)| *name == written))
                .or_else(|| known.clone().find(|(name, _)| same_name(name, written)))
                .or_else(|| {
                    known
                        .clone()
                        .find(|(_, property)| strings(&property["x-aliases"]).any(|alias| same_name(alias, written)))
                })
                .or(others.map(|schema| (written, schema)));
            let Some((name, schema)) = found else {
                return Err(key
                    .error(format!("unknown name `{written}` in {owner}"))
                    .help(suggest(written, known.map(|(name, _)| name))));
            };
            if entries.iter().any(|earlier| earlier.name == name) {
                return Err(key.error(format!("`{name}` is set twice")));
            }
            entries.push(Entry { name, key, value, schema });
        }
        let keys = Self { map, entries };
        for name in schemas.iter().flat_map(|schema| strings(&schema["required"])) {
            // `value: null` is an expression, and means it.
            let is_given =
                |entry: &Entry| entry.name == name && (!entry.value.is_null() || entry.schema["format"] == "cel");
            if !keys.entries.iter().any(is_given) {
                return Err(peek(map, &["type"]).unwrap_or(map).error(format!("{owner} needs `{name}`")));
            }
        }
        Ok(keys)
    }

    pub fn entry(&self, name: &str) -> Option<Entry<'a>> {
        self.entries.iter().find(|entry| entry.name == name).copied()
    }

    /// The entry, unless it is absent or null.
    pub fn non_null(&self, name: &str) -> Option<Entry<'a>> {
        self.entry(name).filter(|entry| !entry.value.is_null())
    }

    /// The value, unless it is absent or null.
    pub fn get(&self, name: &str) -> Option<&'a Node> {
        self.non_null(name).map(|entry| entry.value)
    }

    /// The value of a name that the schema requires.
    pub fn required(&self, name: &str) -> &'a Node {
        self.entry(name).expect("`read` has checked the required names").value
    }
}
