//! A [`Manifest`] as YAML.

use std::fmt::Write;

use bytesize::ByteSize;
use serde_json::{Value as Json, json};

use super::model::{LimitSettings, Manifest, PluginSource, Spanned, StepConfig};
use super::node::{Node, keyword};
use crate::input::InputSettings;

impl Manifest {
    /// Text that [`parse`](Self::parse) reads back as the same manifest. The comments and layout of a file are not kept.
    pub fn to_yaml(&self) -> String {
        let plugins = self.plugins.iter().map(|plugin| {
            let source = match &plugin.source {
                PluginSource::File { path, sha256: None } => json!(path.to_string_lossy()),
                PluginSource::File { path, sha256: Some(pin) } => {
                    json!({ "path": path.to_string_lossy(), "sha256": pin.value })
                }
                PluginSource::Registry(Spanned { value: pinned, .. }) => {
                    json!({ "oci": pinned.reference().to_string(), "sha256": pinned.sha256() })
                }
            };
            (plugin.name.clone(), source)
        });
        let settings = json!({
            "$schema": self.schema,
            "plugins": Json::from_iter(plugins),
            "input": input(&self.input.value),
            "output": without_defaults(json!(self.output)),
            "dead_letter": self.dead_letter.as_ref().map(|path| path.to_string_lossy()),
            "on_error": self.on_error.as_ref().map(|policy| policy.value),
            "limits": limits(self.limits, self.record_size),
        });
        let mut text = String::new();
        entries(settings).iter().for_each(|entry| write_entry(entry, "", &mut text));
        write_steps("steps", &self.steps, "", &mut text);
        text
    }
}

fn write_steps(name: &str, steps: &[StepConfig], indent: &str, text: &mut String) {
    writeln!(text, "{indent}{name}:{}", if steps.is_empty() { " []" } else { "" }).ok();
    let inner = format!("{indent}    ");
    for step in steps {
        write_entry(&("type".into(), step.kind.value.as_str().into()), &format!("{indent}  - "), text);
        let id = json!({ "id": step.id.as_ref().map(|id| &id.value) });
        let settings = json!({
            "filter": step.filter.as_ref().map(|filter| &filter.value),
            "required_fields": Json::from_iter(step.required_fields.iter().map(|path| path.as_str())),
            "preconditions": Json::from_iter(step.preconditions.iter().map(|test| test.value.as_str())),
            "on_error": step.on_error.as_ref().map(|policy| policy.value),
            "limits": limits(step.limits, None),
            "comment": step.comment,
            "disabled": step.disabled,
        });
        entries(id)
            .iter()
            .chain(&step.options)
            .chain(&entries(settings))
            .for_each(|entry| write_entry(entry, &inner, text));
        for (name, branch) in [("then", &step.then), ("else", &step.otherwise)] {
            if !branch.is_empty() {
                write_steps(name, branch, &inner, text);
            }
        }
    }
}

fn write_entry((key, value): &(Node, Node), lead: &str, text: &mut String) {
    writeln!(text, "{lead}{}: {}", unquoted(&key.to_string()), unquoted(&value.to_string())).ok();
}

/// Takes the quotes from round a simple word.
fn unquoted(yaml: &str) -> &str {
    let word = yaml.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(yaml);
    let is_simple = word.starts_with(char::is_alphabetic)
        && word.chars().all(|character| character.is_alphanumeric() || "_-./".contains(character));
    if is_simple && keyword(word).is_none() { word } else { yaml }
}

fn input(input: &InputSettings) -> Json {
    without_defaults(json!({
        "format": input.format,
        "items": input.items.as_ref().map(|path| path.as_str()),
        "keep": Json::from_iter(input.keep.iter().map(|path| path.as_str())),
        "keep_arrays": input.keep_arrays,
        "raw_field": input.raw_field,
        "file_field": input.file_field,
        "non_finite": input.non_finite,
        "encoding": input.encoding.map(|encoding| encoding.name()),
    }))
}

fn limits(limits: LimitSettings, record_size: Option<ByteSize>) -> Json {
    without_defaults(json!({
        "memory": limits.memory.map(exact_size),
        "timeout": limits.timeout.map(|time| humantime::format_duration(time).to_string()),
        "output": limits.output.map(exact_size),
        "record_size": record_size.map(exact_size),
    }))
}

/// `ByteSize` itself displays one decimal place.
fn exact_size(size: ByteSize) -> String {
    let units =
        [(1 << 30, "GiB"), (1_000_000_000, "GB"), (1 << 20, "MiB"), (1_000_000, "MB"), (1 << 10, "KiB"), (1000, "KB")];
    let (unit, name) = units.into_iter().find(|(unit, _)| size.as_u64().is_multiple_of(*unit)).unwrap_or((1, "B"));
    format!("{}{name}", size.as_u64() / unit)
}

fn without_defaults(mut settings: Json) -> Json {
    if let Json::Object(members) = &mut settings {
        members.retain(|_, value| ![Json::Null, json!(false), json!([]), json!({})].contains(value));
    }
    settings
}

fn entries(settings: Json) -> Vec<(Node, Node)> {
    Node::from(without_defaults(settings)).entries().unwrap_or_default().to_vec()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_setting_is_printed_as_it_reads() {
        let text = r#""$schema": unspool.schema.json
plugins: {"a":"a.wasm","b":{"path":"b.wasm","sha256":"9f"},"c":{"oci":"localhost/c:1","sha256":"9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f9f"}}
input: {"format":"json","items":"a.b","keep":["c"],"keep_arrays":true,"raw_field":"raw","file_field":"f","non_finite":"null","encoding":"Shift_JIS"}
output: {"format":"csv","columns":["a.b"],"exact_cells":true}
dead_letter: failed.jsonl
on_error: dead-letter
limits: {"memory":"1025KiB","timeout":"1s 500ms","output":"5MB","record_size":"1234567B"}
steps:
  - type: if
    id: "true"
    condition: "a > 1"
    filter: "b == \"x\""
    required_fields: ["c[0]"]
    preconditions: ["d"]
    on_error: discard
    limits: {"memory":"2GiB"}
    comment: "two\nlines"
    then:
      - type: a
        ratio: 1.10
        name: [True,null,{"7":"7"}]
        disabled: true
    else:
      - type: b
        limits: nonsense
        disabled: true
"#;
        assert_eq!(Manifest::parse("p.yaml", text).unwrap().to_yaml(), text);
    }
}
