//! Gives each item the fields that `keep` took from its document.
//!
//! The reader only notes which items have which fields. They are joined here, a bounded amount at a time, since large fields
//! on many small items can come to far more than a chunk.

use unspool_sdk::{Buffer, Conflict, Merge, Value, json};

use super::item_spool::ItemSpool;
use super::parsed::{KeptRun, Parsed, ReadContext};
use crate::batch::{Address, Batch, BatchBuf, Origin, Tag};
use crate::failure::INPUT_STEP;
use crate::incident::{Incident, Payload};
use crate::reason::Reason;
use crate::report::StepReport;
use crate::step::Halt;

const BATCH_BYTES: usize = 256 << 10;

type Take<'a> = &'a mut dyn FnMut(Batch) -> Result<(), Halt>;

impl Parsed {
    /// Gives `take` all that was parsed, in order.
    pub fn hand_on(&mut self, context: &ReadContext, take: Take) -> Result<(), Halt> {
        let (batch, counts, runs) = self.parts();
        if runs.is_empty() {
            return take(batch);
        }
        let merge = Merge::new(Conflict::Error, "", "leave it out of `--keep`");
        let (mut joiner, mut done, mut ends) =
            (Joiner { context, counts, merge, out: BatchBuf::default(), take }, 0, Vec::new());
        for KeptRun { range, fields, spool } in runs {
            joiner.out.append(batch.slice(std::mem::replace(&mut done, range.end)..range.start, &mut ends));
            if let Some((spool, origin)) = spool {
                joiner.join_spooled(fields.value(), spool, origin)?;
            }
            joiner.join(fields.value(), batch.slice(range, &mut ends))?;
        }
        joiner.out.append(Batch { stop: batch.stop, ..batch.slice(done..batch.len(), &mut ends) });
        joiner.send()
    }
}

struct Joiner<'a> {
    context: &'a ReadContext<'a>,
    counts: &'a mut StepReport,
    merge: Merge,
    out: BatchBuf,
    take: Take<'a>,
}

impl Joiner<'_> {
    fn join_spooled(&mut self, fields: Value, spool: ItemSpool, origin: Origin) -> Result<(), Halt> {
        let mut batches = spool.into_batches().map_err(|error| self.abort(&error, origin))?;
        batches.try_for_each(|items| {
            let items = items.map_err(|error| self.abort(&error, origin))?;
            let count = items.view().bound_for(Address(0)).count() as u64;
            self.counts.records_in += count;
            self.counts.records_out += count;
            self.join(fields, items.view())
        })
    }

    fn join(&mut self, fields: Value, items: Batch) -> Result<(), Halt> {
        self.merge.onto(fields);
        for (item, &tag) in items.records.iter().zip(items.tags) {
            match if tag.to == Address::DEAD_LETTER { Ok(item) } else { self.merge.with(item) } {
                Ok(record) => self.out.push(record, tag),
                Err(error) => self.fail(&Reason::from_plugin(error.message()), fields, item, tag),
            }
            if self.out.bytes() >= BATCH_BYTES || self.out.stops() {
                self.send()?;
            }
        }
        Ok(())
    }

    /// The letter holds a document with that one item, which a replay reads as it did the first.
    fn fail(&mut self, reason: &Reason, fields: Value, item: Value, tag: Tag) {
        self.counts.records_out -= 1;
        self.counts.failed.add(reason.cause(), 1);
        let slot = self.context.settings.items.as_ref().and_then(|path| fields.slot(path).ok());
        let document = slot.map_or_else(|| Buffer::of(item), |slot| Buffer::of(slot.with(json::array([item]))));
        let incident = Incident { step: INPUT_STEP, reason, origin: tag.origin(), emitted: 0 };
        incident.fail(self.context.on_error, Payload::Record(document.value()), self.context.failures, &mut self.out);
    }

    fn abort(&mut self, error: &std::io::Error, origin: Origin) -> Halt {
        Incident { step: INPUT_STEP, reason: &ItemSpool::explain(error), origin, emitted: 0 }
            .abort(self.context.failures, &mut self.out);
        self.send().err().unwrap_or(Halt)
    }

    fn send(&mut self) -> Result<(), Halt> {
        (self.take)(self.out.view())?;
        let stops = self.out.stops();
        self.out.clear();
        if stops { Err(Halt) } else { Ok(()) }
    }
}
