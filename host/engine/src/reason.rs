//! Why a record failed, made no output or drew a note.

use std::fmt;

use crate::secrets::Secrets;

/// A cause, which records are counted by, and then whatever is particular to one record.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reason {
    text: String,
    cause_len: usize,
}

impl Reason {
    /// `cause` must hold nothing of the record, or each would be counted apart.
    pub fn new(cause: impl Into<String>) -> Self {
        let text = cause.into();
        Self { cause_len: text.len(), text }
    }

    /// Decodes a reason as `wit/plugin.wit` has plugins give it.
    pub fn from_plugin(text: impl Into<String>) -> Self {
        let text = text.into();
        Self { cause_len: text.find("; ").unwrap_or(text.len()), text }
    }

    /// Adds a place or an excerpt.
    pub fn with_detail(self, detail: impl fmt::Display) -> Self {
        Self { text: format!("{}: {detail}", self.text), ..self }
    }

    /// Adds a remedy, or the values at fault.
    pub fn with_note(self, note: impl fmt::Display) -> Self {
        Self { text: format!("{}; {note}", self.text), ..self }
    }

    /// Starts the cause with `subject`.
    pub fn about(self, subject: &str) -> Self {
        Self { text: format!("{subject} {}", self.text), cause_len: subject.len() + 1 + self.cause_len }
    }

    pub fn hiding(&self, secrets: &Secrets) -> Self {
        let text = secrets.hide(&self.text).into_owned();
        Self { cause_len: text.floor_char_boundary(secrets.hide(self.cause()).len()), text }
    }

    pub fn cause(&self) -> &str {
        &self.text[..self.cause_len]
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cause_does_not_depend_on_its_punctuation() {
        let reason = Reason::new("wants text").with_detail("line 2").with_note("it got 7").about("`a + '; '`:");
        assert_eq!(reason.to_string(), "`a + '; '`: wants text: line 2; it got 7");
        assert_eq!(reason.cause(), "`a + '; '`: wants text");
    }
}
