//! Feeds dead letters back in, each at the step where it failed.

use base64::prelude::*;
use serde::Deserialize;
use serde_json::value::RawValue;
use unspool_sdk::{Buffer, Value};

use super::{Input, Parsed, ReadContext};
use crate::batch::{Origin, Tag};
use crate::failure::INPUT_STEP;
use crate::incident::Payload;
use crate::reason::Reason;
use crate::replay::{Numbering, ReplayTargets};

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

pub struct Replay<'a> {
    pub entries: &'a ReplayTargets,
    pub context: &'a ReadContext<'a>,
    /// Reads what failed as input again.
    pub read_text: fn(&[u8], Origin, &ReadContext, &mut Parsed),
}

impl Replay<'_> {
    /// Takes one line of a dead-letter file. A torn one is a failed record; any other that cannot be replayed stops the run.
    pub fn letter(&self, line: &[u8], origin: Origin, out: &mut Parsed) {
        let outcome = match serde_json::from_slice(line) {
            Ok(letter) => self.replay(letter, out),
            Err(error) if error.is_data() => Err(not_a_letter(error)),
            Err(error) => {
                let reason = Reason::new("the letter is torn").with_detail(error);
                return out.fail(self.context, &reason, Payload::Text(line), origin);
            }
        };
        if let Err(reason) = outcome {
            out.abort(self.context, &reason, origin);
        }
    }

    fn replay(&self, letter: Letter, out: &mut Parsed) -> Result<(), Reason> {
        let origin = Origin { file: self.context.failures.files.number(&letter.file), line: letter.line };
        match (letter.record, letter.text, letter.base64) {
            (Some(record), ..) if letter.step != INPUT_STEP => {
                let entry = self
                    .entries
                    .find(&letter.step, letter.ids.as_ref(), letter.after.as_deref())
                    .map_err(Reason::new)?;
                let mut compact = Buffer::default();
                let record =
                    Value::from_text(record.get(), &mut compact).map_err(|error| not_a_letter(error.message()))?;
                out.addressed(record, Tag::new(origin, entry));
            }
            (Some(record), ..) => (self.read_text)(record.get().as_bytes(), origin, self.context, out),
            // UTF-16 without a byte-order mark can be valid UTF-8, with a zero beside each ASCII character.
            (_, Some(text), _) if text.contains('\0') => self.read_bytes(text.as_bytes(), origin, out),
            (_, Some(text), _) => (self.read_text)(text.as_bytes(), origin, self.context, out),
            (_, _, Some(encoded)) => {
                self.read_bytes(&BASE64_STANDARD.decode(encoded).map_err(not_a_letter)?, origin, out)
            }
            _ => return Err(not_a_letter("it has no `record`, `text` or `base64`")),
        }
        Ok(())
    }

    /// Reads them as an input is read: a whole message may be compressed, or in another encoding.
    fn read_bytes(&self, bytes: &[u8], origin: Origin, out: &mut Parsed) {
        let reason = match decode(bytes, self.context) {
            Ok(text) if out.batch().records.data.len() < MAX_BATCH => {
                return (self.read_text)(&text, origin, self.context, out);
            }
            Ok(_) => Reason::new("the letters before it expand too far").with_note("replay it again"),
            Err(reason) => reason,
        };
        out.fail(self.context, &reason, Payload::Text(bytes), origin);
    }
}

fn not_a_letter(cause: impl std::fmt::Display) -> Reason {
    Reason::new("this is not a dead letter").with_detail(cause)
}

fn decode(bytes: &[u8], context: &ReadContext) -> Result<Vec<u8>, Reason> {
    let opened = Input::bytes("", bytes).open(context.settings.foreign_encoding(), Default::default());
    let (mut source, mut text, mut piece) =
        (opened.map_err(|error| Reason::new(error.to_string()))?, Vec::new(), [0; 16 << 10]);
    while text.len() as u64 <= context.record_size.as_u64() {
        match source.read(&mut piece) {
            Ok(0) => return Ok(text),
            Ok(count) => text.extend_from_slice(&piece[..count]),
            Err(error) => return Err(source.explain(&error)),
        }
    }
    Err(Reason::new(format!("the letter expands to over {}", context.record_size))
        .with_note("raise `limits.record_size`"))
}
