//! Lets threads at one thing in the order of their tickets.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::step::Halt;

/// The position of a job among all those of a run.
pub type Ticket = u64;

/// Tells every thread of a run that it is over.
#[derive(Default)]
pub struct Alarm<'a> {
    raised: AtomicBool,
    pub cancelled: Option<&'a AtomicBool>,
}

impl Alarm<'_> {
    pub fn raise(&self) {
        self.raised.store(true, Relaxed);
    }

    pub fn check(&self) -> Result<(), Halt> {
        if self.raised.load(Relaxed) || self.cancelled.is_some_and(|flag| flag.load(Relaxed)) {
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

/// A thread only ever waits for lower tickets, so no chain of turnstiles can deadlock.
pub struct Turnstile<T> {
    turn: Mutex<Ticket>,
    turned: Condvar,
    inside: Mutex<T>,
}

impl<T> Turnstile<T> {
    pub fn new(first: Ticket, inside: T) -> Self {
        Self { turn: Mutex::new(first), turned: Condvar::new(), inside: Mutex::new(inside) }
    }

    /// Waits for the ticket's turn. It may enter any number of times before it [`pass`](Self::pass)es.
    pub fn enter(&self, ticket: Ticket, alarm: &Alarm) -> Result<MutexGuard<'_, T>, Halt> {
        alarm.wait(&self.turned, &mut self.turn.lock(), |&turn| turn == ticket)?;
        Ok(self.inside.lock())
    }

    /// Looks inside out of turn.
    pub fn peek(&self) -> MutexGuard<'_, T> {
        self.inside.lock()
    }

    /// Ends the turn of the ticket that entered last.
    pub fn pass(&self, inside: MutexGuard<T>) {
        drop(inside);
        *self.turn.lock() += 1;
        self.turned.notify_all();
    }
}
