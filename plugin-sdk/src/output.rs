use std::time::SystemTime;

use serde::Serialize;

use crate::{Buffer, Draft, Error, Json, Path, Records, Result, Value};

/// Output is handed over once this much has gathered. It stays within a core's own cache.
const HANDOVER: usize = 128 << 10;

/// A record's output is held back, so that a failure can take it back, until it passes this size.
const HELD_PER_RECORD: usize = 256 << 10;

const GATHERED_COUNTERS: usize = 32;

/// How much a log message matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
#[expect(missing_docs, reason = "they are the usual levels")]
pub enum Level {
    Debug,
    Info,
    Warn,
    Error,
}

/// Something said about one input record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Remark {
    /// It failed.
    Reject,
    /// It makes no output.
    Skip,
    /// It goes on, but the user should hear of something.
    Note,
    /// A stateful step keeps it back.
    Hold,
}

/// Why a stateful step is flushed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum FlushCause {
    /// Nothing more will come.
    End,
    /// A record that it holds must go on now.
    Order,
    /// Its timer has fired.
    Timer,
}

/// The `host` interface of `plugin.wit`, however it is reached.
pub trait Host {
    /// Takes output.
    fn emit(&mut self, records: Records, origins: &[u32], finished: u32);
    /// Takes a remark on record `index` of the batch.
    fn remark(&mut self, index: u32, remark: Remark, reason: &str);
    /// Takes a log message.
    fn log(&mut self, level: Level, message: &str);
    /// Sets or cancels the timer, in nanoseconds since 1970.
    fn wake_at(&mut self, _time: Option<u64>) {}
    /// Adds to a counter.
    fn count(&mut self, _name: &str, _amount: u64) {}
}

/// The memory that an [`Output`] works in, kept from batch to batch.
#[derive(Default)]
pub(crate) struct Gathered {
    data: Buffer,
    ends: Vec<u32>,
    origins: Vec<u32>,
    scratch: Buffer,
    /// What has been counted since the last call to the host, which costs more than a record does.
    counts: Vec<(String, u64)>,
}

/// Where a processor's records go.
pub struct Output<'a> {
    host: &'a mut dyn Host,
    gathered: Gathered,
    /// The index of the record being processed.
    current: u32,
    /// Where its output starts in `gathered.data`.
    current_start: usize,
    /// Whether some of its output is already with the host.
    streaming: bool,
}

impl<'a> Output<'a> {
    /// Adds a record to the output.
    #[inline(always)]
    pub fn emit(&mut self, record: impl Json) {
        self.gathered.data.write(record);
        self.end_line();
    }

    #[inline(always)]
    fn end_line(&mut self) {
        let Gathered { data, ends, origins, .. } = &mut self.gathered;
        data.push(b'\n');
        ends.push(data.len() as u32);
        origins.push(self.current);
        if data.len() - self.current_start >= HELD_PER_RECORD {
            self.hand_over();
            self.streaming = true;
        }
    }

    /// Adds a record with `value` also set at `field`, if there is one: for an optional extra such as
    /// an index. Fails as [`Value::slot`](crate::Value::slot) does.
    #[inline(always)]
    pub fn emit_with(&mut self, record: impl Json, field: Option<&Path>, value: impl Json) -> Result<()> {
        let Some(field) = field else {
            self.emit(record);
            return Ok(());
        };
        self.gathered.scratch.load(record);
        self.emit_scratch_with(field, value)
    }

    #[inline(never)]
    fn emit_scratch_with(&mut self, field: &Path, value: impl Json) -> Result<()> {
        let Gathered { data, scratch, .. } = &mut self.gathered;
        if write_with(scratch.value(), field, value, data)? {
            self.note_replaced(field);
        }
        self.end_line();
        Ok(())
    }

    /// Sets `value` at `field` in `draft` as [`emit_with`](Self::emit_with) would: for a second extra.
    #[inline]
    pub fn set_extra(&mut self, draft: &mut Draft, field: &Path, value: impl Json) -> Result<()> {
        let mut has_replaced = false;
        draft.edit(|record, next| write_with(record, field, value, next).map(|replaced| has_replaced = replaced))?;
        if has_replaced {
            self.note_replaced(field);
        }
        Ok(())
    }

    #[cold]
    pub(crate) fn note_replaced(&mut self, field: &Path) {
        self.note(&format!("replaced the value at `{field}`"));
    }

    /// Adds a record of any serde type.
    pub fn serialize(&mut self, record: &impl Serialize) -> Result<()> {
        let start = self.gathered.data.len();
        serde_json::to_writer(&mut self.gathered.data, record).inspect_err(|_| self.gathered.data.truncate(start))?;
        self.end_line();
        Ok(())
    }

    /// Says why this record makes no output. Reasons are counted, so keep record data out of them.
    pub fn skip(&mut self, reason: &str) {
        self.host.remark(self.current, Remark::Skip, reason);
    }

    /// Counts something the user should hear of, about a record that does go on.
    pub fn note(&mut self, reason: &str) {
        self.host.remark(self.current, Remark::Note, reason);
    }

    /// In a stateful step: this record is being kept back. The next one emitted for a later record,
    /// or in `flush`, is reported under this one's file and line.
    pub fn hold(&mut self) {
        self.host.remark(self.current, Remark::Hold, "");
    }

    /// In a stateful step: has [`wake`](crate::Processor::wake) called at `time`, by the clock of [`now`](crate::now),
    /// even if the input is idle. There is one timer, which fires once: a call replaces it, and `None` cancels it.
    pub fn wake_at(&mut self, time: impl Into<Option<SystemTime>>) {
        let since_1970 = time.into().map(|time| time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default());
        self.host.wake_at(since_1970.map(|time| time.as_nanos().try_into().unwrap_or(u64::MAX)));
    }

    /// Adds to a counter that `--stats` and `/metrics` show. A step may have 32, so keep record data out of `name`.
    pub fn count(&mut self, name: &str, amount: u64) {
        let counts = &mut self.gathered.counts;
        match counts.iter().position(|(known, _)| known == name) {
            Some(at) => counts[at].1 = counts[at].1.saturating_add(amount),
            None if counts.len() < GATHERED_COUNTERS => counts.push((name.to_owned(), amount)),
            None => self.host.count(name, amount),
        }
    }

    /// Writes to the host's log.
    pub fn log(&mut self, level: Level, message: &str) {
        self.host.log(level, message);
    }

    pub(crate) fn new(host: &'a mut dyn Host, gathered: Gathered) -> Self {
        Self { host, gathered, current: 0, current_start: 0, streaming: false }
    }

    #[inline(always)]
    pub(crate) fn end_record(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.reject(&error);
        }
        self.current += 1;
        if self.streaming || self.gathered.data.len() >= HANDOVER {
            self.hand_over();
            self.streaming = false;
        }
        self.current_start = self.gathered.data.len();
    }

    pub(crate) fn finish(mut self) -> Gathered {
        if !self.gathered.ends.is_empty() {
            self.hand_over();
        }
        self.hand_over_counts();
        self.gathered
    }

    fn hand_over_counts(&mut self) {
        self.gathered.counts.drain(..).for_each(|(name, amount)| self.host.count(&name, amount));
    }

    #[cold]
    fn reject(&mut self, error: &Error) {
        let Gathered { data, ends, origins, .. } = &mut self.gathered;
        let earlier = origins.partition_point(|&origin| origin < self.current);
        data.truncate(self.current_start);
        ends.truncate(earlier);
        origins.truncate(earlier);
        self.host.remark(self.current, Remark::Reject, &error.message);
    }

    #[inline(never)]
    fn hand_over(&mut self) {
        self.hand_over_counts();
        let Gathered { data, ends, origins, .. } = &mut self.gathered;
        self.host.emit(Records { data: data.bytes(), ends }, origins, self.current);
        data.clear();
        ends.clear();
        origins.clear();
        self.current_start = 0;
    }
}

/// Writes `record` with `value` at `field`, and says whether another value was there.
#[inline(always)]
fn write_with(record: Value, field: &Path, value: impl Json, out: &mut Buffer) -> Result<bool> {
    let (slot, start) = (record.slot(field)?, out.len());
    out.write(slot.with(value));
    Ok(!slot.is_new() && out.bytes()[start..] != *record.bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The origins and `finished` of each call to `emit`.
    impl Host for Vec<(Vec<u32>, u32)> {
        fn emit(&mut self, records: Records, origins: &[u32], finished: u32) {
            assert_eq!((records.len(), records.start(records.len())), (origins.len(), records.data.len()));
            self.push((origins.to_vec(), finished));
        }

        fn remark(&mut self, _: u32, _: Remark, _: &str) {}

        fn log(&mut self, _: Level, _: &str) {}
    }

    /// Each record emits strings of these sizes, and then passes or fails.
    fn calls(records: &[(&[usize], bool)]) -> Vec<(Vec<u32>, u32)> {
        let mut calls = Vec::new();
        let mut out = Output::new(&mut calls, Gathered::default());
        for &(sizes, passes) in records {
            sizes.iter().for_each(|&size| out.emit(&"x".repeat(size)));
            out.end_record(if passes { Ok(()) } else { Err("bad".into()) });
        }
        out.finish();
        calls
    }

    #[test]
    fn a_failure_takes_back_only_its_own_output() {
        assert_eq!(calls(&[(&[1, 1], true), (&[1, HANDOVER], false), (&[1], true)]), [(vec![0, 0, 2], 3)]);
    }

    #[test]
    fn a_record_that_is_partly_out_is_finished_before_the_next_begins() {
        let calls = calls(&[(&[1], true), (&[HELD_PER_RECORD, 1], true), (&[1], true)]);
        assert_eq!(calls, [(vec![0, 1], 1), (vec![1], 2), (vec![2], 3)]);
    }
}
