use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::time::Duration;

/// How a snapshot test feeds its input.
#[derive(Clone, Default)]
pub struct Pacing {
    /// The most lines in a chunk.
    pub lines: Option<NonZeroU64>,
    /// How much time passes after each of these lines.
    pub waits: BTreeMap<u64, Duration>,
    /// Whether each chunk gets new instances of the stateless steps.
    pub renews_instances: bool,
}
