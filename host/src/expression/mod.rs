//! CEL expressions over records.
//!
//! The `cel` crate parses. Its tree is lowered once to a [`Node`], which is evaluated over the record's own spans:
//! a value is only decoded when something is computed from it, so whatever is merely picked stays exact.

mod backquotes;
mod budget;
mod collections;
mod compare;
mod eval;
mod fault;
mod fields;
mod functions;
mod lower;
mod node;
mod number;
mod operators;
mod parse;
mod scope;
mod set;
mod target;
mod value;
mod write;

use unspool_sdk::Value;

pub use functions::Function;
pub use scope::Workspace;
pub use set::set_step;

use budget::Budget;
use fault::Fault;
use fields::Fields;
use lower::Role;
use node::Node;
use scope::Scope;

use crate::limits::Limits;
use crate::step::Halt;
use crate::unmatched::ReadPath;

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
    Failed(String),
    Halt,
}

/// Says whether the run still wants a result.
pub type Check<'a> = &'a dyn Fn() -> Result<(), Halt>;

/// A compiled expression. Any number of threads may share it, each with a [`Workspace`] of its own.
pub struct Expression {
    source: String,
    root: Node,
    fields: Fields,
    limits: Limits,
}

impl Expression {
    /// For [`is_true`](Self::is_true).
    pub fn condition(source: &str, limits: Limits) -> Result<Self, BadExpression> {
        Self::compile(source, Role::Any, limits)
    }

    /// For [`set_step`].
    pub fn value(source: &str, limits: Limits) -> Result<Self, BadExpression> {
        Self::compile(source, Role::MaybeText, limits)
    }

    fn compile(source: &str, role: Role, limits: Limits) -> Result<Self, BadExpression> {
        let (root, fields) = parse::with_tree(source, |parsed| lower::lower(parsed, role))?;
        Ok(Self { source: source.to_owned(), root, fields, limits })
    }

    pub fn reads(&self) -> Vec<ReadPath> {
        self.fields.reads.clone()
    }

    /// What a null leaves undecided is not true.
    #[inline]
    pub fn is_true(&self, record: Value, workspace: &mut Workspace, check: Check) -> Result<bool, Unevaluated> {
        let budget = Budget::new(&self.limits, check);
        let (scope, _) = Scope::new(record, &self.fields, workspace, &budget);
        self.root.is_surely(true, &scope, None).map_err(|fault| self.explain(fault))
    }

    #[cold]
    fn explain(&self, fault: Fault) -> Unevaluated {
        let cause = match fault {
            Fault::Halt => return Unevaluated::Halt,
            Fault::Undecided(field) => self.fields.explain_null(field),
            Fault::Error(cause) | Fault::Limit(cause) => cause.into(),
        };
        Unevaluated::Failed(format!("cannot evaluate `{}`: {cause}", self.source))
    }
}
