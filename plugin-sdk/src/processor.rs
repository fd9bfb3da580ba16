use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Output, Result, Value};

/// How long a step's state must last for its results to be right.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum StateScope {
    /// It may start anew with each request or message, as a step's that joins neighbouring records may.
    Message,
    /// It must span the whole stream, as a dedupe's must. A server that cannot provide that refuses the step.
    Stream,
}

/// One step of a pipeline. Name the type in [`export!`](crate::export) to make the crate a plugin.
pub trait Processor: Sized + Send + 'static {
    /// What a manifest may set. Doc comments on its fields become the schema, and so `plugin show`
    /// and editor completion; the host checks names and types against it before `new` is called.
    type Options: DeserializeOwned + JsonSchema;

    /// True if the step must see every record: a `filter` on it, or a place in an `if`, is refused.
    const EVERY_RECORD: bool = false;

    /// Set it if a record's output depends on earlier records. There is then one instance, which sees every record
    /// in order.
    const STATE: Option<StateScope> = None;

    /// Called for each instance before any record. An error refuses the manifest; use
    /// [`Error::option`](crate::Error::option) to point at one option.
    fn new(options: Self::Options) -> Result<Self>;

    /// Called once for each record that reaches this instance, in order. An error fails the record
    /// and takes back what was emitted for it; the next record is processed as usual.
    ///
    /// Unless the step is stateful, records are shared among instances, and after a crash the
    /// neighbours of the record at fault are processed again by a new one.
    fn process(&mut self, record: Value, out: &mut Output) -> Result<()>;

    /// For a step that has state only with some options. If [`STATE`](Self::STATE) is not set, that state is taken to
    /// span the stream.
    fn is_stateful(&self) -> bool {
        Self::STATE.is_some()
    }

    /// Called after the last record, and only if the step is stateful: emit what is still held. After
    /// [`Output::hold`] it is also called before another record goes round the step, to keep the order.
    fn flush(&mut self, _out: &mut Output) {}

    /// Called when the timer of [`Output::wake_at`] fires: emit what is due. By default that is all that is held.
    fn wake(&mut self, out: &mut Output) {
        self.flush(out);
    }
}

/// Makes this crate a plugin that runs the given [`Processor`].
/// The plugin's name, version and summary are those in `Cargo.toml`.
#[macro_export]
macro_rules! export {
    ($processor:ty) => {
        #[allow(unsafe_code)]
        const _: () = {
            struct Exported;

            impl $crate::guest::Plugin for Exported {
                type Processor = $processor;
                const NAME: &'static str = env!("CARGO_PKG_NAME");
                const VERSION: &'static str = env!("CARGO_PKG_VERSION");
                const SUMMARY: &'static str = env!("CARGO_PKG_DESCRIPTION");
            }

            $crate::export_for_target!(Exported);
        };
    };
}
