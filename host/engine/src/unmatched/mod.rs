//! Paths that a step reads and that no record has: most often, a slip in the manifest.

mod nearest;
mod paths;
mod watch;

pub use paths::{ReadPath, Reads, UnmatchedPath, Usage};
pub use watch::PathWatch;
