//! Holds a plugin to the rules of `wit/plugin.wit`, so that the pipeline can trust what it is given.

use std::sync::Arc;

use bytesize::ByteSize;
use unspool_sdk::scan::{Checker, MAX_DEPTH, Verdict};
use unspool_sdk::{Buffer, Records};

use super::runtime::InstanceSettings;
use crate::reason::Reason;
use crate::step::{FlushCause, Remark, Results};

/// Errors complete the sentence "plugin NAME ...".
pub struct Contract {
    checks_output: bool,
    output_limit: ByteSize,
    call: Call,
    checker: Checker,
    compacted: Buffer,
    compacted_ends: Vec<u32>,
}

#[derive(Default)]
struct Call {
    records: u32,
    flush_cause: Option<FlushCause>,
    finished: u32,
    /// The record last remarked on, and a bit for each kind of remark it has had.
    remarked: (u32, u8),
    bytes_since_progress: u64,
}

impl Contract {
    pub fn new(settings: &InstanceSettings) -> Self {
        Self {
            checks_output: settings.checks_output,
            output_limit: settings.limits.output,
            call: Call::default(),
            checker: Checker::default(),
            compacted: Buffer::default(),
            compacted_ends: Vec::new(),
        }
    }

    /// Starts a call with a batch of `records`; a flush has none.
    pub fn begin(&mut self, records: usize, flush_cause: Option<FlushCause>) {
        self.call = Call { records: records as u32, flush_cause, ..Call::default() };
    }

    pub fn flush_cause(&self) -> Result<FlushCause, Reason> {
        self.call.flush_cause.ok_or_else(|| broken("it asked for the cause of a flush outside one"))
    }

    pub fn finished(&self) -> u32 {
        self.call.finished
    }

    /// Whether the remark is one to pass on; repeats are not.
    pub fn remark(&mut self, index: u32, remark: Remark) -> Result<bool, Reason> {
        let call = &mut self.call;
        if index >= call.records || index < call.finished.max(call.remarked.0) {
            return Err(broken(&format!("it named record {index} of {}, which is not open", call.records)));
        }
        let earlier = if index == call.remarked.0 { call.remarked.1 } else { 0 };
        call.remarked = (index, earlier | 1 << remark as u8);
        Ok(call.remarked.1 != earlier)
    }

    /// Checks the arguments of `emit`, and returns the records, compact.
    pub fn emit<'a>(&'a mut self, records: Records<'a>, origins: &[u32], finished: u32) -> Result<Records<'a>, Reason> {
        let call = &mut self.call;
        let ends_rise = rises(records.ends, |earlier, later| earlier < later);
        if !ends_rise || records.ends.first() == Some(&0) || records.start(records.len()) != records.data.len() {
            return Err(broken("the offsets of its output are false"));
        }
        let open = call.finished..=finished.min(call.records.saturating_sub(1));
        let are_in_range = [origins.first(), origins.last()].into_iter().flatten().all(|origin| open.contains(origin));
        if origins.len() != records.len() || !are_in_range || !rises(origins, |earlier, later| earlier <= later) {
            return Err(broken("the origins of its output are false"));
        }
        if !(call.finished..=call.records).contains(&finished) {
            return Err(broken("its count of finished records is false"));
        }
        call.bytes_since_progress =
            if finished > call.finished { 0 } else { call.bytes_since_progress + records.data.len() as u64 };
        if call.bytes_since_progress > self.output_limit.as_u64() {
            let cause = format!("emitted over {} for one record", self.output_limit);
            return Err(Reason::new(cause).with_note("raise `limits.output` to allow more"));
        }
        call.finished = finished;
        if self.checks_output { self.check_json(records) } else { Ok(records) }
    }

    fn check_json<'a>(&'a mut self, records: Records<'a>) -> Result<Records<'a>, Reason> {
        self.compacted.clear();
        self.compacted_ends.clear();
        for (index, &end) in records.ends.iter().enumerate() {
            let (start, end) = (records.start(index), end as usize);
            let (onward, len) = (&records.data[start..], end - 1 - start);
            self.checker.reset();
            let verdict = self.checker.check(onward, true);
            let has_spaces = self.checker.has_spaces();
            if verdict != Verdict::Valid(len) || onward[len] != b'\n' || has_spaces && onward[..len].contains(&b'\n') {
                return Err(describe_fault(&onward[..=len], verdict));
            }
            // Nothing is copied until the first record that needs it.
            if has_spaces && self.compacted_ends.is_empty() {
                self.compacted.extend(&records.data[..start]);
                self.compacted_ends.extend(&records.ends[..index]);
            }
            if has_spaces || !self.compacted_ends.is_empty() {
                self.checker.copy_compact(onward, len, &mut self.compacted);
                self.compacted.push(b'\n');
                self.compacted_ends.push(self.compacted.len() as u32);
            }
        }
        Ok(if self.compacted_ends.is_empty() {
            records
        } else {
            Records { data: self.compacted.bytes(), ends: &self.compacted_ends }
        })
    }
}

pub fn set_timer(results: &dyn Results, time: Option<u64>) -> Result<(), Reason> {
    let refusal = || Reason::new("set a timer, which only a stateful step has").with_note("it must declare its state");
    results.timer().map(|timer| timer.set(time)).ok_or_else(refusal)
}

pub fn file(settings: &InstanceSettings, number: u32) -> Result<&Arc<[u8]>, Reason> {
    settings.files.get(number as usize).ok_or_else(|| broken("it asked for a file that its options do not name"))
}

pub fn broken(rule: &str) -> Reason {
    Reason::new(format!("broke the interface: {rule}"))
}

/// Without an early exit, so that it is vectorised.
fn rises(values: &[u32], is_ordered: impl Fn(u32, u32) -> bool) -> bool {
    values
        .iter()
        .zip(values.iter().skip(1))
        .fold(true, |so_far, (&earlier, &later)| so_far & is_ordered(earlier, later))
}

fn describe_fault(line: &[u8], verdict: Verdict) -> Reason {
    let fault = match line.strip_suffix(b"\n") {
        None => "does not end in a newline".to_owned(),
        Some(record) if record.contains(&b'\n') => "holds a newline".to_owned(),
        Some(record) if str::from_utf8(record).is_err() => "is not UTF-8".to_owned(),
        Some(_) if matches!(verdict, Verdict::TooDeep(_)) => format!("is nested over {MAX_DEPTH} deep"),
        Some(_) => "is not JSON".to_owned(),
    };
    Reason::new(format!("emitted a record that {fault}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::log::StepLog;

    /// The contract of a call with three records, the first of which is finished.
    fn contract() -> Contract {
        let settings =
            InstanceSettings::new("", Default::default(), None, StepLog::new("", &None, &Default::default()));
        let mut contract = Contract::new(&settings);
        contract.begin(3, None);
        contract.emit(Records::default(), &[], 1).unwrap();
        contract
    }

    #[test]
    fn output_must_be_json_with_true_offsets_from_open_records() {
        let emit = |data: &str, ends: &[u32], origins: &[u32], finished| {
            contract()
                .emit(Records { data: data.as_bytes(), ends }, origins, finished)
                .map(|records| records.data.to_vec())
        };
        assert_eq!(emit("1\n[ 2]\n", &[2, 7], &[1, 2], 2).unwrap(), b"1\n[2]\n");
        for (data, ends, origins, finished) in [
            ("1\n2\n", &[2, 3][..], &[1, 1][..], 2),
            ("1\n2\n", &[2, 4], &[0, 1], 2),
            ("1\n2\n", &[2, 4], &[2, 1], 2),
            ("1\n2\n", &[2, 4], &[1, 2], 1),
            ("1\n2\n", &[2, 4], &[1, 2], 4),
            ("1\n2\n", &[4], &[1], 2),
            ("1\n[\n", &[2, 4], &[1, 2], 2),
        ] {
            assert!(emit(data, ends, origins, finished).is_err(), "{data:?} {ends:?} {origins:?} {finished}");
        }
    }

    #[test]
    fn each_remark_counts_once_and_only_on_an_open_record() {
        let mut contract = contract();
        let remarks = [
            (0, Remark::Note),
            (2, Remark::Note),
            (2, Remark::Note),
            (2, Remark::Skip),
            (1, Remark::Skip),
            (3, Remark::Skip),
        ];
        let answers = remarks.map(|(index, remark)| contract.remark(index, remark).ok());
        assert_eq!(answers, [None, Some(true), Some(false), Some(true), None, None]);
    }
}
