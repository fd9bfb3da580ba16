//! What outlives pipelines and runs: the compiler, its cache and the worker threads.

use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};
use std::thread;

use crate::diagnostic::{Code, Diagnostic, LoadError};
use crate::input::Input;
use crate::load::{self, Dependencies, Loader, StepType};
use crate::manifest::PluginSource;
use crate::pipeline::{Outcome, Pipeline};
use crate::plugin::Compiler;
use crate::threads::Threads;

const LOADING_STACK: usize = 8 << 20;

/// Loads pipelines, and has the threads that they run on. Keep one for the life of the program: a plugin that it has
/// seen, and a thread that it has started, then cost nothing again. It is cheap to clone, and any thread may call it.
#[derive(Clone, Default)]
pub struct Engine {
    compiler: Arc<Compiler>,
    threads: Arc<Threads>,
}

/// How much a [preview](Engine::preview) reads and keeps.
#[derive(Clone, Copy)]
pub struct PreviewSettings<'a> {
    /// How many input records to read.
    pub read: u64,
    /// How many records to keep of those that leave each step.
    pub samples: usize,
    /// Ends it soon after this is raised.
    pub cancel_on: Option<&'a AtomicBool>,
}

/// What a [preview](Engine::preview) found.
#[non_exhaustive]
pub struct Preview {
    /// What was run.
    pub pipeline: Pipeline,
    /// The samples are in its report.
    pub outcome: Outcome,
}

impl Engine {
    /// One that shares nothing with any other. It starts threads only as it needs them.
    pub fn new() -> Self {
        Self::default()
    }

    /// The one that [`Loader::load`] and [`Watcher::start`](crate::Watcher::start) use.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Engine> = LazyLock::new(Engine::new);
        &SHARED
    }

    /// Reads and checks the manifest, and loads and configures every plugin that it uses.
    pub fn load(&self, loader: &Loader) -> Result<Pipeline, LoadError> {
        self.load_noting(loader, &mut Dependencies::default())
    }

    /// Every error that [`load`](Self::load) would find.
    pub fn check(&self, loader: &Loader) -> Vec<Diagnostic> {
        self.load(loader).err().map(|error| error.diagnostics().to_vec()).unwrap_or_default()
    }

    /// Runs the first records, and keeps some as they leave each step. It writes no file: failed records are counted.
    pub fn preview(
        &self,
        loader: &Loader,
        inputs: Vec<Input>,
        settings: PreviewSettings,
    ) -> Result<Preview, LoadError> {
        let (pipeline, mut letters) = (self.load(&loader.clone().with_dead_letters())?, io::sink());
        let run = pipeline.run(inputs).first(settings.read).samples(settings.samples).dead_letters(&mut letters);
        let outcome = settings.cancel_on.into_iter().fold(run, crate::Run::cancel_on).write_to(&mut io::sink());
        Ok(Preview { pipeline, outcome })
    }

    /// Loads every step type that is known: built in, in a plugin directory, or declared by the manifest.
    pub fn step_types(&self, loader: &Loader) -> Result<Vec<Result<StepType, LoadError>>, LoadError> {
        on_own_thread(|| load::step_types(loader, &self.compiler))
    }

    /// Loads one step type, by name or by path.
    pub fn step_type(&self, loader: &Loader, name: &str) -> Result<StepType, LoadError> {
        on_own_thread(|| load::step_type(loader, &self.compiler, name))
    }

    pub(crate) fn load_noting(&self, loader: &Loader, dependencies: &mut Dependencies) -> Result<Pipeline, LoadError> {
        let plan = on_own_thread(|| load::plan(loader, &self.compiler, dependencies))?;
        Ok(Pipeline { plan: Arc::new(plan), threads: self.threads.clone() })
    }
}

impl Loader {
    /// [`Engine::load`] on the [shared](Engine::shared) engine.
    pub fn load(&self) -> Result<Pipeline, LoadError> {
        Engine::shared().load(self)
    }

    /// [`Engine::step_types`] on the shared engine.
    pub fn step_types(&self) -> Result<Vec<Result<StepType, LoadError>>, LoadError> {
        Engine::shared().step_types(self)
    }

    /// [`Engine::step_type`] on the shared engine.
    pub fn step_type(&self, name: &str) -> Result<StepType, LoadError> {
        Engine::shared().step_type(self, name)
    }

    /// What the plugin at `source` would be as the step type `name`, though the manifest does not declare it.
    pub fn describe(&self, name: &str, source: &PluginSource) -> Result<StepType, LoadError> {
        on_own_thread(|| load::step_type_of(self, &Engine::shared().compiler, name, source))
    }
}

/// Plugins run while they load, and the caller's thread may have little stack, or drive async tasks.
fn on_own_thread<T: Send>(load: impl FnOnce() -> Result<T, LoadError> + Send) -> Result<T, LoadError> {
    thread::scope(|scope| {
        let loading =
            thread::Builder::new().name("load".to_owned()).stack_size(LOADING_STACK).spawn_scoped(scope, load);
        let loading = loading.map_err(|error| Diagnostic::new(Code::Io, format!("cannot start a thread: {error}")))?;
        loading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
