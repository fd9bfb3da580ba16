//! The rules for paths, on serde_json's tree: slow, and plainly right.

use serde_json::{Map, Value, json};
use unspool_sdk::{Path, Segment};

/// A failed record.
#[derive(Debug, PartialEq)]
pub struct Fails;

pub fn path(written: &str) -> Vec<Segment> {
    written.parse::<Path>().unwrap().segments().to_vec()
}

pub fn get<'a>(value: &'a Value, path: &[Segment]) -> Option<&'a Value> {
    path.iter().try_fold(value, |value, segment| match value {
        Value::Object(members) => members.get(segment.key()?),
        Value::Array(items) => items.get(segment.index()?),
        _ => None,
    })
}

pub fn set(value: &Value, path: &[Segment], new: &Value) -> Result<Value, Fails> {
    let Some((first, rest)) = path.split_first() else { return Ok(new.clone()) };
    let mut changed = value.clone();
    let child = match (&mut changed, first.key(), first.index()) {
        (Value::Object(members), Some(key), _) => members.entry(key).or_insert(json!({})),
        (Value::Array(items), _, Some(index)) => items.get_mut(index).ok_or(Fails)?,
        _ => return Err(Fails),
    };
    *child = set(child, rest, new)?;
    Ok(changed)
}

/// What is left of `value` when only `kept` stay and `removed` go; `None` for nothing.
fn select(value: &Value, kept: &[&[Segment]], removed: &[&[Segment]]) -> Option<Value> {
    if kept.is_empty() || removed.iter().any(|path| path.is_empty()) {
        return None;
    }
    let is_whole = kept.iter().any(|path| path.is_empty());
    let child = |child: &Value, leads_to: &dyn Fn(&Segment) -> bool| {
        fn onward<'a>(paths: &[&'a [Segment]], leads_to: &dyn Fn(&Segment) -> bool) -> Vec<&'a [Segment]> {
            paths
                .iter()
                .filter(|path| path.first().is_none_or(leads_to))
                .map(|path| path.get(1..).unwrap_or_default())
                .collect()
        }
        select(child, &onward(kept, leads_to), &onward(removed, leads_to))
    };
    let left = match value {
        Value::Object(members) => {
            let left = members
                .iter()
                .filter_map(|(key, value)| Some((key.clone(), child(value, &|segment| segment.key() == Some(key))?)));
            Value::Object(left.collect::<Map<_, _>>())
        }
        Value::Array(items) => items
            .iter()
            .enumerate()
            .filter_map(|(at, item)| child(item, &|segment| segment.index() == Some(at)))
            .collect(),
        scalar => return is_whole.then(|| scalar.clone()),
    };
    (is_whole || left != json!({}) && left != json!([])).then_some(left)
}

pub fn selected(value: &Value, kept: &[Vec<Segment>], removed: &[Vec<Segment>]) -> Value {
    let (kept, removed): (Vec<_>, Vec<_>) =
        (kept.iter().map(Vec::as_slice).collect(), removed.iter().map(Vec::as_slice).collect());
    select(value, &kept, &removed).unwrap_or(json!({}))
}

pub fn without(value: &Value, path: &[Segment]) -> Value {
    selected(value, &[Vec::new()], &[path.to_vec()])
}
