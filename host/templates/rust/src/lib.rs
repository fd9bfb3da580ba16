//! One record per word of a string.

use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Output, Path, Processor, Result, Value, bail};

// These comments are what `unspool plugin show` and editors display.
#[derive(Deserialize, JsonSchema)]
struct Words {
    /// The string to split.
    field: Path,
    /// Shorter words are left out.
    #[serde(default)]
    min_length: usize,
}

impl Processor for Words {
    type Options = Self;

    fn new(options: Self) -> Result<Self> {
        Ok(options)
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let Some(text) = record.get(&self.field).and_then(Value::text) else {
            bail!("`{}` is not a string", self.field);
        };
        let slot = record.slot(&self.field)?;
        for word in text.split_whitespace().filter(|word| word.chars().count() >= self.min_length) {
            out.emit(slot.with(word));
        }
        Ok(())
    }
}

unspool_sdk::export!(Words);

#[cfg(test)]
mod tests {
    use unspool_sdk::testing::run;

    use super::Words;

    #[test]
    fn leaves_out_short_words() {
        let run = run::<Words>(r#"{"field":"text","min_length":2}"#, r#"{"id":1,"text":"a fine day"}"#).unwrap();
        assert_eq!(run.output, [r#"{"id":1,"text":"fine"}"#, r#"{"id":1,"text":"day"}"#]);
    }
}
