//! What a run writes its records to.

use std::any::Any;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use unspool_sdk::{Records, Value};

use crate::reason::Reason;

/// Takes a run's records in order, one thread at a time.
pub trait RecordSink: Send {
    /// Takes one or more records. A sink with an encoder gets only those that are too few for one that gathers.
    fn write_records(&mut self, records: Records) -> io::Result<()> {
        self.write_block(self.encoder().expect("a sink takes records, or has an encoder").encode(records)?)
    }

    /// The share of its work that workers can do in parallel, if there is any. It is asked once, before any write.
    fn encoder(&self) -> Option<Arc<dyn Encoder>> {
        None
    }

    /// Takes what its encoder made.
    fn write_block(&mut self, _block: Block) -> io::Result<()> {
        unreachable!("only a sink with an encoder is given blocks")
    }
}

/// Runs in the workers.
pub trait Encoder: Send + Sync {
    /// Makes a block of the records. Blocks are made in any order, so it must not depend on another.
    fn encode(&self, records: Records) -> io::Result<Block>;

    /// Whether small blocks cost it much, as in compression, so that records are worth copying together first.
    fn gathers(&self) -> bool {
        false
    }
}

/// Encoded records, in a form that only their encoder and its sink know.
pub struct Block {
    contents: Box<dyn Any + Send>,
    /// Roughly the memory that it takes.
    pub(crate) size: usize,
    /// Set if it holds only this many of the records: at least one, unless the next is rejected for this reason.
    pub(crate) cut_short: Option<(usize, Option<Reason>)>,
}

impl Block {
    /// `size` is roughly the memory that `contents` takes.
    pub fn new(contents: impl Any + Send, size: usize) -> Self {
        Self { contents: Box::new(contents), size, cut_short: None }
    }

    pub(crate) fn holding(self, count: usize, rejection: Option<Reason>) -> Self {
        Self { cut_short: Some((count, rejection)), ..self }
    }

    /// # Panics
    /// If the encoder made it of another type.
    pub fn into_contents<T: Any>(self) -> T {
        *self.contents.downcast().expect("a sink is given only its own encoder's blocks")
    }
}

/// Writes the records as they are.
pub struct JsonLines<W>(pub W);

impl<W: Write + Send> RecordSink for JsonLines<W> {
    fn write_records(&mut self, records: Records) -> io::Result<()> {
        self.0.write_all(records.data)
    }
}

/// Records that own their memory.
#[derive(Default)]
pub struct RecordBuf {
    data: Vec<u8>,
    ends: Vec<u32>,
}

impl From<Records<'_>> for RecordBuf {
    fn from(Records { data, ends }: Records) -> Self {
        Self { data: data.to_vec(), ends: ends.to_vec() }
    }
}

impl RecordBuf {
    /// The records, and their text as JSON Lines.
    pub fn records(&self) -> Records<'_> {
        Records { data: &self.data, ends: &self.ends }
    }

    pub(crate) fn extend(&mut self, records: Records, range: Range<usize>) {
        let (start, end) = (records.start(range.start), records.start(range.end));
        let shift = (self.data.len() as u32).wrapping_sub(start as u32);
        self.data.extend_from_slice(&records.data[start..end]);
        self.ends.extend(records.ends[range].iter().map(|end| end.wrapping_add(shift)));
    }

    pub(crate) fn push(&mut self, record: Value) {
        self.data.extend_from_slice(record.bytes());
        self.data.push(b'\n');
        self.ends.push(self.data.len() as u32);
    }

    pub(crate) fn clear(&mut self) {
        self.data.clear();
        self.ends.clear();
    }
}
