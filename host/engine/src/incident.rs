//! Applies the policy to a failure: makes it a dead letter, a stop, or nothing.

use std::collections::HashMap;
use std::sync::Arc;

use base64::prelude::*;
use parking_lot::Mutex;
use unspool_sdk::{Json, Value, json};

use crate::batch::{Address, BatchBuf, Origin, Tag};
use crate::failure::{Failure, OnError, Subject};
use crate::reason::Reason;
use crate::replay::LetterMetadata;

/// What a dead letter holds to try again with.
#[derive(Clone, Copy)]
pub enum Payload<'a> {
    Record(Value<'a>),
    /// Input that is not JSON.
    Text(&'a [u8]),
}

/// A failure as it is met, before its policy applies.
#[derive(Clone, Copy)]
pub struct Incident<'a> {
    pub step: &'a str,
    pub reason: &'a Reason,
    pub origin: Origin,
    pub emitted: u64,
}

impl Incident<'_> {
    /// Adds to `out` whatever `policy` makes of the failure. Sending a record on is up to its stage.
    pub fn fail(self, policy: OnError, payload: Payload, context: FailureContext, out: &mut BatchBuf) {
        match policy {
            OnError::Stop => {
                let subject = match payload {
                    Payload::Record(record) => Subject::Record(record.json().into()),
                    Payload::Text(text) => Subject::Text(text.into()),
                };
                out.stop(Failure { subject, ..self.failure(context) });
            }
            OnError::DeadLetter => {
                out.push(
                    dead_letter(&self.failure(context), payload, context.metadata),
                    Tag::new(self.origin, Address::DEAD_LETTER),
                );
            }
            OnError::Discard | OnError::Pass => {}
        }
    }

    /// Adds a stop that no policy can prevent.
    pub fn abort(self, context: FailureContext, out: &mut BatchBuf) {
        out.stop(Failure { fatal: true, ..self.failure(context) });
    }

    fn failure(self, context: FailureContext) -> Failure {
        let Self { step, reason, origin, emitted } = self;
        let file = context.files.name(origin.file).to_string();
        Failure {
            step: step.into(),
            reason: reason.to_string(),
            file,
            line: origin.line,
            emitted,
            fatal: false,
            subject: Subject::Unknown,
        }
    }
}

pub fn dead_letter(failure: &Failure, payload: Payload, metadata: Option<&LetterMetadata>) -> impl Json {
    json::from_fn(move |out| {
        serde_json::to_writer(&mut *out, failure).expect("a failure is plain data");
        out.truncate(out.len() - 1);
        if let Some(metadata) = metadata {
            metadata.write(&failure.step, out);
        }
        match payload {
            Payload::Record(record) => {
                out.extend(br#","record":"#);
                out.write(record);
            }
            Payload::Text(bytes) if let Ok(text) = str::from_utf8(bytes) => {
                out.extend(br#","text":"#);
                out.write(text);
            }
            Payload::Text(bytes) => {
                out.extend(br#","base64":"#);
                out.write(&BASE64_STANDARD.encode(bytes));
            }
        }
        out.push(b'}');
    })
}

/// What all the failures of a run are written with.
#[derive(Clone, Copy)]
pub struct FailureContext<'a> {
    pub files: &'a FileNames,
    pub metadata: Option<&'a LetterMetadata>,
}

/// The names of a run's inputs, so that a record need only carry a number.
#[derive(Default)]
pub struct FileNames(Mutex<Numbered>);

#[derive(Default)]
struct Numbered {
    names: Vec<Arc<str>>,
    numbers: HashMap<Arc<str>, u32>,
}

impl FileNames {
    pub fn number(&self, name: &str) -> u32 {
        let Numbered { names, numbers } = &mut *self.0.lock();
        *numbers.entry(name.into()).or_insert_with_key(|name| {
            names.push(name.clone());
            names.len() as u32 - 1
        })
    }

    /// A new number for the same file.
    pub fn another_number(&self, number: u32) -> u32 {
        let (name, names) = (self.name(number), &mut self.0.lock().names);
        names.push(name);
        names.len() as u32 - 1
    }

    pub fn name(&self, number: u32) -> Arc<str> {
        self.0.lock().names.get(number as usize).cloned().unwrap_or_default()
    }
}
