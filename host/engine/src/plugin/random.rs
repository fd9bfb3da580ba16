//! The randomness that plugins get.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use sha2::{Digest, Sha256};

/// The most in one call.
pub const MAX_RANDOM_BYTES: u32 = 1 << 20;

pub enum Random {
    System,
    /// The same on every run.
    Seeded {
        seed: u8,
        blocks_used: AtomicU32,
    },
}

impl Random {
    pub fn new(seed: Option<u8>) -> Self {
        seed.map_or(Self::System, |seed| Self::Seeded { seed, blocks_used: AtomicU32::new(0) })
    }

    pub fn fill(&self, bytes: &mut [u8]) {
        match self {
            Self::System => getrandom::fill(bytes).expect("the system has randomness"),
            Self::Seeded { seed, blocks_used } => bytes.chunks_mut(32).for_each(|block| {
                let number = blocks_used.fetch_add(1, Relaxed) ^ u32::from(*seed) << 24;
                block.copy_from_slice(&Sha256::digest(number.to_le_bytes())[..block.len()]);
            }),
        }
    }

    pub fn seed(&self) -> Option<u8> {
        match self {
            Self::System => None,
            Self::Seeded { seed, .. } => Some(*seed),
        }
    }
}
