//! The field that `set` writes. Earlier duplicates of its key are removed, or a masked value would stay in the text.

use memchr::memmem::Finder;
use unspool_sdk::{Buffer, Fanout, Keep, Path, Place, Result, Slot, Value};

pub struct Target {
    field: Path,
    /// Each key of the path, in quotes.
    keys: Vec<Finder<'static>>,
    without_duplicates: Fanout,
}

impl Target {
    pub fn new(field: &Path) -> Self {
        let keys = field.segments().iter().filter_map(|segment| segment.key());
        Self {
            field: field.clone(),
            keys: keys.map(|key| Finder::new(Buffer::of(key).bytes()).into_owned()).collect(),
            without_duplicates: Fanout::beside(field, field, &Keep::Only(vec![Path::root().into()])),
        }
    }

    /// `place` is how far the field's path leads into `record`.
    #[inline(always)]
    pub fn open<'a>(&'a mut self, record: Value<'a>, place: Place) -> Result<Slot<'a>> {
        let has_a_key = self.field.segments().len() > usize::from(place.value().is_none());
        if has_a_key && self.may_repeat_a_key(record.bytes()) {
            return self.without_duplicates.slot(&self.without_duplicates.find(record));
        }
        record.slot_at(place, &self.field)
    }

    /// An escape could spell a key in another way.
    fn may_repeat_a_key(&self, text: &[u8]) -> bool {
        let repeats = |key: &Finder| key.find(text).is_some_and(|first| key.find(&text[first + 1..]).is_some());
        memchr::memchr(b'\\', text).is_some() || self.keys.iter().any(repeats)
    }
}
