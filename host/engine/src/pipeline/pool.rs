use std::cell::Cell;
use std::io;
use std::num::NonZeroUsize;

use super::worker::Worker;
use crate::{address_space, threads};

thread_local!(static WORKER: Cell<Option<Box<Worker>>> = const { Cell::new(None) });

/// Threads for many small runs, such as a server's. Each has a [`Worker`] to give to [`Run::on`](crate::Run::on).
pub struct Pool(rayon_core::ThreadPool);

impl Pool {
    /// Starts fewer if the system has no room for that many.
    pub fn start(count: NonZeroUsize) -> io::Result<Self> {
        threads::start(address_space::threads(count.get(), Worker::STACK_SIZE), Worker::STACK_SIZE).map(Self)
    }

    /// Queues `task`. The queue has no bound of its own. If a task panics, its thread goes on with a new worker.
    pub fn spawn(&self, task: impl FnOnce(&mut Worker) + Send + 'static) {
        self.0.spawn_fifo(|| {
            let mut worker = WORKER.take().unwrap_or_default();
            task(&mut worker);
            WORKER.set(Some(worker));
        });
    }
}
