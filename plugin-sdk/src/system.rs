//! The clock and randomness, which the standard library lacks in the sandbox.

use std::time::{Duration, SystemTime};

use crate::guest::boundary;

/// The most that the host gives at once.
const MAX_RANDOM_BYTES: usize = 1 << 20;

/// The time. Use this in place of `SystemTime::now`, which panics in the sandbox.
/// In a snapshot test it starts at the year 2000, and only the case moves it.
pub fn now() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_nanos(boundary::now())
}

/// Fills `bytes` with randomness that is fit for keys, or in a snapshot test the same on every run.
/// In the sandbox, crates that use `getrandom` get theirs from here.
pub fn fill_random(bytes: &mut [u8]) {
    bytes.chunks_mut(MAX_RANDOM_BYTES).for_each(boundary::fill_random);
}

#[cfg(target_arch = "wasm32")]
mod getrandom_backends {
    fn fill(bytes: &mut [u8]) -> Result<(), getrandom::Error> {
        super::fill_random(bytes);
        Ok(())
    }

    getrandom::register_custom_getrandom!(fill);

    /// Versions 0.3 and 0.4 call this, since `unspool plugin build` selects their custom backend. Their error is a
    /// non-zero 32-bit code, as this one is.
    #[unsafe(no_mangle)]
    unsafe extern "Rust" fn __getrandom_v03_custom(start: *mut u8, len: usize) -> Result<(), getrandom::Error> {
        // SAFETY: the caller passes `len` writable bytes, which are initialised before a slice is made of them.
        fill(unsafe {
            start.write_bytes(0, len);
            std::slice::from_raw_parts_mut(start, len)
        })
    }
}
