//! Follows each record of a sample through some steps, for an editor.
//!
//! [`Pipeline::sample`](crate::Pipeline::sample) says how much of the input to read, and
//! [`Pipeline::trace`](crate::Pipeline::trace) runs that much.

mod kept;
mod run;
mod sample;
mod table;
pub(crate) mod tracer;

pub use kept::{Kept, Remark, RemarkKind, Route, TracedInput};
pub use run::{Focus, Trace, TracedStep};
pub use sample::{Sample, SampleInput};
pub use table::Table;
