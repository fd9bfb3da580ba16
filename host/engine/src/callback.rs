//! Steps that the calling program carries out, such as Python functions.

use unspool_sdk::{Records, Value};

use crate::reason::Reason;
use crate::sink::RecordBuf;

/// Carries out every step of a run whose type was [declared](crate::Loader::callback_type) as the caller's.
pub trait Callback: Sync {
    /// Answers for the first of `records`, and for as many more as it likes; it is then asked about the rest. `name` is
    /// the option `call` of the step whose id is `step`. `None` cancels the run.
    fn call(&self, step: &str, name: &str, records: Records) -> Option<Answers>;
}

/// What became of some records, in order.
#[derive(Default)]
pub struct Answers {
    pub(crate) output: RecordBuf,
    pub(crate) origins: Vec<u32>,
    pub(crate) failure: Option<Reason>,
    pub(crate) finished: u32,
}

impl Answers {
    /// Adds to what the current record becomes.
    pub fn emit(&mut self, record: Value) {
        self.output.push(record);
        self.origins.push(self.finished);
    }

    /// Goes on to the next record.
    pub fn finish_record(&mut self) {
        self.finished += 1;
    }

    /// Fails the current record, of which nothing may have been emitted. It is the last, since it may stop the run.
    /// `cause` must hold nothing of the record.
    #[must_use]
    pub fn fail(self, cause: &str, detail: &str) -> Self {
        let reason = if detail.is_empty() { Reason::new(cause) } else { Reason::new(cause).with_detail(detail) };
        Self { failure: Some(reason), finished: self.finished + 1, ..self }
    }
}
