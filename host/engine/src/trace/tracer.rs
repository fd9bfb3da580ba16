//! Watches a run from inside.
//!
//! Each record that enters the focus is given a file number of its own, for the same file. All that is made from it
//! inherits its origin, so that number says where an output came from, and steps need know nothing of tracing.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use serde::Deserialize;
use unspool_sdk::Value;

use super::kept::{Kept, Remark, RemarkKind, Route, TracedInput, keep};
use crate::batch::{Address, Batch, Origin, Tag};
use crate::failure::{Failure, INPUT_STEP};
use crate::incident::FileNames;

/// For each kind, so that many skipped records do not hide a failed one.
const MAX_REMARKS: usize = 10_000;
const MAX_REMARK_BYTES: usize = 8 << 20;

pub struct Tracer {
    stages: Range<usize>,
    /// Whether failures of the input itself are in focus, and those of the output.
    has_input: bool,
    has_output: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    kept: Kept,
    /// From a record's own file number to its position in the inputs.
    positions: HashMap<u32, usize>,
    /// How many remarks of each kind are kept, and their bytes.
    remark_sizes: [(usize, usize); 4],
}

impl Tracer {
    pub fn new(stages: Range<usize>, has_input: bool, has_output: bool) -> Self {
        Self { stages, has_input, has_output, state: Mutex::default() }
    }

    pub fn into_kept(self) -> Kept {
        self.state.into_inner().kept
    }

    /// Sees a batch on its way to the stage at `position`, or to the output. Returns the tags that it is to go on with.
    pub fn see(&self, position: usize, batch: Batch, files: &FileNames) -> Vec<Tag> {
        let (state, mut tags) = (&mut *self.state.lock(), batch.tags.to_vec());
        for (record, tag) in batch.records.iter().zip(&mut tags) {
            if tag.to == Address::DEAD_LETTER {
                if position == 0 && self.has_input {
                    state.add_unread(record.parse().expect("a dead letter is a failure and its text"));
                }
                continue;
            }
            if position == self.stages.start && tag.to == Address(position as u32) {
                *tag = Tag::new(state.add_input(record, tag.origin(), files), tag.to);
            }
            if position == self.stages.end {
                state.add_output(record, tag.origin());
            }
        }
        if let Some(failure) = batch.stop.filter(|_| position == 0 && self.has_input) {
            let text = failure.text().map(String::from_utf8_lossy).unwrap_or_default().into_owned();
            state.add_unread(Letter { failure: failure.clone(), text });
        }
        tags
    }

    pub fn see_route(&self, position: usize, origin: Origin, route: Route) {
        let State { kept, positions, .. } = &mut *self.state.lock();
        if let Some(&input) = positions.get(&origin.file).filter(|_| position == self.stages.start && !self.has_input) {
            kept.inputs[input].route = Some(route);
        }
    }

    pub fn hear_output(&self, origin: Origin, remark: Remark) {
        if self.has_output {
            self.state.lock().add_remark(remark, Some(origin));
        }
    }

    /// Hears what the stage at `position` said of a record.
    pub fn hear(&self, position: usize, origin: Origin, remark: impl FnOnce() -> Remark) {
        if self.stages.contains(&position) {
            self.state.lock().add_remark(remark(), Some(origin));
        }
    }
}

#[derive(Deserialize)]
struct Letter {
    #[serde(flatten)]
    failure: Failure,
    #[serde(default)]
    text: String,
}

impl State {
    fn add_input(&mut self, record: Value, origin: Origin, files: &FileNames) -> Origin {
        let Some(position) = keep(&mut self.kept.input_records, record) else {
            self.kept.is_partial = true;
            return origin;
        };
        let (file, line) = (files.name(origin.file), origin.line);
        self.kept.inputs.push(TracedInput {
            file,
            line,
            outputs: Vec::new(),
            output_count: 0,
            remarks: Vec::new(),
            route: None,
        });
        let own = files.another_number(origin.file);
        self.positions.insert(own, position);
        Origin { file: own, line }
    }

    fn add_output(&mut self, record: Value, origin: Origin) {
        let Some(&position) = self.positions.get(&origin.file) else { return };
        let (input, kept) = (&mut self.kept.inputs[position], keep(&mut self.kept.outputs, record));
        input.outputs.extend(kept.map(|position| position as u32));
        input.output_count += 1;
        self.kept.output_count += 1;
        self.kept.is_partial |= kept.is_none();
    }

    fn add_unread(&mut self, Letter { failure: Failure { reason, file, line, .. }, text }: Letter) {
        let (step, file) = (Arc::from(INPUT_STEP), file.into());
        self.add_remark(Remark { step, kind: RemarkKind::Failed, reason, file, line, text }, None);
    }

    fn add_remark(&mut self, remark: Remark, origin: Option<Origin>) {
        let (count, bytes) = &mut self.remark_sizes[remark.kind as usize];
        if *count >= MAX_REMARKS || *bytes >= MAX_REMARK_BYTES {
            return;
        }
        (*count, *bytes) = (*count + 1, *bytes + remark.text.len());
        if let Some(&position) = origin.and_then(|origin| self.positions.get(&origin.file)) {
            self.kept.inputs[position].remarks.push(self.kept.remarks.len());
        }
        self.kept.remarks.push(remark);
    }
}
