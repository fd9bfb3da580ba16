//! Holds one evaluation to its step's limits, and ends it when the run ends.

use std::cell::Cell;
use std::time::Instant;

use super::fault::{Fault, Result};
use crate::limits::{Limits, MAX_RECORD_SIZE};
use crate::reason::Reason;
use crate::step::Halt;

/// Says whether the run still wants a result.
pub type Check<'a> = &'a dyn Fn() -> Result<(), Halt>;

/// The work between two looks at the clock, in bytes scanned: a few milliseconds at most.
const WORK_PER_LOOK: usize = 1 << 20;

/// What any operation counts as.
const OPERATION: usize = 16;

pub struct Budget<'a> {
    limits: &'a Limits,
    check: Check<'a>,
    work: Cell<usize>,
    /// The first look. Most evaluations end before it, and never read the clock.
    start: Cell<Option<Instant>>,
    memory: Cell<usize>,
}

impl<'a> Budget<'a> {
    #[inline]
    pub fn new(limits: &'a Limits, check: Check<'a>) -> Self {
        Self { limits, check, work: Cell::new(0), start: Cell::new(None), memory: Cell::new(0) }
    }

    /// Counts one operation on this many bytes.
    #[inline]
    pub fn work(&self, bytes: usize) -> Result<()> {
        self.work.set(self.work.get() + OPERATION + bytes);
        if self.work.get() < WORK_PER_LOOK { Ok(()) } else { self.look() }
    }

    #[cold]
    fn look(&self) -> Result<()> {
        self.work.set(0);
        (self.check)().map_err(|_| Fault::Halt)?;
        let start = self.start.get().unwrap_or_else(Instant::now);
        self.start.set(Some(start));
        if start.elapsed() <= self.limits.timeout {
            return Ok(());
        }
        Err(past("time", humantime::format_duration(self.limits.timeout), "timeout"))
    }

    /// Counts memory that is about to be taken.
    #[inline]
    pub fn take(&self, bytes: usize) -> Result<()> {
        self.memory.set(self.memory.get().saturating_add(bytes));
        if self.memory.get() as u64 <= self.limits.memory.as_u64() { Ok(()) } else { Err(self.out_of_memory()) }
    }

    pub fn give_back(&self, bytes: usize) {
        self.memory.set(self.memory.get() - bytes);
    }

    #[cold]
    fn out_of_memory(&self) -> Fault {
        past("memory", self.limits.memory, "memory")
    }

    /// The most that the result may be as text, which takes memory too.
    #[inline]
    pub fn room_for_result(&self) -> usize {
        let memory = self.limits.memory.as_u64().saturating_sub(self.memory.get() as u64);
        memory.min(self.limits.output.min(MAX_RECORD_SIZE).as_u64()) as usize
    }

    #[cold]
    pub fn result_too_large(&self) -> Fault {
        match self.room_for_result() as u64 {
            room if room == self.limits.output.as_u64() => past("output", self.limits.output, "output"),
            room if room == MAX_RECORD_SIZE.as_u64() => Fault::Limit(
                Reason::new(format!("its result is larger than {MAX_RECORD_SIZE}, the most that a record may be"))
                    .into(),
            ),
            _ => self.out_of_memory(),
        }
    }
}

fn past(what: &str, limit: impl std::fmt::Display, setting: &str) -> Fault {
    Fault::Limit(
        Reason::new(format!("it needed more than its {what} limit of {limit}"))
            .with_note(format!("raise `limits.{setting}` to allow more"))
            .into(),
    )
}
