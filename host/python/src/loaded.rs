//! A loaded pipeline, which starts runs.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver};
use std::{process, thread};

use parking_lot::Mutex;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use unspool_engine::{Engine, Input, InputFiles, Loader, LogLine, OnError, Pipeline, Worker};

use crate::events::{Asked, Event, Events};
use crate::goal::{Goal, Wanted};
use crate::manifest::{Manifest, invalid};
use crate::record_lines::PIECE_BYTES;
use crate::run::Run;

/// How many batches a run may be ahead of its reader, besides what its workers hold.
const QUEUED: usize = 4;

#[pyclass(frozen, module = "unspool._native")]
pub struct Loaded {
    pipeline: Pipeline,
    /// The plugin instances of the last run on one thread, so that the next needs none made.
    worker: Arc<Mutex<Option<Box<Worker>>>>,
    log: Arc<Mutex<Receiver<LogLine>>>,
}

#[derive(FromPyObject)]
enum Source {
    /// A name, and the bytes unless the caller's thread is to be asked for them.
    Named(String, Option<PyBackedBytes>),
    Path(PathBuf),
}

/// A forked process has none of its parent's threads, so it needs an engine of its own.
fn engine(_: Python) -> Engine {
    // The GIL keeps a fork from finding this locked.
    static ENGINE: Mutex<Option<Engine>> = Mutex::new(None);
    static OWNER: AtomicU32 = AtomicU32::new(0);
    let mut engine = ENGINE.lock();
    if OWNER.swap(process::id(), Relaxed) != process::id() {
        std::mem::forget(engine.take());
    }
    engine.get_or_insert_default().clone()
}

#[pymethods]
impl Loaded {
    /// With `takes_records`, each value of the input is one record, in UTF-8. The files that options name start at
    /// `folder`.
    #[new]
    fn new(
        py: Python,
        manifest: &Manifest,
        plugin_dirs: Vec<PathBuf>,
        allow_native: bool,
        takes_records: bool,
        folder: PathBuf,
    ) -> PyResult<Self> {
        let (mut manifest, engine, (sink, log)) = (manifest.0.clone(), engine(py), mpsc::channel());
        if takes_records {
            let input = &mut manifest.input.value;
            (input.format, input.encoding, input.keep_arrays) = (None, None, input.items.is_none());
        }
        // Dead letters always have somewhere to go, but only a file makes them the default.
        if manifest.dead_letter.is_none() {
            manifest.on_error.get_or_insert(OnError::Stop.into());
        }
        let loader = Loader::from_manifest(manifest).relative_to(std::path::absolute(folder.join("."))?);
        let loader = loader.with_dead_letters().allow_native(allow_native).log_to(sink);
        let loader = ["map", "flat-map", "filter"].into_iter().fold(loader, Loader::callback_type);
        let loader = plugin_dirs.into_iter().fold(loader, Loader::plugin_dir);
        let pipeline = py.detach(|| engine.load(&loader)).map_err(invalid)?;
        Ok(Self { pipeline, worker: Arc::default(), log: Arc::new(log.into()) })
    }

    /// The manifest that it was loaded from, with absolute paths for the files that options name.
    fn with_absolute_paths(&self, manifest: &Manifest) -> Manifest {
        let mut manifest = manifest.0.clone();
        self.pipeline.mark_files(&mut manifest);
        manifest.map_paths(&|path| path.components().collect());
        Manifest(manifest)
    }

    /// The id and type of each step.
    #[getter]
    fn steps(&self) -> Vec<(&str, &str)> {
        self.pipeline.steps().map(|(id, kind, _)| (id, kind)).collect()
    }

    /// By the plugins' names.
    #[getter]
    fn plugin_files(&self) -> BTreeMap<&str, &Path> {
        self.pipeline
            .plugins()
            .iter()
            .filter_map(|plugin| Some((plugin.name.as_str(), plugin.path.as_deref()?)))
            .collect()
    }

    /// With no number of `threads`, an input of more than a chunk gets one for each core.
    fn start(&self, sources: Vec<Source>, wanted: Option<Wanted>, threads: Option<NonZeroUsize>) -> PyResult<Run> {
        let ((sender, receiver), cancelled) = (mpsc::sync_channel(QUEUED), Arc::new(AtomicBool::new(false)));
        let (mut events, mut files, mut inputs, mut other_bytes) =
            (Events(sender), InputFiles::default(), Vec::new(), Some(0));
        for (position, source) in sources.into_iter().enumerate() {
            match source {
                Source::Path(path) => inputs.extend(files.add(&path)?),
                Source::Named(name, Some(bytes)) => {
                    other_bytes = other_bytes.map(|others| others + bytes.len() as u64);
                    inputs.push(Input::reader(&name, Cursor::new(bytes)));
                }
                Source::Named(name, None) => {
                    other_bytes = None;
                    inputs.push(Input::reader(&name, Asked::new(events.clone(), position)));
                }
            }
        }
        let is_small =
            files.size().zip(other_bytes).is_some_and(|(files, others)| files + others <= PIECE_BYTES as u64);
        let threads =
            threads.or(is_small.then_some(NonZeroUsize::MIN)).map_or_else(thread::available_parallelism, Ok)?;
        let (pipeline, kept) = (self.pipeline.clone(), self.worker.clone());
        let goal = Goal::new(wanted, &pipeline, &files, threads)?;
        let (output, output_path) = goal.file().unzip();
        let letter_file = pipeline.dead_letter_file().map(|path| files.open_dead_letters(path, output, output_path));
        let mut letter_file = letter_file.transpose().map_err(PyValueError::new_err)?;

        let run = Run::new(receiver, cancelled.clone(), self.log.clone(), &pipeline, files.note_on_hidden());
        thread::Builder::new().name("unspool".to_owned()).spawn(move || {
            let mut letters = Letters(letter_file.as_mut(), events.clone());
            let (callback, mut worker) =
                (events.clone(), (threads.get() == 1).then(|| kept.lock().take().unwrap_or_default()));
            let run = pipeline
                .run(inputs)
                .threads(threads)
                .cancel_on(&cancelled)
                .callback(&callback)
                .dead_letters(&mut letters);
            let run = worker.iter_mut().fold(run, |run, worker| run.on(worker));
            let ending = goal.reach(run, &mut events).flush(&mut letters);
            *kept.lock() = worker.filter(|_| ending.outcome.result.is_ok());
            events.send(Event::Finished(ending.into())).ok();
        })?;
        Ok(run)
    }
}

/// The caller gets each dead letter, also when there is a file for them.
struct Letters<W>(Option<W>, Events);

impl<W: Write> Write for Letters<W> {
    fn write(&mut self, letters: &[u8]) -> std::io::Result<usize> {
        self.0.iter_mut().try_for_each(|file| file.write_all(letters))?;
        self.1.write(letters)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.0.iter_mut().try_for_each(Write::flush)
    }
}
