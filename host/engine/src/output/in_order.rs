use std::num::NonZeroUsize;
use std::{io, thread};

use parking_lot::Mutex;

use crate::address_space;
use crate::pipeline::{Cancellation, TicketLock};

const STACK: usize = 8 << 20;

/// Has `make` do the jobs in parallel, and gives the results to `take` in order. A thread holds one result at most.
pub fn in_order<J, T>(
    jobs: impl IntoIterator<Item = J, IntoIter: ExactSizeIterator + Send>,
    threads: NonZeroUsize,
    make: impl Fn(J) -> io::Result<T> + Sync,
    take: impl FnMut(T) -> io::Result<()> + Send,
) -> io::Result<()> {
    let jobs = jobs.into_iter().enumerate();
    let threads = address_space::threads(threads.get(), STACK).min(jobs.len());
    let (jobs, taker, failed) = (Mutex::new(jobs), TicketLock::new(0, take), Cancellation::default());
    let work = || loop {
        let Some((ticket, job)) = jobs.lock().next() else { return Ok(()) };
        let made = make(job)?;
        let Ok(mut take) = taker.enter(ticket as u64, &failed) else { return Ok(()) };
        take(made)?;
        taker.pass(take);
    };
    // The others must not wait for a turn that will never come.
    let work = || {
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        outcome.unwrap_or_else(|_| Err(io::Error::other("a thread panicked"))).inspect_err(|_| failed.raise())
    };
    thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads)
            .map_while(|_| thread::Builder::new().stack_size(STACK).spawn_scoped(scope, work).ok())
            .collect();
        let own = work();
        helpers.into_iter().map(|helper| helper.join().expect("its panic is caught")).fold(own, Result::and)
    })
}
