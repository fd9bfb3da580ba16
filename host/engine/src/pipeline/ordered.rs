//! Writes the results of all workers in the order of their tickets, in bounded memory.
//!
//! The worker whose turn it is writes straight from the guest's memory. Any other gathers its results,
//! parks them and takes a new job; whoever ends a turn writes what is parked behind it.
//!
//! If the sink has an encoder, every worker encodes its results before it asks whose turn it is.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;

use parking_lot::{Condvar, Mutex};
use unspool_sdk::{Records, Value};

use super::cancellation::Cancellation;
use super::ticket_lock::Ticket;
use crate::batch::{Address, Batch, BatchBuf, Origin};
use crate::reason::Reason;
use crate::sink::{Block, Encoder, RecordBuf, RecordSink};
use crate::step::Halt;
use crate::{Error, Failure};

/// A worker that has gathered this much waits for its turn.
const GATHERED_LIMIT: usize = 2 << 20;

/// A block is made once this much has gathered, and at the end of a job if there is `SMALLEST_BLOCK`.
const FULL_BLOCK: usize = 512 << 10;
const SMALLEST_BLOCK: usize = 32 << 10;

pub type LetterSink<'a> = &'a mut (dyn Write + Send);

/// Applies the policy to a record that the output cannot hold, and adds what comes of that.
pub type Reject<'a> = &'a dyn Fn(&Reason, Value, Origin, &mut BatchBuf);

/// Results on their way out.
#[derive(Default)]
pub struct PendingOutput {
    /// Encoded records and how many, which come before `records`.
    blocks: Vec<(Block, u64)>,
    records: RecordBuf,
    letters: Vec<u8>,
    letter_count: u64,
    stop: Option<Box<Failure>>,
}

impl PendingOutput {
    fn add(&mut self, batch: Batch) {
        let mut start = 0;
        for run in batch.tags.chunk_by(|a, b| a.to == b.to) {
            let range = start..start + run.len();
            start = range.end;
            if run[0].to == Address::DEAD_LETTER {
                self.letters.extend_from_slice(batch.lines(range));
                self.letter_count += run.len() as u64;
            } else {
                self.records.extend(batch.records, range);
            }
        }
        self.stop = self.stop.take().or_else(|| batch.stop.cloned().map(Box::new));
    }

    fn record_bytes(&self) -> usize {
        self.records.records().data.len()
    }

    fn size(&self) -> usize {
        self.blocks.iter().map(|(block, _)| block.size).sum::<usize>() + self.record_bytes() + self.letters.len()
    }

    pub fn clear(&mut self) {
        self.blocks.clear();
        self.records.clear();
        self.letters.clear();
        (self.letter_count, self.stop) = (0, None);
    }
}

/// Where results go, and how that went.
pub struct Destination<'a> {
    records: &'a mut dyn RecordSink,
    letters: Option<LetterSink<'a>>,
    pub written: u64,
    pub dead_letters: u64,
    pub error: Option<Error>,
}

impl Destination<'_> {
    fn write_records(&mut self, records: Records) -> Result<(), Error> {
        if !records.is_empty() {
            self.records.write_records(records).map_err(Error::Output)?;
        }
        self.written += records.len() as u64;
        Ok(())
    }

    fn write(&mut self, pending: &mut PendingOutput) -> Result<(), Error> {
        if pending.letter_count > 0 {
            let nowhere = || std::io::Error::other("the run was given nowhere to put them");
            let letters = self.letters.as_mut().ok_or_else(nowhere);
            letters.and_then(|sink| sink.write_all(&pending.letters)).map_err(Error::DeadLetters)?;
            self.dead_letters += pending.letter_count;
        }
        for (block, count) in pending.blocks.drain(..) {
            self.records.write_block(block).map_err(Error::Output)?;
            self.written += count;
        }
        self.write_records(pending.records.records())?;
        let stop = pending.stop.take();
        pending.clear();
        stop.map_or(Ok(()), |failure| Err(Error::Stopped(failure)))
    }
}

pub struct Ordered<'a> {
    queue: Mutex<Queue>,
    advanced: Condvar,
    max_parked: usize,
    encoder: Option<Arc<dyn Encoder>>,
    destination: Mutex<Destination<'a>>,
}

#[derive(Default)]
struct Queue {
    turn: Ticket,
    parked: BTreeMap<Ticket, PendingOutput>,
    spare: Vec<PendingOutput>,
}

impl<'a> Ordered<'a> {
    pub fn new(records: &'a mut dyn RecordSink, letters: Option<LetterSink<'a>>, threads: usize) -> Self {
        let encoder = records.encoder();
        let destination = Destination { records, letters, written: 0, dead_letters: 0, error: None };
        Self {
            queue: Mutex::default(),
            advanced: Condvar::new(),
            max_parked: threads + 2,
            encoder,
            destination: Mutex::new(destination),
        }
    }

    pub fn into_destination(self) -> Destination<'a> {
        self.destination.into_inner()
    }

    /// Takes results of the job with `ticket`; `pending` holds those it gave earlier.
    pub fn push(
        &self,
        ticket: Ticket,
        pending: &mut PendingOutput,
        batch: Batch,
        reject: Reject,
        cancellation: &Cancellation,
    ) -> Result<(), Halt> {
        cancellation.check()?;
        match &self.encoder {
            None => self.pass_on(ticket, pending, batch, cancellation),
            Some(encoder) if encoder.gathers() => self.gather(ticket, pending, batch, cancellation),
            Some(encoder) => self.encode_now(&**encoder, ticket, pending, batch, reject, cancellation),
        }
    }

    /// Encodes the records where they lie.
    fn encode_now(
        &self,
        encoder: &dyn Encoder,
        ticket: Ticket,
        pending: &mut PendingOutput,
        batch: Batch,
        reject: Reject,
        cancellation: &Cancellation,
    ) -> Result<(), Halt> {
        let (mut start, mut ends, mut failure) = (0, Vec::new(), BatchBuf::default());
        let mut most = batch.len();
        for run in batch.tags.chunk_by(|a, b| a.to == b.to) {
            let end = start + run.len();
            if run[0].to == Address::DEAD_LETTER {
                pending.add(batch.slice(std::mem::replace(&mut start, end)..end, &mut ends));
            }
            while start < end {
                let records = batch.slice(start..end.min(start + most), &mut ends).records;
                let mut block =
                    encoder.encode(records).map_err(|error| self.fail(Error::Output(error), cancellation))?;
                let (count, rejection) = block.cut_short.take().unwrap_or((records.len(), None));
                pending.blocks.push((block, count as u64));
                start += count;
                // An encoder may look at all that it is given, so it is given little while it takes little.
                most = 2 * count + 1;
                failure.clear();
                if let Some(reason) = rejection {
                    reject(&reason, batch.records.get(start), batch.tags[start].origin(), &mut failure);
                    start += 1;
                }
                self.pass_on(ticket, pending, failure.view(), cancellation)?;
            }
        }
        self.pass_on(ticket, pending, Batch { stop: batch.stop, ..Batch::default() }, cancellation)
    }

    fn gather(
        &self,
        ticket: Ticket,
        pending: &mut PendingOutput,
        batch: Batch,
        cancellation: &Cancellation,
    ) -> Result<(), Halt> {
        pending.add(batch);
        if pending.record_bytes() < FULL_BLOCK && pending.letters.len() < FULL_BLOCK && pending.stop.is_none() {
            return Ok(());
        }
        self.encode(pending, cancellation)?;
        self.pass_on(ticket, pending, Batch::default(), cancellation)
    }

    /// Writes `pending` and `batch` if it is their turn or they cannot wait, and otherwise gathers them.
    fn pass_on(
        &self,
        ticket: Ticket,
        pending: &mut PendingOutput,
        batch: Batch,
        cancellation: &Cancellation,
    ) -> Result<(), Halt> {
        let is_full = pending.size() + batch.records.data.len() > GATHERED_LIMIT;
        let mut queue = self.queue.lock();
        if queue.turn != ticket && !is_full && batch.stop.is_none() && pending.stop.is_none() {
            drop(queue);
            pending.add(batch);
            return Ok(());
        }
        cancellation.wait(&self.advanced, &mut queue, |queue| queue.turn == ticket)?;
        drop(queue);
        self.write(cancellation, |destination| {
            if batch.tags.iter().fold(batch.stop.is_some(), |any, tag| any | (tag.to == Address::DEAD_LETTER)) {
                pending.add(batch);
                return destination.write(pending);
            }
            destination.write(pending)?;
            destination.write_records(batch.records)
        })
    }

    /// Ends the job with `ticket`.
    pub fn finish(&self, ticket: Ticket, pending: &mut PendingOutput, cancellation: &Cancellation) -> Result<(), Halt> {
        self.encode(pending, cancellation)?;
        let mut queue = self.queue.lock();
        cancellation
            .wait(&self.advanced, &mut queue, |queue| queue.turn == ticket || queue.parked.len() < self.max_parked)?;
        let spare = queue.spare.pop().unwrap_or_default();
        let mut next = std::mem::replace(pending, spare);
        if queue.turn != ticket {
            queue.parked.insert(ticket, next);
            return Ok(());
        }
        loop {
            parking_lot::MutexGuard::unlocked(&mut queue, || {
                self.write(cancellation, |destination| destination.write(&mut next))
            })?;
            queue.spare.push(next);
            queue.turn += 1;
            self.advanced.notify_all();
            let turn = queue.turn;
            match queue.parked.remove(&turn) {
                Some(parked) => next = parked,
                None => return Ok(()),
            }
        }
    }

    /// Waits until all jobs before `ticket` are written.
    pub fn wait_for_turn(&self, ticket: Ticket, cancellation: &Cancellation) -> Result<(), Halt> {
        cancellation.wait(&self.advanced, &mut self.queue.lock(), |queue| queue.turn == ticket)
    }

    /// Ends the run with `error`, unless it has ended already.
    pub fn fail(&self, error: Error, cancellation: &Cancellation) -> Halt {
        self.destination.lock().error.get_or_insert(error);
        cancellation.raise();
        Halt
    }

    fn encode(&self, pending: &mut PendingOutput, cancellation: &Cancellation) -> Result<(), Halt> {
        if let Some(encoder) = self.encoder.as_ref().filter(|_| pending.record_bytes() >= SMALLEST_BLOCK) {
            let block = encoder
                .encode(pending.records.records())
                .map_err(|error| self.fail(Error::Output(error), cancellation))?;
            pending.blocks.push((block, pending.records.records().len() as u64));
            pending.records.clear();
        }
        Ok(())
    }

    fn write(
        &self,
        cancellation: &Cancellation,
        write: impl FnOnce(&mut Destination) -> Result<(), Error>,
    ) -> Result<(), Halt> {
        cancellation.check()?;
        let outcome = write(&mut self.destination.lock());
        outcome.map_err(|error| self.fail(error, cancellation))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::batch::Tag;
    use crate::sink::JsonLines;

    /// Finishes jobs in `order`, each of which gives its ticket as a record. The job `stops_at` then stops the run.
    fn written(order: [u64; 4], stops_at: u64) -> (String, bool) {
        let (mut sink, cancellation) = (JsonLines(Vec::new()), Cancellation::default());
        let output = Ordered::new(&mut sink, None, 1);
        std::thread::scope(|scope| {
            for ticket in order {
                let (output, cancellation) = (&output, &cancellation);
                let job = scope.spawn(move || {
                    let (mut batch, mut pending) = (BatchBuf::default(), PendingOutput::default());
                    batch.push(ticket, Tag::default());
                    if ticket == stops_at {
                        batch.stop(Failure::of_input("in", 1, "bad"));
                    }
                    output.push(ticket, &mut pending, batch.view(), &|_, _, _, _| {}, cancellation)?;
                    output.finish(ticket, &mut pending, cancellation)
                });
                // Only a job that stops waits for its turn.
                if ticket != stops_at {
                    job.join().unwrap().ok();
                }
            }
        });
        let has_stopped = output.into_destination().error.is_some();
        (String::from_utf8(sink.0).unwrap(), has_stopped)
    }

    #[test]
    fn jobs_are_written_in_order_and_nothing_follows_a_stop() {
        for order in [[0, 1, 2, 3], [3, 2, 1, 0], [2, 0, 3, 1]] {
            assert_eq!(written(order, 9), ("0\n1\n2\n3\n".to_owned(), false));
            assert_eq!(written(order, 1), ("0\n1\n".to_owned(), true));
        }
    }
}
