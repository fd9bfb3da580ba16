//! The steps that are suggested: as JSON, in which null is an option that is not set, and as text for `-e`.

use serde_json::{Value as Json, json};
use unspool_sdk::{Kind, Path, Segment};

use super::encoding::Encoding;
use super::facts::Observed;
use super::patterns::pairs;

pub fn path(keys: &[&str]) -> String {
    Path::from_iter(keys.iter().map(|key| Segment::of_key(key))).to_string()
}

/// The step for `list`, which is at `field`, if it is a list of keys and values.
pub fn to_object(field: &str, list: &Observed) -> Option<Json> {
    let pairs = pairs(list)?;
    let value = if pairs.is_wrapped { format!("{}.*", pairs.value) } else { pairs.value.to_owned() };
    Some(json!({
        "type": "to-object",
        "field": field,
        "key": (pairs.key != "key").then_some(pairs.key),
        "value": (value != "value").then_some(value),
        "on_duplicate": list.detail.repeats_keys.then_some("list"),
    }))
}

/// The steps that undo `encoding`, which `is_every` string at `field` has, or only most.
pub fn decode(field: &str, encoding: Encoding, is_every: bool) -> impl Iterator<Item = Json> + use<> {
    let on_error = (!is_every).then_some("pass");
    let layers = json!({ "type": "decode", "field": field, "from": encoding.layers, "on_error": on_error });
    let text = json!({ "type": "parse-json", "field": field, "on_error": on_error });
    (!encoding.layers.is_empty()).then_some(layers).into_iter().chain(encoding.is_json.then_some(text))
}

/// The step for an object that is keyed by id. Its keys go under `name`.
pub fn pivot(field: &str, object: Option<&Observed>, name: &str) -> Json {
    let on_error = object.is_some_and(|object| object.count(Kind::Object) < object.total()).then_some("pass");
    let into = (field == ".").then_some("value");
    json!({ "type": "pivoter", "field": field, "name_field": name, "into": into, "remove_field": into.map(|_| true), "on_missing": "pass", "on_error": on_error })
}

/// The step for a tree whose nodes are like `node`.
pub fn unroll_tree(children: &str, node: &Observed, is_keyed: bool) -> Json {
    let name = ["name", "title", "label", "id"].into_iter().find(|name| node.members.get(name).is_some());
    let free = |wanted| free_name(wanted, node);
    json!({ "type": "tree-unroll", "children": path(&[children]), "depth_field": free("depth"), "name": name, "path_field": (name.is_some() || is_keyed).then(|| free("path")) })
}

pub fn free_name(wanted: &str, object: &Observed) -> String {
    let mut names = (0..).map(|count| format!("{}{wanted}", "_".repeat(count)));
    names.find(|name| object.members.get(name).is_none()).unwrap_or_default()
}

pub fn without_unset(mut step: Json) -> Json {
    step.as_object_mut().into_iter().for_each(|options| options.retain(|_, value| !value.is_null()));
    step
}

/// With keys that need quotes, it stays JSON.
pub fn inline(step: &Json) -> String {
    let Json::Object(options) = step else { return step.to_string() };
    let words = options
        .iter()
        .map(|(name, value)| Some(if name == "type" { word(value)? } else { format!("{name}={}", word(value)?) }));
    words.collect::<Option<Vec<_>>>().map_or_else(|| step.to_string(), |words| words.join(" "))
}

fn word(value: &Json) -> Option<String> {
    let is_plain = |text: &str| {
        !text.starts_with('[') && text.chars().all(|letter| letter.is_alphanumeric() || "_-.[]*@".contains(letter))
    };
    match value {
        Json::String(text) => is_plain(text).then(|| text.clone()),
        Json::Array(items) => Some(items.iter().map(word).collect::<Option<Vec<_>>>()?.join(",")),
        other => Some(other.to_string()),
    }
}
