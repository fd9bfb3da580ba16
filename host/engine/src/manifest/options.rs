//! Reads values by the type that a JSON Schema gives them. So `field: 2024` is a string, a field called `no` is not a
//! boolean, and a number keeps every digit.

use std::borrow::Cow;

use serde_json::Value as Json;
use unspool_sdk::{Path, Pattern};

use super::keys::{Entry, Keys, peek, strings};
use super::node::{Content, Node, Style, double_quoted, is_number};
use crate::diagnostic::{Code, Diagnostic, Errors, LoadError};
use crate::suggestion::{did_you_mean, same_name};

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
            ("string", _) if self.schema["x-file"] == true => "a file".to_owned(),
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

/// Whether it is an expression for any value, and not a condition, which text could not be.
pub fn is_value(schema: &Json) -> bool {
    schema["format"] == "cel" && schema["x-condition"] != true
}

/// Null means "not set", unless it is an expression or the option takes any value.
fn is_given(entry: &Entry) -> bool {
    !entry.value.is_null()
        || entry.schema["format"] == "cel"
        || Form::all(entry.schema).iter().any(|form| form.kind == "any")
}

/// The entry under its proper name and with its value [`typed`], unless it is not set or has an error.
pub fn typed_entry(entry: &Entry, errors: &mut Errors) -> Option<(Node, Node)> {
    let value = is_given(entry).then(|| typed(entry.value, entry.schema, entry.name, errors))??;
    Some((entry.key.with_text(entry.name), value))
}

/// `node`, the value of `name`, as JSON would have it: every string is quoted, and every key has its proper name.
pub fn typed(node: &Node, schema: &Json, name: &str, errors: &mut Errors) -> Option<Node> {
    let (forms, node) = (Form::all(schema), errors.take(structured(node, schema))?);
    let of_kind = |kind: &str| Vec::from_iter(forms.iter().filter(|form| form.kind == "any" || form.kind == kind));
    let content = match &node.content {
        Content::Map(_) if !of_kind("object").is_empty() => {
            Content::Map(best(of_kind("object"), errors, |form, errors| {
                let keys = Keys::read(&node, &[form.schema], &format!("`{name}`"), errors);
                keys.entries.iter().filter_map(|entry| typed_entry(entry, errors)).collect()
            })?)
        }
        Content::List(items) if !of_kind("array").is_empty() => {
            Content::List(best(of_kind("array"), errors, |form, errors| {
                items.iter().filter_map(|item| typed(item, &form.schema["items"], name, errors)).collect()
            })?)
        }
        Content::Env { name: variable, value: Some(value) } => {
            let misfit = || {
                node.error(
                    Code::BadValue,
                    format!("expected {}, and {variable} holds something else", describe(schema)),
                )
            };
            let value = errors.take(typed_secret(value, schema, name).ok_or_else(misfit))?;
            Content::Env { name: variable.clone(), value: Some(Box::new(value)) }
        }
        Content::Scalar(text, style) => {
            // Words may differ only in their case.
            let (exact, others): (Vec<&Form>, _) =
                forms.iter().partition(|form| form.choices().contains(&text.as_str()));
            let readings = exact.into_iter().chain(others).filter_map(|form| scalar(&node, text, *style, *form));
            // Where both would do, `true` and `7` are not strings.
            let best =
                readings.min_by_key(|reading| matches!(reading, Ok(Content::Scalar(_, Style::Quoted | Style::File))));
            errors.take(best.unwrap_or_else(|| Err(mismatch(&node, schema))))?
        }
        _ => errors.take(Err(mismatch(&node, schema)))?,
    };
    Some(node.with(content))
}

/// A value from the environment. Its errors would quote it, so they are dropped.
fn typed_secret(value: &Node, schema: &Json, name: &str) -> Option<Node> {
    if Form::all(schema).iter().any(|form| is_value(form.schema)) {
        // As an expression, `eu-west` would be a subtraction.
        return Some(value.with_text(&double_quoted(value.as_text()?)));
    }
    if value.as_text() == Some("") && Form::all(schema).iter().all(|form| form.kind == "array") {
        return Some(value.with(Content::List(Vec::new())));
    }
    Errors::default().if_clean(|errors| typed(value, schema, name, errors))?
}

/// The first reading that has no error, as that of a tagged enum's own variant; or else the errors of the one with fewest.
fn best<T>(forms: Vec<&Form>, errors: &mut Errors, read: impl Fn(&Form, &mut Errors) -> T) -> Option<T> {
    let mut failures = Vec::new();
    for form in forms {
        let mut own = Errors::default();
        let reading = read(form, &mut own);
        match own.finish(reading) {
            Ok(reading) => return Some(reading),
            Err(failure) => failures.push(failure),
        }
    }
    failures
        .iter()
        .map(LoadError::diagnostics)
        .min_by_key(|found| found.len())?
        .iter()
        .for_each(|error| errors.add(error.clone()));
    None
}

fn mismatch(node: &Node, schema: &Json) -> Diagnostic {
    if let Some(error) = node.expression().err().filter(|_| schema["format"] == "cel") {
        return error;
    }
    let choices = Form::all(schema).into_iter().flat_map(Form::choices);
    Diagnostic {
        help: node.as_text().and_then(|text| did_you_mean(text, choices)),
        ..node.unexpected(&describe(schema))
    }
}

/// `None` if the scalar cannot have this form.
fn scalar(node: &Node, text: &str, style: Style, form: Form) -> Option<Result<Content, Diagnostic>> {
    let is_number = style != Style::Quoted && is_number(text);
    let number = || within_bounds(node, text, form).map(|()| Content::Scalar(text.to_owned(), Style::Plain));
    let (text, style) = match form.kind {
        "boolean" | "any" if let Some(truth @ ("true" | "false")) = node.keyword() => (truth, Style::Plain),
        "string" if form.schema["format"] == "cel" => (node.keyword().unwrap_or(text), Style::Quoted),
        "any" if node.is_null() => ("null", Style::Plain),
        "integer" if is_number && !text.contains(['.', 'e', 'E']) => return Some(number()),
        "number" | "any" if is_number => return Some(number()),
        "string" if !form.choices().is_empty() => {
            let alike = form.choices().into_iter().filter(|choice| same_name(choice, text));
            (alike.min_by_key(|&choice| choice != text)?, Style::Quoted)
        }
        "string" if let Some(cause) = bad_path(text, form.schema) => {
            return Some(Err(node.error(Code::BadValue, cause)));
        }
        "string" if form.schema["x-file"] == true => (text, Style::File),
        "string" | "any" => (text, Style::Quoted),
        _ => return None,
    };
    Some(Ok(Content::Scalar(text.to_owned(), style)))
}

fn bad_path(text: &str, schema: &Json) -> Option<String> {
    match (schema["format"] == "path", schema["x-wildcards"] == true) {
        (false, _) => None,
        (true, false) => text.parse::<Path>().err(),
        (true, true) => text.parse::<Pattern>().err(),
    }
}

fn within_bounds(node: &Node, number: &str, form: Form) -> Result<(), Diagnostic> {
    let magnitude = number.parse::<f64>().unwrap_or_default();
    match (form.schema["minimum"].as_f64(), form.schema["maximum"].as_f64()) {
        (Some(least), _) if magnitude < least => Err(node.unexpected(&format!("at least {least}"))),
        (_, Some(most)) if magnitude > most => Err(node.unexpected(&format!("at most {most}"))),
        _ => Ok(()),
    }
}

/// Makes a scalar the list or map that `schema` wants: `-e` gives those as text, and a list of one
/// may be written without brackets.
pub fn structured<'a>(node: &'a Node, schema: &Json) -> Result<Cow<'a, Node>, Diagnostic> {
    let Content::Scalar(text, style) = &node.content else { return Ok(Cow::Borrowed(node)) };
    let forms = Form::all(schema);
    let takes = |kind: &str| forms.iter().any(|form| form.kind == kind || form.kind == "any");
    let is_bracketed = text.starts_with('[') && takes("array") || text.starts_with('{') && takes("object");
    if let Some(span) = node.span().filter(|_| *style == Style::Inline && is_bracketed) {
        let parsed =
            super::yaml::parse(span).map_err(|error| error.help("inside brackets, quote an item such as 'a[0]'"))?;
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
    Ok(Cow::Owned(node.with(Content::List(
        pieces.into_iter().map(|piece| node.with(Content::Scalar(piece.to_owned(), style))).collect(),
    ))))
}

/// The node that a plugin's `path`, such as `zips/0/into`, leads to, or the nearest on the way.
pub fn locate<'a>(options: &'a Node, path: &str) -> Option<&'a Node> {
    let mut segments = path.split('/');
    let mut node = peek(options, &[segments.next()?])?;
    for segment in segments {
        let child =
            segment.parse().ok().and_then(|index: usize| node.items().get(index)).or_else(|| peek(node, &[segment]));
        node = child.unwrap_or(node);
    }
    Some(node)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::diagnostic::Span;

    fn read(yaml: &str, schema: Json) -> Result<String, usize> {
        let node = super::super::yaml::parse(&Span::whole("", yaml)).unwrap().unwrap();
        let mut errors = Errors::default();
        let value = typed(&node, &schema, "option", &mut errors);
        errors.finish(()).map(|()| value.unwrap().to_string()).map_err(|error| error.diagnostics().len())
    }

    #[test]
    fn the_schema_decides_what_a_scalar_is() {
        assert_eq!(
            read("[2024, no, True]", json!({"type": "array", "items": {"type": "string"}})).unwrap(),
            r#"["2024","no","True"]"#
        );
        assert_eq!(read("[1.10, '7', 007, True, ~]", json!({})).unwrap(), r#"[1.10,"7","007",true,null]"#);
        assert_eq!(read("7", json!({"type": ["string", "integer"]})).unwrap(), "7");
    }

    #[test]
    fn a_value_takes_whichever_form_it_fits() {
        let variant = |tag: &str, key: &str| json!({"type": "object", "properties": {"kind": {"const": tag}, key: {"type": "integer"}}});
        let tagged = json!({"oneOf": [variant("hash", "bits"), variant("mask", "keep")]});
        assert_eq!(read("{kind: mask, keep: 4}", tagged.clone()).unwrap(), r#"{"kind":"mask","keep":4}"#);
        assert_eq!(read("{kind: mask, keep: x}", tagged), Err(1));
        for words in [json!({"enum": ["mb", "MB"]}), json!({"oneOf": [{"const": "mb"}, {"const": "MB"}]})] {
            assert_eq!(read("MB", words).unwrap(), r#""MB""#);
        }
    }

    #[test]
    fn every_bad_part_of_a_value_is_an_error() {
        let schema = json!({"type": "array", "items": {"type": "object", "properties": {"n": {"type": "integer"}}}});
        assert_eq!(read("[{n: x}, {n: 1}, {n: 1.5, zzz: 1}]", schema), Err(3));
    }
}
