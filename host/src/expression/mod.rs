//! CEL expressions over records.
//!
//! The `cel` crate parses and computes. Around it, [`rewrite`] gives absent fields and nulls their
//! meaning here, [`program`] decodes only the fields that are mentioned, and [`formula`] copies what
//! an expression merely selects, so that it stays exact.

mod convert;
mod environment;
mod field;
mod formula;
mod parse;
mod program;
mod reads;
mod rewrite;
mod scope;
mod set;
mod shortcut;
mod tree;

use unspool_sdk::Value;

pub use formula::Formula;
use parse::parse;
use program::Program;
use scope::Scope;
pub use set::set_step;

use crate::unmatched::ReadPath;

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
    reads: Vec<ReadPath>,
}

impl Condition {
    pub fn compile(source: &str) -> Result<Self, BadExpression> {
        let tree = parse(source)?;
        Ok(Self { source: source.to_owned(), program: Program::condition(&tree, &[])?, reads: reads::of(&tree) })
    }

    pub fn reads(&self) -> Vec<ReadPath> {
        self.reads.clone()
    }

    /// What a null leaves undecided is not true. Any other error fails the record.
    pub fn is_true(&self, record: Value) -> Result<bool, String> {
        self.program.is_true(&Scope::of(record)).map_err(|cause| cannot_evaluate(&self.source, &cause))
    }
}

fn cannot_evaluate(source: &str, cause: &str) -> String {
    format!("cannot evaluate `{source}`: {cause}")
}
