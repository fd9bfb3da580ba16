use std::collections::VecDeque;

use parking_lot::Mutex;

/// Enough for a page that still shows an old one, and for other tabs.
const KEPT: usize = 4;

/// The last few things of a kind, each with an id that the page can ask for.
pub struct Latest<T>(Mutex<VecDeque<(u64, T)>>);

impl<T> Default for Latest<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Latest<T> {
    pub fn add(&self, new: T) -> u64 {
        let mut kept = self.0.lock();
        let id = kept.back().map_or(0, |(last, _)| last + 1);
        if kept.len() == KEPT {
            kept.pop_front();
        }
        kept.push_back((id, new));
        id
    }

    pub fn get(&self, id: u64) -> Option<T> {
        self.0.lock().iter().find(|(known, _)| *known == id).map(|(_, found)| found.clone())
    }
}
