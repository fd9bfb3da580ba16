//! How compiling and evaluating fail.

use crate::reason::Reason;

/// What is wrong with an expression.
pub struct BadExpression {
    pub message: String,
    pub help: Option<String>,
    /// The byte at which it goes wrong, if that is known.
    pub offset: Option<usize>,
}

impl From<String> for BadExpression {
    fn from(message: String) -> Self {
        Self { message, help: None, offset: None }
    }
}

/// Why an expression gave no result for a record.
pub enum Unevaluated {
    /// The record fails, for this reason.
    Failed(Reason),
    Halt,
}
