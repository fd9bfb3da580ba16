use std::mem::replace;

use serde::{Deserialize, Serialize};

use super::memory::Memory;

/// A sequence in which equal neighbours take the room of one.
#[derive(Serialize, Deserialize)]
pub struct Runs<T> {
    /// Each value but the last, with the length of the sequence at the end of its run.
    earlier: Vec<(T, u32)>,
    last: T,
    len: u32,
}

impl<T: Default> Default for Runs<T> {
    fn default() -> Self {
        Self { earlier: Vec::new(), last: T::default(), len: 0 }
    }
}

impl<T: Copy + PartialEq> Runs<T> {
    #[inline(always)]
    pub fn push(&mut self, value: T, count: usize) {
        if value != self.last && count > 0 {
            self.start_run(value);
        }
        self.len += count as u32;
    }

    #[inline(never)]
    fn start_run(&mut self, value: T) {
        let ended = (replace(&mut self.last, value), self.len);
        self.earlier.extend((self.len > 0).then_some(ended));
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// Each run's value and length.
    pub fn iter(&self) -> impl Iterator<Item = (T, usize)> {
        let (ends, mut start) =
            (self.earlier.iter().copied().chain((self.len > 0).then_some((self.last, self.len))), 0);
        ends.map(move |(value, end)| (value, (end - replace(&mut start, end)) as usize))
    }

    pub fn clear(&mut self) {
        self.earlier.clear();
        self.len = 0;
    }

    pub fn memory(&self) -> Memory {
        Memory::of(&self.earlier)
    }
}

impl<T: Copy + PartialEq> Extend<(T, usize)> for Runs<T> {
    fn extend<I: IntoIterator<Item = (T, usize)>>(&mut self, runs: I) {
        runs.into_iter().for_each(|(value, count)| self.push(value, count));
    }
}

impl<T: Copy + PartialEq + Default> FromIterator<(T, usize)> for Runs<T> {
    fn from_iter<I: IntoIterator<Item = (T, usize)>>(runs: I) -> Self {
        let mut all = Self::default();
        all.extend(runs);
        all
    }
}

/// Hands out a sequence of runs in parts.
pub struct RunReader<T, I> {
    /// What is left of the run that the last part ended in.
    rest: Option<(T, usize)>,
    runs: I,
}

impl<T: Copy, I: Iterator<Item = (T, usize)>> RunReader<T, I> {
    pub fn new(runs: I) -> Self {
        Self { rest: None, runs }
    }

    /// The runs of the next `wanted` values.
    pub fn take(&mut self, mut wanted: usize) -> impl Iterator<Item = (T, usize)> {
        std::iter::from_fn(move || {
            let (value, count) = (wanted > 0).then(|| self.rest.take().or_else(|| self.runs.next()))??;
            let taken = count.min(wanted);
            (wanted, self.rest) = (wanted - taken, (taken < count).then_some((value, count - taken)));
            Some((value, taken))
        })
    }
}
