//! What a form needs of a schema: for each option, the kinds of value that a manifest may give it.

use serde::Serialize;
use serde_json::Value as Json;

use super::step_type::{StepType, meaning};
use crate::manifest::keys::{properties, strings};
use crate::manifest::options::Form;
use crate::manifest::schema::SCHEMA;

/// One option or setting.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FormField {
    /// Its name, then its aliases.
    pub names: Vec<String>,
    /// What it means.
    pub help: String,
    /// Whether it must be given.
    pub is_required: bool,
    /// Text as it is, and anything else as JSON.
    pub default: Option<String>,
    /// The kinds of value that it takes.
    pub controls: Vec<Control>,
}

/// One kind of value.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "they are JSON Schema's types, and the formats of strings")]
pub enum Control {
    /// Each word, with what it means. Numbers, or `true` and `false`, are a choice that is not text.
    Choice {
        choices: Vec<(String, String)>,
        is_text: bool,
    },
    Text,
    Number,
    Expression,
    /// It starts at the value of the option `within`, if not at the record.
    Path {
        has_wildcards: bool,
        within: Option<String>,
    },
    List {
        items: Vec<Control>,
    },
    /// Any keys.
    Map {
        keys: Vec<Control>,
        values: Vec<Control>,
    },
    /// Known keys.
    Group {
        fields: Vec<FormField>,
    },
    Any,
}

/// The settings that every step takes.
pub fn step_settings() -> Vec<FormField> {
    fields(&SCHEMA["settings"])
}

/// The keys of a manifest, less `steps`.
pub fn manifest_settings() -> Vec<FormField> {
    fields(&SCHEMA["manifest"])
}

/// What a step in the table-function form takes.
pub fn table_function() -> Vec<FormField> {
    fields(&SCHEMA["function"])
}

impl StepType {
    /// Its options, less the branches of an `if`.
    pub fn form(&self) -> Vec<FormField> {
        fields(&self.schema)
    }
}

fn fields(schema: &Json) -> Vec<FormField> {
    let field = |(name, property): (&str, &Json)| FormField {
        names: [name].into_iter().chain(strings(&property["x-aliases"])).map(str::to_owned).collect(),
        help: meaning(property),
        is_required: strings(&schema["required"]).any(|required| required == name),
        default: match &property["default"] {
            Json::Null => None,
            Json::String(text) => Some(text.clone()),
            other => Some(other.to_string()),
        },
        controls: controls(property, property["x-within"].as_str()),
    };
    properties(schema).filter(|(_, property)| property["x-steps"] != true).map(field).collect()
}

fn controls(schema: &Json, within: Option<&str>) -> Vec<Control> {
    let mut all = Vec::new();
    for form in Form::all(schema) {
        // An enum whose words each have a description is a form for each word.
        match (all.last_mut(), control(form, within)) {
            (Some(Control::Choice { choices, is_text: true }), Control::Choice { choices: more, is_text: true }) => {
                choices.extend(more);
            }
            (_, other) => all.push(other),
        }
    }
    all
}

fn control(form @ Form { kind, schema }: Form, within: Option<&str>) -> Control {
    let choice = |words: &[&str], help: String| {
        let choices = words.iter().map(|&word| (word.to_owned(), help.clone())).collect();
        Control::Choice { choices, is_text: kind == "string" }
    };
    match (kind, schema["format"].as_str()) {
        (_, _) if let Some(numbers) = schema["enum"].as_array().filter(|all| all.iter().all(Json::is_number)) => {
            let choices = numbers.iter().map(|number| (number.to_string(), String::new())).collect();
            Control::Choice { choices, is_text: false }
        }
        ("boolean", _) => choice(&["true", "false"], String::new()),
        ("string", _) if schema["const"].is_string() => choice(&form.choices(), meaning(schema)),
        ("string", _) if !form.choices().is_empty() => choice(&form.choices(), String::new()),
        ("string", Some("path")) => {
            Control::Path { has_wildcards: schema["x-wildcards"] == true, within: within.map(str::to_owned) }
        }
        ("string", Some("cel")) => Control::Expression,
        ("string", _) => Control::Text,
        ("integer" | "number", _) => Control::Number,
        ("array", _) => Control::List { items: controls(&schema["items"], within) },
        ("object", _) if schema["properties"].is_object() => Control::Group { fields: fields(schema) },
        ("object", _) => Control::Map {
            keys: schema.get("propertyNames").map_or_else(|| vec![Control::Text], |keys| controls(keys, within)),
            values: controls(&schema["additionalProperties"], within),
        },
        _ => Control::Any,
    }
}
