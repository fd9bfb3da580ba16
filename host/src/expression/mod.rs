//! CEL expressions over records.
//!
//! The `cel` crate parses and computes. Around it, [`rewrite`] gives absent fields and nulls their
//! meaning here, [`program`] decodes only the fields that are mentioned, and [`formula`] copies what
//! an expression merely selects, so that it stays exact.

mod convert;
mod field;
mod formula;
mod program;
mod rewrite;
mod set;

use cel::IdedExpr;
use unspool_sdk::Value;

pub use formula::Formula;
use program::Program;
pub use set::set_step;

/// The parser recurses, and so does all that follows it.
const MAX_LENGTH: usize = 16 << 10;

/// What is wrong with an expression.
pub struct BadExpression {
    pub message: String,
    /// The byte at which it goes wrong, if that is known.
    pub offset: Option<usize>,
}

impl From<String> for BadExpression {
    fn from(message: String) -> Self {
        Self { message, offset: None }
    }
}

/// An expression that is true of a record, or not.
pub struct Condition {
    source: String,
    program: Program,
}

impl Condition {
    pub fn compile(source: &str) -> Result<Self, BadExpression> {
        Ok(Self { source: source.to_owned(), program: Program::condition(&parse(source)?, &[])? })
    }

    /// What a null leaves undecided is not true. Any other error fails the record.
    pub fn is_true(&self, record: Value) -> Result<bool, String> {
        self.program.is_true(&[record]).map_err(|cause| cannot_evaluate(&self.source, &cause))
    }
}

fn cannot_evaluate(source: &str, cause: &str) -> String {
    format!("cannot evaluate `{source}`: {cause}")
}

fn parse(source: &str) -> Result<IdedExpr, BadExpression> {
    if source.len() > MAX_LENGTH {
        return Err(format!("an expression may be at most {MAX_LENGTH} bytes long").into());
    }
    program::environment().parser().parse(source).map_err(|errors| {
        let Some(error) = errors.errors.first() else { return "this is not an expression".to_owned().into() };
        let (line, column) = (error.pos.0.max(1).unsigned_abs(), error.pos.1.max(1).unsigned_abs());
        let line_start: usize = source.split_inclusive('\n').take(line - 1).map(str::len).sum();
        let offset =
            source[line_start..].char_indices().nth(column - 1).map_or(source.len(), |(at, _)| line_start + at);
        // The list of every token that could have come next helps no one.
        let cause = error.msg.trim_start_matches("Syntax error: ");
        let cause = cause.split_once(" expecting {").map_or(cause, |(cause, _)| cause);
        BadExpression { message: format!("this is not a CEL expression: {cause}"), offset: Some(offset) }
    })
}
