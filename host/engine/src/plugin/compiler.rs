//! Turns components into machine code, each once.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::binary::Binary;
use super::component::Compiled;
use super::{frames, sandbox};

/// How many stay in memory when no pipeline uses them. The cache on disk has the rest.
const MAX_KEPT: usize = 64;

#[derive(Default)]
pub struct Compiler {
    /// Each is started for its first component. The second is for debug builds, so that no other pays for backtraces.
    wasmtime: [OnceLock<Result<wasmtime::Engine, String>>; 2],
    /// The oldest first.
    kept: Mutex<VecDeque<Kept>>,
}

struct Kept {
    name: String,
    sha256: String,
    compiled: Arc<Compiled>,
}

impl Compiler {
    /// An error completes the sentence "FILE ...".
    pub(super) fn compile(&self, name: &str, binary: &Binary) -> Result<Arc<Compiled>, String> {
        if let Some(kept) = self.kept.lock().iter().find(|kept| kept.sha256 == binary.sha256) {
            return Ok(kept.compiled.clone());
        }
        let has_lines = frames::has_lines(&binary.bytes);
        let wasmtime = self.wasmtime[usize::from(has_lines)].get_or_init(|| sandbox::start_engine(has_lines)).as_ref();
        let wasmtime = wasmtime.map_err(|cause| format!("cannot be run: the sandbox did not start: {cause}"))?;
        let compiled = Arc::new(Compiled::load(wasmtime, name, binary)?);
        let mut kept = self.kept.lock();
        // A new build takes the place of the old one, so that reloads do not pile up.
        kept.retain(|kept| kept.name != name);
        if kept.len() == MAX_KEPT {
            kept.pop_front();
        }
        kept.push_back(Kept { name: name.to_owned(), sha256: binary.sha256.clone(), compiled: compiled.clone() });
        Ok(compiled)
    }
}
