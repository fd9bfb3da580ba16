//! An engine's worker threads, which outlive runs.
//!
//! A run has its threads to itself, since it may wait on its input or its reader, and that may be another run. So there
//! are as many as the runs at one time need, and a few sets are kept when they end.

use std::{io, thread};

use parking_lot::Mutex;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::address_space;

const MAX_IDLE_SETS: usize = 4;

#[derive(Default)]
pub struct Threads {
    /// Each with the size of its stacks, the last used last.
    idle: Mutex<Vec<(ThreadPool, usize)>>,
}

impl Threads {
    /// Runs `work` once on each of `count` threads, or of fewer if the system refuses that many, and waits for it.
    pub fn on_each(&self, count: usize, stack: usize, work: impl Fn() + Sync) -> io::Result<()> {
        let fits = |(set, size): &mut (ThreadPool, usize)| set.current_num_threads() == count && *size >= stack;
        let kept = self.idle.lock().extract_if(.., fits).next();
        let (set, stack) = kept.map_or_else(|| start(count, stack).map(|set| (set, stack)), Ok)?;
        let run = || drop(set.broadcast(|_| work()));
        match rayon_core::current_thread_index() {
            // While it waited, a rayon thread would run its own pool's other tasks, inside whatever locks our caller holds.
            Some(_) => thread::scope(|scope| thread::Builder::new().spawn_scoped(scope, run).map(drop))?,
            None => run(),
        }
        let mut idle = self.idle.lock();
        idle.push((set, stack));
        // Under a limit on address space, idle stacks could leave the next run no room.
        let excess = idle.len().saturating_sub(if address_space::limit().is_some() { 0 } else { MAX_IDLE_SETS });
        idle.drain(..excess);
        Ok(())
    }
}

/// Fewer threads give the same results, so it fails only if there can be none.
pub fn start(count: usize, stack: usize) -> io::Result<ThreadPool> {
    let builder = ThreadPoolBuilder::new().num_threads(count).stack_size(stack).thread_name(|_| "worker".to_owned());
    // A task's panic has been printed already, and must not end the process.
    match builder.panic_handler(drop).build() {
        Err(_) if count > 1 => start(count / 2, stack),
        started => started.map_err(io::Error::other),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn threads_are_reused_but_never_shared_by_two_runs() {
        let (threads, seen) = (Threads::default(), Mutex::new(HashSet::new()));
        let note = || _ = seen.lock().insert(thread::current().id());
        (0..3).for_each(|_| threads.on_each(2, 1 << 20, note).unwrap());
        assert_eq!(seen.lock().len(), 2);
        threads.on_each(2, 1 << 20, || threads.on_each(2, 1 << 20, note).unwrap()).unwrap();
        assert!(seen.lock().len() >= 4);
    }
}
