//! Matches the keys of a map with the names in a schema, whatever their case style.

use serde_json::Value as Json;

use super::node::Node;
use crate::diagnostic::{Code, Diagnostic, Errors};
use crate::suggestion::{nearest_name, same_name, suggest};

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
    /// the sentence "unknown name ... in". An entry with an error is left out.
    pub fn read(map: &'a Node, schemas: &[&'a Json], owner: &str, errors: &mut Errors) -> Self {
        let (mut keys, mut meant) = (Self { entries: Vec::new() }, Vec::new());
        let Some(entries) = errors.take(map.entries()) else { return keys };
        let names = schemas.iter().rev().flat_map(|schema| properties(schema)).map(|(name, _)| name);
        for (key, value) in entries {
            let Some(written) = errors.take(key.text()) else { continue };
            match find(written, schemas) {
                None => {
                    meant.extend(nearest_name(written, names.clone()));
                    let error = key.error(Code::UnknownName, format!("unknown name `{written}` in {owner}"));
                    errors.add(error.help(suggest(written, names.clone())));
                }
                Some((name, _)) if keys.entry(name).is_some() => errors.add(set_twice(key, name)),
                Some((name, schema)) => keys.entries.push(Entry { name, key, value, schema }),
            }
        }
        // A misspelt name is one error, not two.
        for name in schemas.iter().flat_map(|schema| strings(&schema["required"])).filter(|name| !meant.contains(name))
        {
            // `value: null` is an expression, and means it.
            if !keys.entry(name).is_some_and(|entry| !entry.value.is_null() || entry.schema["format"] == "cel") {
                let error = map.error(Code::Missing, format!("{owner} needs `{name}`"));
                errors.add(Diagnostic { missing_key: Some(name.to_owned()), ..error });
            }
        }
        keys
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
}

pub fn set_twice(key: &Node, name: &str) -> Diagnostic {
    key.error(Code::DuplicateName, format!("`{name}` is set twice"))
}

/// The proper name and the schema of the key `written`. A name goes before an alias, and a later schema first.
fn find<'a>(written: &'a str, schemas: &[&'a Json]) -> Option<(&'a str, &'a Json)> {
    let known = || schemas.iter().rev().flat_map(|schema| properties(schema));
    let has_alias = |property: &Json| strings(&property["x-aliases"]).any(|alias| same_name(alias, written));
    let last = schemas.last()?;
    let others = match &last["additionalProperties"] {
        Json::Bool(false) => None,
        Json::Null if last["properties"].is_object() => None,
        others => Some((written, others)),
    };
    (known().find(|(name, _)| *name == written))
        .or_else(|| known().find(|(name, _)| same_name(name, written)))
        .or_else(|| known().find(|(_, property)| has_alias(property)))
        .or(others)
}
