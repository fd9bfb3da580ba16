//! What a step's `type` means: a host step, a built-in, a declared plugin, or a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value as Json;

use super::dependencies::Dependencies;
use super::loader::Loader;
use crate::diagnostic::{Code, Diagnostic, Errors};
use crate::limits::Limits;
use crate::manifest::keys::properties;
use crate::manifest::schema::{SCHEMA, host_steps};
use crate::manifest::{Manifest, PluginDeclaration, PluginSource, Spanned, is_path};
use crate::plugin::{BUILTINS, Binary, Compiler, Plugin};
use crate::registry::{self, Pinned, Reference};
use crate::suggestion::{same_name, suggest};

pub enum Kind {
    Host(&'static str, &'static Json),
    Plugin(Arc<Plugin>),
}

impl Kind {
    pub fn name(&self) -> &str {
        match self {
            Self::Host(name, _) => name,
            Self::Plugin(plugin) => &plugin.name,
        }
    }

    pub fn schema(&self) -> &Json {
        match self {
            Self::Host(_, schema) => schema,
            Self::Plugin(plugin) => &plugin.schema,
        }
    }
}

pub struct Catalog<'a> {
    loader: &'a Loader,
    compiler: &'a Compiler,
    known: Vec<(String, Location)>,
    broken: Vec<(String, Diagnostic)>,
    /// Only what a step asks for is read and compiled.
    pub loaded: Vec<Arc<Plugin>>,
    /// So that each step does not wait for a silent registry in turn.
    failed_pulls: Vec<(Pinned, Diagnostic)>,
    dependencies: &'a mut Dependencies,
}

#[derive(Clone)]
enum Location {
    Host(&'static str, &'static Json),
    Builtin(&'static [u8]),
    File { path: PathBuf, pin: Option<Spanned<String>> },
    Registry(Spanned<Pinned>),
}

impl<'a> Catalog<'a> {
    pub fn new(
        loader: &'a Loader,
        manifest: &Manifest,
        compiler: &'a Compiler,
        dependencies: &'a mut Dependencies,
        errors: &mut Errors,
    ) -> Self {
        let mut known: Vec<_> =
            BUILTINS.iter().map(|&(name, bytes)| (name.to_owned(), Location::Builtin(bytes))).collect();
        known.extend(host_steps().map(|(name, schema)| (name.to_owned(), Location::Host(name, schema))));
        known.extend(
            loader.callback_types.iter().map(|&name| (name.to_owned(), Location::Host(name, &SCHEMA["callback"]))),
        );
        for folder in &loader.plugin_dirs {
            let files = errors.take(plugin_files(folder)).unwrap_or_default();
            known.extend(files.into_iter().map(|path| (stem(&path), Location::File { path, pin: None })));
        }
        for PluginDeclaration { name, source } in &manifest.plugins {
            let declared = Location::of(source, &loader.base);
            // The same file may well lie in a plugin directory too.
            let real = |location: &Location| location.path()?.canonicalize().ok();
            let is_same = |other: &Location| real(other).is_some_and(|other| Some(other) == real(&declared));
            known.retain(|(known, location)| {
                !(same_name(known, name) && matches!(location, Location::File { pin: None, .. }) && is_same(location))
            });
            known.push((name.clone(), declared));
        }
        let broken = manifest.broken_plugins.clone();
        Self { loader, compiler, known, broken, loaded: Vec::new(), failed_pulls: Vec::new(), dependencies }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.known.iter().map(|(name, _)| name.as_str())
    }

    /// The file that a step of this type would load, without loading it.
    pub fn file_of(&mut self, kind: &str) -> Option<PathBuf> {
        self.locate(&kind.to_owned().into()).ok()?.1.path().map(Path::to_owned)
    }

    /// The name that a step of this type goes by, without loading anything.
    pub fn name_of(&self, written: &str) -> String {
        self.names().find(|name| same_name(name, written)).map_or_else(|| stem(Path::new(written)), str::to_owned)
    }

    /// A plugin describes itself under `limits`.
    pub fn resolve(&mut self, kind: &Spanned<String>, limits: Limits) -> Result<Kind, Diagnostic> {
        let (name, location) = self.locate(kind)?;
        match location {
            Location::Host(name, schema) => Ok(Kind::Host(name, schema)),
            _ => self.load(kind, &name, &location, limits).map(Kind::Plugin),
        }
    }

    pub fn load_undeclared(&mut self, name: &str, source: &PluginSource) -> Result<Arc<Plugin>, Diagnostic> {
        self.load(&name.to_owned().into(), name, &Location::of(source, &self.loader.base), Limits::default())
    }

    fn load(
        &mut self,
        kind: &Spanned<String>,
        name: &str,
        location: &Location,
        limits: Limits,
    ) -> Result<Arc<Plugin>, Diagnostic> {
        if let Some(plugin) = self.loaded.iter().find(|plugin| plugin.name == name && location.is_source_of(plugin)) {
            return location.check_pin(&plugin.sha256).map(|()| plugin.clone());
        }
        self.check_allowed(kind, location)?;
        let binary = match location {
            Location::Host(..) => unreachable!("a step that runs in the host is no plugin"),
            Location::Builtin(bytes) => Binary::builtin(bytes),
            Location::File { path, .. } => self.read(kind, path)?,
            Location::Registry(pinned) => self.pull(pinned)?,
        };
        location.check_pin(&binary.sha256)?;
        let plugin = Plugin::load(name, binary, self.compiler, limits, self.loader.permissions, &self.loader.log);
        let plugin = Arc::new(plugin.map_err(|cause| kind.error(Code::BadPlugin, cause))?);
        if let Some((option, _)) = properties(&plugin.schema)
            .find(|(option, _)| properties(&SCHEMA["settings"]).any(|(setting, _)| same_name(option, setting)))
        {
            let message = format!("plugin `{name}` has an option `{option}`, which is a setting of every step");
            return Err(kind.error(Code::BadPlugin, message).help("its author must rename the option"));
        }
        self.loaded.push(plugin.clone());
        Ok(plugin)
    }

    fn check_allowed(&self, kind: &Spanned<String>, location: &Location) -> Result<(), Diagnostic> {
        let help = match (location, &self.loader.only_plugins) {
            (Location::File { path, .. }, Some((files, _))) if !files.contains(path) => {
                "name it in the manifest's file, or its folder with `--plugin-dir`, and start again"
            }
            (Location::Registry(pinned), Some((_, allowed))) if !allowed.contains(&pinned.value) => {
                "pin it in the manifest's file with `unspool plugin add`, and start again"
            }
            _ => return Ok(()),
        };
        let message = format!("{} is not one of the plugins that were given at the start", location.describe());
        Err(kind.error(Code::BadPlugin, message).help(help))
    }

    fn read(&mut self, kind: &Spanned<String>, path: &Path) -> Result<Binary, Diagnostic> {
        self.dependencies.note(path);
        Binary::read(path).map_err(|cause| {
            let written = path.strip_prefix(&self.loader.base).unwrap_or(path).to_string_lossy();
            let Some(reference) = Reference::mistaken_for(&written, path) else { return kind.error(Code::Io, cause) };
            let message = format!("{reference} is no file, and a plugin from a registry needs a `sha256` pin");
            kind.error(Code::Unpinned, message).help(format!(
                "`unspool plugin add {reference}` pins it in the manifest, as the type `{}`",
                reference.name()
            ))
        })
    }

    fn pull(&mut self, Spanned { value: pinned, span }: &Spanned<Pinned>) -> Result<Binary, Diagnostic> {
        if let Some((_, error)) = self.failed_pulls.iter().find(|(failed, _)| failed == pinned) {
            return Err(error.clone().at(span));
        }
        let fetched = registry::fetch(pinned).map_err(|error| error.at(span));
        fetched.inspect_err(|error| self.failed_pulls.push((pinned.clone(), error.clone())))
    }

    fn locate(&mut self, kind: &Spanned<String>) -> Result<(String, Location), Diagnostic> {
        let written = kind.value.as_str();
        let matches: Vec<_> = self.known.iter().filter(|(name, _)| same_name(name, written)).cloned().collect();
        match matches.as_slice() {
            [only] => Ok(only.clone()),
            [] if let Some((_, error)) = self.broken.iter().find(|(name, _)| same_name(name, written)) => {
                Err(error.clone())
            }
            [] if is_path(written) => {
                Ok((stem(Path::new(written)), Location::File { path: self.loader.base.join(written), pin: None }))
            }
            [] => {
                // The plugin may yet be dropped in.
                self.loader.plugin_dirs.iter().for_each(|folder| self.dependencies.note(folder));
                let help = match written {
                    "filter" => {
                        "`drop` removes the records that meet a condition; `filter` is a setting of any step".to_owned()
                    }
                    _ => suggest(written, self.names()),
                };
                Err(kind.error(Code::UnknownType, format!("unknown step type `{written}`")).help(help))
            }
            [(_, first), (_, second), ..] => {
                [first, second].into_iter().filter_map(Location::path).for_each(|path| self.dependencies.note(path));
                let message = format!("`{written}` could mean {} or {}", first.describe(), second.describe());
                Err(kind.error(Code::AmbiguousType, message).help("rename one, or name the file by its path"))
            }
        }
    }
}

/// In name order, and without hidden ones.
fn plugin_files(folder: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    let listed = std::fs::read_dir(folder).map_err(|error| {
        Diagnostic::new(Code::Io, format!("cannot read the plugin directory {}: {error}", folder.display()))
    })?;
    let is_plugin = |path: &PathBuf| path.extension().is_some_and(|end| end == "wasm") && !stem(path).starts_with('.');
    let mut files: Vec<_> = listed.flatten().map(|entry| entry.path()).filter(is_plugin).collect();
    files.sort();
    Ok(files)
}

impl Location {
    fn of(source: &PluginSource, base: &Path) -> Self {
        match source {
            PluginSource::File { path, sha256 } => Self::File { path: base.join(path), pin: sha256.clone() },
            PluginSource::Registry(pinned) => Self::Registry(pinned.clone()),
        }
    }

    fn is_source_of(&self, plugin: &Plugin) -> bool {
        match self {
            Self::Registry(pinned) => plugin.provenance.reference().is_some() && plugin.sha256 == pinned.value.sha256(),
            _ => plugin.provenance.path() == self.path(),
        }
    }

    fn path(&self) -> Option<&Path> {
        match self {
            Self::File { path, .. } => Some(path),
            Self::Host(..) | Self::Builtin(_) | Self::Registry(_) => None,
        }
    }

    fn describe(&self) -> String {
        match self {
            Self::Host(..) | Self::Builtin(_) => "the built-in step".to_owned(),
            Self::File { path, .. } => path.display().to_string(),
            Self::Registry(pinned) => pinned.value.reference().to_string(),
        }
    }

    fn check_pin(&self, sha256: &str) -> Result<(), Diagnostic> {
        match self {
            Self::File { path, pin: Some(pin) } if !pin.value.eq_ignore_ascii_case(sha256) => {
                let message = format!("{} does not match its `sha256` pin", path.display());
                Err(pin.error(Code::PinMismatch, message).help(format!("the file's SHA-256 is {sha256}")))
            }
            _ => Ok(()),
        }
    }
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
