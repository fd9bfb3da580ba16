//! Where the parser puts what it finds: records, and failures under the pipeline's policy.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use bytesize::ByteSize;
use unspool_sdk::scan::{Checker, Passed};
use unspool_sdk::{Buffer, Draft, Json, Path};

use super::InputSettings;
use super::item_spool::ItemSpool;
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
    pub file_field: Option<&'a Path>,
    /// If this is set, a value that is too large to hold is abridged.
    pub survey: Option<&'a InputSurvey>,
    pub record_size: ByteSize,
    pub on_error: OnError,
    pub failures: FailureContext<'a>,
    /// When the input is dead letters: where each step takes its records in.
    pub replay: Option<&'a ReplayTargets>,
}

/// What `inspect` must know of how the records were read.
#[derive(Default)]
pub struct InputSurvey {
    pub has_abridged: AtomicBool,
    pub has_split_a_document: AtomicBool,
    /// Whether it ends a very long value early. The run must then end with that record, as the rest would be misread.
    pub(super) may_give_up: bool,
    pub has_given_up: AtomicBool,
}

impl InputSurvey {
    pub fn brief() -> Self {
        Self { may_give_up: true, ..Self::default() }
    }
}

/// The records of one chunk.
pub struct Parsed {
    batch: BatchBuf,
    pub counts: StepReport,
    /// Whether any of them are the items of a document.
    pub has_items: bool,
    kept: Vec<KeptRun>,
    draft: Draft,
}

/// Items that are yet to be given their document's `fields`.
pub(super) struct KeptRun {
    pub range: Range<usize>,
    pub fields: Arc<Buffer>,
    /// Those that come before the range, and where their document ended.
    pub spool: Option<(ItemSpool, Origin)>,
}

impl Default for Parsed {
    fn default() -> Self {
        let counts = StepReport::new(INPUT_STEP.into());
        Self { batch: BatchBuf::default(), counts, has_items: false, kept: Vec::new(), draft: Draft::default() }
    }
}

impl Parsed {
    pub fn batch(&self) -> Batch<'_> {
        self.batch.view()
    }

    /// Starts afresh.
    pub fn clear(&mut self) {
        self.batch.clear();
        self.has_items = false;
        self.kept.clear();
        self.counts.take();
    }

    /// How many records and dead letters it has.
    pub fn len(&self) -> usize {
        self.batch.len() + self.kept.iter().flat_map(|run| &run.spool).map(|(spool, _)| spool.count).sum::<usize>()
    }

    pub(super) fn parts(&mut self) -> (Batch<'_>, &mut StepReport, Vec<KeptRun>) {
        (self.batch.view(), &mut self.counts, std::mem::take(&mut self.kept))
    }

    /// Notes that the items from `start` on, and those in `spool`, are to have these `fields`.
    pub(super) fn keep(&mut self, start: usize, fields: Arc<Buffer>, spool: Option<(ItemSpool, Origin)>) {
        self.kept.push(KeptRun { range: start..self.batch.len(), fields, spool });
    }

    /// Moves the items from `start` on to `spool`. They are counted when they come out of it.
    pub(super) fn move_to(&mut self, spool: &mut ItemSpool, start: usize) -> std::io::Result<()> {
        let stop = self.batch().stop.cloned();
        let outcome = spool.append(self.batch().slice(start..self.batch.len(), &mut Vec::new()));
        self.drop_from(start);
        stop.into_iter().for_each(|failure| self.batch.stop(failure));
        outcome
    }

    /// Keeps no more than the first `count` records.
    pub fn truncate(&mut self, mut count: usize) {
        for KeptRun { range, spool, .. } in &mut self.kept {
            if let Some((spool, _)) = spool {
                spool.count = spool.count.min(count.saturating_sub(range.start));
                count -= spool.count;
            }
            *range = range.start.min(count)..range.end.min(count);
        }
        self.drop_from(count);
    }

    pub(super) fn drop_from(&mut self, count: usize) {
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
        } else if context.raw_field.is_some() || context.file_field.is_some() {
            self.record_with_fields(context, record, source, origin);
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

    fn record_with_fields(&mut self, context: &ReadContext, record: impl Json, source: &[u8], origin: Origin) {
        let mut draft = std::mem::take(&mut self.draft);
        let original = draft.load(record).value();
        let outcome = match context.file_field.filter(|field| original.get(field).is_some()) {
            Some(field) => Err(Reason::new(format!("the record already has the key `{field}`"))
                .with_note("give `--file-field` another name")),
            None => add_fields(&mut draft, context, source, origin).map_err(|error| Reason::new(error.message())),
        };
        match outcome {
            Ok(()) => self.addressed(draft.value(), Tag::new(origin, Address(0))),
            Err(reason) => self.fail(context, &reason, Payload::Record(draft.value()), origin),
        }
        self.draft = draft;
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

fn add_fields(draft: &mut Draft, context: &ReadContext, source: &[u8], origin: Origin) -> unspool_sdk::Result<()> {
    if let Some(field) = context.raw_field {
        draft.set(field, &*String::from_utf8_lossy(source))?;
    }
    if let Some(field) = context.file_field {
        draft.set(field, &*context.failures.files.name(origin.file))?;
    }
    Ok(())
}
