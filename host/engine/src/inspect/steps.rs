//! Steps as text for `-e`.

use serde_json::Value as Json;
use unspool_sdk::{Path, Segment};

pub fn path(keys: &[&str]) -> String {
    Path::from_iter(keys.iter().map(|key| Segment::of_key(key))).to_string()
}

/// `step` is a JSON object, in which null is an option that is not set. With keys that need quotes, it stays JSON.
pub fn inline(mut step: Json) -> String {
    let Json::Object(options) = &mut step else { return step.to_string() };
    options.retain(|_, value| !value.is_null());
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
