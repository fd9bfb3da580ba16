//! A column's distinct values, and which of them each value is.

use std::hash::Hash;

use indexmap::IndexSet;

pub struct Dictionary<T> {
    pub entries: IndexSet<T, foldhash::fast::RandomState>,
    /// For each run of equal values: its entry, and its length.
    pub indices: Vec<(u32, u32)>,
}

impl<T: Hash + Eq> Dictionary<T> {
    /// Gives up once it has more entries than `limit` allows for the number of values so far.
    pub fn of(runs: impl Iterator<Item = (T, usize)>, limit: impl Fn(usize) -> usize) -> Option<Self> {
        let run_count = runs.size_hint().0;
        let mut entries = IndexSet::with_capacity_and_hasher(run_count.min(limit(run_count)), Default::default());
        let (mut indices, mut seen) = (Vec::<(u32, u32)>::new(), 0);
        for (value, count) in runs {
            let index = entries.insert_full(value).0 as u32;
            match indices.last_mut() {
                Some((last, len)) if *last == index => *len += count as u32,
                _ => indices.push((index, count as u32)),
            }
            seen += count;
            if entries.len() > limit(seen) {
                return None;
            }
        }
        // An entry that is used once takes more room than the value would.
        (entries.len() < seen).then_some(Self { entries, indices })
    }
}
