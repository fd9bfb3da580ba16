//! What a manifest becomes: a flat list of stages, ready to run.

use std::path::PathBuf;
use std::sync::Arc;

use bytesize::ByteSize;

use crate::batch::Address;
use crate::clock::Clock;
use crate::diagnostic::Span;
use crate::expression::Expression;
use crate::log::StepLog;
use crate::manifest::StepConfig;
use crate::output::OutputSettings;
use crate::plugin::Plugin;
use crate::reason::Reason;
use crate::replay::{LetterMetadata, ReplayTargets};
use crate::secrets::Secrets;
use crate::step::StepFactory;
use crate::trace::Route;
use crate::unmatched::{ReadPath, Reads, Usage};
use crate::{InputSettings, OnError};

pub struct Plan {
    pub stages: Vec<StagePlan>,
    pub entries: ReplayTargets,
    /// `None` if dead letters must be the same on every run.
    pub letter_metadata: Option<LetterMetadata>,
    pub input: InputSettings,
    /// The input's `raw_field` and `file_field`, ready to write to.
    pub raw_field: Option<unspool_sdk::Path>,
    pub file_field: Option<unspool_sdk::Path>,
    pub output: OutputSettings,
    /// What failures of the output are reported under: `output`, unless a step has that id.
    pub output_id: String,
    pub record_size: ByteSize,
    pub on_error: OnError,
    pub dead_letter: Option<PathBuf>,
    pub plugins: Vec<PluginUse>,
    pub clock: Clock,
    /// The steps as a manifest in normal form.
    pub printed: String,
    pub digest: String,
}

/// One step. The steps inside an `if` are stages of their own, which follow it.
pub struct StagePlan {
    pub id: Arc<str>,
    pub kind: String,
    pub comment: Option<String>,
    pub span: Option<Span>,
    /// What a record must pass, in order, to reach the step.
    pub guards: Vec<Guard>,
    /// `None` for `if` and `drop`, which are guards alone.
    pub step: Option<StepFactory>,
    pub is_stateful: bool,
    /// A hash of its id, settings, options, plugin and files. A reload that leaves it the same has not changed the step.
    pub fingerprint: [u8; 32],
    pub secrets: Secrets,
    /// If its options name files: the step with those options typed, and with the paths that were read.
    pub with_files: Option<StepConfig>,
    pub on_error: OnError,
    /// Where its output goes.
    pub next: Address,
    /// Where a record goes that passes it by: for an `if`, past both branches.
    pub exit: Address,
    /// For an `if`, how many of the stages after it are its branches.
    pub inner_stages: usize,
    pub reads: Vec<Arc<Reads>>,
    pub crashes: StepLog,
}

pub struct Guard {
    pub test: Test,
    pub otherwise: Otherwise,
}

pub enum Test {
    IsTrue(Expression),
    IsNotTrue(Expression),
    /// The path is present and not null.
    Has(unspool_sdk::Path),
}

impl Test {
    pub fn reads(&self) -> Vec<ReadPath> {
        match self {
            Self::IsTrue(condition) | Self::IsNotTrue(condition) => condition.reads(),
            Self::Has(path) => vec![ReadPath { spellings: vec![path.clone().into()], usage: Usage::Read, hint: None }],
        }
    }
}

/// What becomes of a record that does not pass a guard.
pub enum Otherwise {
    GoTo(Address, Route),
    Skip(Reason),
    Fail(OnError, Reason),
}

/// A plugin that a pipeline runs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PluginUse {
    /// The name it goes by in the manifest.
    pub name: String,
    /// The version that it gives itself.
    pub version: String,
    /// The SHA-256 of the bytes that run, in hex.
    pub sha256: String,
    /// The file it came from, unless it is built in.
    pub path: Option<PathBuf>,
}

impl PluginUse {
    pub(crate) fn of(plugin: &Plugin) -> Self {
        Self {
            name: plugin.name.clone(),
            version: plugin.description.version.clone(),
            sha256: plugin.sha256.clone(),
            path: plugin.provenance.path().map(Into::into),
        }
    }
}
