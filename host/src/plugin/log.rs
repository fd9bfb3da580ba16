//! What plugins log and print, at a bounded length and rate.

use std::time::Instant;

use parking_lot::Mutex;
use unspool_sdk::Level;

use super::contract::shortened;
use crate::printable::Printable;

const BURST: f64 = 100.0;
const LINES_PER_SECOND: f64 = 10.0;

/// The log of one step, shared by all its instances.
pub struct PluginLog {
    step: String,
    budget: Mutex<Budget>,
}

struct Budget {
    lines: f64,
    counted_at: Instant,
    dropped: u64,
}

impl PluginLog {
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

impl Drop for PluginLog {
    fn drop(&mut self) {
        let dropped = self.budget.get_mut().dropped;
        if dropped > 0 {
            tracing::warn!("{dropped} log lines of `{}` were dropped", Printable(&self.step));
        }
    }
}
