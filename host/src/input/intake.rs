//! Where the parser puts what it finds: records, and failures under the pipeline's policy.

use std::collections::HashMap;
use std::sync::Arc;

use bytesize::ByteSize;
use unspool_sdk::{Buffer, Json, Path, Segment};

use super::InputSettings;
use crate::batch::{Address, Batch, BatchBuf, Origin, Tag};
use crate::failure::{FileNames, INPUT_STEP, Incident, OnError, Payload};
use crate::report::StepReport;

/// What the parser needs to know of the run.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub settings: &'a InputSettings,
    pub record_size: ByteSize,
    pub on_error: OnError,
    pub files: &'a FileNames,
    /// When the input is dead letters: where each step takes its records in.
    pub replay: Option<&'a HashMap<Arc<str>, Address>>,
}

/// The records of one chunk.
pub struct Intake {
    batch: BatchBuf,
    pub counts: StepReport,
    raw_field: Option<Path>,
    scratch: Buffer,
}

impl Default for Intake {
    fn default() -> Self {
        let counts = StepReport::new(INPUT_STEP.into());
        Self { batch: BatchBuf::default(), counts, raw_field: None, scratch: Buffer::default() }
    }
}

impl Intake {
    pub fn batch(&self) -> Batch<'_> {
        self.batch.view()
    }

    /// Starts afresh.
    pub fn clear(&mut self, settings: &InputSettings) {
        self.batch.clear();
        self.counts.take();
        self.raw_field = settings.raw_field.as_deref().map(|name| Segment::of_key(name).into());
    }

    /// Keeps no more than the first `count` records.
    pub fn truncate(&mut self, count: usize) {
        let dropped = self.batch().tags.iter().skip(count).filter(|tag| !tag.to.is_failure()).count() as u64;
        self.counts.records_in -= dropped;
        self.counts.records_out -= dropped;
        self.batch.truncate(count);
    }

    /// Adds a record whose text in the input is `source`.
    #[inline(always)]
    pub(super) fn record(&mut self, context: &Context, record: impl Json, source: &[u8], origin: Origin) {
        if source.len() as u64 > context.record_size.as_u64() {
            self.too_large(context, origin);
        } else if self.raw_field.is_some() {
            self.record_with_source(context, record, source, origin);
        } else {
            self.addressed(record, Tag::new(origin, Address(0)));
        }
    }

    #[inline(always)]
    pub(super) fn addressed(&mut self, record: impl Json, tag: Tag) {
        self.counts.records_in += 1;
        self.counts.records_out += 1;
        self.batch.push(record, tag);
    }

    fn record_with_source(&mut self, context: &Context, record: impl Json, source: &[u8], origin: Origin) {
        let (field, mut scratch) =
            (self.raw_field.take().expect("the caller checked"), std::mem::take(&mut self.scratch));
        let record = scratch.load(record);
        match record.slot(&field) {
            Ok(slot) => self.addressed(slot.with(&*String::from_utf8_lossy(source)), Tag::new(origin, Address(0))),
            Err(error) => self.fail(context, error.message(), Payload::Record(record), origin),
        }
        (self.raw_field, self.scratch) = (Some(field), scratch);
    }

    pub(super) fn fail(&mut self, context: &Context, reason: &str, payload: Payload, origin: Origin) {
        // Places and excerpts, which follow the first colon, would make every reason count apart.
        self.count_failure(reason.split_once(": ").map_or(reason, |(kind, _)| kind));
        Incident { step: INPUT_STEP, reason, origin, emitted: 0 }.fail(
            context.on_error,
            payload,
            context.files,
            &mut self.batch,
        );
    }

    /// Stops the run, whatever the policy.
    pub(super) fn abort(&mut self, context: &Context, reason: &str, origin: Origin) {
        self.count_failure(reason);
        Incident { step: INPUT_STEP, reason, origin, emitted: 0 }.abort(context.files, &mut self.batch);
    }

    #[cold]
    pub(super) fn too_large(&mut self, context: &Context, origin: Origin) {
        let reason = format!(
            "the record is larger than {}; stream the array inside it with `--items PATH`, or raise `limits.record_size`",
            context.record_size
        );
        self.abort(context, &reason, origin);
    }

    fn count_failure(&mut self, reason: &str) {
        self.counts.records_in += 1;
        self.counts.failed.add(reason, 1);
    }

    #[inline]
    pub(super) fn has_stopped(&self) -> bool {
        self.batch().stops()
    }
}
