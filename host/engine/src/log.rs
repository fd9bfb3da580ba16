//! What plugins log and print, and their crashes, at a bounded length and rate.

use std::borrow::Cow;
use std::time::Instant;

use parking_lot::Mutex;
use unspool_sdk::Level;

use crate::printable::Printable;

const BURST: f64 = 100.0;
const LINES_PER_SECOND: f64 = 10.0;
const MAX_MESSAGE: usize = 1024;

/// Text from a plugin, cut to a bounded length.
pub fn shortened(message: &[u8]) -> Cow<'_, str> {
    let kept = &message[..message.len().min(MAX_MESSAGE)];
    str::from_utf8(kept).map_or_else(|_| String::from_utf8_lossy(kept), Cow::Borrowed)
}

/// A log of one step, shared by all its instances.
pub struct StepLog {
    step: String,
    budget: Mutex<Budget>,
}

struct Budget {
    lines: f64,
    counted_at: Instant,
    dropped: u64,
}

impl StepLog {
    pub fn new(step: &str) -> Self {
        Self {
            step: step.to_owned(),
            budget: Mutex::new(Budget { lines: BURST, counted_at: Instant::now(), dropped: 0 }),
        }
    }

    pub fn write(&self, level: Level, message: &[u8]) {
        let mut budget = self.budget.lock();
        let now = Instant::now();
        budget.lines = BURST.min(budget.lines + (now - budget.counted_at).as_secs_f64() * LINES_PER_SECOND);
        budget.counted_at = now;
        let step = Printable(&self.step);
        if budget.lines < 1.0 {
            if budget.dropped == 0 {
                tracing::warn!(
                    "`{step}` is logging past the limit of {LINES_PER_SECOND} lines a second; the excess is dropped"
                );
            }
            budget.dropped += 1;
            return;
        }
        budget.lines -= 1.0;
        let message = shortened(message);
        let message = Printable(&message);
        match level {
            Level::Debug => tracing::debug!("{step}: {message}"),
            Level::Info => tracing::info!("{step}: {message}"),
            Level::Warn => tracing::warn!("{step}: {message}"),
            Level::Error => tracing::error!("{step}: {message}"),
        }
    }
}

impl Drop for StepLog {
    fn drop(&mut self) {
        let dropped = self.budget.get_mut().dropped;
        if dropped > 0 {
            tracing::warn!("{dropped} log lines of `{}` were dropped", Printable(&self.step));
        }
    }
}
