//! The threads that run pipelines. Guests must stay off the async runtime's: they compute for long,
//! and WASI's synchronous calls block on a runtime of their own.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::{io, thread};

use parking_lot::{Condvar, Mutex};
use tokio::sync::oneshot;

use crate::{Worker, address_space};

type Task = Box<dyn FnOnce(&mut Worker) + Send>;

/// Its threads last as long as the process. Callers bound the number of waiting tasks.
pub struct Pool(Arc<(Mutex<VecDeque<Task>>, Condvar)>);

impl Pool {
    pub fn start(threads: usize) -> io::Result<Self> {
        let pool = Self(Arc::default());
        for _ in 0..address_space::threads(threads, Worker::STACK_SIZE) {
            let own = Self(pool.0.clone());
            thread::Builder::new()
                .name("worker".to_owned())
                .stack_size(Worker::STACK_SIZE)
                .spawn(move || own.work())?;
        }
        Ok(pool)
    }

    /// `None` if the task panicked.
    pub async fn run<T: Send + 'static>(&self, task: impl FnOnce(&mut Worker) -> T + Send + 'static) -> Option<T> {
        let ((queue, arrived), (sender, result)) = (&*self.0, oneshot::channel());
        queue.lock().push_back(Box::new(|worker| drop(sender.send(task(worker)))));
        arrived.notify_one();
        result.await.ok()
    }

    fn work(&self) {
        let ((queue, arrived), mut worker) = (&*self.0, Worker::default());
        loop {
            let mut waiting = queue.lock();
            arrived.wait_while(&mut waiting, |waiting| waiting.is_empty());
            let task = waiting.pop_front().expect("it waited for one");
            drop(waiting);
            if panic::catch_unwind(AssertUnwindSafe(|| task(&mut worker))).is_err() {
                worker = Worker::default();
            }
        }
    }
}
