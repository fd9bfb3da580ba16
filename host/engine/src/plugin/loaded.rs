//! A plugin that has described itself, and can be configured.

use std::path::Path;
use std::sync::Arc;

use unspool_sdk::guest::Description;

use super::binary::{Binary, Provenance};
use super::compiler::Compiler;
use super::native;
use super::runtime::{BadOptions, InstanceSettings, Runtime};
use crate::limits::Limits;
use crate::log::{LogSink, StepLog};
use crate::step::StepFactory;

/// What the user has allowed plugins, beyond their limits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Permissions {
    pub native: bool,
    /// Clocks and randomness repeat from run to run.
    pub deterministic: bool,
}

/// A loaded processor.
pub struct Plugin {
    pub name: String,
    pub sha256: String,
    pub provenance: Provenance,
    pub description: Description,
    pub schema: serde_json::Value,
    runtime: Arc<dyn Runtime>,
    deterministic: bool,
    log: LogSink,
}

impl Plugin {
    pub fn load(
        name: &str,
        binary: Binary,
        compiler: &Compiler,
        limits: Limits,
        permissions: Permissions,
        log: &LogSink,
    ) -> Result<Self, String> {
        let file = binary.provenance.path().unwrap_or(Path::new(name)).display();
        let runtime: Arc<dyn Runtime> = match binary.bytes.as_ref() {
            [0, b'a', b's', b'm', _, _, 1, 0, ..] => {
                compiler.compile(name, &binary).map_err(|cause| format!("{file} {cause}"))?
            }
            [0, b'a', b's', b'm', _, _, 0, 0, ..] => {
                return Err(format!(
                    "{file} is a core WebAssembly module, and a component is needed; `unspool plugin build` makes one"
                ));
            }
            [0x7f, b'E', b'L', b'F', ..] | [0xcf, 0xfa, 0xed, 0xfe, ..] if permissions.native => {
                Arc::new(native::Library::load(&binary).map_err(|cause| format!("{file} {cause}"))?)
            }
            [0x7f, b'E', b'L', b'F', ..] | [0xcf, 0xfa, 0xed, 0xfe, ..] => {
                return Err(format!(
                    "{file} is native code, which has no sandbox; pass `--allow-native` if you trust it"
                ));
            }
            [] => return Err(format!("{file} is empty, and a WebAssembly component is needed")),
            _ => {
                return Err(format!(
                    "{file} is not WebAssembly, and a component is needed; `unspool plugin build` makes one"
                ));
            }
        };
        let deterministic = permissions.deterministic;
        let settings = InstanceSettings {
            name: name.to_owned(),
            limits,
            checks_output: true,
            deterministic,
            log: StepLog::new(name, log),
        };
        let description = runtime.describe(&Arc::new(settings))?;
        let schema =
            (serde_json::from_str(&description.options_schema).map(serde_json::Value::Object)).map_err(|error| {
                format!("{file} describes its options with a schema that is not a JSON object: {error}")
            })?;
        Ok(Self {
            name: name.to_owned(),
            sha256: binary.sha256,
            provenance: binary.provenance,
            description,
            schema,
            runtime,
            deterministic,
            log: log.clone(),
        })
    }

    /// Tries `options`, a JSON object. Returns a maker of instances, and whether they are stateful.
    pub fn configure(&self, step: &str, options: String, limits: Limits) -> Result<(StepFactory, bool), BadOptions> {
        let settings = Arc::new(InstanceSettings {
            name: self.name.clone(),
            limits,
            checks_output: !self.provenance.is_trusted() || self.deterministic || cfg!(debug_assertions),
            deterministic: self.deterministic,
            log: StepLog::new(step, &self.log),
        });
        let runtime = self.runtime.clone();
        let (first, is_stateful) = runtime.instantiate(&settings, &options)?;
        // The instance that tried the options is as good as any later one.
        let first = parking_lot::Mutex::new(Some(first));
        let factory = move || {
            let first = first.lock().take();
            first.map_or_else(
                || runtime.instantiate(&settings, &options).map(|(step, _)| step).map_err(|bad| bad.message),
                Ok,
            )
        };
        Ok((Box::new(factory), is_stateful))
    }
}
