//! What all transports share: the pipeline, its threads, the metrics and the dead-letter file.

use std::io::{self, Seek, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::Context;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::watch;

use super::metrics::Metrics;
use super::pool::Pool;
use super::spool::Spool;
use crate::output::DeadLetterFile;
use crate::{Input, Outcome, Pipeline, Watcher, Worker};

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
    pub(super) watcher: Watcher,
    pub(super) pool: Pool,
    pub(super) metrics: Metrics,
    pub(super) transport: Option<Arc<dyn Transport>>,
    dead_letters: Option<Mutex<DeadLetterFile>>,
    stopping: watch::Receiver<bool>,
}

/// All that one request or message gave. None of it goes out until the outcome is known.
pub struct Processed {
    pub records: Spool,
    pub letters: Spool,
    pub outcome: Outcome,
}

impl Service {
    /// It drains and ends once `stopping` turns true.
    pub fn new(watcher: Watcher, threads: usize, stopping: watch::Receiver<bool>) -> anyhow::Result<Self> {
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

    pub fn with_transport(self, transport: Option<Arc<dyn Transport>>) -> Self {
        Self { transport, ..self }
    }

    pub(super) async fn stopped(&self) {
        // An error means that nothing is left to send the signal, which is as good as one.
        self.stopping.clone().wait_for(|&is_stopping| is_stopping).await.ok();
    }

    /// Appends to the dead-letter file, if there is one, and says whether there was.
    pub(super) fn file_letters(&self, letters: &mut Spool) -> io::Result<bool> {
        let Some(mut file) = self.dead_letters.as_ref().map(Mutex::lock) else { return Ok(false) };
        letters.rewind()?;
        file.append(letters)?;
        file.flush().map(|()| true)
    }
}

/// Runs `input` on its own. What it gives beyond `limit` bytes is an error.
pub fn process(
    pipeline: &Pipeline,
    input: Input,
    worker: &mut Worker,
    limit: u64,
    cancelled: &AtomicBool,
) -> Processed {
    let (mut records, mut letters) = (Spool::new(limit), Spool::new(limit));
    let outcome = pipeline
        .run([input])
        .on(worker)
        .without_path_check()
        .cancel_on(cancelled)
        .dead_letters(&mut letters)
        .write_to(&mut records);
    Processed { records, letters, outcome }
}
