//! Running within `ulimit -v`, which counts memory that is reserved and never touched.

use rustix::process::{Resource, getrlimit};

/// What the C library reserves for each thread's heap, and as much again for its guests.
const THREAD_HEAP: u64 = 128 << 20;

/// The limit in bytes, if there is one.
pub fn limit() -> Option<u64> {
    getrlimit(Resource::As).current
}

/// How many of the `wanted` threads to start, so that half the limit is left for records.
pub fn threads(wanted: usize, stack: usize) -> usize {
    limit().map_or(wanted, |limit| (limit / 2 / (stack as u64 + THREAD_HEAP)).clamp(1, wanted as u64) as usize)
}
