//! A lock that threads take in the order of their tickets.

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::cancellation::Cancellation;
use crate::step::Halt;

/// The position of a job among all those of a run.
pub type Ticket = u64;

/// A thread only ever waits for lower tickets, so no chain of these locks can deadlock.
pub struct TicketLock<T> {
    turn: Mutex<Ticket>,
    turned: Condvar,
    inside: Mutex<T>,
}

impl<T> TicketLock<T> {
    pub fn new(first: Ticket, inside: T) -> Self {
        Self { turn: Mutex::new(first), turned: Condvar::new(), inside: Mutex::new(inside) }
    }

    /// Waits for the ticket's turn. It may enter any number of times before it [`pass`](Self::pass)es.
    pub fn enter(&self, ticket: Ticket, cancellation: &Cancellation) -> Result<MutexGuard<'_, T>, Halt> {
        cancellation.wait(&self.turned, &mut self.turn.lock(), |&turn| turn == ticket)?;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tickets_enter_in_order_however_they_arrive() {
        let (lock, cancellation) = (&TicketLock::new(3, Vec::new()), &Cancellation::default());
        std::thread::scope(|scope| {
            for ticket in (3..8).rev() {
                scope.spawn(move || {
                    let mut entered = lock.enter(ticket, cancellation).unwrap();
                    entered.push(ticket);
                    lock.pass(entered);
                });
            }
        });
        assert_eq!(*lock.peek(), [3, 4, 5, 6, 7]);
        cancellation.raise();
        assert!(lock.enter(9, cancellation).is_err());
    }
}
