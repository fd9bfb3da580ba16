//! A run whose results are asked for, and not written.

use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};

use unspool_sdk::Records;

use super::cancellation::Canceller;
use super::run::{Outcome, Run};
use crate::error::Error;
use crate::sink::{RecordBuf, RecordSink};

/// No batch is larger, unless it is one record.
const MAX_BATCH: usize = 256 << 10;

/// How many batches the run may be ahead of its reader, besides what its workers hold.
const QUEUED: usize = 4;

/// The next part of a run's results.
pub enum Pulled {
    /// One or more records.
    Records(RecordBuf),
    /// One or more dead letters, as JSON Lines.
    DeadLetters(Vec<u8>),
}

/// The results of a run, in order. The run waits while they are not taken, and dropping this cancels it.
#[must_use]
pub struct Batches {
    results: Receiver<Pulled>,
    running: JoinHandle<Outcome>,
    canceller: CancelOnDrop,
}

struct CancelOnDrop(Canceller);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Run<'static> {
    /// Starts the run in the background. Dead letters come among the batches, unless the run has somewhere for them.
    pub fn batches(self) -> Result<Batches, Error> {
        let ((sender, results), canceller) = (mpsc::sync_channel(QUEUED), self.canceller());
        let mut records = Channel(sender);
        let work = move || {
            let mut letters = records.clone();
            self.write_with(&mut records, Some(&mut letters))
        };
        let running = thread::Builder::new().name("pull".to_owned()).spawn(work).map_err(Error::Thread)?;
        Ok(Batches { results, running, canceller: CancelOnDrop(canceller) })
    }
}

impl Batches {
    /// How the run went, which the end of the batches does not show. If it is not over, it is cancelled first.
    pub fn finish(self) -> Outcome {
        let Self { results, running, canceller } = self;
        drop(canceller);
        let were_all_taken = results.into_iter().count() == 0;
        let Outcome { report, result } = running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        Outcome { report, result: result.and(if were_all_taken { Ok(()) } else { Err(Error::Cancelled) }) }
    }
}

impl Iterator for Batches {
    type Item = Pulled;

    fn next(&mut self) -> Option<Pulled> {
        self.results.recv().ok()
    }
}

#[derive(Clone)]
struct Channel(SyncSender<Pulled>);

impl Channel {
    /// If the reader has gone, it has cancelled the run.
    fn send(&self, results: Pulled) {
        self.0.send(results).ok();
    }
}

impl RecordSink for Channel {
    fn write_records(&mut self, records: Records) -> io::Result<()> {
        let mut start = 0;
        while start < records.len() {
            let fits = |&end: &u32| end as usize <= records.start(start) + MAX_BATCH;
            let (end, mut batch) = (records.ends.partition_point(fits).max(start + 1), RecordBuf::default());
            batch.extend(records, start..end);
            self.send(Pulled::Records(batch));
            start = end;
        }
        Ok(())
    }
}

impl Write for Channel {
    fn write(&mut self, letters: &[u8]) -> io::Result<usize> {
        self.send(Pulled::DeadLetters(letters.to_vec()));
        Ok(letters.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
