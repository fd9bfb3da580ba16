//! Failed records: the policy for them, and their form as dead letters.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use base64::prelude::*;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use unspool_sdk::{Json, Value, json};

use crate::batch::{Address, BatchBuf, Origin, Tag};
use crate::printable::Printable;
use crate::stamp::Stamp;

/// The step that failures of the input itself are reported under.
pub const INPUT_STEP: &str = "input";

/// What becomes of a record that fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum OnError {
    /// End the run; all that came before the record is written
    Stop,
    /// Write it to the dead letters, and carry on
    DeadLetter,
    /// Count it, and carry on
    Discard,
}

/// Which record failed, where and why. With the record itself, this is a dead letter.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// The step's id, or `input`.
    pub step: String,
    /// The cause.
    pub reason: String,
    /// The input it came from.
    pub file: String,
    /// The line on which it, or the record it was made from, began.
    pub line: u64,
    /// How many records the step had already passed on for it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub emitted: u64,
    /// Whether the run must stop whatever `on_error` says.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fatal: bool,
}

impl Failure {
    /// The failure as JSON; with a payload, that is a dead letter.
    pub(crate) fn with(&self, payload: Option<Payload>, stamp: Option<&Stamp>) -> impl Json {
        json::from_fn(move |out| {
            serde_json::to_writer(&mut *out, self).expect("a failure is plain data");
            let Some(payload) = payload else { return };
            out.truncate(out.len() - 1);
            if let Some(stamp) = stamp {
                stamp.write(&self.step, out);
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
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}: ", Printable(&self.file), self.line)?;
        if self.step != INPUT_STEP {
            write!(f, "step `{}`: ", Printable(&self.step))?;
        }
        write!(f, "{}", Printable(&self.reason))?;
        if self.emitted > 0 {
            write!(f, " (after {} of its records had gone on)", self.emitted)?;
        }
        Ok(())
    }
}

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
    pub reason: &'a str,
    pub origin: Origin,
    pub emitted: u64,
}

impl Incident<'_> {
    /// Adds to `out` whatever `policy` makes of the failure: a dead letter, a stop, or nothing.
    pub fn fail(self, policy: OnError, payload: Payload, letterhead: Letterhead, out: &mut BatchBuf) {
        match policy {
            OnError::Stop => self.push(false, None, letterhead, out),
            OnError::DeadLetter => self.push(false, Some(payload), letterhead, out),
            OnError::Discard => {}
        }
    }

    /// Adds a stop that no policy can prevent.
    pub fn abort(self, letterhead: Letterhead, out: &mut BatchBuf) {
        self.push(true, None, letterhead, out);
    }

    fn push(self, fatal: bool, payload: Option<Payload>, letterhead: Letterhead, out: &mut BatchBuf) {
        let Self { step, reason, origin, emitted } = self;
        let file = letterhead.files.name(origin.file).to_string();
        let failure = Failure { step: step.into(), reason: reason.into(), file, line: origin.line, emitted, fatal };
        out.push(
            failure.with(payload, letterhead.stamp),
            Tag::new(origin, if payload.is_some() { Address::DEAD_LETTER } else { Address::STOP }),
        );
    }
}

/// What all the failures of a run are written with.
#[derive(Clone, Copy)]
pub struct Letterhead<'a> {
    pub files: &'a FileNames,
    pub stamp: Option<&'a Stamp>,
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

    fn name(&self, number: u32) -> Arc<str> {
        self.0.lock().names.get(number as usize).cloned().unwrap_or_default()
    }
}
