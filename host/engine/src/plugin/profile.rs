//! Counts where guests are when their clock ticks.

use std::collections::BTreeMap;
use std::fmt;

use parking_lot::Mutex;
use wasmtime::Engine;

#[derive(Default)]
pub struct Profile {
    engines: Mutex<Vec<Engine>>,
    /// By the plugin's name and the function's, if it has one.
    samples: Mutex<BTreeMap<(String, Option<String>), u64>>,
}

impl Profile {
    pub(super) fn follow(&self, engine: &Engine) {
        let mut engines = self.engines.lock();
        if !engines.iter().any(|known| Engine::same(known, engine)) {
            engines.push(engine.clone());
        }
    }

    /// Has each guest that is running take a sample, at its next call or loop.
    pub fn tick(&self) {
        self.engines.lock().iter().for_each(Engine::increment_epoch);
    }

    pub(super) fn add(&self, plugin: &str, function: Option<String>) {
        *self.samples.lock().entry((plugin.to_owned(), function)).or_default() += 1;
    }

    pub fn take(&self) -> BTreeMap<(String, Option<String>), u64> {
        std::mem::take(&mut self.samples.lock())
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Profile").finish_non_exhaustive()
    }
}
