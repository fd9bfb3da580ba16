//! A plan as its users hold it.

use std::path::Path;
use std::sync::Arc;

use parking_lot::RwLock;
use unspool_sdk::Buffer;

use super::plan::{Plan, PluginUse, StagePlan};
use crate::failure::Failure;
use crate::incident::{Payload, dead_letter};
use crate::manifest::{Manifest, StepConfig};
use crate::output::OutputSettings;
use crate::threads::Threads;

/// A loaded and checked pipeline. It is cheap to clone, and any number of runs may share it.
#[derive(Clone)]
pub struct Pipeline {
    pub(crate) plan: Arc<Plan>,
    /// Those of the engine that loaded it.
    pub(crate) threads: Arc<Threads>,
}

impl Pipeline {
    /// The plugins that its steps run.
    pub fn plugins(&self) -> &[PluginUse] {
        &self.plan.plugins
    }

    /// A SHA-256 over its steps, settings, plugins and the files that options name, in hex.
    pub fn digest(&self) -> &str {
        &self.plan.digest
    }

    /// The dead-letter file that the manifest or the loader names. Opening it is up to the caller.
    pub fn dead_letter_file(&self) -> Option<&Path> {
        self.plan.dead_letter.as_deref()
    }

    /// The manifest's `output`. It is for whoever opens an [`OutputFile`](crate::output::OutputFile).
    pub fn output(&self) -> &OutputSettings {
        &self.plan.output
    }

    /// The id, type and comment of each step that runs, in the order of the manifest.
    pub fn steps(&self) -> impl Iterator<Item = (&str, &str, Option<&str>)> {
        self.plan.stages.iter().map(|stage| (&*stage.id, &*stage.kind, stage.comment.as_deref()))
    }

    /// Its steps as a manifest, with every alias and other tool's form turned into the native one.
    pub fn to_yaml(&self) -> &str {
        &self.plan.printed
    }

    /// Only a plugin knows which of its options are files. This marks them in the manifest that it was loaded from, and gives
    /// them the paths that were read, so that they can be [moved](Manifest::map_paths) with it.
    pub fn mark_files(&self, manifest: &mut Manifest) {
        fn mark<'a>(steps: &mut [StepConfig], stages: &mut impl Iterator<Item = &'a StagePlan>) {
            for step in steps.iter_mut().filter(|step| !step.disabled) {
                if let Some(typed) = stages.next().and_then(|stage| stage.with_files.as_ref()) {
                    step.clone_from(typed);
                }
                [&mut step.then, &mut step.otherwise].into_iter().for_each(|branch| mark(branch, stages));
            }
        }
        mark(&mut manifest.steps, &mut self.plan.stages.iter());
    }

    /// A dead letter, as one line, for a whole input that cannot be processed, such as a message that is too large.
    pub fn dead_letter_for(&self, name: &str, input: &[u8], reason: &str) -> Vec<u8> {
        let failure = Failure::of_input(name, 1, reason);
        let letter = Buffer::of(dead_letter(&failure, Payload::Text(input), self.plan.letter_metadata.as_ref()));
        [letter.bytes(), b"\n"].concat()
    }

    /// Whether any of its steps keeps state from record to record.
    pub fn is_stateful(&self) -> bool {
        self.plan.stages.iter().any(|stage| stage.is_stateful)
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.plan, &other.plan)
    }
}

/// A pipeline that can be replaced while runs use it. A run takes up the new one between two batches,
/// after flushing the stateful steps that it changes. The others keep their state.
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
        for (setting, is_same) in [
            ("input", next.plan.input == current.plan.input),
            ("output", next.plan.output == current.plan.output),
            ("dead_letter", next.plan.dead_letter == current.plan.dead_letter),
        ] {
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
