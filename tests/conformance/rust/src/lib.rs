//! The plugin of the conformance suite. It is stateful, and does what the field `do` of each record says.

use std::collections::BTreeMap;
use std::time::{Duration, UNIX_EPOCH};

use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::serde_json::json;
use unspool_sdk::{Error, File, Output, Processor, Result, StateScope, Value, bail};

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// A text file.
    text: Option<File>,
    /// Any files.
    #[serde(default)]
    list: Vec<File>,
    /// Any files, by name.
    #[serde(default)]
    map: BTreeMap<String, File>,
    /// Refuse the options, with this as the reason.
    refuse: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Order {
    #[serde(rename = "do")]
    deed: String,
    name: String,
    n: u64,
}

struct Conformance {
    options: Options,
    kept: Vec<u64>,
}

impl Processor for Conformance {
    type Options = Options;

    const STATE: Option<StateScope> = Some(StateScope::Stream);

    fn new(options: Options) -> Result<Self> {
        match &options.refuse {
            Some(reason) => Err(Error::option("refuse", reason)),
            None => Ok(Self { options, kept: Vec::new() }),
        }
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let Order { deed, name, n } = record.parse()?;
        match deed.as_str() {
            "copies" => (0..n).for_each(|copy| out.emit(copy)),
            // What was emitted is taken back.
            "reject" => {
                out.emit(record);
                bail!("{name}");
            }
            "skip" => out.skip(&name),
            // The first of a group is held, and a number that starts at 100 closes the group before it.
            "keep" => {
                if n >= 100 {
                    self.flush(out);
                }
                if self.kept.is_empty() {
                    out.hold();
                }
                self.kept.push(n);
            }
            "files" => {
                let Options { text, list, map, .. } = &self.options;
                let sizes: Vec<_> = list.iter().chain(map.values()).map(|file| file.bytes().len()).collect();
                out.serialize(&json!({ "text": text.as_ref().map(File::text).transpose()?, "sizes": sizes }))?;
            }
            "now" => out.emit(seconds()),
            // Sixteen hexadecimal digits, from the language's usual generator.
            "random" => {
                let mut bytes = [0; 8];
                unspool_sdk::fill_random(&mut bytes);
                out.emit(&format!("{:016x}", u64::from_le_bytes(bytes)));
            }
            // These, and any other, also emit the record as it came.
            other => {
                match other {
                    "wake" => out.wake_at(unspool_sdk::now() + Duration::from_millis(n)),
                    "cancel" => out.wake_at(None),
                    "count" => out.count(&name, n),
                    _ => {}
                }
                out.emit(record);
            }
        }
        Ok(())
    }

    fn flush(&mut self, out: &mut Output) {
        if !self.kept.is_empty() {
            out.serialize(&json!({ "kept": std::mem::take(&mut self.kept) })).expect("it is plain data");
        }
    }

    fn wake(&mut self, out: &mut Output) {
        self.flush(out);
        out.serialize(&json!({ "woke": seconds() })).expect("it is plain data");
    }
}

/// Whole seconds since 1970.
fn seconds() -> u64 {
    unspool_sdk::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

unspool_sdk::export!(Conformance);
