//! Holds a plugin to the rules of `wit/plugin.wit`, so that the pipeline can trust what it is given.

use bytesize::ByteSize;
use unspool_sdk::scan::{Checker, MAX_DEPTH, Verdict};
use unspool_sdk::{Buffer, Records};

use super::Terms;
use crate::step::Remark;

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
    finished: u32,
    /// The record last remarked on, and a bit for each kind of remark it has had.
    remarked: (u32, u8),
    bytes_since_progress: u64,
}

impl Contract {
    pub fn new(terms: &Terms) -> Self {
        Self {
            checks_output: terms.checks_output,
            output_limit: terms.limits.output,
            call: Call::default(),
            checker: Checker::default(),
            compacted: Buffer::default(),
            compacted_ends: Vec::new(),
        }
    }

    /// Starts a call with a batch of `records`; a flush has none.
    pub fn begin(&mut self, records: usize) {
        self.call = Call { records: records as u32, ..Call::default() };
    }

    pub fn finished(&self) -> u32 {
        self.call.finished
    }

    /// Whether the remark is one to pass on; repeats are not.
    pub fn remark(&mut self, index: u32, remark: Remark) -> Result<bool, String> {
        let call = &mut self.call;
        if index >= call.records || index < call.finished.max(call.remarked.0) {
            return Err(format!("broke the interface: it named record {index} of {}, which is not open", call.records));
        }
        let earlier = if index == call.remarked.0 { call.remarked.1 } else { 0 };
        call.remarked = (index, earlier | 1 << remark as u8);
        Ok(call.remarked.1 != earlier)
    }

    /// Checks the arguments of `emit`, and returns the records, compact.
    pub fn emit<'a>(&'a mut self, records: Records<'a>, origins: &[u32], finished: u32) -> Result<Records<'a>, String> {
        let call = &mut self.call;
        let ends_rise = rises(records.ends, |earlier, later| earlier < later);
        if !ends_rise || records.ends.first() == Some(&0) || records.start(records.len()) != records.data.len() {
            return Err("broke the interface: the offsets of its output are false".to_owned());
        }
        let open = call.finished..=finished.min(call.records.saturating_sub(1));
        let are_in_range = [origins.first(), origins.last()].into_iter().flatten().all(|origin| open.contains(origin));
        if origins.len() != records.len() || !are_in_range || !rises(origins, |earlier, later| earlier <= later) {
            return Err("broke the interface: the origins of its output are false".to_owned());
        }
        if !(call.finished..=call.records).contains(&finished) {
            return Err("broke the interface: its count of finished records is false".to_owned());
        }
        call.bytes_since_progress =
            if finished > call.finished { 0 } else { call.bytes_since_progress + records.data.len() as u64 };
        if call.bytes_since_progress > self.output_limit.as_u64() {
            return Err(format!(
                "emitted over {} for one record; raise `limits.output` to allow more",
                self.output_limit
            ));
        }
        call.finished = finished;
        if self.checks_output { self.check_json(records) } else { Ok(records) }
    }

    fn check_json<'a>(&'a mut self, records: Records<'a>) -> Result<Records<'a>, String> {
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

/// Without an early exit, so that it is vectorised.
fn rises(values: &[u32], is_ordered: impl Fn(u32, u32) -> bool) -> bool {
    values
        .iter()
        .zip(values.iter().skip(1))
        .fold(true, |so_far, (&earlier, &later)| so_far & is_ordered(earlier, later))
}

fn describe_fault(line: &[u8], verdict: Verdict) -> String {
    let fault = match line.strip_suffix(b"\n") {
        None => "does not end in a newline".to_owned(),
        Some(record) if record.contains(&b'\n') => "holds a newline".to_owned(),
        Some(record) if str::from_utf8(record).is_err() => "is not UTF-8".to_owned(),
        Some(_) if matches!(verdict, Verdict::TooDeep(_)) => format!("is nested over {MAX_DEPTH} deep"),
        Some(_) => "is not JSON".to_owned(),
    };
    format!("emitted a record that {fault}")
}
