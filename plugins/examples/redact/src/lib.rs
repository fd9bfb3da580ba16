//! Masks all but the last few characters of chosen fields, and leaves every other byte as it was.

use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Draft, Kind, Output, Path, Processor, Result, Value, bail};

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// The strings or numbers to mask. Absent and null ones are left alone.
    fields: Vec<Path>,
    /// How many characters stay readable. A value that has no more is masked whole.
    #[serde(default)]
    keep_last: usize,
}

struct Redact {
    options: Options,
    draft: Draft,
}

impl Processor for Redact {
    type Options = Options;

    fn new(options: Options) -> Result<Self> {
        Ok(Self { options, draft: Draft::default() })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        self.draft.load(record);
        for field in &self.options.fields {
            if has_duplicate_on(field, record) {
                bail!("a key of `{field}` comes twice, and only the last would be masked");
            }
            let Some(value) = record.get_non_null(field) else { continue };
            let masked = match (value.text(), value.kind()) {
                (Some(text), _) => mask(&text, self.options.keep_last),
                (None, Kind::Number) => mask(value.json(), self.options.keep_last),
                (None, other) => bail!("`{field}` is {other}, which cannot be masked"),
            };
            self.draft.set(field, &masked)?;
        }
        out.emit(self.draft.value());
        Ok(())
    }
}

fn has_duplicate_on(path: &Path, record: Value) -> bool {
    let mut parent = Some(record);
    path.segments().iter().any(|segment| {
        let namesakes =
            parent.into_iter().flat_map(Value::members).filter(|member| segment.key() == Some(&member.name()));
        parent = parent.and_then(|parent| parent.child(segment));
        namesakes.count() > 1
    })
}

fn mask(text: &str, keep_last: usize) -> String {
    let length = text.chars().count();
    let hidden = if length > keep_last { length - keep_last } else { length };
    "*".repeat(hidden) + &text.chars().skip(hidden).collect::<String>()
}

unspool_sdk::export!(Redact);

#[cfg(test)]
mod tests {
    use unspool_sdk::testing::run;

    use super::Redact;

    #[test]
    fn a_short_value_is_masked_whole() {
        let run = run::<Redact>(r#"{"fields":["pin"],"keep_last":4}"#, r#"{"pin":1234}"#).unwrap();
        assert_eq!(run.output, [r#"{"pin":"****"}"#]);
    }

    #[test]
    fn a_shadowed_secret_fails_the_record() {
        let run = run::<Redact>(r#"{"fields":["a.pin"]}"#, r#"{"a":{"pin":1},"a":{}}"#).unwrap();
        assert_eq!((run.output.len(), run.failed.len()), (0, 1));
    }
}
