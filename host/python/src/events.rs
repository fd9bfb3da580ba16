//! A run's side of the channel to the caller's thread. If the caller has gone, it has cancelled the run.

use std::io::{self, Cursor, Read, Write};
use std::sync::mpsc::{self, SyncSender};

use pyo3::pybacked::PyBackedBytes;
use unspool_engine::{Answers, Callback, RecordBuf, RecordSink, Records};

use crate::goal::Ending;

pub enum Event {
    Records(RecordBuf),
    DeadLetters(Vec<u8>),
    /// For the next piece of the input at this position. An empty one ends it.
    Read(usize, SyncSender<PyBackedBytes>),
    /// With the step's id, and its function's name.
    Call(String, String, RecordBuf, SyncSender<Answers>),
    Finished(Box<Ending>),
}

#[derive(Clone)]
pub struct Events(pub SyncSender<Event>);

impl Events {
    pub fn send(&self, event: Event) -> io::Result<()> {
        self.0.send(event).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn ask<T>(&self, question: impl FnOnce(SyncSender<T>) -> Event) -> Option<T> {
        let (reply, answer) = mpsc::sync_channel(1);
        self.send(question(reply)).ok().and_then(|()| answer.recv().ok())
    }
}

impl RecordSink for Events {
    fn write_records(&mut self, records: Records) -> io::Result<()> {
        self.send(Event::Records(records.into()))
    }
}

/// Takes dead letters.
impl Write for Events {
    fn write(&mut self, letters: &[u8]) -> io::Result<usize> {
        self.send(Event::DeadLetters(letters.to_vec())).map(|()| letters.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Callback for Events {
    fn call(&self, step: &str, name: &str, records: Records) -> Option<Answers> {
        self.ask(|reply| Event::Call(step.to_owned(), name.to_owned(), records.into(), reply))
    }
}

/// An input that the caller's thread reads.
pub struct Asked {
    events: Events,
    position: usize,
    piece: Option<Cursor<PyBackedBytes>>,
}

impl Asked {
    pub fn new(events: Events, position: usize) -> Self {
        Self { events, position, piece: None }
    }
}

impl Read for Asked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // The empty piece at the end is never used up.
        self.piece.take_if(|piece| piece.position() > 0 && piece.position() == piece.get_ref().len() as u64);
        let piece = match &mut self.piece {
            Some(piece) => piece,
            none => {
                let next = self.events.ask(|reply| Event::Read(self.position, reply));
                // No answer means that the run is cancelled, which it sees after a pause. An error would count as a failure.
                none.insert(Cursor::new(next.ok_or(io::ErrorKind::WouldBlock)?))
            }
        };
        piece.read(buffer)
    }
}
