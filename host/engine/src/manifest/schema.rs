//! The manifest's own schema.

use std::sync::LazyLock;

use serde_json::Value as Json;

/// `manifest`: the top level. `settings`: what every step takes. `branches`: what an `if` takes
/// besides, before its schema is looked up. `host`: the steps that run in the
/// host. `callback`: those that the calling program carries out. `function`: the table-function form.
pub static SCHEMA: LazyLock<Json> =
    LazyLock::new(|| serde_json::from_str(include_str!("schema.json")).expect("it is JSON"));

pub fn host_steps() -> impl Iterator<Item = (&'static str, &'static Json)> {
    SCHEMA["host"].as_object().into_iter().flatten().map(|(name, schema)| (name.as_str(), schema))
}

/// Whether `name` is one of the settings that every step takes.
pub fn is_setting(name: &str) -> bool {
    SCHEMA["settings"]["properties"].get(name).is_some()
}
