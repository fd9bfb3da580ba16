//! What to load: a manifest, and the caller's settings.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use super::dependencies::Dependencies;
use super::side_data::SideData;
use crate::diagnostic::{Code, Diagnostic, Errors};
use crate::log::{LogLine, LogSink};
use crate::manifest::read::{self, Needs};
use crate::manifest::{Manifest, PluginDeclaration, PluginSource, inline, read_text};
use crate::plugin::{Permissions, Profile};
use crate::registry::Pinned;
use crate::{InputSettings, OnError};

/// Says where a pipeline's manifest and plugins are, and what overrides the manifest.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Loader {
    manifest: ManifestSource,
    /// What paths in the manifest are relative to.
    pub(super) base: PathBuf,
    inline_steps: Vec<String>,
    pub(super) plugin_dirs: Vec<PathBuf>,
    pub(super) permissions: Permissions,
    pub(super) input: InputSettings,
    pub(super) on_error: Option<OnError>,
    pub(super) dead_letter: Option<PathBuf>,
    pub(super) takes_dead_letters: bool,
    pub(super) runs_per_message: bool,
    pub(super) part: Part,
    pub(super) profile: Option<Arc<Profile>>,
    /// All that options may take from outside the manifest, if there is such a list.
    pub(super) only_side_data: Option<SideData>,
    pub(super) log: LogSink,
    pub(super) callback_types: Vec<&'static str>,
    /// The only plugins that may be read or pulled, if there is such a list.
    pub(super) only_plugins: Option<(Vec<PathBuf>, Vec<Pinned>)>,
}

/// How much of the manifest to load.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Part {
    #[default]
    Whole,
    /// Only what makes records of the input.
    Input,
    /// Only what takes those records, as JSON Lines.
    Steps,
}

#[derive(Clone, Debug, Default)]
enum ManifestSource {
    #[default]
    None,
    File(PathBuf),
    Text(String),
    Built(Box<Manifest>),
}

impl Loader {
    /// The manifest in a file. Paths in it are relative to that file.
    pub fn from_file(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self {
            base: path.parent().unwrap_or(&path).to_owned(),
            manifest: ManifestSource::File(path),
            ..Self::default()
        }
    }

    /// A manifest given as YAML or JSON. Paths in it are relative to the current directory.
    pub fn from_text(manifest: &str) -> Self {
        Self::default().with_text(manifest)
    }

    /// A manifest that a program has built or changed. Paths in it are relative to the current directory.
    pub fn from_manifest(manifest: Manifest) -> Self {
        Self::default().with_manifest(manifest)
    }

    pub(crate) fn with_manifest(self, manifest: Manifest) -> Self {
        Self { manifest: ManifestSource::Built(Box::new(manifest)), ..self }
    }

    /// The same settings and folder, for a manifest given as text.
    pub fn with_text(self, manifest: &str) -> Self {
        Self { manifest: ManifestSource::Text(manifest.to_owned()), ..self }
    }

    /// Makes the paths in the manifest relative to `folder`.
    pub fn relative_to(self, folder: impl Into<PathBuf>) -> Self {
        Self { base: folder.into(), ..self }
    }

    /// Adds a step after the manifest's, written as for `-e`: `unroll field=items`.
    pub fn step(mut self, step: &str) -> Self {
        self.inline_steps.push(step.to_owned());
        self
    }

    /// Makes each `NAME.wasm` in `folder` a step type.
    pub fn plugin_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.plugin_dirs.push(folder.into());
        self
    }

    /// Permits native plugins, which run with no sandbox. A manifest never can.
    pub fn allow_native(mut self, allow: bool) -> Self {
        self.permissions.native = allow;
        self
    }

    /// Gives plugins a fixed clock and fixed randomness, and leaves the time and hashes out of dead letters, as
    /// snapshot tests need.
    pub fn deterministic(self) -> Self {
        self.seeded(0)
    }

    /// The same, with other randomness for each `seed`.
    pub(crate) fn seeded(mut self, seed: u8) -> Self {
        self.permissions.seed = Some(seed);
        self
    }

    pub(crate) fn part(self, part: Part) -> Self {
        Self { part, ..self }
    }

    pub(crate) fn profiled(self, profile: Arc<Profile>) -> Self {
        Self { profile: Some(profile), ..self }
    }

    /// Says that each request or message will be a run of its own, and so refuses a step whose state must span the stream.
    pub fn runs_per_message(self) -> Self {
        Self { runs_per_message: true, ..self }
    }

    /// Refuses, unread, any file or variable that an option names but these.
    pub fn only_side_data(self, allowed: SideData) -> Self {
        Self { only_side_data: Some(allowed), ..self }
    }

    /// Overrides the manifest's `input` wherever `settings` has a value.
    pub fn input(self, settings: InputSettings) -> Self {
        Self { input: settings, ..self }
    }

    /// Overrides the pipeline's `on_error`. Steps that have their own keep it.
    pub fn on_error(self, policy: OnError) -> Self {
        Self { on_error: Some(policy), ..self }
    }

    /// Overrides the manifest's `dead_letter`.
    pub fn dead_letter_file(self, path: impl Into<PathBuf>) -> Self {
        Self { dead_letter: Some(path.into()), ..self }
    }

    /// Says that runs will be given [somewhere for dead letters](crate::Run::dead_letters) even if no
    /// file is named, which makes `dead-letter` the default policy.
    pub fn with_dead_letters(self) -> Self {
        Self { takes_dead_letters: true, ..self }
    }

    /// Makes `name` a step type with the one option `call`, which a run's [`Callback`](crate::Callback) carries out.
    pub fn callback_type(mut self, name: &'static str) -> Self {
        self.callback_types.push(name);
        self
    }

    /// Sends what plugins log, and their crashes, to `sink` and not to `tracing`.
    pub fn log_to(self, sink: Sender<LogLine>) -> Self {
        Self { log: Some(sink), ..self }
    }

    /// Refuses, unread and unpulled, any plugin but these, which are as [`plugin_files`](Self::plugin_files) and
    /// [`pinned_plugins`](Self::pinned_plugins) give them.
    pub fn only_plugins(self, files: Vec<PathBuf>, pinned: Vec<Pinned>) -> Self {
        Self { only_plugins: Some((files, pinned)), ..self }
    }

    /// The plugins in registries that the manifest declares. None is pulled, and errors are passed over.
    pub fn pinned_plugins(&self) -> Vec<Pinned> {
        let manifest = self.read(Needs::Plugins, &mut Dependencies::default(), &mut Errors::default());
        let pinned = |plugin: PluginDeclaration| match plugin.source {
            PluginSource::Registry(pinned) => Some(pinned.value),
            PluginSource::File { .. } => None,
        };
        manifest.unwrap_or_default().plugins.into_iter().filter_map(pinned).collect()
    }

    /// The manifest, with the steps that follow it.
    pub(super) fn read(
        &self,
        needs: Needs,
        dependencies: &mut Dependencies,
        errors: &mut Errors,
    ) -> Result<Manifest, Diagnostic> {
        let needs = if needs == Needs::Steps && !self.inline_steps.is_empty() { Needs::Settings } else { needs };
        let mut manifest = match &self.manifest {
            ManifestSource::None => Manifest::default(),
            ManifestSource::Built(manifest) => (**manifest).clone(),
            ManifestSource::Text(text) => read::manifest("manifest", text, needs, errors)?,
            ManifestSource::File(path) => {
                dependencies.note(path);
                let name = path.display().to_string();
                let unreadable = |error| Diagnostic::new(Code::Io, format!("cannot read the manifest {name}: {error}"));
                read::manifest(&name, &File::open(path).and_then(read_text).map_err(unreadable)?, needs, errors)?
            }
        };
        for step in self.inline_steps.iter().filter(|_| needs != Needs::Plugins) {
            let node = errors.take(inline::parse(step));
            manifest.steps.extend(read::steps(node.as_slice(), errors));
        }
        Ok(manifest)
    }
}
