//! What a shape keeps at each path, beyond kinds and counts.

use unspool_sdk::scan::Cursor;
use unspool_sdk::{Kind, Value};

/// What is learnt of the values at one path, wherever each of them lies.
pub trait Detail: Default {
    fn see(&mut self, value: Value, kind: Kind);

    /// Takes in what was learnt of later values.
    fn merge(&mut self, later: Self);
}

impl Detail for () {
    fn see(&mut self, _: Value, _: Kind) {}

    fn merge(&mut self, (): Self) {}
}

/// Where a value lies among those at its parent's path.
#[derive(Clone, Copy)]
pub enum Place {
    /// An item or a record: it follows the one before.
    Next,
    /// In the object that has `objects` others before it, behind `rank` members.
    Member { objects: u64, rank: usize },
}

impl Place {
    /// The same place, `count` objects later.
    #[inline(always)]
    pub fn later(self, count: usize) -> Self {
        match self {
            Self::Next => self,
            Self::Member { objects, rank } => Self::Member { objects: objects + count as u64, rank },
        }
    }
}

/// A [`Detail`] that is told enough to put the records together again.
pub trait Collector: Default {
    /// Passes the value at the cursor, whose parts are not to be collected.
    fn pass(&mut self, place: Place, cursor: &mut Cursor, kind: Kind);

    /// May pass the first of the values at `offsets` in one loop, if they are of this `kind`. Returns how many it passed.
    fn pass_alike(&mut self, _: Place, _text: &Cursor, _offsets: &mut [usize], _: Kind) -> usize {
        0
    }

    /// Takes an array or object whose `len` parts have been collected at their own paths.
    fn close(&mut self, place: Place, container: Value, kind: Kind, len: usize);

    /// Takes in later values, which start at `place`. What `later` is left with is only good for its memory.
    fn append(&mut self, place: Place, later: &mut Self);
}

impl<D: Detail> Collector for D {
    #[inline(always)]
    fn pass(&mut self, _: Place, cursor: &mut Cursor, kind: Kind) {
        self.see(cursor.value(), kind);
    }

    #[inline(always)]
    fn close(&mut self, _: Place, container: Value, kind: Kind, _: usize) {
        self.see(container, kind);
    }

    fn append(&mut self, _: Place, later: &mut Self) {
        self.merge(std::mem::take(later));
    }
}
