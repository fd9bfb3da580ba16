//! Snapshot cases: folders with a pipeline, its input, and what that must give.

mod case;
mod record;
mod variants;
mod waits;

pub use case::{CLOCK, Case, EXPECTED, EXPECTED_ERRORS, INPUT, PIPELINE, Snapshot, SnapshotError, is_never_searched};
pub use record::write_case;
pub use variants::Variants;
