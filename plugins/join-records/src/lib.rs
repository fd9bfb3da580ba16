//! The inverse of split-record: consecutive records whose other fields are equal become one.

use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Buffer, Output, Path, Processor, Result, StateScope, Value};

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// The field whose values are gathered into an array. A record without it, or one that goes round the
    /// step, ends the group and passes unchanged. The other fields are equal whatever their order and escapes; numbers must be spelt alike.
    #[schemars(extend("x-aliases" = ["field"]))]
    key: Path,
    /// The most items in one group.
    #[schemars(range(min = 1), extend("default" = 1000))]
    max_items: Option<u32>,
}

struct JoinRecords {
    options: Options,
    /// The group's first record, with `{}` at the key.
    rest: Buffer,
    /// The same for the record at hand.
    candidate: Buffer,
    items: Buffer,
    count: u32,
}

impl Processor for JoinRecords {
    type Options = Options;

    const STATE: Option<StateScope> = Some(StateScope::Message);

    fn new(options: Options) -> Result<Self> {
        Ok(Self { options, rest: Buffer::default(), candidate: Buffer::default(), items: Buffer::default(), count: 0 })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let Some(item) = record.get(&self.options.key) else {
            self.flush(out);
            out.emit(record);
            return Ok(());
        };
        let rest = self.candidate.load(record.around(item).with(Value::empty_object()));
        let is_full = self.count == self.options.max_items.unwrap_or(1000);
        if self.count == 0 || is_full || !rest.same_as(self.rest.value()) {
            self.flush(out);
            std::mem::swap(&mut self.rest, &mut self.candidate);
            self.items.clear();
            self.items.push(b'[');
            out.hold();
        }
        self.items.write(item);
        self.items.push(b',');
        self.count += 1;
        Ok(())
    }

    fn flush(&mut self, out: &mut Output) {
        if std::mem::take(&mut self.count) > 0 {
            self.items.close(b']');
            let slot = self.rest.value().slot(&self.options.key).expect("the key was found in this record");
            out.emit(slot.with(self.items.value()));
        }
    }
}

unspool_sdk::export!(JoinRecords);
