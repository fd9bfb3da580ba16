//! The rules for paths, on serde_json's tree: slow, and plainly right.

use serde_json::{Map, Value, json};
use unspool_sdk::{Kind, Path, Pattern, Segment, Selector};

/// A failed record.
#[derive(Debug, PartialEq)]
pub struct Fails;

/// Of duplicate keys only the last is left, in its own place. serde_json would put its value in the first one's.
pub fn tree(text: &str) -> Value {
    fn convert(value: unspool_sdk::Value) -> Value {
        match value.kind() {
            Kind::Array => value.items().map(convert).collect(),
            Kind::Object => Value::Object(value.members().fold(Map::new(), |mut members, member| {
                members.shift_remove(&*member.name());
                members.insert(member.name().into_owned(), convert(member.value()));
                members
            })),
            _ => value.parse().unwrap(),
        }
    }
    convert(unspool_sdk::Value::from_text(text, &mut Default::default()).unwrap())
}

pub fn pattern(written: &str) -> Vec<Selector> {
    written.parse::<Pattern>().unwrap().selectors().to_vec()
}

pub fn exactly(path: &[Segment]) -> Vec<Selector> {
    path.iter().cloned().map(Selector::One).collect()
}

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

/// What is left of each pattern inside the member `Ok(key)` or the item `Err(index)`.
fn onward<'a>(patterns: &[&'a [Selector]], into: Result<&str, usize>, is_generous: bool) -> Vec<&'a [Selector]> {
    let mut left = Vec::new();
    for &pattern in patterns {
        let Some((first, rest)) = pattern.split_first() else {
            left.push(pattern);
            continue;
        };
        let matches = match (first, into) {
            (Selector::One(segment), Ok(key)) => segment.key() == Some(key),
            (Selector::One(segment), Err(index)) => segment.index() == Some(index),
            (wildcard, _) => (*wildcard == Selector::EveryMember) == into.is_ok(),
        };
        left.extend(matches.then_some(rest));
        let is_key = *first != Selector::EveryItem && first.segment().is_none_or(|segment| segment.index().is_none());
        match into {
            _ if !is_generous => {}
            Ok(key) => {
                if let Some((outer, inner)) = key.split_once('.') {
                    let inside: Vec<_> =
                        onward(&[pattern], Ok(outer), true).into_iter().filter(|rest| !rest.is_empty()).collect();
                    left.extend(onward(&inside, Ok(inner), true));
                }
            }
            Err(_) => left.extend(is_key.then_some(pattern)),
        }
    }
    left
}

/// What is left of `value` when only `kept` stay and `removed` go; `None` for nothing.
fn select(value: &Value, kept: &[&[Selector]], removed: &[&[Selector]], is_generous: bool) -> Option<Value> {
    if kept.is_empty() || removed.iter().any(|path| path.is_empty()) {
        return None;
    }
    let is_whole = kept.iter().any(|path| path.is_empty());
    let child = |child: &Value, into| {
        select(child, &onward(kept, into, is_generous), &onward(removed, into, is_generous), is_generous)
    };
    let left = match value {
        Value::Object(members) => {
            let left = members.iter().filter_map(|(key, value)| Some((key.clone(), child(value, Ok(key))?)));
            Value::Object(left.collect::<Map<_, _>>())
        }
        Value::Array(items) => items.iter().enumerate().filter_map(|(at, item)| child(item, Err(at))).collect(),
        scalar => return is_whole.then(|| scalar.clone()),
    };
    (is_whole || left != json!({}) && left != json!([])).then_some(left)
}

pub fn selected(value: &Value, kept: &[Vec<Selector>], removed: &[Vec<Selector>], is_generous: bool) -> Value {
    let (kept, removed): (Vec<_>, Vec<_>) =
        (kept.iter().map(Vec::as_slice).collect(), removed.iter().map(Vec::as_slice).collect());
    select(value, &kept, &removed, is_generous).unwrap_or(json!({}))
}

pub fn without(value: &Value, path: &[Segment]) -> Value {
    selected(value, &[Vec::new()], &[exactly(path)], false)
}

/// Puts what `change` makes of each match in its place.
pub fn change_each(
    value: &mut Value,
    pattern: &[Selector],
    change: &dyn Fn(&Value) -> Result<Value, Fails>,
) -> Result<(), Fails> {
    if pattern.is_empty() {
        *value = change(value)?;
        return Ok(());
    }
    let children: Vec<_> = match value {
        Value::Object(members) => members.iter_mut().map(|(key, child)| (Ok(key.as_str()), child)).collect(),
        Value::Array(items) => items.iter_mut().enumerate().map(|(index, child)| (Err(index), child)).collect(),
        _ => Vec::new(),
    };
    for (into, child) in children {
        onward(&[pattern], into, false).into_iter().try_for_each(|rest| change_each(child, rest, change))?;
    }
    Ok(())
}
