//! The threads that run pipelines. Guests must stay off the async runtime's: they compute for long,
//! and WASI's synchronous calls block on a runtime of their own.

use std::panic::{self, AssertUnwindSafe};
use std::{io, thread};

use crossbeam_channel::{Receiver, Sender};
use tokio::sync::oneshot;

use crate::{Worker, address_space};

type Task = Box<dyn FnOnce(&mut Worker) + Send>;

/// Callers bound the number of waiting tasks.
pub struct Pool(Sender<Task>);

impl Pool {
    pub fn start(threads: usize) -> io::Result<Self> {
        let (queue, tasks) = crossbeam_channel::unbounded();
        for _ in 0..address_space::threads(threads, Worker::STACK_SIZE) {
            let tasks = tasks.clone();
            thread::Builder::new().name("worker".to_owned()).stack_size(Worker::STACK_SIZE).spawn(|| work(tasks))?;
        }
        Ok(Self(queue))
    }

    /// `None` if the task panicked.
    pub async fn run<T: Send + 'static>(&self, task: impl FnOnce(&mut Worker) -> T + Send + 'static) -> Option<T> {
        let (sender, result) = oneshot::channel();
        self.0.send(Box::new(|worker| drop(sender.send(task(worker))))).ok()?;
        result.await.ok()
    }
}

fn work(tasks: Receiver<Task>) {
    let mut worker = Worker::default();
    for task in tasks {
        if panic::catch_unwind(AssertUnwindSafe(|| task(&mut worker))).is_err() {
            worker = Worker::default();
        }
    }
}
