//! Functions and macros. [`table`] lists them all, and the other modules compute them.

mod convert;
mod duration;
mod format;
mod function;
mod math;
mod pattern;
mod table;
mod text;
mod time;
mod zone;

pub(super) use duration::Seconds;
pub use function::Function;
pub(super) use function::{Body, Call, Compute, LoopKind};
pub(super) use time::{Rfc3339, timestamp};
