//! Records on their way through a pipeline, each with where it came from and where it goes next.

use std::ops::Range;

use unspool_sdk::scan::{Checker, Passed};
use unspool_sdk::{Buffer, Json, Records, Value};

use crate::failure::Failure;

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
    pub const DEAD_LETTER: Self = Self(u32::MAX);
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
    /// The failure that stops the run, right after these records.
    pub stop: Option<&'a Failure>,
}

impl<'a> Batch<'a> {
    pub fn len(self) -> usize {
        self.tags.len()
    }

    pub fn is_empty(self) -> bool {
        self.tags.is_empty() && self.stop.is_none()
    }

    pub fn bound_for(self, to: Address) -> impl Iterator<Item = Value<'a>> + Clone {
        (0..self.len()).filter(move |&index| self.tags[index].to == to).map(move |index| self.records.get(index))
    }

    /// The records in `range`, without any stop. `ends` is room for their offsets.
    pub fn slice<'b>(self, range: Range<usize>, ends: &'b mut Vec<u32>) -> Batch<'b>
    where
        'a: 'b,
    {
        let (offset, mut own_ends) = (self.records.start(range.start) as u32, &self.records.ends[range.clone()]);
        if offset > 0 {
            ends.clear();
            ends.extend(own_ends.iter().map(|end| end - offset));
            own_ends = ends;
        }
        Batch {
            records: Records { data: self.lines(range.clone()), ends: own_ends },
            tags: &self.tags[range],
            stop: None,
        }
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
    stop: Option<Box<Failure>>,
}

impl BatchBuf {
    #[inline(always)]
    pub fn push(&mut self, record: impl Json, tag: Tag) {
        debug_assert!(self.stop.is_none(), "nothing follows a stop");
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
        batch.stop.into_iter().for_each(|failure| self.stop(failure.clone()));
    }

    /// Ends it with the failure that stops the run. Nothing may be added after that.
    pub fn stop(&mut self, failure: Failure) {
        self.stop.get_or_insert(Box::new(failure));
    }

    #[inline]
    pub fn stops(&self) -> bool {
        self.stop.is_some()
    }

    pub fn view(&self) -> Batch<'_> {
        Batch {
            records: Records { data: self.data.bytes(), ends: &self.ends },
            tags: &self.tags,
            stop: self.stop.as_deref(),
        }
    }

    pub fn len(&self) -> usize {
        self.tags.len()
    }

    pub fn is_empty(&self) -> bool {
        self.tags.is_empty() && self.stop.is_none()
    }

    /// The size of the records' text.
    pub fn bytes(&self) -> usize {
        self.data.len()
    }

    /// Keeps the first `len` records. A stop counts as one.
    pub fn truncate(&mut self, len: usize) {
        self.stop.take_if(|_| len <= self.tags.len());
        self.ends.truncate(len);
        self.tags.truncate(len);
        self.data.truncate(self.ends.last().map_or(0, |&end| end as usize));
    }

    pub fn clear(&mut self) {
        self.truncate(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stop_is_kept_only_with_all_that_came_before_it() {
        for len in 0..4 {
            let mut batch = BatchBuf::default();
            [10, 2].into_iter().for_each(|number| batch.push(number, Tag::default()));
            batch.stop(Failure::of_input("in", 3, "bad"));
            batch.truncate(len);
            let mut copy = BatchBuf::default();
            copy.append(batch.view());
            assert_eq!((copy.view().records.data, copy.stops()), (&b"10\n2\n"[..[0, 3, 5, 5][len]], len == 3));
        }
    }
}
