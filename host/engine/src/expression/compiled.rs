use unspool_sdk::Value;

use super::budget::{Budget, Check};
use super::errors::{BadExpression, Unevaluated};
use super::fault::Fault;
use super::fields::Fields;
use super::lower::{self, Role};
use super::node::Node;
use super::parse;
use super::scope::{Scope, Workspace};
use crate::limits::Limits;
use crate::unmatched::ReadPath;

/// A compiled expression. Any number of threads may share it, each with a [`Workspace`] of its own.
pub struct Expression {
    source: String,
    pub(super) root: Node,
    pub(super) fields: Fields,
    pub(super) limits: Limits,
}

impl Expression {
    /// For [`is_true`](Self::is_true).
    pub fn condition(source: &str, limits: Limits) -> Result<Self, BadExpression> {
        Self::compile(source, Role::Any, limits)
    }

    /// For [`set_step`](super::set_step).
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
    pub(super) fn explain(&self, fault: Fault) -> Unevaluated {
        let cause = match fault {
            Fault::Halt => return Unevaluated::Halt,
            Fault::Undecided(field) => self.fields.explain_null(field),
            Fault::Error(cause) | Fault::Limit(cause) => *cause,
        };
        Unevaluated::Failed(cause.about(&format!("cannot evaluate `{}`:", self.source)))
    }
}
