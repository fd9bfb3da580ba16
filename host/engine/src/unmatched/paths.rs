//! The paths that a step reads, and what is reported of one that no record had.

use std::fmt;

use unspool_sdk::{Path, Pattern};

use crate::printable::Printable;
use crate::secrets::Secrets;

/// The paths that a step reads in one place.
#[derive(Default)]
pub struct Reads {
    /// Where they start, if not at the record: the value here, the JSON that it holds as a string, or its items.
    pub within: Option<Path>,
    pub paths: Vec<ReadPath>,
    /// Whether the manifest says what to do without them.
    pub is_absence_expected: bool,
}

#[derive(Clone)]
pub struct ReadPath {
    /// The path, and any other that the step would take for it.
    pub spellings: Vec<Pattern>,
    pub usage: Usage,
    /// How to write what may have been meant, if that is not a path.
    pub hint: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    Read,
    /// A plugin's option whose schema does not say. One that turns up in the step's output has matched too.
    ReadOrWritten,
    /// A plugin's option that does nothing to a record that lacks the path.
    Optional,
    /// A plugin's option that lists what stays of a record.
    Kept,
}

/// A path that a step reads, and that none of the records that reached it had.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct UnmatchedPath {
    /// The path, as it was written.
    pub path: String,
    /// The nearest path that the records did have.
    pub nearest: Option<String>,
    /// Some others that they had.
    pub others: Vec<String>,
    /// Whether the nearest is spelt nearly alike, and the manifest does not say that absence is expected.
    pub is_misspelt: bool,
    /// Whether the step may have left out records or fields for want of this path.
    pub has_losses: bool,
    pub(super) hint: Option<String>,
}

impl UnmatchedPath {
    pub(crate) fn hide(&mut self, secrets: &Secrets) {
        for text in [&mut self.path].into_iter().chain(&mut self.hint) {
            *text = secrets.hide(text).into_owned();
        }
    }
}

impl fmt::Display for UnmatchedPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut hints = match (&self.nearest, self.others.as_slice()) {
            (Some(nearest), _) => vec![format!("the nearest is `{nearest}`")],
            (None, []) => Vec::new(),
            (None, others) => vec![format!("they had `{}`", others.join("`, `"))],
        };
        hints.extend(self.hint.clone());
        let hints = if hints.is_empty() { String::new() } else { format!(" ({})", hints.join("; ")) };
        write!(f, "{}", Printable(&format!("no record had `{}`{hints}", self.path)))
    }
}
