//! A plugin that has described itself, and can be configured.

use std::path::Path;
use std::sync::Arc;

use unspool_sdk::StateScope;
use unspool_sdk::guest::Description;

use super::binary::{Binary, Provenance};
use super::compiler::Compiler;
use super::native;
use super::profile::Profile;
use super::runtime::{BadOptions, InstanceSettings, Runtime};
use crate::clock::Clock;
use crate::limits::Limits;
use crate::log::{LogSink, StepLog};
use crate::secrets::Secrets;
use crate::step::StepFactory;

/// What the user has allowed plugins, beyond their limits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Permissions {
    pub native: bool,
    /// If it is set, clocks and randomness repeat from run to run.
    pub seed: Option<u8>,
}

/// What one step gives its plugin.
pub struct StepSettings<'a> {
    pub id: &'a str,
    /// A JSON object.
    pub options: String,
    pub files: Vec<Arc<[u8]>>,
    pub secrets: &'a Secrets,
    pub limits: Limits,
    pub clock: &'a Clock,
    pub profile: Option<Arc<Profile>>,
}

/// A loaded processor.
pub struct Plugin {
    pub name: String,
    pub sha256: String,
    pub provenance: Provenance,
    pub description: Description,
    pub schema: serde_json::Value,
    runtime: Arc<dyn Runtime>,
    seed: Option<u8>,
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
        let file = binary.provenance.reference().map(Path::new).or(binary.provenance.path());
        let file = file.unwrap_or(Path::new(name)).display();
        let runtime: Arc<dyn Runtime> = match binary.bytes.as_ref() {
            _ if binary.is_component() => compiler.compile(name, &binary).map_err(|cause| format!("{file} {cause}"))?,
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
        let seed = permissions.seed;
        let settings = InstanceSettings::new(name, limits, seed, StepLog::new(name, log, &Secrets::default()));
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
            seed,
            log: log.clone(),
        })
    }

    /// How long its state must last, if a step of it is stateful. `None` if it was built before a plugin could say.
    pub fn state_scope(&self) -> Option<StateScope> {
        self.description.state.or((self.runtime.minor_version() > 0).then_some(StateScope::Stream))
    }

    /// Tries the step's options. Returns a maker of instances, and whether they are stateful.
    pub fn configure(&self, step: StepSettings) -> Result<(StepFactory, bool), BadOptions> {
        let StepSettings { id, options, files, secrets, limits, clock, profile } = step;
        let settings = Arc::new(InstanceSettings {
            checks_output: !self.provenance.is_trusted() || self.seed.is_some() || cfg!(debug_assertions),
            clock: clock.clone(),
            files,
            profile,
            ..InstanceSettings::new(&self.name, limits, self.seed, StepLog::new(id, &self.log, secrets))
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
