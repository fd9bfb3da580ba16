//! What a plugin counts for itself.

use std::collections::BTreeMap;

use serde::Serialize;

const MAX_COUNTERS: usize = 32;
const MAX_NAME: usize = 64;
const OTHER: &str = "other";

/// The counters of one step. Names after the first 32 count as `other`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Counters(BTreeMap<String, u64>);

impl Counters {
    /// Each name with its count, in the order of the names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, u64)> {
        self.0.iter().map(|(name, &count)| (name.as_str(), count))
    }

    pub(crate) fn add(&mut self, name: &str, amount: u64) {
        let name = &name[..name.floor_char_boundary(MAX_NAME)];
        if let Some(count) = self.0.get_mut(name) {
            *count = count.saturating_add(amount);
        } else if self.0.len() < MAX_COUNTERS || name == OTHER {
            self.0.insert(name.to_owned(), amount);
        } else {
            self.add(OTHER, amount);
        }
    }

    pub(crate) fn absorb(&mut self, other: Self) {
        other.iter().for_each(|(name, count)| self.add(name, count));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_bounded_and_no_count_is_lost() {
        let mut counters = Counters::default();
        (0..100).for_each(|number| counters.add(&format!("{number:02}{}", "é".repeat(100)), 2));
        assert_eq!(counters.iter().count(), MAX_COUNTERS + 1);
        assert_eq!(counters.iter().last(), Some((OTHER, 136)));
        assert!(counters.iter().all(|(name, _)| name.len() <= MAX_NAME));
    }
}
