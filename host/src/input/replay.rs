//! Feeds dead letters back in, each at the step where it failed.

use std::collections::HashMap;
use std::sync::Arc;

use base64::prelude::*;
use serde::Deserialize;
use serde_json::value::RawValue;
use unspool_sdk::{Buffer, Value};

use super::chunker::End;
use super::{Context, Intake, Parser};
use crate::batch::{Address, Origin, Tag};
use crate::failure::INPUT_STEP;

#[derive(Deserialize)]
struct Letter<'a> {
    step: String,
    file: String,
    line: u64,
    /// Not an `Option`'s own reading, to which the record `null` is no record.
    #[serde(borrow, default, deserialize_with = "present")]
    record: Option<&'a RawValue>,
    text: Option<String>,
    base64: Option<String>,
}

fn present<'a, D: serde::Deserializer<'a>>(source: D) -> Result<Option<&'a RawValue>, D::Error> {
    Deserialize::deserialize(source).map(Some)
}

/// Takes one line of a dead-letter file. A line that cannot be replayed stops the run.
pub fn letter(line: &[u8], origin: Origin, entries: &HashMap<Arc<str>, Address>, context: &Context, out: &mut Intake) {
    if let Err(reason) = replay(line, entries, context, out) {
        out.abort(context, &reason, origin);
    }
}

fn replay(
    line: &[u8],
    entries: &HashMap<Arc<str>, Address>,
    context: &Context,
    out: &mut Intake,
) -> Result<(), String> {
    let not_a_letter = |cause: &dyn std::fmt::Display| format!("this is not a dead letter: {cause}");
    let letter: Letter = serde_json::from_slice(line).map_err(|error| not_a_letter(&error))?;
    let origin = Origin { file: context.files.number(&letter.file), line: letter.line };
    let text = match (letter.record, letter.text, letter.base64) {
        (Some(record), ..) if letter.step != INPUT_STEP => {
            let missing = || {
                format!("the pipeline has no step `{}`; give that `id` to the step that should take it", letter.step)
            };
            let entry = entries.get(letter.step.as_str()).ok_or_else(missing)?;
            let mut compact = Buffer::default();
            let record =
                Value::from_text(record.get(), &mut compact).map_err(|error| not_a_letter(&error.message()))?;
            out.addressed(record, Tag::new(origin, *entry));
            return Ok(());
        }
        (Some(record), ..) => record.get().as_bytes().to_vec(),
        (_, Some(text), _) => text.into_bytes(),
        (_, _, Some(encoded)) => {
            let bytes = BASE64_STANDARD.decode(encoded).map_err(|error| not_a_letter(&error))?;
            match context.settings.foreign_encoding() {
                Some(encoding) => encoding.decode_without_bom_handling(&bytes).0.into_owned().into_bytes(),
                None => bytes,
            }
        }
        _ => return Err(not_a_letter(&"it has no `record`, `text` or `base64`")),
    };
    Parser::default().feed_text(&text, origin, &End::Finish, &Context { replay: None, ..*context }, out);
    Ok(())
}
