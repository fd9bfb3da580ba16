//! The way in: from a manifest and the caller's settings to a pipeline.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use bytesize::ByteSize;
use encoding_rs_io::DecodeReaderBytesBuilder;
use sha2::{Digest, Sha256};

use super::catalog::{Catalog, Kind};
use super::keys::{Keys, peek};
use super::node::{Node, Shape};
use super::schema::SCHEMA;
use super::steps::{Planner, Scope, explicit_ids};
use super::{LoadError, Sources, StepType, inline, settings, yaml};
use crate::limits::{DEFAULT_RECORD_SIZE, Limits};
use crate::pipeline::{Plan, PluginUse};
use crate::plugin::Permissions;
use crate::stamp::Stamp;
use crate::{InputSettings, OnError, Pipeline};

const MAX_MANIFEST_SIZE: ByteSize = ByteSize::mib(1);
const LOADING_STACK: usize = 8 << 20;

/// Says where a pipeline's manifest and plugins are, and what overrides the manifest.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Loader {
    manifest: Option<Manifest>,
    inline_steps: Vec<String>,
    plugin_dirs: Vec<PathBuf>,
    permissions: Permissions,
    input: InputSettings,
    on_error: Option<OnError>,
    dead_letter: Option<PathBuf>,
    takes_dead_letters: bool,
}

#[derive(Clone, Debug)]
enum Manifest {
    File(PathBuf),
    Text(String),
}

impl Loader {
    /// The manifest in a file. Paths in it are relative to that file.
    pub fn from_file(path: impl Into<PathBuf>) -> Self {
        Self { manifest: Some(Manifest::File(path.into())), ..Self::default() }
    }

    /// A manifest given as YAML or JSON. Paths in it are relative to the current directory.
    pub fn from_text(manifest: &str) -> Self {
        Self { manifest: Some(Manifest::Text(manifest.to_owned())), ..Self::default() }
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
    pub fn deterministic(mut self) -> Self {
        self.permissions.deterministic = true;
        self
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

    /// Reads and checks the manifest, and loads and configures every plugin that it uses.
    pub fn load(&self) -> Result<Pipeline, LoadError> {
        self.load_noting(&mut Sources::default())
    }

    /// Loads every step type that is known: built in, in a plugin directory, or declared by the manifest.
    pub fn step_types(&self) -> Result<Vec<Result<StepType, LoadError>>, LoadError> {
        self.with_catalog(&mut Sources::default(), |_, mut catalog| {
            let names: Vec<_> = catalog.names().map(str::to_owned).collect();
            Ok(names.iter().map(|name| describe(&mut catalog, name)).collect())
        })
    }

    /// Loads one step type, by name or by path.
    pub fn step_type(&self, name: &str) -> Result<StepType, LoadError> {
        self.with_catalog(&mut Sources::default(), |_, mut catalog| describe(&mut catalog, name))
    }

    /// Loads, and notes in `sources` every file that the outcome depends on, even if it fails.
    pub(crate) fn load_noting(&self, sources: &mut Sources) -> Result<Pipeline, LoadError> {
        self.with_catalog(sources, |keys, catalog| self.plan(keys, catalog)).map(|plan| Pipeline(Arc::new(plan)))
    }

    fn base(&self) -> &Path {
        match &self.manifest {
            Some(Manifest::File(path)) => path.parent().unwrap_or(path),
            _ => Path::new(""),
        }
    }

    /// Plugins run in this, so it gets a thread of its own: the caller's may have little stack, or drive async tasks.
    fn with_catalog<T: Send>(
        &self,
        sources: &mut Sources,
        go_on: impl FnOnce(&Keys, Catalog) -> Result<T, LoadError> + Send,
    ) -> Result<T, LoadError> {
        on_own_thread(|| {
            let root = self.read(sources)?;
            let keys = Keys::read(&root, &[&SCHEMA["manifest"]], "the manifest")?;
            let mut catalog = Catalog::new(self.base(), &self.plugin_dirs, self.permissions, sources)?;
            keys.get("plugins").map_or(Ok(()), |plugins| catalog.declare(plugins))?;
            go_on(&keys, catalog)
        })
    }

    /// The manifest in its full form, a map with `steps`.
    fn read(&self, sources: &mut Sources) -> Result<Node, LoadError> {
        let (name, text) = match &self.manifest {
            None => ("manifest".to_owned(), "[]".to_owned()),
            Some(Manifest::Text(text)) => ("manifest".to_owned(), text.clone()),
            Some(Manifest::File(path)) => {
                sources.note(path);
                let text = read_text(path)
                    .map_err(|error| LoadError::new(format!("cannot read the manifest {}: {error}", path.display())))?;
                (path.display().to_string(), text)
            }
        };
        let empty =
            LoadError::new(format!("{name} is empty")).help("write `steps: []` for a pipeline that only reformats");
        let root = yaml::parse_file(name, text)?.ok_or(empty)?;
        match &root.shape {
            Shape::Scalar(..) => Err(root.unexpected("a manifest: a map with `steps`, a list of steps, or one step")),
            Shape::Map(_) if peek(&root, &["type", "function"]).is_none() => Ok(root),
            _ => Ok(root.with(Shape::Map(vec![(root.with_text("steps"), root.clone())]))),
        }
    }

    fn plan(&self, keys: &Keys, catalog: Catalog) -> Result<Plan, LoadError> {
        let input = self.input.clone().or(settings::input(keys)?);
        if let Some(message) = input.contradiction() {
            return Err(keys.get("input").map_or_else(|| LoadError::new(message), |node| node.error(message)));
        }
        let declared = keys.get("dead_letter").map(Node::text).transpose()?.map(|path| self.base().join(path));
        let dead_letter = self.dead_letter.clone().or(declared);
        let has_dead_letters = dead_letter.is_some() || self.takes_dead_letters;
        let on_error = match self.on_error.or(settings::on_error(keys, has_dead_letters || self.on_error.is_some())?) {
            Some(OnError::DeadLetter) if !has_dead_letters => {
                return Err(LoadError::new(settings::NOWHERE).help(settings::NOWHERE_HELP));
            }
            chosen => chosen.unwrap_or(if has_dead_letters { OnError::DeadLetter } else { OnError::Stop }),
        };
        let mut steps = match keys.get("steps") {
            Some(steps) => steps.items().to_vec(),
            None if self.inline_steps.is_empty() => {
                return Err(keys
                    .map
                    .error("the manifest has no `steps`")
                    .help("write `steps: []` for a pipeline that only reformats"));
            }
            None => Vec::new(),
        };
        for step in &self.inline_steps {
            steps.push(inline::parse(step)?);
        }

        let mut planner = Planner {
            catalog,
            pipeline_on_error: on_error,
            has_dead_letters,
            upstream: Default::default(),
            reserved_ids: explicit_ids(&steps),
            stages: Vec::new(),
            entries: Default::default(),
            printed: Default::default(),
        };
        planner.add_all(&steps, Scope { on_error, limits: settings::limits(keys, Limits::default())?, depth: 0 })?;
        let Planner { catalog, stages, entries, printed, .. } = planner;

        let printed = printed.finish(keys)?;
        let plugins: Vec<_> = (catalog.loaded.iter())
            .map(|plugin| PluginUse {
                name: plugin.name.clone(),
                sha256: plugin.sha256.clone(),
                path: plugin.provenance.path().map(Into::into),
            })
            .collect();
        let hashes: String = plugins.iter().map(|plugin| plugin.sha256.as_str()).collect();
        let digest = hex::encode(Sha256::digest(format!("{printed}{hashes}{input:?}{on_error:?}")));
        let record_size = settings::record_size(keys)?.unwrap_or(DEFAULT_RECORD_SIZE);
        let raw_field = input.raw_field.as_deref().map(|name| unspool_sdk::Segment::of_key(name).into());
        let stamp = (!self.permissions.deterministic).then(|| Stamp::new(&digest, &entries));
        Ok(Plan {
            stages,
            entries,
            stamp,
            input,
            raw_field,
            record_size,
            on_error,
            dead_letter,
            plugins,
            printed,
            digest,
        })
    }
}

fn describe(catalog: &mut Catalog, name: &str) -> Result<StepType, LoadError> {
    Ok(match catalog.resolve(name, None, Limits::default())? {
        Kind::Host(name, schema) => StepType::in_host(&name, schema),
        Kind::Plugin(plugin) => StepType::of(&plugin),
    })
}

fn read_text(path: &Path) -> std::io::Result<String> {
    let (mut text, limit) = (String::new(), MAX_MANIFEST_SIZE.as_u64());
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(File::open(path)?)
        .take(limit + 1)
        .read_to_string(&mut text)?;
    if text.len() as u64 > limit {
        return Err(std::io::Error::other(format!("it is larger than {MAX_MANIFEST_SIZE}; is it the input?")));
    }
    Ok(text)
}

fn on_own_thread<T: Send>(load: impl FnOnce() -> Result<T, LoadError> + Send) -> Result<T, LoadError> {
    thread::scope(|scope| {
        let loading =
            thread::Builder::new().name("load".to_owned()).stack_size(LOADING_STACK).spawn_scoped(scope, load);
        let loading = loading.map_err(|error| LoadError::new(format!("cannot start a thread: {error}")))?;
        loading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
