//! Ends a run early, from inside or outside it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::{Condvar, MutexGuard};

use crate::step::Halt;

/// Ends one run from any thread, with [`Error::Cancelled`](crate::Error::Cancelled). That reaches into plugins and
/// expressions within some milliseconds.
#[derive(Clone, Debug, Default)]
pub struct Canceller(Arc<AtomicBool>);

impl Canceller {
    /// Does not wait for the run to end.
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }
}

/// Tells every thread of a run that it is over.
#[derive(Default)]
pub struct Cancellation<'a> {
    pub canceller: Canceller,
    /// The caller's own flag, which the run never writes to.
    pub flag: Option<&'a AtomicBool>,
}

impl Cancellation<'_> {
    pub fn raise(&self) {
        self.canceller.cancel();
    }

    pub fn check(&self) -> Result<(), Halt> {
        if self.canceller.0.load(Relaxed) || self.flag.is_some_and(|flag| flag.load(Relaxed)) {
            Err(Halt)
        } else {
            Ok(())
        }
    }

    /// Waits on `signal` until `is_ready`, or until the run is over.
    pub fn wait<T>(
        &self,
        signal: &Condvar,
        state: &mut MutexGuard<T>,
        is_ready: impl Fn(&T) -> bool,
    ) -> Result<(), Halt> {
        while !is_ready(state) {
            self.check()?;
            signal.wait_for(state, Duration::from_millis(10));
        }
        Ok(())
    }
}
