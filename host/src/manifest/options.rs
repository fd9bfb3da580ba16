//! Reads values by the type that a JSON Schema gives them, and writes them as JSON. So `field: 2024` is
//! a string, a field called `no` is not a boolean, and a number keeps every digit.

use std::borrow::Cow;

use serde_json::Value as Json;
use unspool_sdk::{Path, Pattern};

use super::LoadError;
use super::keys::{Entry, Keys, strings};
use super::node::{Node, Shape, Style};
use crate::suggestion::{same_name, suggest};

/// One of the forms that a schema allows. Null is left out: to a manifest it means "not set".
#[derive(Clone, Copy)]
pub struct Form<'a> {
    /// A JSON Schema type, or `any`.
    pub kind: &'a str,
    pub schema: &'a Json,
}

impl<'a> Form<'a> {
    pub fn all(schema: &'a Json) -> Vec<Self> {
        if let Some(choices) = ["anyOf", "oneOf"].iter().find_map(|key| schema[key].as_array()) {
            return choices.iter().flat_map(Self::all).collect();
        }
        let kinds = match &schema["type"] {
            Json::String(kind) => vec![kind.as_str()],
            Json::Array(_) => strings(&schema["type"]).collect(),
            _ if schema["enum"] == serde_json::json!([null]) || schema.get("const") == Some(&Json::Null) => Vec::new(),
            _ if schema["enum"][0].is_string() || schema["const"].is_string() => vec!["string"],
            _ => vec!["any"],
        };
        kinds.into_iter().filter(|kind| *kind != "null").map(|kind| Self { kind, schema }).collect()
    }

    /// The only strings that it allows, if it lists them.
    pub fn choices(self) -> Vec<&'a str> {
        strings(&self.schema["enum"]).chain(self.schema["const"].as_str()).collect()
    }

    /// As a message or the reference names it: "a list of paths".
    pub fn describe(self) -> String {
        match (self.kind, self.schema["format"].as_str()) {
            _ if !self.choices().is_empty() => format!("`{}`", self.choices().join("`, `")),
            ("string", Some("path")) => "a path".to_owned(),
            ("string", Some("cel")) => "an expression".to_owned(),
            ("boolean", _) => "true or false".to_owned(),
            ("integer", _) => "a whole number".to_owned(),
            ("array", _) if self.schema["items"]["format"] == "path" => "a list of paths".to_owned(),
            ("array", _) => "a list".to_owned(),
            ("object", _) => "a map".to_owned(),
            ("any", _) => "any value".to_owned(),
            (kind, _) => format!("a {kind}"),
        }
    }
}

pub fn describe(schema: &Json) -> String {
    Form::all(schema).into_iter().map(Form::describe).collect::<Vec<_>>().join(", or ").replace("`, or `", "`, `")
}

/// The JSON object of `entries`, less those that are null.
pub fn object<'a>(entries: impl IntoIterator<Item = Entry<'a>>) -> Result<String, LoadError> {
    let given = entries.into_iter().filter(is_given);
    let members =
        given.map(|entry| Ok(format!("{}:{}", Json::from(entry.name), value(entry.value, entry.schema, entry.name)?)));
    Ok(format!("{{{}}}", members.collect::<Result<Vec<_>, LoadError>>()?.join(",")))
}

/// Null means "not set", unless it is an expression or the option takes any value.
pub fn is_given(entry: &Entry) -> bool {
    !entry.value.is_null()
        || entry.schema["format"] == "cel"
        || Form::all(entry.schema).iter().any(|form| form.kind == "any")
}

/// The JSON of `node`, the value of `name`.
pub fn value(node: &Node, schema: &Json, name: &str) -> Result<String, LoadError> {
    let forms = Form::all(schema);
    let form = |kinds: &[&str]| forms.iter().find(|form| form.kind == "any" || kinds.contains(&form.kind));
    let node = structured(node, schema)?;
    let converted = match &node.shape {
        Shape::Map(_) => {
            form(&["object"]).map(|form| object(Keys::read(&node, &[form.schema], &format!("`{name}`"))?.entries))
        }
        Shape::List(items) => form(&["array"]).map(|form| {
            let items = items.iter().map(|item| value(item, &form.schema["items"], name));
            Ok(format!("[{}]", items.collect::<Result<Vec<_>, _>>()?.join(",")))
        }),
        Shape::Scalar(text, style) => {
            forms.iter().filter_map(|form| scalar(&node, text, *style, *form)).min_by_key(|json| {
                // Where both would do, `true` and `7` are not strings.
                json.as_ref().is_ok_and(|json| json.starts_with('"'))
            })
        }
    };
    converted.unwrap_or_else(|| {
        let (error, choices) =
            (node.unexpected(&describe(schema)), forms.iter().flat_map(|form| form.choices()).collect::<Vec<_>>());
        Err(match node.as_text().map(|text| suggest(text, choices)) {
            Some(help) if help.ends_with('?') => error.help(help),
            _ => error,
        })
    })
}

fn scalar(node: &Node, text: &str, style: Style, form: Form) -> Option<Result<String, LoadError>> {
    let is_bare = style != Style::Quoted;
    let is_number = is_bare
        && text.starts_with(|first: char| first == '-' || first.is_ascii_digit())
        && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
    let json = match form.kind {
        "boolean" | "any" if let Ok(truth) = node.boolean() => truth.to_string(),
        "string" if form.schema["format"] == "cel" => Json::from(node.keyword().unwrap_or(text)).to_string(),
        "any" if node.is_null() => "null".to_owned(),
        "integer" if is_number && !text.contains(['.', 'e', 'E']) => return Some(bounded(node, text, form)),
        "number" | "any" if is_number => return Some(bounded(node, text, form)),
        "string" if !form.choices().is_empty() => {
            Json::from(form.choices().into_iter().find(|choice| same_name(choice, text))?).to_string()
        }
        "string" if let Some(cause) = bad_path(text, form.schema) => return Some(Err(node.error(cause))),
        "string" | "any" => Json::from(text).to_string(),
        _ => return None,
    };
    Some(Ok(json))
}

fn bad_path(text: &str, schema: &Json) -> Option<String> {
    match (schema["format"] == "path", schema["x-wildcards"] == true) {
        (false, _) => None,
        (true, false) => text.parse::<Path>().err(),
        (true, true) => text.parse::<Pattern>().err(),
    }
}

fn bounded(node: &Node, number: &str, form: Form) -> Result<String, LoadError> {
    let magnitude = number.parse::<f64>().unwrap_or_default();
    match (form.schema["minimum"].as_f64(), form.schema["maximum"].as_f64()) {
        (Some(least), _) if magnitude < least => Err(node.unexpected(&format!("at least {least}"))),
        (_, Some(most)) if magnitude > most => Err(node.unexpected(&format!("at most {most}"))),
        _ => Ok(number.to_owned()),
    }
}

/// Makes a scalar the list or map that `schema` wants: `-e` gives those as text, and a list of one
/// may be written without brackets.
pub fn structured<'a>(node: &'a Node, schema: &Json) -> Result<Cow<'a, Node>, LoadError> {
    let Shape::Scalar(text, style) = &node.shape else { return Ok(Cow::Borrowed(node)) };
    let forms = Form::all(schema);
    let takes = |kind: &str| forms.iter().any(|form| form.kind == kind || form.kind == "any");
    if *style == Style::Inline && (text.starts_with('[') && takes("array") || text.starts_with('{') && takes("object"))
    {
        let parsed = super::yaml::parse(&node.place)
            .map_err(|error| error.help("inside brackets, quote an item such as 'a[0]'"))?;
        return Ok(Cow::Owned(parsed.unwrap_or_else(|| node.clone())));
    }
    // `keep_parent_fields=id` is a list, but `keep_parent_fields=yes` is a mistake.
    let could_be_boolean =
        ["true", "false", "yes", "no", "on", "off", "1", "0"].iter().any(|word| text.eq_ignore_ascii_case(word));
    let is_ruled_out = |form: &Form| match form.kind {
        "boolean" => *style == Style::Inline && !could_be_boolean,
        "string" => {
            *style == Style::Inline
                && !form.choices().is_empty()
                && !form.choices().iter().any(|choice| same_name(choice, text))
        }
        _ => false,
    };
    if !takes("array") || !forms.iter().all(|form| form.kind == "array" || is_ruled_out(form)) || node.is_null() {
        return Ok(Cow::Borrowed(node));
    }
    let splits = *style == Style::Inline && schema["items"]["format"] != "cel";
    let pieces = if splits { text.split(',').collect() } else { vec![text.as_str()] };
    let style = if *style == Style::Inline { Style::Plain } else { *style };
    Ok(Cow::Owned(node.with(Shape::List(
        pieces.into_iter().map(|piece| node.with(Shape::Scalar(piece.to_owned(), style))).collect(),
    ))))
}

/// The node that a plugin's `path`, such as `zips/0/into`, leads to, or the nearest on the way.
pub fn locate<'a>(keys: &Keys<'a>, path: &str) -> Option<&'a Node> {
    let mut segments = path.split('/');
    let mut node = keys.entry(segments.next()?)?.value;
    for segment in segments {
        let child = segment
            .parse()
            .ok()
            .and_then(|index: usize| node.items().get(index))
            .or_else(|| super::keys::peek(node, &[segment]));
        node = child.unwrap_or(node);
    }
    Some(node)
}
