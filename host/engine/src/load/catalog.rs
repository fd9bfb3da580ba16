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
use crate::manifest::{PluginDeclaration, Spanned, is_path};
use crate::plugin::{BUILTINS, Binary, Compiler, Plugin};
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
    /// Only what a step asks for is read and compiled.
    pub loaded: Vec<Arc<Plugin>>,
    dependencies: &'a mut Dependencies,
}

#[derive(Clone)]
enum Location {
    Host(&'static str, &'static Json),
    Builtin(&'static [u8]),
    File { path: PathBuf, pin: Option<Spanned<String>> },
}

impl<'a> Catalog<'a> {
    pub fn new(
        loader: &'a Loader,
        declared: &[PluginDeclaration],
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
        for PluginDeclaration { name, path, sha256 } in declared {
            let path = loader.base.join(path);
            // The same file may well lie in a plugin directory too.
            let is_same = |other: &Path| {
                other.canonicalize().is_ok_and(|other| path.canonicalize().is_ok_and(|path| path == other))
            };
            known.retain(|(known, location)| {
                !(same_name(known, name) && matches!(location, Location::File { path, pin: None } if is_same(path)))
            });
            known.push((name.clone(), Location::File { path, pin: sha256.clone() }));
        }
        Self { loader, compiler, known, loaded: Vec::new(), dependencies }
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
        let path = location.path();
        let loaded = self.loaded.iter().find(|plugin| plugin.name == name && plugin.provenance.path() == path);
        let binary = match (&location, loaded) {
            (Location::Host(name, schema), _) => return Ok(Kind::Host(name, schema)),
            (_, Some(plugin)) => return location.check_pin(&plugin.sha256).map(|()| Kind::Plugin(plugin.clone())),
            (Location::Builtin(bytes), None) => Binary::builtin(bytes),
            (Location::File { path, .. }, None) => {
                if self.loader.only_plugins.as_ref().is_some_and(|allowed| !allowed.contains(path)) {
                    let message = format!("{} is not one of the plugins that were given at the start", path.display());
                    let help = "name it in the manifest's file, or its folder with `--plugin-dir`, and start again";
                    return Err(kind.error(Code::BadPlugin, message).help(help));
                }
                self.dependencies.note(path);
                Binary::read(path).map_err(|cause| kind.error(Code::Io, cause))?
            }
        };
        location.check_pin(&binary.sha256)?;
        let plugin = Plugin::load(&name, binary, self.compiler, limits, self.loader.permissions, &self.loader.log);
        let plugin = Arc::new(plugin.map_err(|cause| kind.error(Code::BadPlugin, cause))?);
        if let Some((option, _)) = properties(&plugin.schema)
            .find(|(option, _)| properties(&SCHEMA["settings"]).any(|(setting, _)| same_name(option, setting)))
        {
            let message = format!("plugin `{name}` has an option `{option}`, which is a setting of every step");
            return Err(kind.error(Code::BadPlugin, message).help("its author must rename the option"));
        }
        self.loaded.push(plugin.clone());
        Ok(Kind::Plugin(plugin))
    }

    fn locate(&mut self, kind: &Spanned<String>) -> Result<(String, Location), Diagnostic> {
        let written = kind.value.as_str();
        let matches: Vec<_> = self.known.iter().filter(|(name, _)| same_name(name, written)).cloned().collect();
        match matches.as_slice() {
            [only] => Ok(only.clone()),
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
    fn path(&self) -> Option<&Path> {
        match self {
            Self::File { path, .. } => Some(path),
            Self::Host(..) | Self::Builtin(_) => None,
        }
    }

    fn describe(&self) -> String {
        self.path().map_or("the built-in step".to_owned(), |path| path.display().to_string())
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
