//! The files of a case, and how it is run.

use std::collections::BTreeMap;
use std::io;
use std::num::NonZeroUsize;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::waits;
use crate::manifest::read_text;
use crate::pipeline::Pacing;
use crate::{Error, Input, LoadError, Loader, Pipeline};

/// The manifest.
pub const PIPELINE: &str = "pipeline.yaml";
/// The records to run.
pub const INPUT: &str = "input.jsonl";
/// How much time passes between them, if any does.
pub const CLOCK: &str = "clock.yaml";
/// The output.
pub const EXPECTED: &str = "expected.jsonl";
/// The dead letters, if there are any.
pub const EXPECTED_ERRORS: &str = "expected-errors.jsonl";

/// Whether the search for cases leaves out a folder of this name.
pub fn is_never_searched(name: &str) -> bool {
    name.starts_with('.') || matches!(name, "target" | "node_modules")
}

/// What a case gives.
#[derive(PartialEq)]
#[non_exhaustive]
pub struct Snapshot {
    /// For [`EXPECTED`].
    pub output: Vec<u8>,
    /// For [`EXPECTED_ERRORS`]: the dead letters, and last any failure that stops the run.
    pub errors: Vec<u8>,
}

/// Why a case gave nothing.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the names say it")]
pub enum SnapshotError {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error("{0}")]
    Run(Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// A pipeline and its input, to run with a fixed clock and fixed randomness.
pub struct Case<'a> {
    pub(super) loader: Loader,
    input: &'a [u8],
    waits: BTreeMap<u64, Duration>,
    cancel_on: &'a AtomicBool,
}

impl<'a> Case<'a> {
    /// One in which no time passes.
    pub fn new(loader: Loader, input: &'a [u8], cancel_on: &'a AtomicBool) -> Self {
        Self { loader: loader.deterministic().with_dead_letters(), input, waits: BTreeMap::new(), cancel_on }
    }

    /// With the contents of [`CLOCK`].
    pub fn with_clock(self, file: impl io::Read) -> Result<Self, SnapshotError> {
        let waits = waits::parse(CLOCK, &read_text(file)?, self.lines()).map_err(LoadError::from)?;
        Ok(Self { waits, ..self })
    }

    /// Runs it on one thread, with as many records at once as there can be.
    pub fn take(&self) -> Result<Snapshot, SnapshotError> {
        self.run(&self.loader.load()?, Pacing::default(), NonZeroUsize::MIN)
    }

    pub(super) fn lines(&self) -> u64 {
        self.input.split_inclusive(|&byte| byte == b'\n').count() as u64
    }

    /// Time does not go back, so a pipeline serves for one run.
    pub(super) fn run(
        &self,
        pipeline: &Pipeline,
        pacing: Pacing,
        threads: NonZeroUsize,
    ) -> Result<Snapshot, SnapshotError> {
        let (mut output, mut errors) = (Vec::new(), Vec::new());
        let run = pipeline.run([Input::bytes(INPUT, self.input)]).paced(Pacing { waits: self.waits.clone(), ..pacing });
        let run = run.threads(threads).cancel_on(self.cancel_on).without_path_check();
        match run.dead_letters(&mut errors).write_to(&mut output).result {
            Err(Error::Stopped(failure)) => errors.extend(format!("{}\n", serde_json::json!(failure)).bytes()),
            other => other.map_err(SnapshotError::Run)?,
        }
        Ok(Snapshot { output, errors })
    }
}
