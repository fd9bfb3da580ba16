//! A pipeline as a service: over HTTP, and as a JetStream worker. Each request or message is a run of
//! its own, on one thread of a pool.

mod http;
mod metrics;
#[cfg(feature = "nats")]
mod nats;
mod pool;
mod spool;

use std::io::{self, Seek, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::Context;
use parking_lot::Mutex;
use tokio::sync::watch;

pub use http::{HttpServer, HttpSettings};
#[cfg(feature = "nats")]
pub use nats::NatsSettings;

use crate::output::DeadLetterFile;
use crate::{Input, Outcome, Pipeline, Watcher, Worker};
use metrics::Metrics;
use pool::Pool;
use spool::Spool;

pub struct Service {
    watcher: Watcher,
    pool: Pool,
    metrics: Metrics,
    dead_letters: Option<Mutex<DeadLetterFile>>,
    #[cfg(feature = "nats")]
    broker: Option<nats::Broker>,
    stopping: watch::Receiver<bool>,
}

/// All that one request or message gave. None of it goes out until the outcome is known.
struct Processed {
    records: Spool,
    letters: Spool,
    outcome: Outcome,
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
            #[cfg(feature = "nats")]
            broker: None,
            stopping,
        })
    }

    /// Connects to the broker, if the settings name one.
    #[cfg(feature = "nats")]
    pub async fn connect(self, settings: NatsSettings) -> anyhow::Result<Self> {
        Ok(Self { broker: nats::Broker::connect(settings).await?, ..self })
    }

    pub async fn run(self, server: HttpServer) {
        let service = Arc::new(self);
        #[cfg(feature = "nats")]
        tokio::join!(server.serve(service.clone()), nats::consume(&service));
        #[cfg(not(feature = "nats"))]
        server.serve(service).await;
    }

    async fn stopped(&self) {
        // An error means that nothing is left to send the signal, which is as good as one.
        self.stopping.clone().wait_for(|&is_stopping| is_stopping).await.ok();
    }

    /// Appends to the dead-letter file, if there is one, and says whether there was.
    fn file_letters(&self, letters: &mut Spool) -> io::Result<bool> {
        let Some(mut file) = self.dead_letters.as_ref().map(Mutex::lock) else { return Ok(false) };
        letters.rewind()?;
        file.append(letters)?;
        file.flush().map(|()| true)
    }
}

/// Runs `input` on its own. What it gives beyond `limit` bytes is an error.
fn process(pipeline: &Pipeline, input: Input, worker: &mut Worker, limit: u64, cancelled: &AtomicBool) -> Processed {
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
