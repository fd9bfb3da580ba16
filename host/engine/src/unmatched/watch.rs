//! Looks at a step's records until each of its paths has matched, and then costs one load a batch.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use unspool_sdk::{Buffer, Kind, Pattern, Selection, Selector, Value};

use super::{ReadPath, Reads, UnmatchedPath, Usage, nearest};
use crate::shape::{Bounds, Shape};

/// This much of a step's input gives the paths to suggest. After that, while the step has output, one record a batch does.
const SURVEYED_BYTES: u64 = 1 << 20;

/// How far below the longest path a suggestion may lie.
const EXTRA_DEPTH: usize = 3;

const BOUNDS: Bounds = Bounds { depth: 0, fields: 16 << 10, key_length: 256, members: 4096 };

/// How deep in lists of lists the start of a relative path is looked for.
const MAX_LISTS: usize = 8;

/// One run's watch over some [`Reads`], shared by its workers.
pub struct PathWatch {
    reads: Arc<Reads>,
    has_matched: Vec<AtomicBool>,
    is_done: AtomicBool,
    /// `None` until there has been a value to look in.
    shape: Mutex<Option<Shape<()>>>,
    bytes_in: AtomicU64,
    bytes_out: AtomicU64,
}

impl PathWatch {
    pub fn new(reads: Arc<Reads>) -> Self {
        Self {
            has_matched: reads.paths.iter().map(|_| false.into()).collect(),
            reads,
            is_done: false.into(),
            shape: Mutex::default(),
            bytes_in: 0.into(),
            bytes_out: 0.into(),
        }
    }

    pub fn see_input<'a>(&self, records: impl Iterator<Item = Value<'a>> + Clone) {
        if self.is_done.load(Relaxed) || self.look_in(records.clone(), |_| true) {
            return;
        }
        let is_surveying = self.bytes_in.fetch_add(size(records.clone()), Relaxed) < SURVEYED_BYTES
            || self.bytes_out.load(Relaxed) == 0;
        let longest = self.reads.paths.iter().map(|path| path.spellings[0].selectors().len()).max();
        let (depth, mut shape) = (longest.unwrap_or_default() + EXTRA_DEPTH, self.shape.lock());
        for record in records.take(if is_surveying { usize::MAX } else { 1 }) {
            self.each_start(record, &mut |start| {
                shape.get_or_insert_with(|| Shape::new(Bounds { depth, ..BOUNDS })).add(start)
            });
        }
    }

    pub fn see_output<'a>(&self, records: impl Iterator<Item = Value<'a>> + Clone) {
        if self.is_done.load(Relaxed) {
            return;
        }
        let is_early = self.bytes_out.fetch_add(size(records.clone()), Relaxed) < SURVEYED_BYTES;
        if self.reads.within.is_none() {
            self.look_in(records.take(if is_early { usize::MAX } else { 1 }), |path| {
                path.usage == Usage::ReadOrWritten
            });
        }
    }

    /// Marks the paths that `records` have among those that `is_wanted`. Says whether all paths have now matched.
    fn look_in<'a>(&self, records: impl Iterator<Item = Value<'a>>, is_wanted: impl Fn(&ReadPath) -> bool) -> bool {
        let pending = || self.pending().filter(|(path, _)| is_wanted(path));
        // One selection for them all, so that a record that has none is scanned once.
        let any_pending = || {
            let mut spellings = pending().flat_map(|(path, _)| &path.spellings).peekable();
            spellings.peek().is_some().then(|| Selection::only_matches(spellings))
        };
        let (mut any, mut scratch) = (any_pending(), Buffer::default());
        let mut selects = |selection: &mut Selection, start: Value| !scratch.load(selection.of(start)).is_empty();
        for record in records {
            if any.is_none() {
                break;
            }
            self.each_start(record, &mut |start| {
                if any.as_mut().is_some_and(|any| selects(any, start)) {
                    pending()
                        .filter(|(path, _)| selects(&mut Selection::only_matches(&path.spellings), start))
                        .for_each(|(_, has_matched)| has_matched.store(true, Relaxed));
                    any = any_pending();
                }
            });
        }
        let is_done = self.pending().next().is_none();
        self.is_done.fetch_or(is_done, Relaxed);
        is_done
    }

    fn pending(&self) -> impl Iterator<Item = (&ReadPath, &AtomicBool)> {
        self.reads.paths.iter().zip(&self.has_matched).filter(|(_, has_matched)| !has_matched.load(Relaxed))
    }

    /// Calls `visit` with each value of `record` at which the paths start.
    fn each_start(&self, record: Value, visit: &mut dyn FnMut(Value)) {
        let Some(within) = &self.reads.within else { return visit(record) };
        let (Some(found), mut parsed) = (record.get_non_null(within), Buffer::default()) else { return };
        let document = found.text().map_or(Ok(found), |text| text.parse_json(within, &mut parsed));
        document.into_iter().for_each(|document| with_items(document, MAX_LISTS, visit));
    }

    /// The paths that never matched. `has_losses` is what the step's counts say.
    pub fn unmatched(&self, has_losses: bool) -> Vec<UnmatchedPath> {
        let Some(known) = self.shape.lock().as_ref().map(Shape::paths) else { return Vec::new() };
        let growth = self.bytes_out.load(Relaxed).cmp(&self.bytes_in.load(Relaxed));
        let spell = |path: &Vec<Selector>| path.iter().cloned().collect::<Pattern>().to_string();
        let describe = |ReadPath { spellings, usage, hint }: &ReadPath| {
            let (wanted, alike) = (&spellings[0], nearest::alike(&spellings[0], &known));
            UnmatchedPath {
                path: wanted.to_string(),
                nearest: alike.or_else(|| nearest::elsewhere(wanted, &known)).map(spell),
                others: nearest::neighbours(wanted, &known).map(spell).collect(),
                is_misspelt: alike.is_some() && !self.reads.is_absence_expected && *usage != Usage::Optional,
                has_losses: match usage {
                    Usage::Optional => false,
                    Usage::Kept => has_losses || growth.is_ne(),
                    Usage::Read | Usage::ReadOrWritten => has_losses || growth.is_lt() || alike.is_some(),
                },
                hint: hint.clone(),
            }
        };
        self.pending().map(|(path, _)| describe(path)).collect()
    }
}

fn size<'a>(records: impl Iterator<Item = Value<'a>>) -> u64 {
    records.map(|record| record.bytes().len() as u64).sum()
}

fn with_items(value: Value, depth: usize, visit: &mut dyn FnMut(Value)) {
    visit(value);
    if value.kind() == Kind::Array && depth > 0 {
        value.items().for_each(|item| with_items(item, depth - 1, visit));
    }
}
