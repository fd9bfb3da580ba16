//! Records on their way through a pipeline, each with where it came from and where it goes next.

use std::ops::Range;

use unspool_sdk::scan::{Checker, Passed};
use unspool_sdk::{Buffer, Json, Records, Value};

/// The place in the input that a record came from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Origin {
    pub line: u64,
    pub file: u32,
}

/// The stage that a record is bound for; every stage before it lets the record by. That one rule
/// carries filters, branches, replays and failures, and keeps them all in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Address(pub u32);

impl Address {
    /// The record is a dead letter.
    pub const DEAD_LETTER: Self = Self(u32::MAX - 1);
    /// The record is the [`Failure`](crate::Failure) that stops the run. Nothing follows it.
    pub const STOP: Self = Self(u32::MAX);

    /// Whether it is one of those two, and not a stage or the output.
    #[inline]
    pub fn is_failure(self) -> bool {
        self >= Self::DEAD_LETTER
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tag {
    line: u64,
    file: u32,
    pub to: Address,
}

impl Tag {
    pub fn new(Origin { line, file }: Origin, to: Address) -> Self {
        Self { line, file, to }
    }

    pub fn origin(self) -> Origin {
        Origin { line: self.line, file: self.file }
    }
}

/// Valid, compact records, and a tag for each.
#[derive(Clone, Copy, Default)]
pub struct Batch<'a> {
    pub records: Records<'a>,
    pub tags: &'a [Tag],
}

impl<'a> Batch<'a> {
    pub fn len(self) -> usize {
        self.tags.len()
    }

    pub fn stops(self) -> bool {
        self.tags.last().is_some_and(|tag| tag.to == Address::STOP)
    }

    pub fn bound_for(self, to: Address) -> impl Iterator<Item = Value<'a>> + Clone {
        (0..self.len()).filter(move |&index| self.tags[index].to == to).map(move |index| self.records.get(index))
    }

    /// The lines of the records in `range`.
    pub fn lines(self, range: Range<usize>) -> &'a [u8] {
        &self.records.data[self.records.start(range.start)..self.records.start(range.end)]
    }
}

/// A batch that owns its memory, to be filled and cleared again and again.
#[derive(Default)]
pub struct BatchBuf {
    data: Buffer,
    ends: Vec<u32>,
    tags: Vec<Tag>,
}

impl BatchBuf {
    #[inline(always)]
    pub fn push(&mut self, record: impl Json, tag: Tag) {
        self.data.write(record);
        self.data.push(b'\n');
        self.ends.push(self.data.len() as u32);
        self.tags.push(tag);
    }

    /// Adds the objects that [`Checker::copy_objects`] passes. `first` is the tag of the first.
    pub fn push_objects(&mut self, checker: &mut Checker, text: &str, first: Tag) -> Passed {
        checker.copy_objects(
            text,
            &mut self.data,
            #[inline(always)]
            |end, lines| {
                self.ends.push(end as u32);
                self.tags.push(Tag { line: first.line + lines, ..first });
            },
        )
    }

    pub fn append(&mut self, batch: Batch) {
        let offset = self.data.len() as u32;
        self.data.extend(batch.records.data);
        self.ends.extend(batch.records.ends.iter().map(|end| offset + end));
        self.tags.extend_from_slice(batch.tags);
    }

    pub fn view(&self) -> Batch<'_> {
        Batch { records: Records { data: self.data.bytes(), ends: &self.ends }, tags: &self.tags }
    }

    pub fn len(&self) -> usize {
        self.tags.len()
    }

    pub fn is_empty(&self) -> bool {
        self.tags.is_empty()
    }

    /// The size of the records' text.
    pub fn bytes(&self) -> usize {
        self.data.len()
    }

    pub fn truncate(&mut self, len: usize) {
        self.ends.truncate(len);
        self.tags.truncate(len);
        self.data.truncate(self.ends.last().map_or(0, |&end| end as usize));
    }

    pub fn clear(&mut self) {
        self.truncate(0);
    }
}
