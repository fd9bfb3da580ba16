//! Writes the results of all workers in the order of their tickets, in bounded memory.
//!
//! The worker whose turn it is writes straight from the guest's memory. Any other gathers its results,
//! parks them and takes a new job; whoever ends a turn writes what is parked behind it.
//!
//! If the sink has an encoder, every worker gathers, and encodes a block at a time before it asks whose turn it is.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;

use parking_lot::{Condvar, Mutex};

use super::turnstile::{Alarm, Ticket};
use crate::batch::{Address, Batch};
use crate::sink::{Encoder, RecordSink};
use crate::step::Halt;
use crate::{Error, Failure};

/// A worker that has gathered this much waits for its turn.
const GATHERED_LIMIT: usize = 2 << 20;

/// A block is made once this much has gathered, and at the end of a job if there is `SMALLEST_BLOCK`.
const FULL_BLOCK: usize = 512 << 10;
const SMALLEST_BLOCK: usize = 32 << 10;

pub type LetterSink<'a> = &'a mut (dyn Write + Send);

/// Results on their way out.
#[derive(Default)]
pub struct Parcel {
    /// Encoded records and how many, which come before `records`.
    blocks: Vec<(Vec<u8>, u64)>,
    records: Vec<u8>,
    letters: Vec<u8>,
    record_count: u64,
    letter_count: u64,
    stop: Option<Box<Failure>>,
}

impl Parcel {
    fn add(&mut self, batch: Batch) {
        let mut start = 0;
        for run in batch.tags.chunk_by(|a, b| a.to == b.to) {
            let (lines, count) = (batch.lines(start..start + run.len()), run.len() as u64);
            start += run.len();
            let (bytes, total) = match run[0].to {
                Address::STOP => {
                    return self.stop = Some(serde_json::from_slice(lines).expect("a stop is a failure as JSON"));
                }
                Address::DEAD_LETTER => (&mut self.letters, &mut self.letter_count),
                _ => (&mut self.records, &mut self.record_count),
            };
            bytes.extend_from_slice(lines);
            *total += count;
        }
    }

    fn size(&self) -> usize {
        self.blocks.iter().map(|(block, _)| block.len()).sum::<usize>() + self.records.len() + self.letters.len()
    }

    pub fn clear(&mut self) {
        self.blocks.clear();
        self.records.clear();
        self.letters.clear();
        (self.record_count, self.letter_count, self.stop) = (0, 0, None);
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
    fn write_records(&mut self, lines: &[u8], count: u64) -> Result<(), Error> {
        if count > 0 {
            self.records.write_lines(lines).map_err(Error::Output)?;
        }
        self.written += count;
        Ok(())
    }

    fn write(&mut self, parcel: &mut Parcel) -> Result<(), Error> {
        if parcel.letter_count > 0 {
            let nowhere = || std::io::Error::other("the run was given nowhere to put them");
            let letters = self.letters.as_mut().ok_or_else(nowhere);
            letters.and_then(|sink| sink.write_all(&parcel.letters)).map_err(Error::DeadLetters)?;
            self.dead_letters += parcel.letter_count;
        }
        for (block, count) in &parcel.blocks {
            self.records.write_block(block).map_err(Error::Output)?;
            self.written += count;
        }
        self.write_records(&parcel.records, parcel.record_count)?;
        let stop = parcel.stop.take();
        parcel.clear();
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
    parked: BTreeMap<Ticket, Parcel>,
    spare: Vec<Parcel>,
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

    /// Takes results of the job with `ticket`; `parcel` holds those it gave earlier.
    pub fn push(&self, ticket: Ticket, parcel: &mut Parcel, batch: Batch, alarm: &Alarm) -> Result<(), Halt> {
        alarm.check()?;
        if self.encoder.is_none() {
            return self.pass_on(ticket, parcel, batch, alarm);
        }
        parcel.add(batch);
        if parcel.records.len() < FULL_BLOCK && parcel.letters.len() < FULL_BLOCK && parcel.stop.is_none() {
            return Ok(());
        }
        self.encode(parcel, alarm)?;
        self.pass_on(ticket, parcel, Batch::default(), alarm)
    }

    /// Writes `parcel` and `batch` if it is their turn or they cannot wait, and otherwise gathers them.
    fn pass_on(&self, ticket: Ticket, parcel: &mut Parcel, batch: Batch, alarm: &Alarm) -> Result<(), Halt> {
        let is_full = parcel.size() + batch.records.data.len() > GATHERED_LIMIT;
        let mut queue = self.queue.lock();
        if queue.turn != ticket && !is_full && !batch.stops() && parcel.stop.is_none() {
            drop(queue);
            parcel.add(batch);
            return Ok(());
        }
        alarm.wait(&self.advanced, &mut queue, |queue| queue.turn == ticket)?;
        drop(queue);
        self.write(alarm, |destination| {
            if batch.tags.iter().fold(false, |any, tag| any | tag.to.is_failure()) {
                parcel.add(batch);
                return destination.write(parcel);
            }
            destination.write(parcel)?;
            destination.write_records(batch.records.data, batch.len() as u64)
        })
    }

    /// Ends the job with `ticket`.
    pub fn finish(&self, ticket: Ticket, parcel: &mut Parcel, alarm: &Alarm) -> Result<(), Halt> {
        self.encode(parcel, alarm)?;
        let mut queue = self.queue.lock();
        alarm.wait(&self.advanced, &mut queue, |queue| queue.turn == ticket || queue.parked.len() < self.max_parked)?;
        let spare = queue.spare.pop().unwrap_or_default();
        let mut next = std::mem::replace(parcel, spare);
        if queue.turn != ticket {
            queue.parked.insert(ticket, next);
            return Ok(());
        }
        loop {
            parking_lot::MutexGuard::unlocked(&mut queue, || {
                self.write(alarm, |destination| destination.write(&mut next))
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

    /// Ends the run with `error`, unless it has ended already.
    pub fn fail(&self, error: Error, alarm: &Alarm) -> Halt {
        self.destination.lock().error.get_or_insert(error);
        alarm.raise();
        Halt
    }

    fn encode(&self, parcel: &mut Parcel, alarm: &Alarm) -> Result<(), Halt> {
        if let Some(encoder) = self.encoder.as_ref().filter(|_| parcel.records.len() >= SMALLEST_BLOCK) {
            let block = encoder.encode(&parcel.records).map_err(|error| self.fail(Error::Output(error), alarm))?;
            parcel.blocks.push((block, std::mem::take(&mut parcel.record_count)));
            parcel.records.clear();
        }
        Ok(())
    }

    fn write(&self, alarm: &Alarm, write: impl FnOnce(&mut Destination) -> Result<(), Error>) -> Result<(), Halt> {
        alarm.check()?;
        let outcome = write(&mut self.destination.lock());
        outcome.map_err(|error| self.fail(error, alarm))
    }
}
