use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{Output, Result, Value};

/// One step of a pipeline. Name the type in [`export!`](crate::export) to make the crate a plugin.
pub trait Processor: Sized + Send + 'static {
    /// What a manifest may set. Doc comments on its fields become the schema, and so `plugin show`
    /// and editor completion; the host checks names and types against it before `new` is called.
    type Options: DeserializeOwned + JsonSchema;

    /// True if the step must see every record: a `filter` on it, or a place in an `if`, is refused.
    const EVERY_RECORD: bool = false;

    /// Called for each instance before any record. An error refuses the manifest; use
    /// [`Error::option`](crate::Error::option) to point at one option.
    fn new(options: Self::Options) -> Result<Self>;

    /// Called once for each record that reaches this instance, in order. An error fails the record
    /// and takes back what was emitted for it; the next record is processed as usual.
    ///
    /// Unless the step is stateful, records are shared among instances, and after a crash the
    /// neighbours of the record at fault are processed again by a new one.
    fn process(&mut self, record: Value, out: &mut Output) -> Result<()>;

    /// Whether, with these options, a record's output depends on earlier records. If so there is one
    /// instance, which sees every record in order.
    fn is_stateful(&self) -> bool {
        false
    }

    /// Called after the last record, and only if the step is stateful: emit what is still held. After
    /// [`Output::hold`] it is also called before another record goes round the step, to keep the order.
    fn flush(&mut self, _out: &mut Output) {}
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
