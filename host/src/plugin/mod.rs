//! Finds, loads and sandboxes processors.

mod builtins;
mod cache;
mod call;
mod component;
mod contract;
mod imports;
mod native;
mod sandbox;
mod timers;
mod wasi;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytesize::ByteSize;
use sha2::{Digest, Sha256};
use unspool_sdk::guest::Description;

pub use builtins::BUILTINS;

use crate::limits::Limits;
use crate::log::StepLog;
use crate::step::{Step, StepFactory};

const MAX_FILE_SIZE: ByteSize = ByteSize::mib(256);

/// A plugin's code, read once: the bytes that are hashed are the bytes that run.
pub struct Code {
    bytes: std::borrow::Cow<'static, [u8]>,
    pub sha256: String,
    pub provenance: Provenance,
}

/// Where a plugin's code came from.
#[derive(Clone, PartialEq)]
pub enum Provenance {
    BuiltIn,
    File(PathBuf),
}

impl Provenance {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::BuiltIn => None,
            Self::File(path) => Some(path),
        }
    }

    /// Only what is compiled into the host is trusted to write valid records.
    fn is_trusted(&self) -> bool {
        *self == Self::BuiltIn
    }
}

impl Code {
    pub fn builtin(bytes: &'static [u8]) -> Self {
        Self { bytes: bytes.into(), sha256: hex::encode(Sha256::digest(bytes)), provenance: Provenance::BuiltIn }
    }

    pub fn read(path: &Path) -> Result<Self, String> {
        let mut bytes = Vec::new();
        (File::open(path).and_then(|file| file.take(MAX_FILE_SIZE.as_u64() + 1).read_to_end(&mut bytes)))
            .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        if bytes.len() as u64 > MAX_FILE_SIZE.as_u64() {
            return Err(format!("{} is larger than {MAX_FILE_SIZE}, the most that a plugin may be", path.display()));
        }
        Ok(Self {
            sha256: hex::encode(Sha256::digest(&bytes)),
            bytes: bytes.into(),
            provenance: Provenance::File(path.to_owned()),
        })
    }
}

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
}

/// The terms on which an instance runs.
struct Terms {
    name: String,
    limits: Limits,
    /// While testing, even that of a trusted plugin is checked.
    checks_output: bool,
    deterministic: bool,
    log: StepLog,
}

/// A way to run a plugin's code.
trait Runtime: Send + Sync {
    fn describe(&self, terms: &Arc<Terms>) -> Result<Description, String>;

    /// Makes an instance, and says whether it is stateful.
    fn instantiate(&self, terms: &Arc<Terms>, options: &str) -> Result<(Box<dyn Step>, bool), Refusal>;
}

/// Why a plugin did not take its options.
pub struct Refusal {
    /// The option at fault, as in `zips/0/into`.
    pub path: Option<String>,
    pub message: String,
}

impl From<String> for Refusal {
    fn from(message: String) -> Self {
        Self { path: None, message }
    }
}

impl Plugin {
    pub fn load(name: &str, code: Code, limits: Limits, permissions: Permissions) -> Result<Self, String> {
        let file = code.provenance.path().unwrap_or(Path::new(name)).display();
        let runtime: Arc<dyn Runtime> = match code.bytes.as_ref() {
            [0, b'a', b's', b'm', _, _, 1, 0, ..] => {
                Arc::new(component::Compiled::load(name, &code).map_err(|cause| format!("{file} {cause}"))?)
            }
            [0, b'a', b's', b'm', _, _, 0, 0, ..] => {
                return Err(format!(
                    "{file} is a core WebAssembly module, and a component is needed; `unspool plugin build` makes one"
                ));
            }
            [0x7f, b'E', b'L', b'F', ..] | [0xcf, 0xfa, 0xed, 0xfe, ..] if permissions.native => {
                Arc::new(native::Library::load(&code).map_err(|cause| format!("{file} {cause}"))?)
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
        let terms =
            Terms { name: name.to_owned(), limits, checks_output: true, deterministic, log: StepLog::new(name) };
        let description = runtime.describe(&Arc::new(terms))?;
        let schema =
            (serde_json::from_str(&description.options_schema).map(serde_json::Value::Object)).map_err(|error| {
                format!("{file} describes its options with a schema that is not a JSON object: {error}")
            })?;
        Ok(Self {
            name: name.to_owned(),
            sha256: code.sha256,
            provenance: code.provenance,
            description,
            schema,
            runtime,
            deterministic,
        })
    }

    /// Tries `options`, a JSON object. Returns a maker of instances, and whether they are stateful.
    pub fn configure(&self, step: &str, options: String, limits: Limits) -> Result<(StepFactory, bool), Refusal> {
        let terms = Arc::new(Terms {
            name: self.name.clone(),
            limits,
            checks_output: !self.provenance.is_trusted() || self.deterministic || cfg!(debug_assertions),
            deterministic: self.deterministic,
            log: StepLog::new(step),
        });
        let runtime = self.runtime.clone();
        let (first, is_stateful) = runtime.instantiate(&terms, &options)?;
        // The instance that tried the options is as good as any later one.
        let first = parking_lot::Mutex::new(Some(first));
        let factory = move || {
            let first = first.lock().take();
            first.map_or_else(
                || runtime.instantiate(&terms, &options).map(|(step, _)| step).map_err(|refusal| refusal.message),
                Ok,
            )
        };
        Ok((Box::new(factory), is_stateful))
    }
}
