//! CEL expressions over records.
//!
//! The `cel` crate parses. Its tree is lowered once to a [`Node`](node::Node), which is evaluated over the record's own spans:
//! a value is only decoded when something is computed from it, so whatever is merely picked stays exact.

mod backquotes;
mod budget;
mod collections;
mod compare;
mod compiled;
mod constant;
mod decode;
mod errors;
mod eval;
mod fault;
mod fields;
mod functions;
mod indexes;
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

pub use budget::Check;
pub use compiled::Expression;
pub use errors::{BadExpression, Unevaluated};
pub use functions::Function;
pub use scope::Workspace;
pub use set::set_step;
