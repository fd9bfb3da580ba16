//! A plugin for tests. It emits `copies` of each record, one by default, and then does what `do` says.

use std::hint::black_box;

use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Error, Level, Output, Processor, Result, Value, bail};

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// Count the records, and emit the count at the end.
    #[serde(default)]
    stateful: bool,
    /// `panic` or `refuse`.
    when_configured: Option<String>,
}

#[derive(Deserialize)]
struct Order {
    #[serde(rename = "do", default)]
    deed: String,
    copies: Option<u64>,
    /// Rounds of busy work.
    #[serde(default)]
    work: u64,
}

struct Mischief {
    is_stateful: bool,
    seen: u64,
}

impl Processor for Mischief {
    type Options = Options;

    fn new(options: Options) -> Result<Self> {
        match options.when_configured.as_deref() {
            Some("panic") => panic!("asked to, at once"),
            Some(_) => Err(Error::option("when_configured", "asked to refuse")),
            None => Ok(Self { is_stateful: options.stateful, seen: 0 }),
        }
    }

    fn is_stateful(&self) -> bool {
        self.is_stateful
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let order: Order = record.parse()?;
        self.seen += 1;
        (0..order.work).for_each(|round| _ = black_box(round));
        (0..order.copies.unwrap_or(1)).for_each(|_| out.emit(record));
        match order.deed.as_str() {
            "panic" => panic!("asked to"),
            "reject" => bail!("asked to\nreject \u{1b}[2J"),
            "skip" => out.skip(&format!("reason {}", self.seen)),
            "spin" => loop {
                black_box(());
            },
            "grow" => loop {
                black_box(vec![1_u8; 1 << 20].leak());
            },
            "recurse" => _ = black_box(recurse(0)),
            "emit" => loop {
                out.emit(record);
            },
            "log" => loop {
                out.log(Level::Warn, &"noise\n".repeat(1000));
            },
            _ => {}
        }
        Ok(())
    }

    fn flush(&mut self, out: &mut Output) {
        out.emit(self.seen);
    }
}

fn recurse(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX { 0 } else { black_box(recurse(depth + 1)) + 1 }
}

unspool_sdk::export!(Mischief);
