//! The time that plugins see, and the timer of a stateful step. Times are nanoseconds since 1970.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::SystemTime;

/// 2000-01-01T00:00:00Z.
const START_OF_TESTS: u64 = 946_684_800_000_000_000;

/// So that a step that keeps asking for the past cannot keep the clock of a test from moving.
const SHORTEST_WAIT: u64 = 1_000_000;

#[derive(Clone, Default)]
pub enum Clock {
    #[default]
    System,
    /// It stands still until it is set.
    Manual(Arc<AtomicU64>),
}

impl Clock {
    pub fn new(is_manual: bool) -> Self {
        if is_manual { Self::Manual(Arc::new(START_OF_TESTS.into())) } else { Self::System }
    }

    pub fn now(&self) -> u64 {
        match self {
            Self::System => SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64,
            Self::Manual(time) => time.load(SeqCst),
        }
    }

    /// The system's clock is left alone.
    pub fn set(&self, moment: u64) {
        if let Self::Manual(time) = self {
            time.store(moment, SeqCst);
        }
    }
}

/// When a step wants to be woken. Any thread may look, but only the one whose turn it is changes it.
pub struct Timer {
    clock: Clock,
    time: AtomicU64,
}

impl Timer {
    const NEVER: u64 = u64::MAX;

    pub fn new(clock: Clock) -> Self {
        Self { clock, time: Self::NEVER.into() }
    }

    pub fn set(&self, time: Option<u64>) {
        let soonest = || self.clock.now().saturating_add(SHORTEST_WAIT);
        self.time.store(time.map_or(Self::NEVER, |time| time.max(soonest())), SeqCst);
    }

    pub fn time(&self) -> Option<u64> {
        Some(self.time.load(SeqCst)).filter(|&time| time != Self::NEVER)
    }

    /// Whether it is due, in which case it is no longer set.
    pub fn fire(&self) -> bool {
        self.time().filter(|&time| time <= self.clock.now()).inspect(|_| self.set(None)).is_some()
    }
}
