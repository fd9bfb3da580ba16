//! Fires the timers of stateful steps while the workers wait for input.

use std::sync::Once;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;

use super::shared::Shared;
use super::worker::Worker;
use crate::Error;
use crate::clock::Clock;

/// How late a timer may be on idle input.
const TICK: Duration = Duration::from_millis(5);

/// Runs `work`, which calls the function that it is given whenever a timer is set. Only then is a thread started.
pub fn with_waker(shared: &Shared, stack: usize, work: impl FnOnce(&(dyn Fn() + Sync))) {
    let (working, is_done) = mpsc::channel::<()>();
    let (is_done, started) = (Mutex::new(is_done), Once::new());
    let due_jobs = || {
        while is_done.lock().recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
            if let Some((job, _)) = shared.tickets.lock().wake_by(Clock::System.now()) {
                return Some(job);
            }
        }
        None
    };
    thread::scope(|scope| {
        let start = || {
            let wake = || Worker::default().wake(shared, std::iter::from_fn(due_jobs));
            if let Err(error) =
                thread::Builder::new().name("waker".to_owned()).stack_size(stack).spawn_scoped(scope, wake)
            {
                shared.output.fail(Error::Thread(error), &shared.cancellation);
            }
        };
        let _working = working;
        work(&|| started.call_once(start));
    });
}
