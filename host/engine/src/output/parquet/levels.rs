//! Repetition and definition levels, which place a column's values in the records.

use unspool_sdk::Kind;

use crate::shape::Field;
use crate::table::{RunReader, Runs, Shreds, Step};

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Level {
    /// The depth of the list in which this is a further item, or 0 if it starts a record.
    pub repetition: u8,
    /// How much of the path is there. Each field counts one if it is not null, and a list one more if it is not empty.
    pub definition: u8,
}

/// One level for each value at a path, and one for each place where the path ends early.
pub struct Levels {
    pub runs: Runs<Level>,
    /// The highest of each that there can be.
    pub highest: Level,
}

impl Levels {
    /// Those of the `records` at `path`, and the field there if any has it.
    pub fn of<'a>(records: &'a Field<Shreds>, path: &[Step]) -> (Self, Option<&'a Field<Shreds>>) {
        // Without a path, the record itself is the value of the only column.
        let highest = Level { repetition: 0, definition: path.is_empty().into() };
        let mut levels = Self { runs: Runs::from_iter([(highest, records.count(Kind::Object) as usize)]), highest };
        let (mut field, nothing) = (Some(records), Shreds::default());
        let shreds = |field: Option<&'a Field<Shreds>>| field.map_or(&nothing, |field| &field.detail);
        for step in path {
            if *step == Step::Items {
                levels = levels.in_lists(&shreds(field).lengths);
            }
            field = field.and_then(|field| step.follow(field));
            levels = levels.in_field(shreds(field).presence());
        }
        (levels, field)
    }

    /// Goes from each list to the places of its items.
    fn in_lists(&self, lengths: &[u32]) -> Self {
        let highest = Level { repetition: self.highest.repetition + 1, definition: self.highest.definition + 1 };
        let (mut runs, mut lengths) = (Runs::default(), lengths.iter());
        for (level, count) in self.runs.iter() {
            if level.definition < self.highest.definition {
                runs.push(level, count);
                continue;
            }
            for &len in lengths.by_ref().take(count) {
                runs.push(if len == 0 { level } else { Level { definition: highest.definition, ..level } }, 1);
                runs.push(highest, len.saturating_sub(1) as usize);
            }
        }
        Self { runs, highest }
    }

    /// Goes from each place to the value in it.
    fn in_field(&self, presence: impl Iterator<Item = (bool, usize)>) -> Self {
        let (mut runs, mut presence) = (Runs::default(), RunReader::new(presence));
        for (level, count) in self.runs.iter() {
            if level.definition < self.highest.definition {
                runs.push(level, count);
                continue;
            }
            for (is_present, count) in presence.take(count) {
                runs.push(Level { definition: level.definition + u8::from(is_present), ..level }, count);
            }
        }
        Self { runs, highest: Level { definition: self.highest.definition + 1, ..self.highest } }
    }

    /// How many stand for a value.
    pub fn value_count(&self) -> usize {
        self.runs.iter().filter(|(level, _)| level.definition == self.highest.definition).map(|(_, count)| count).sum()
    }

    /// Splits them where a record starts, into parts of about `len`. There is always one.
    pub fn split(&self, len: usize) -> Vec<Self> {
        let (mut parts, mut part) = (Vec::new(), Runs::default());
        for (level, mut count) in self.runs.iter() {
            while level.repetition == 0 && part.len() + count > len {
                let fitting = len.saturating_sub(part.len());
                part.push(level, fitting);
                count -= fitting;
                parts.push(std::mem::take(&mut part));
            }
            part.push(level, count);
        }
        parts.into_iter().chain([part]).map(|runs| Self { runs, highest: self.highest }).collect()
    }
}
