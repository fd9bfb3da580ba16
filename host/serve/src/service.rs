//! What HTTP and brokers share: the pipeline, its threads, the metrics and the dead-letter file.

use std::io::{self, Seek, Write};
use std::num::NonZeroUsize;
use std::sync::Arc;

use anyhow::Context;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::{oneshot, watch};

use super::metrics::Metrics;
use super::spool::Spool;
use unspool_engine::output::DeadLetterFile;
use unspool_engine::{Pipeline, Pool, Watcher, Worker};

/// A connection to a broker, which brings messages to a [`Service`] and takes away what they give.
pub trait Transport: Send + Sync {
    /// Works until the service stops, and then finishes the messages that it has started on.
    fn consume(self: Arc<Self>, service: Arc<Service>) -> BoxFuture<'static, ()>;

    /// What keeps it from working now, if anything does.
    fn trouble(&self) -> Option<&'static str>;

    /// Stores the dead letters of an HTTP request, with one attempt.
    fn publish_letters(&self, letters: Spool) -> BoxFuture<'_, anyhow::Result<()>>;
}

pub struct Service {
    watcher: Watcher,
    pool: Pool,
    pub metrics: Metrics,
    pub transport: Option<Arc<dyn Transport>>,
    dead_letters: Option<Mutex<DeadLetterFile>>,
    stopping: watch::Receiver<bool>,
}

impl Service {
    /// It drains and ends once `stopping` turns true.
    pub fn new(watcher: Watcher, threads: NonZeroUsize, stopping: watch::Receiver<bool>) -> anyhow::Result<Self> {
        let open = |path: &std::path::Path| {
            DeadLetterFile::new(path).with_context(|| format!("cannot write dead letters to {}", path.display()))
        };
        Ok(Self {
            dead_letters: watcher.pipeline().current().dead_letter_file().map(open).transpose()?.map(Mutex::new),
            pool: Pool::start(threads)?,
            metrics: Metrics::new(watcher.clone()),
            watcher,
            transport: None,
            stopping,
        })
    }

    /// Runs `task` on a thread of the pool, with the pipeline now in force. Guests must stay off the async runtime's
    /// threads: they compute for long, and WASI's synchronous calls block on a runtime of their own.
    pub async fn on_worker<T: Send + 'static>(
        self: &Arc<Self>,
        task: impl FnOnce(&Self, &Pipeline, &mut Worker) -> T + Send + 'static,
    ) -> anyhow::Result<T> {
        let ((sender, result), service) = (oneshot::channel(), self.clone());
        self.pool.spawn(move |worker| drop(sender.send(task(&service, &service.watcher.pipeline().current(), worker))));
        result.await.context("the run failed")
    }

    pub async fn stopped(&self) {
        // An error means that nothing is left to send the signal, which is as good as one.
        self.stopping.clone().wait_for(|&is_stopping| is_stopping).await.ok();
    }

    /// Appends to the dead-letter file, if there is one, and says whether there was.
    pub fn file_letters(&self, letters: &mut Spool) -> io::Result<bool> {
        let Some(mut file) = self.dead_letters.as_ref().map(Mutex::lock) else { return Ok(false) };
        letters.rewind()?;
        file.append(letters)?;
        file.flush().map(|()| true)
    }
}
