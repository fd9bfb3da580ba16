//! What a manifest becomes: a flat list of stages, ready to run.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytesize::ByteSize;
use parking_lot::RwLock;

use crate::batch::Address;
use crate::expression::Expression;
use crate::log::StepLog;
use crate::stamp::{Entries, Stamp};
use crate::step::StepFactory;
use crate::unmatched::{ReadPath, Reads, Usage};
use crate::{InputSettings, OnError};

/// A loaded and checked pipeline. It is cheap to clone, and any number of runs may share it.
#[derive(Clone)]
pub struct Pipeline(pub(crate) Arc<Plan>);

pub struct Plan {
    pub stages: Vec<StagePlan>,
    pub entries: Entries,
    /// `None` if dead letters must be the same on every run.
    pub stamp: Option<Stamp>,
    pub input: InputSettings,
    /// The input's `raw_field`, ready to write to.
    pub raw_field: Option<unspool_sdk::Path>,
    pub record_size: ByteSize,
    pub on_error: OnError,
    pub dead_letter: Option<PathBuf>,
    pub plugins: Vec<PluginUse>,
    /// The steps as a manifest in native form.
    pub printed: String,
    pub digest: String,
}

/// One step. The steps inside an `if` are stages of their own, which follow it.
pub struct StagePlan {
    pub id: Arc<str>,
    pub kind: String,
    pub comment: Option<String>,
    /// What a record must pass, in order, to reach the step.
    pub guards: Vec<Guard>,
    /// `None` for `if` and `drop`, which are guards alone.
    pub step: Option<StepFactory>,
    pub is_stateful: bool,
    pub on_error: OnError,
    /// Where its output goes.
    pub next: Address,
    /// For an `if`, how many of the stages after it are its branches.
    pub inner_stages: usize,
    pub reads: Vec<Arc<Reads>>,
    pub crashes: StepLog,
}

pub struct Guard {
    pub test: Test,
    pub otherwise: Otherwise,
}

impl Guard {
    /// Where it sends the records that do not pass, if it sends them on.
    pub fn target(&mut self) -> Option<&mut Address> {
        match &mut self.otherwise {
            Otherwise::GoTo(address) => Some(address),
            Otherwise::Skip(_) | Otherwise::Fail(..) => None,
        }
    }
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
    GoTo(Address),
    Skip(String),
    Fail(OnError, String),
}

/// A plugin that a pipeline runs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PluginUse {
    /// The name it goes by in the manifest.
    pub name: String,
    /// The SHA-256 of the bytes that run, in hex.
    pub sha256: String,
    /// The file it came from, unless it is built in.
    pub path: Option<PathBuf>,
}

impl Pipeline {
    /// The plugins that its steps run.
    pub fn plugins(&self) -> &[PluginUse] {
        &self.0.plugins
    }

    /// A SHA-256 over its steps, settings and plugins, in hex.
    pub fn digest(&self) -> &str {
        &self.0.digest
    }

    /// The dead-letter file that the manifest or the loader names. Opening it is up to the caller.
    pub fn dead_letter_file(&self) -> Option<&Path> {
        self.0.dead_letter.as_deref()
    }

    /// The id, type and comment of each step that runs, in the order of the manifest.
    pub fn steps(&self) -> impl Iterator<Item = (&str, &str, Option<&str>)> {
        self.0.stages.iter().map(|stage| (&*stage.id, &*stage.kind, stage.comment.as_deref()))
    }

    /// Its steps as a manifest, with every alias and other tool's form turned into the native one.
    pub fn to_yaml(&self) -> &str {
        &self.0.printed
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// A pipeline that can be replaced while runs use it. A run takes up the new one between two batches,
/// after flushing the old one's stateful steps.
#[derive(Clone)]
pub struct LivePipeline(Arc<RwLock<Pipeline>>);

impl LivePipeline {
    /// The pipeline now in force.
    pub fn current(&self) -> Pipeline {
        self.0.read().clone()
    }

    /// Puts `next` in force. Refuses, saying why, to change what is fixed once reading has begun.
    pub fn replace(&self, next: Pipeline) -> Result<(), String> {
        let mut current = self.0.write();
        for (setting, is_same) in
            [("input", next.0.input == current.0.input), ("dead_letter", next.0.dead_letter == current.0.dead_letter)]
        {
            if !is_same {
                return Err(format!("`{setting}` cannot change while running; restart to change it"));
            }
        }
        *current = next;
        Ok(())
    }
}

impl From<Pipeline> for LivePipeline {
    fn from(pipeline: Pipeline) -> Self {
        Self(Arc::new(RwLock::new(pipeline)))
    }
}
