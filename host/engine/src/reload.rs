//! Reloads a pipeline in the background when its manifest, its plugins or the files that they read change.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use notify::event::{AccessKind, AccessMode, EventKind, ModifyKind};
use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::Mutex;

use crate::load::Dependencies;
use crate::printable::Printable;
use crate::{Code, Diagnostic, Engine, LivePipeline, LoadError, Loader, Pipeline, PluginUse};

/// How often the files are looked at. A change is taken up once two looks agree.
const INTERVAL: Duration = Duration::from_millis(50);

/// How long a writer may leave a file open and untouched before it is read anyway.
const MAX_WRITE_PAUSE: Duration = Duration::from_secs(10);

/// How long after a registry failed a reload it is tried again, though no file has changed.
const RETRY_PAUSE: Duration = Duration::from_secs(10);

/// Keeps a [`LivePipeline`] in step with its files, until the last clone of it is dropped.
/// A pipeline that does not load leaves the last good one in force, and the log says why.
#[derive(Clone)]
pub struct Watcher {
    pipeline: LivePipeline,
    requests: mpsc::Sender<()>,
    counts: Arc<[AtomicU64; 2]>,
}

impl Watcher {
    /// Loads the pipeline on the [shared](Engine::shared) engine, and starts watching.
    pub fn start(loader: Loader) -> Result<Self, LoadError> {
        Self::start_on(Engine::shared().clone(), loader)
    }

    /// The same on another engine.
    pub fn start_on(engine: Engine, loader: Loader) -> Result<Self, LoadError> {
        let mut dependencies = Dependencies::default();
        let pipeline = LivePipeline::from(engine.load_noting(&loader, &mut dependencies)?);
        let mut writers = Writers::new();
        writers.follow(&dependencies);
        announce("running", &pipeline.current());
        let (requests, requested) = mpsc::channel();
        let counts = Arc::<[AtomicU64; 2]>::default();
        let reloader = Reloader {
            engine,
            loader,
            dependencies,
            writers,
            pipeline: pipeline.clone(),
            counts: counts.clone(),
            retry_at: None,
        };
        thread::Builder::new()
            .name("reload".to_owned())
            .spawn(move || reloader.watch(&requested))
            .map_err(|error| Diagnostic::new(Code::Io, format!("cannot watch: {error}")))?;
        Ok(Self { pipeline, requests, counts })
    }

    /// The pipeline that it keeps current.
    pub fn pipeline(&self) -> &LivePipeline {
        &self.pipeline
    }

    /// Asks for a reload now, whether or not anything has changed.
    pub fn reload(&self) {
        self.requests.send(()).ok();
    }

    /// How many reloads have succeeded, and how many have failed.
    pub fn reloads(&self) -> (u64, u64) {
        (self.counts[0].load(Relaxed), self.counts[1].load(Relaxed))
    }
}

struct Reloader {
    engine: Engine,
    loader: Loader,
    dependencies: Dependencies,
    writers: Writers,
    pipeline: LivePipeline,
    counts: Arc<[AtomicU64; 2]>,
    retry_at: Option<Instant>,
}

impl Reloader {
    fn watch(mut self, requested: &Receiver<()>) {
        let mut last_look = self.dependencies.clone();
        loop {
            let is_requested = match requested.recv_timeout(INTERVAL) {
                Err(RecvTimeoutError::Disconnected) => return,
                request => request.is_ok(),
            };
            let look = self.dependencies.now();
            let is_due = look != self.dependencies || self.retry_at.is_some_and(|time| time <= Instant::now());
            if is_requested || is_due && look == last_look && !self.writers.have_open(&self.dependencies) {
                self.reload(is_requested);
            }
            last_look = look;
        }
    }

    fn reload(&mut self, is_requested: bool) {
        self.dependencies = Dependencies::default();
        let loaded = self.engine.load_noting(&self.loader, &mut self.dependencies);
        let may_pass = |error: &LoadError| error.diagnostics().iter().all(|error| error.code == Code::Unavailable);
        self.retry_at = loaded.as_ref().is_err_and(may_pass).then(|| Instant::now() + RETRY_PAUSE);
        let loaded = loaded.map_err(|error| error.summary());
        self.writers.follow(&self.dependencies);
        // Written to while it was being read: the next look will find the change.
        if self.dependencies.now() != self.dependencies {
            return;
        }
        // A file that was only touched is no reason to start the steps anew.
        let is_new = |next: &Pipeline| is_requested || next.digest() != self.pipeline.current().digest();
        let outcome = loaded.and_then(|next| if is_new(&next) { self.pipeline.replace(next) } else { Ok(()) });
        self.counts[usize::from(outcome.is_err())].fetch_add(1, Relaxed);
        match outcome {
            Ok(()) => announce("reloaded", &self.pipeline.current()),
            Err(reason) => tracing::error!("reload failed, so the last good pipeline goes on: {}", Printable(&reason)),
        }
    }
}

fn announce(event: &str, pipeline: &Pipeline) {
    let list = |fact: fn(&PluginUse) -> &str| {
        let entry = |plugin: &PluginUse| format!("{}:{}", Printable(&plugin.name), Printable(fact(plugin)));
        Vec::from_iter(pipeline.plugins().iter().map(entry)).join(",")
    };
    let (plugins, versions) = (list(|plugin| &plugin.sha256), list(|plugin| &plugin.version));
    tracing::info!(digest = %pipeline.digest(), %plugins, %versions, "{event}");
}

/// Knows which files are written to but not yet closed. The first half of a manifest is often a valid
/// manifest, so stillness alone does not show that it is whole.
///
/// Changes themselves are found by looking, which works through any links and on any file system.
struct Writers {
    events: Option<RecommendedWatcher>,
    folders: HashSet<PathBuf>,
    open: Arc<Mutex<HashMap<PathBuf, Instant>>>,
}

impl Writers {
    fn new() -> Self {
        let open = Arc::<Mutex<HashMap<_, Instant>>>::default();
        let noted = open.clone();
        let note = move |event: notify::Result<notify::Event>| {
            let Ok(notify::Event { kind, paths, .. }) = event else { return };
            let mut open = noted.lock();
            match kind {
                EventKind::Modify(ModifyKind::Data(_)) => {
                    open.extend(paths.into_iter().map(|path| (path, Instant::now())))
                }
                EventKind::Access(AccessKind::Close(AccessMode::Write))
                | EventKind::Remove(_)
                | EventKind::Modify(ModifyKind::Name(_)) => {
                    open.retain(|path, _| !paths.contains(path));
                }
                _ => {}
            }
        };
        // Only inotify reports that a file was closed.
        let events = cfg!(target_os = "linux").then(|| notify::recommended_watcher(note).ok()).flatten();
        Self { events, folders: HashSet::new(), open }
    }

    fn follow(&mut self, dependencies: &Dependencies) {
        let Some(events) = &mut self.events else { return };
        let folders: HashSet<_> =
            dependencies.paths().filter_map(|path| path.canonicalize().ok()?.parent().map(Path::to_owned)).collect();
        // Either fails if the folder has just gone, and then there is nothing to follow.
        self.folders.difference(&folders).for_each(|folder| drop(events.unwatch(folder)));
        // A folder that was deleted and made again has lost its watch.
        folders.iter().for_each(|folder| drop(events.watch(folder, RecursiveMode::NonRecursive)));
        self.folders = folders;
    }

    fn have_open(&self, dependencies: &Dependencies) -> bool {
        let open = self.open.lock();
        dependencies
            .paths()
            .filter_map(|path| open.get(&path.canonicalize().ok()?))
            .any(|written| written.elapsed() < MAX_WRITE_PAUSE)
    }
}
