//! The paths of a shape, as a list to show.

use serde::Serialize;
use unspool_sdk::{Kind, Selector};

use super::facts::Observed;
use super::folding::is_tree;
use super::offers::{Offer, Place, key, offers, spell};
use super::patterns::{column_names, pairs, parallel_lists};

/// The values at one path.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FieldSummary {
    /// With `[*]` for the items of an array, and `*` for keys that are data. The record itself is `.`.
    pub path: String,
    /// The last part of the path.
    pub name: String,
    /// How many parts the path has.
    pub depth: usize,
    /// Each kind that the values have, with how many have it, the most common first.
    #[serde(serialize_with = "as_object")]
    pub kinds: Vec<(&'static str, u64)>,
    /// For a key: the share of the objects around it that have it, from 0 to 1.
    pub presence: Option<f64>,
    /// The lengths of the shortest and of the longest array.
    pub lengths: Option<[u64; 2]>,
    /// A value as JSON, cut if it is long.
    pub example: Option<String>,
    /// What it seems to hold, such as `key/value list`.
    pub holds: Option<String>,
    /// What can be done with it, the likeliest first.
    #[serde(skip)]
    pub offers: Vec<Offer>,
}

fn as_object<S: serde::Serializer>(kinds: &[(&str, u64)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(kinds.iter().copied())
}

const KINDS: [(Kind, &str); 6] = [
    (Kind::Object, "object"),
    (Kind::Array, "array"),
    (Kind::String, "string"),
    (Kind::Number, "number"),
    (Kind::Bool, "boolean"),
    (Kind::Null, "null"),
];

/// Parents come before their children, and keys in the order first seen.
pub fn list(root: &Observed, may_stream: bool) -> Vec<FieldSummary> {
    let mut fields = Vec::new();
    add(root, Place { root, path: &[], member: None, may_stream }, None, None, &mut fields);
    fields
}

fn add(
    field: &Observed,
    place @ Place { path, .. }: Place,
    presence: Option<f64>,
    holds: Option<String>,
    fields: &mut Vec<FieldSummary>,
) {
    if field.total() == 0 {
        return;
    }
    let mut kinds: Vec<_> =
        KINDS.iter().map(|&(kind, name)| (name, field.count(kind))).filter(|&(_, count)| count > 0).collect();
    kinds.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    fields.push(FieldSummary {
        path: spell(path),
        name: spell(&path[path.len().saturating_sub(1)..]),
        depth: path.len(),
        kinds,
        presence,
        lengths: field.detail.lengths.map(|lengths| [lengths.min, lengths.max]),
        example: field.detail.example.clone(),
        holds: holds.or_else(|| contents(field)),
        offers: offers(field, place),
    });
    let (inner, parallel) = (|last| [path, &[last]].concat(), parallel_lists(field));
    for (name, member) in field.members.iter() {
        let holds = match column_names(field, member) {
            _ if is_tree(name, member) => Some("a tree, with all its levels shown as one".to_owned()),
            _ if parallel.contains(&name) => Some(format!("one of {} parallel lists", parallel.len())),
            names => names.map(|(names, _)| format!("rows, with their names in `{names}`")),
        };
        let presence = (member.total() as f64 / field.count(Kind::Object) as f64).min(1.0);
        let place = Place { path: &inner(key(name)), member: Some((field, name)), ..place };
        add(member, place, Some(presence), holds, fields);
    }
    for (selector, every) in [(Selector::EveryMember, &field.any_member), (Selector::EveryItem, &field.items)] {
        let place = Place { path: &inner(selector), member: None, ..place };
        every.iter().for_each(|every| add(every, place, None, None, fields));
    }
}

fn contents(field: &Observed) -> Option<String> {
    match field.detail.encoding() {
        _ if field.any_member.as_ref().is_some_and(|member| member.total() > 0) => Some("keyed by id".to_owned()),
        _ if pairs(field).is_some() => Some("key/value list".to_owned()),
        encoding => encoding.map(|(encoding, _)| encoding.describe()),
    }
}
