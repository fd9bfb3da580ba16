//! The bounds on what a plugin may use, and on the size of a record.

use std::time::Duration;

use bytesize::ByteSize;

/// The limits on one instance of a plugin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// All its memories and tables together.
    pub memory: ByteSize,
    /// Its own running time without finishing a record.
    pub timeout: Duration,
    /// What it may emit for one record.
    pub output: ByteSize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { memory: ByteSize::gib(1), timeout: Duration::from_secs(10), output: ByteSize::gib(4) }
    }
}

pub const DEFAULT_RECORD_SIZE: ByteSize = ByteSize::mib(256);

/// Offsets in a batch have 32 bits, and escaping text for a dead letter can make it six times longer.
pub const MAX_RECORD_SIZE: ByteSize = ByteSize::mib(512);

/// The most steps in a pipeline, those inside an `if` included.
pub const MAX_STEPS: usize = 256;

/// The native stack that one guest may use.
pub const WASM_STACK: usize = 1 << 20;

/// The stack of a thread that runs this many steps. They call into one another, each with an allowance of its own.
pub const fn worker_stack(steps: usize) -> usize {
    (steps + 8) * (WASM_STACK + (64 << 10))
}
