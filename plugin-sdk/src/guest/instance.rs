//! A processor as either boundary calls it.

use std::panic::PanicHookInfo;

use schemars::generate::SchemaSettings;
use serde::{Deserialize, Serialize};
use serde_path_to_error::Segment;

use crate::output::{FlushCause, Gathered, Host};
use crate::{Error, Output, Processor, Records, Result, StateScope};

/// A processor and the facts from its `Cargo.toml`.
pub trait Plugin {
    /// The author's type.
    type Processor: Processor;
    /// The package's name.
    const NAME: &'static str;
    /// The package's version.
    const VERSION: &'static str;
    /// The package's description.
    const SUMMARY: &'static str;
}

/// See `description` in `plugin.wit`.
#[derive(Clone, Deserialize, Serialize)]
#[expect(missing_docs, reason = "the interface file specifies them")]
pub struct Description {
    pub name: String,
    pub version: String,
    pub summary: String,
    pub options_schema: String,
    pub every_record: bool,
    pub state: Option<StateScope>,
}

pub(super) fn describe<P: Plugin>() -> Description {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<<P::Processor as Processor>::Options>();
    if schema.get("additionalProperties").is_none() {
        // Without this, options of no fields would take any name.
        schema.insert("additionalProperties".to_owned(), false.into());
    }
    Description {
        name: P::NAME.trim_start_matches("unspool-").to_owned(),
        version: P::VERSION.to_owned(),
        summary: P::SUMMARY.to_owned(),
        options_schema: schema.as_value().to_string(),
        every_record: P::Processor::EVERY_RECORD,
        state: P::Processor::STATE,
    }
}

/// A configured processor, whatever its type.
pub(crate) trait Instance {
    fn is_stateful(&self) -> bool;
    fn process(&mut self, batch: Records, host: &mut dyn Host);
    fn flush(&mut self, cause: FlushCause, host: &mut dyn Host);
}

pub(crate) fn configure<P: Processor>(options: &str) -> Result<Box<dyn Instance>> {
    let options =
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(options)).map_err(bad_option)?;
    Ok(Box::new((P::new(options)?, Gathered::default())))
}

fn bad_option(error: serde_path_to_error::Error<serde_json::Error>) -> Error {
    let segments = error.path().iter().map(|segment| match segment {
        Segment::Seq { index } => index.to_string(),
        named => named.to_string(),
    });
    let option = segments.reduce(|path, segment| format!("{path}/{segment}"));
    // The line and column are in text that the user never saw.
    let message = error.inner().to_string();
    let message = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    Error { message: message.to_owned(), option }
}

impl<P: Processor> Instance for (P, Gathered) {
    fn is_stateful(&self) -> bool {
        self.0.is_stateful()
    }

    fn process(&mut self, batch: Records, host: &mut dyn Host) {
        let (processor, gathered) = self;
        let mut out = Output::new(host, std::mem::take(gathered));
        for record in batch.iter() {
            let outcome = processor.process(record, &mut out);
            out.end_record(outcome);
        }
        *gathered = out.finish();
    }

    fn flush(&mut self, cause: FlushCause, host: &mut dyn Host) {
        let mut out = Output::new(host, Gathered::default());
        match cause {
            FlushCause::End | FlushCause::Order => self.0.flush(&mut out),
            FlushCause::Timer => self.0.wake(&mut out),
        }
        out.finish();
    }
}

pub(super) fn panic_message(panic: &PanicHookInfo) -> String {
    let message = panic.payload_as_str().unwrap_or("no message");
    if message == "time not implemented on this platform" {
        return "asked the standard library for the time; in the sandbox, use `unspool_sdk::now()`".to_owned();
    }
    match panic.location() {
        Some(place) => format!("panicked at {}:{}: {message}", place.file(), place.line()),
        None => format!("panicked: {message}"),
    }
}
