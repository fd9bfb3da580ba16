//! Where the parser puts what it finds: records, and failures under the pipeline's policy.

use bytesize::ByteSize;
use unspool_sdk::scan::{Checker, Passed};
use unspool_sdk::{Buffer, Json, Path};

use super::InputSettings;
use crate::batch::{Address, Batch, BatchBuf, Origin, Tag};
use crate::failure::{INPUT_STEP, OnError};
use crate::incident::{FailureContext, Incident, Payload};
use crate::reason::Reason;
use crate::replay::ReplayTargets;
use crate::report::StepReport;

/// What the parser needs to know of the run.
#[derive(Clone, Copy)]
pub struct ReadContext<'a> {
    pub settings: &'a InputSettings,
    pub raw_field: Option<&'a Path>,
    pub record_size: ByteSize,
    pub on_error: OnError,
    pub failures: FailureContext<'a>,
    /// When the input is dead letters: where each step takes its records in.
    pub replay: Option<&'a ReplayTargets>,
}

/// The records of one chunk.
pub struct Parsed {
    batch: BatchBuf,
    pub counts: StepReport,
    scratch: Buffer,
}

impl Default for Parsed {
    fn default() -> Self {
        let counts = StepReport::new(INPUT_STEP.into());
        Self { batch: BatchBuf::default(), counts, scratch: Buffer::default() }
    }
}

impl Parsed {
    pub fn batch(&self) -> Batch<'_> {
        self.batch.view()
    }

    /// Starts afresh.
    pub fn clear(&mut self) {
        self.batch.clear();
        self.counts.take();
    }

    /// Keeps no more than the first `count` records.
    pub fn truncate(&mut self, count: usize) {
        let dropped = self.batch().tags.iter().skip(count).filter(|tag| tag.to != Address::DEAD_LETTER).count() as u64;
        self.counts.records_in -= dropped;
        self.counts.records_out -= dropped;
        self.batch.truncate(count);
    }

    /// Adds a record whose text in the input is `source`.
    #[inline(always)]
    pub(super) fn record(&mut self, context: &ReadContext, record: impl Json, source: &[u8], origin: Origin) {
        if source.len() as u64 > context.record_size.as_u64() {
            self.too_large(context, origin);
        } else if let Some(field) = context.raw_field {
            self.record_with_source(context, record, field, source, origin);
        } else {
            self.addressed(record, Tag::new(origin, Address(0)));
        }
    }

    /// Adds the objects at the start of `text` that need nothing but a check.
    pub(super) fn objects(
        &mut self,
        context: &ReadContext,
        checker: &mut Checker,
        text: &str,
        origin: Origin,
    ) -> Passed {
        let most = text.floor_char_boundary(usize::try_from(context.record_size.as_u64()).unwrap_or(usize::MAX));
        let before = self.batch.len();
        let passed = self.batch.push_objects(checker, &text[..most], Tag::new(origin, Address(0)));
        let count = (self.batch.len() - before) as u64;
        self.counts.records_in += count;
        self.counts.records_out += count;
        passed
    }

    #[inline(always)]
    pub(super) fn addressed(&mut self, record: impl Json, tag: Tag) {
        self.counts.records_in += 1;
        self.counts.records_out += 1;
        self.batch.push(record, tag);
    }

    fn record_with_source(
        &mut self,
        context: &ReadContext,
        record: impl Json,
        field: &Path,
        source: &[u8],
        origin: Origin,
    ) {
        let mut scratch = std::mem::take(&mut self.scratch);
        let record = scratch.load(record);
        match record.slot(field) {
            Ok(slot) => self.addressed(slot.with(&*String::from_utf8_lossy(source)), Tag::new(origin, Address(0))),
            Err(error) => self.fail(context, &Reason::new(error.message()), Payload::Record(record), origin),
        }
        self.scratch = scratch;
    }

    pub(super) fn fail(&mut self, context: &ReadContext, reason: &Reason, payload: Payload, origin: Origin) {
        let kind = reason.cause();
        let newlines = if let Payload::Text(text) = payload { memchr::memchr_iter(b'\n', text).count() } else { 0 };
        match newlines {
            0 => self.count_failure(kind),
            // One failed record can hide many good lines, if none of them starts in column one.
            _ => self.count_failure(&format!("{kind}, spanning {} lines", newlines + 1)),
        }
        Incident { step: INPUT_STEP, reason, origin, emitted: 0 }.fail(
            context.on_error,
            payload,
            context.failures,
            &mut self.batch,
        );
    }

    /// Stops the run, whatever the policy.
    pub(super) fn abort(&mut self, context: &ReadContext, reason: &Reason, origin: Origin) {
        self.count_failure(reason.cause());
        Incident { step: INPUT_STEP, reason, origin, emitted: 0 }.abort(context.failures, &mut self.batch);
    }

    #[cold]
    pub(super) fn too_large(&mut self, context: &ReadContext, origin: Origin) {
        let reason = Reason::new(format!("the record is larger than {}", context.record_size))
            .with_note("stream the array inside it with `--items PATH`, or raise `limits.record_size`");
        self.abort(context, &reason, origin);
    }

    fn count_failure(&mut self, reason: &str) {
        self.counts.records_in += 1;
        self.counts.failed.add(reason, 1);
    }

    #[inline]
    pub(super) fn has_stopped(&self) -> bool {
        self.batch.stops()
    }
}
