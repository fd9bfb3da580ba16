//! The files of a case, and how it is run.

use std::io;
use std::num::NonZeroUsize;
use std::sync::atomic::AtomicBool;

use crate::{Error, Input, LoadError, Loader};

/// The manifest.
pub const PIPELINE: &str = "pipeline.yaml";
/// The records to run.
pub const INPUT: &str = "input.jsonl";
/// The output.
pub const EXPECTED: &str = "expected.jsonl";
/// The dead letters, if there are any.
pub const EXPECTED_ERRORS: &str = "expected-errors.jsonl";

/// Whether the search for cases leaves out a folder of this name.
pub fn is_never_searched(name: &str) -> bool {
    name.starts_with('.') || matches!(name, "target" | "node_modules")
}

/// What a case gives.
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

impl Snapshot {
    /// Runs `input`, with a fixed clock and fixed randomness.
    pub fn take(loader: Loader, input: &[u8], cancel_on: &AtomicBool) -> Result<Self, SnapshotError> {
        let pipeline = loader.deterministic().with_dead_letters().load()?;
        let (mut output, mut errors) = (Vec::new(), Vec::new());
        let run = pipeline.run([Input::bytes(INPUT, input)]).threads(NonZeroUsize::MIN).cancel_on(cancel_on);
        match run.without_path_check().dead_letters(&mut errors).write_to(&mut output).result {
            Err(Error::Stopped(failure)) => errors.extend(format!("{}\n", serde_json::json!(failure)).bytes()),
            other => other.map_err(SnapshotError::Run)?,
        }
        Ok(Self { output, errors })
    }
}
