//! Failed records, and the policy for them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::printable::Printable;

/// The step that failures of the input itself are reported under.
pub const INPUT_STEP: &str = "input";

/// What becomes of a record that fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum OnError {
    /// End the run; all that came before the record is written
    Stop,
    /// Write it to the dead letters, and carry on
    DeadLetter,
    /// Count it, and carry on
    Discard,
    /// Count it, and send it on as it came. Only a step can have this.
    Pass,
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
    #[serde(skip)]
    pub(crate) subject: Subject,
}

/// What failed. `Debug` leaves it out, since errors end up in logs.
#[derive(Clone, Default, PartialEq, Eq)]
pub enum Subject {
    #[default]
    Unknown,
    Record(Box<str>),
    Text(Box<[u8]>),
}

impl fmt::Debug for Subject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("..")
    }
}

impl Failure {
    /// The record that stopped a run, as JSON, and as it reached the step.
    pub fn record(&self) -> Option<&str> {
        if let Subject::Record(record) = &self.subject { Some(record) } else { None }
    }

    /// The input that stopped a run, if that was not JSON.
    pub fn text(&self) -> Option<&[u8]> {
        if let Subject::Text(text) = &self.subject { Some(text) } else { None }
    }

    pub(crate) fn of_input(file: &str, line: u64, reason: &str) -> Self {
        Self {
            step: INPUT_STEP.into(),
            reason: reason.into(),
            file: file.into(),
            line,
            emitted: 0,
            fatal: false,
            subject: Subject::Unknown,
        }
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
