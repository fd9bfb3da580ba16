use serde::{Deserialize, Serialize};
use unspool_sdk::Value;

use super::memory::Memory;

/// A sequence of texts. One that repeats the one before takes no room, as a parent's do after an unroll.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Strings {
    bytes: Vec<u8>,
    /// The length of each text in `bytes`, and how often it comes in a row.
    runs: Vec<(u32, u32)>,
    /// The end of the last text, which tells most others from it.
    tail: u64,
}

impl Strings {
    pub fn push(&mut self, text: &[u8]) {
        self.push_with(text, |bytes| bytes.extend_from_slice(text));
    }

    /// Adds what is between the quotes of a JSON string.
    #[inline(always)]
    pub fn push_inside(&mut self, string: Value) {
        let inside = 1..string.bytes().len() - 1;
        self.push_with(
            &string.bytes()[inside.clone()],
            #[inline(always)]
            |bytes| string.append_to(inside, bytes),
        );
    }

    #[inline(always)]
    fn push_with(&mut self, text: &[u8], append: impl FnOnce(&mut Vec<u8>)) {
        let tail =
            text.last_chunk().map_or(text.last().map_or(0, |&byte| byte.into()), |&tail| u64::from_le_bytes(tail));
        let may_repeat = std::mem::replace(&mut self.tail, tail) == tail;
        match self.runs.last_mut() {
            Some((len, count)) if may_repeat && *len as usize == text.len() && self.bytes.ends_with(text) => {
                *count += 1
            }
            _ => {
                append(&mut self.bytes);
                self.runs.push((text.len() as u32, 1));
            }
        }
    }

    pub fn append(&mut self, later: &Self) {
        self.bytes.extend_from_slice(&later.bytes);
        self.runs.extend_from_slice(&later.runs);
    }

    /// Each text, and how often it comes in a row.
    pub fn runs(&self) -> impl Iterator<Item = (&[u8], usize)> + Clone {
        let mut rest = &self.bytes[..];
        (self.runs.iter())
            .map(move |&(len, count)| (rest.split_off(..len as usize).expect("it was added"), count as usize))
    }

    /// Each text, as often as it comes.
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.runs().flat_map(|(text, count)| std::iter::repeat_n(text, count))
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.runs.clear();
    }

    pub fn memory(&self) -> Memory {
        Memory::of(&self.bytes) + Memory::of(&self.runs)
    }
}
