//! What users are shown of each step type, and the schema of a manifest that uses them.

use std::path::PathBuf;

use heck::{ToLowerCamelCase, ToSnakeCase};
use serde_json::{Value as Json, json};
use unspool_sdk::StateScope;

use crate::manifest::keys::{properties, strings};
use crate::manifest::options::describe;
use crate::manifest::schema::SCHEMA;
use crate::plugin::Plugin;

/// Something that a step's `type` can name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StepType {
    /// What to write as `type`.
    pub name: String,
    /// One line on what it does.
    pub summary: String,
    /// The plugin's version and SHA-256; `None` for a step that runs in the host.
    pub build: Option<(String, String)>,
    /// The plugin's file, unless it is built in.
    pub path: Option<PathBuf>,
    /// Where it is published, if it came from a registry. Its `path` is then in the local store.
    pub reference: Option<String>,
    /// Whether it refuses a `filter` and a place in an `if`.
    pub every_record: bool,
    /// How long its state must last, if it declares any.
    pub state: Option<StateScope>,
    /// The JSON Schema of its options.
    pub schema: Json,
}

/// One option or setting, as the reference shows it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Property {
    /// Its name, then its aliases.
    pub names: Vec<String>,
    /// What it takes, in words.
    pub takes: String,
    /// `required`, its default as JSON, or nothing.
    pub default: String,
    /// What it means.
    pub meaning: String,
}

impl Property {
    /// The settings that every step takes.
    pub fn of_every_step() -> Vec<Self> {
        Self::listed_in(&SCHEMA["settings"])
    }

    fn listed_in(schema: &Json) -> Vec<Self> {
        let property = |(name, property): (&str, &Json)| Self {
            names: [name].into_iter().chain(strings(&property["x-aliases"])).map(str::to_owned).collect(),
            takes: describe(property),
            default: match &property["default"] {
                _ if strings(&schema["required"]).any(|required| required == name) => "required".to_owned(),
                Json::Null => String::new(),
                default => default.to_string(),
            },
            meaning: meaning(property),
        };
        properties(schema).map(property).collect()
    }
}

/// A property's description, on one line.
pub fn meaning(property: &Json) -> String {
    Vec::from_iter(property["description"].as_str().unwrap_or_default().split_whitespace()).join(" ")
}

impl StepType {
    pub(super) fn in_host(name: &str, schema: &Json) -> Self {
        let summary = schema["title"].as_str().unwrap_or_default().to_owned();
        Self {
            name: name.to_owned(),
            summary,
            build: None,
            path: None,
            reference: None,
            every_record: false,
            state: None,
            schema: schema.clone(),
        }
    }

    pub(super) fn of(plugin: &Plugin) -> Self {
        Self {
            name: plugin.name.clone(),
            summary: plugin.description.summary.clone(),
            build: Some((plugin.description.version.clone(), plugin.sha256.clone())),
            path: plugin.provenance.path().map(Into::into),
            reference: plugin.provenance.reference().map(Into::into),
            every_record: plugin.description.every_record,
            state: plugin.description.state,
            schema: plugin.schema.clone(),
        }
    }

    /// Its options.
    pub fn options(&self) -> Vec<Property> {
        Property::listed_in(&self.schema)
    }

    /// A JSON Schema of a whole manifest whose steps are of these types, for editors.
    pub fn manifest_schema(types: &[Self]) -> Json {
        let settings = spelt_out(&SCHEMA["settings"]);
        let closed = |schema: &Json| {
            let mut all = settings.clone();
            all.extend(spelt_out(schema));
            // A required option may come under any of its spellings.
            let any_spelling = |name| json!({ "anyOf": spellings(name, &schema["properties"][name]).map(|name| json!({ "required": [name] })).collect::<Vec<_>>() });
            let required: Vec<_> = strings(&schema["required"]).map(any_spelling).chain([json!({})]).collect();
            let others =
                schema.get("additionalProperties").cloned().unwrap_or(json!(schema.get("properties").is_none()));
            json!({ "properties": all, "allOf": required, "additionalProperties": others })
        };
        let mut cases = vec![
            json!({ "if": { "required": ["function"] }, "then": closed(&SCHEMA["function"]), "else": { "required": ["type"] } }),
        ];
        cases.extend(types.iter().map(|kind| {
            json!({ "if": { "properties": { "type": { "const": kind.name } }, "required": ["type"] }, "then": closed(&kind.schema) })
        }));
        let names: Vec<_> = types
            .iter()
            .map(|kind| json!({ "const": kind.name, "description": kind.summary }))
            .chain([json!({ "type": "string" })])
            .collect();
        let step = json!({ "$ref": "#/definitions/step" });
        json!({
            "$schema": "http://json-schema.org/draft-07/schema#",
            "title": "unspool manifest",
            "anyOf": [
                { "type": "object", "properties": spelt_out(&SCHEMA["manifest"]), "additionalProperties": false },
                { "type": "array", "items": step },
                step,
            ],
            "definitions": { "step": { "type": "object", "properties": { "type": { "anyOf": names } }, "allOf": cases } },
        })
    }
}

fn spellings<'a>(name: &'a str, property: &'a Json) -> impl Iterator<Item = String> {
    let names = [name].into_iter().chain(strings(&property["x-aliases"]));
    let mut all: Vec<_> =
        names.flat_map(|name| [name.to_owned(), name.to_snake_case(), name.to_lower_camel_case()]).collect();
    all.dedup();
    all.into_iter()
}

/// To an editor, an expression such as `3` or `true` is not a string.
const ANY_SCALAR: [&str; 4] = ["string", "number", "boolean", "null"];

/// The properties of `schema` under each of their usual spellings, since editors know no aliases.
fn spelt_out(schema: &Json) -> serde_json::Map<String, Json> {
    let mut spelt = serde_json::Map::new();
    for (name, property) in properties(schema) {
        let mut shown = property.clone();
        if property["x-steps"] == true {
            shown["items"] = json!({ "$ref": "#/definitions/step" });
        } else if property["format"] == "cel" {
            shown["type"] = json!(ANY_SCALAR);
        } else if property["additionalProperties"]["format"] == "cel" {
            shown["additionalProperties"]["type"] = json!(ANY_SCALAR);
        }
        spelt.extend(spellings(name, property).map(|name| (name, shown.clone())));
    }
    spelt
}
