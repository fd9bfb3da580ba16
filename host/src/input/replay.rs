//! Feeds dead letters back in, each at the step where it failed.

use base64::prelude::*;
use serde::Deserialize;
use serde_json::value::RawValue;
use unspool_sdk::{Buffer, Value};

use super::chunker::End;
use super::{Context, Input, Intake, Parser};
use crate::batch::{Origin, Tag};
use crate::failure::{INPUT_STEP, Payload};
use crate::stamp::{Entries, Numbering};

/// A batch has 32-bit offsets, and one more letter may add a record of the largest size, escaped.
const MAX_BATCH: usize = 512 << 20;

#[derive(Deserialize)]
struct Letter<'a> {
    step: String,
    file: String,
    line: u64,
    ids: Option<Numbering>,
    after: Option<String>,
    /// Not an `Option`'s own reading, to which the record `null` is no record.
    #[serde(borrow, default, deserialize_with = "present")]
    record: Option<&'a RawValue>,
    text: Option<String>,
    base64: Option<String>,
}

fn present<'a, D: serde::Deserializer<'a>>(source: D) -> Result<Option<&'a RawValue>, D::Error> {
    Deserialize::deserialize(source).map(Some)
}

/// Takes one line of a dead-letter file. A torn one is a failed record; any other that cannot be replayed stops the run.
pub fn letter(line: &[u8], origin: Origin, entries: &Entries, context: &Context, out: &mut Intake) {
    let outcome = match serde_json::from_slice(line) {
        Ok(letter) => replay(letter, entries, context, out),
        Err(error) if error.is_data() => Err(not_a_letter(error)),
        Err(error) => return out.fail(context, &format!("the letter is torn: {error}"), Payload::Text(line), origin),
    };
    if let Err(reason) = outcome {
        out.abort(context, &reason, origin);
    }
}

fn not_a_letter(cause: impl std::fmt::Display) -> String {
    format!("this is not a dead letter: {cause}")
}

fn replay(letter: Letter, entries: &Entries, context: &Context, out: &mut Intake) -> Result<(), String> {
    let origin = Origin { file: context.letterhead.files.number(&letter.file), line: letter.line };
    match (letter.record, letter.text, letter.base64) {
        (Some(record), ..) if letter.step != INPUT_STEP => {
            let entry = entries.find(&letter.step, letter.ids.as_ref(), letter.after.as_deref())?;
            let mut compact = Buffer::default();
            let record = Value::from_text(record.get(), &mut compact).map_err(|error| not_a_letter(error.message()))?;
            out.addressed(record, Tag::new(origin, entry));
        }
        (Some(record), ..) => read_text(record.get().as_bytes(), origin, context, out),
        // UTF-16 without a byte-order mark can be valid UTF-8, with a zero beside each ASCII character.
        (_, Some(text), _) if text.contains('\0') => read_bytes(text.as_bytes(), origin, context, out),
        (_, Some(text), _) => read_text(text.as_bytes(), origin, context, out),
        (_, _, Some(encoded)) => {
            read_bytes(&BASE64_STANDARD.decode(encoded).map_err(not_a_letter)?, origin, context, out)
        }
        _ => return Err(not_a_letter("it has no `record`, `text` or `base64`")),
    }
    Ok(())
}

fn read_text(text: &[u8], origin: Origin, context: &Context, out: &mut Intake) {
    Parser::default().feed_text(text, origin, &End::Finish, &Context { replay: None, ..*context }, out);
}

/// Reads them as an input is read: a whole message may be compressed, or in another encoding.
fn read_bytes(bytes: &[u8], origin: Origin, context: &Context, out: &mut Intake) {
    match decode(bytes, context) {
        Ok(text) if out.batch().records.data.len() < MAX_BATCH => read_text(&text, origin, context, out),
        Ok(_) => {
            out.fail(context, "the letters before it expand too far; replay it again", Payload::Text(bytes), origin)
        }
        Err(reason) => out.fail(context, &reason, Payload::Text(bytes), origin),
    }
}

fn decode(bytes: &[u8], context: &Context) -> Result<Vec<u8>, String> {
    let opened = Input::bytes("", bytes).open(context.settings.foreign_encoding(), None);
    let (mut source, mut text, mut piece) = (opened.map_err(|error| error.to_string())?, Vec::new(), [0; 16 << 10]);
    while text.len() as u64 <= context.record_size.as_u64() {
        match source.read(&mut piece) {
            Ok(0) => return Ok(text),
            Ok(count) => text.extend_from_slice(&piece[..count]),
            Err(error) => return Err(source.explain(&error)),
        }
    }
    Err(format!("the letter expands to over {}; raise `limits.record_size`", context.record_size))
}
