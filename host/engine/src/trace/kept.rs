//! The records that a trace keeps. There is a bound on each kind, past which they are only counted.

use std::sync::Arc;

use serde::Serialize;
use unspool_sdk::Value;

use crate::sink::RecordBuf;

const MAX_BYTES: usize = 32 << 20;
const MAX_RECORDS: usize = 1 << 20;

/// What a trace saw of the steps in focus.
#[derive(Default)]
#[non_exhaustive]
pub struct Kept {
    /// The records that reached them.
    pub inputs: Vec<TracedInput>,
    /// The text of each of those.
    pub input_records: RecordBuf,
    /// What left them, in order.
    pub outputs: RecordBuf,
    /// How many left them, kept or not.
    pub output_count: u64,
    /// The first records that failed, made no output or drew a note.
    pub remarks: Vec<Remark>,
    /// Whether any input or output was past the bounds.
    pub is_partial: bool,
}

/// A record that reached the steps in focus.
#[non_exhaustive]
pub struct TracedInput {
    /// The input that it came from.
    pub file: Arc<str>,
    /// The line on which it, or the record that it was made from, began.
    pub line: u64,
    /// The positions in [`Kept::outputs`] of what it became.
    pub outputs: Vec<u32>,
    /// How many records it became, kept or not.
    pub output_count: u64,
    /// Positions in [`Kept::remarks`].
    pub remarks: Vec<usize>,
    /// Where the first step in focus sent it, if that had a choice.
    pub route: Option<Route>,
}

/// One of the ways that a record can take at a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Route {
    /// Into an `if`'s `then`.
    Then,
    /// Into its `else`.
    Else,
    /// Past the step, whose `filter` is not true.
    Past,
}

/// What a step, or the input, said of one record.
#[non_exhaustive]
pub struct Remark {
    /// The step's id, or `input`.
    pub step: Arc<str>,
    /// What became of the record.
    pub kind: RemarkKind,
    /// In full, as a dead letter has it.
    pub reason: String,
    /// The input that the record came from.
    pub file: Arc<str>,
    /// The line on which it began.
    pub line: u64,
    /// The record as it reached the step, or the text that was not one. It is empty if that is not known.
    pub text: String,
}

/// Which of a [`StepReport`](crate::StepReport)'s counts a [`Remark`] is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "they are the report's names")]
pub enum RemarkKind {
    Failed,
    Passed,
    Skipped,
    Noted,
}

/// Adds `record`, and returns its position, unless `kept` is full. There is always room for a first.
pub(super) fn keep(kept: &mut RecordBuf, record: Value) -> Option<usize> {
    let (bytes, count) = (kept.records().data.len(), kept.records().len());
    (bytes < MAX_BYTES && count < MAX_RECORDS).then(|| {
        kept.push(record);
        count
    })
}
