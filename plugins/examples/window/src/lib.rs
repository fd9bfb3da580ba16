//! A timer: windows that close on time, even while no record comes.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::time::{Duration, UNIX_EPOCH};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unspool_sdk::{Output, Path, Processor, Result, StateScope, Value};

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// The string to count by.
    by: Path,
    /// The length of a window. Windows start at multiples of it, by the time at which records arrive.
    #[schemars(range(max = 31_622_400))]
    seconds: NonZeroU64,
}

#[derive(Serialize)]
struct Count {
    /// In seconds since 1970.
    start: u64,
    key: String,
    count: u64,
}

struct Window {
    options: Options,
    start: u64,
    counts: BTreeMap<String, u64>,
}

impl Processor for Window {
    type Options = Options;

    const STATE: Option<StateScope> = Some(StateScope::Stream);

    fn new(options: Options) -> Result<Self> {
        Ok(Self { options, start: 0, counts: BTreeMap::new() })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let key = record.get(&self.options.by).ok_or("the key is missing")?.parse()?;
        if self.counts.is_empty() {
            let (now, length) = (unspool_sdk::now().duration_since(UNIX_EPOCH)?.as_secs(), self.options.seconds);
            self.start = now - now % length;
            out.wake_at(UNIX_EPOCH + Duration::from_secs(self.start + length.get()));
        }
        *self.counts.entry(key).or_default() += 1;
        Ok(())
    }

    /// The timer calls this too.
    fn flush(&mut self, out: &mut Output) {
        for (key, count) in std::mem::take(&mut self.counts) {
            out.serialize(&Count { start: self.start, key, count }).expect("it is plain data");
        }
    }
}

unspool_sdk::export!(Window);
