//! A plan written back as a manifest, in native form.

use std::fmt::Write;

use serde_json::Value as Json;

use super::keys::{Entry, Keys};
use super::node::keyword;
use super::{LoadError, options};

#[derive(Default)]
pub struct Printed {
    steps: String,
}

impl Printed {
    /// Adds a step that is inside `depth` `if`s, less the steps inside it.
    pub fn step(&mut self, keys: &Keys, kind: &str, id: &str, depth: usize) -> Result<(), LoadError> {
        let indent = " ".repeat(4 * depth + 2);
        writeln!(self.steps, "{indent}- type: {}\n{indent}  id: {}", word(kind), word(id)).ok();
        let settings = keys.entries.iter().filter(|entry| !matches!(entry.name, "type" | "id"));
        self.steps += &lines(settings, &format!("{indent}  "))?;
        Ok(())
    }

    /// Starts the `then` or `else` of the last step, whose steps are inside `depth` `if`s.
    pub fn branch(&mut self, name: &str, depth: usize) {
        writeln!(self.steps, "{}{name}:", " ".repeat(4 * depth)).ok();
    }

    /// The whole manifest, whose top level is `keys`.
    pub fn finish(self, keys: &Keys) -> Result<String, LoadError> {
        let heading = if self.steps.is_empty() { "steps: []" } else { "steps:" };
        Ok(format!("{}{heading}\n{}", lines(keys.entries.iter(), "")?, self.steps))
    }
}

fn lines<'a>(entries: impl Iterator<Item = &'a Entry<'a>>, indent: &str) -> Result<String, LoadError> {
    let shown = entries.filter(|entry| entry.schema["x-steps"] != true && options::is_given(entry));
    shown
        .map(|entry| {
            Ok(format!(
                "{indent}{}: {}\n",
                word(entry.name),
                plain(&options::value(entry.value, entry.schema, entry.name)?)
            ))
        })
        .collect()
}

fn word(text: &str) -> String {
    plain(&Json::from(text).to_string()).to_owned()
}

/// JSON as YAML, without the quotes round a simple word.
fn plain(json: &str) -> &str {
    let word = json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(json);
    let is_simple = word.starts_with(char::is_alphabetic)
        && word.chars().all(|character| character.is_alphanumeric() || "_-./".contains(character));
    if is_simple && keyword(word).is_none() { word } else { json }
}
