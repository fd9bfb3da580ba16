//! The encoding `DELTA_BYTE_ARRAY`: how much of each text's start is as in the one before, and the rest of it.

use super::delta;
use crate::table::shared_length;

/// Keep one and reuse it.
#[derive(Default)]
pub struct PrefixEncoder {
    shared_lengths: Vec<i64>,
    rest_lengths: Vec<i64>,
    rests: Vec<u8>,
}

impl PrefixEncoder {
    /// Appends texts, each of which comes some number of times.
    pub fn encode<'a>(&mut self, runs: impl Iterator<Item = (&'a [u8], usize)>, out: &mut Vec<u8>) {
        let mut previous: &[u8] = &[];
        for (text, count) in runs {
            self.add(text, shared_length(previous, text));
            (1..count).for_each(|_| self.add(text, text.len()));
            previous = text;
        }
        for lengths in [&mut self.shared_lengths, &mut self.rest_lengths] {
            delta::encode(lengths, out);
            lengths.clear();
        }
        out.append(&mut self.rests);
    }

    #[inline(always)]
    fn add(&mut self, text: &[u8], shared: usize) {
        self.shared_lengths.push(shared as i64);
        self.rest_lengths.push((text.len() - shared) as i64);
        self.rests.extend_from_slice(&text[shared..]);
    }
}
