//! What a step's `type` means: a host step, a built-in, a declared plugin, or a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value as Json;

use super::keys::{Keys, properties};
use super::node::Node;
use super::schema::{SCHEMA, host_steps};
use super::{LoadError, Sources};
use crate::limits::Limits;
use crate::plugin::{BUILTINS, Code, Permissions, Plugin};
use crate::suggestion::{same_name, suggest};

pub enum Kind {
    Host(String, &'static Json),
    Plugin(Arc<Plugin>),
}

pub struct Catalog<'a> {
    /// What paths in the manifest are relative to.
    base: &'a Path,
    folders: &'a [PathBuf],
    permissions: Permissions,
    known: Vec<(String, Location)>,
    /// Only what a step asks for is read and compiled.
    pub loaded: Vec<Arc<Plugin>>,
    sources: &'a mut Sources,
}

#[derive(Clone)]
enum Location {
    Host(&'static Json),
    Builtin(&'static [u8]),
    File { path: PathBuf, pin: Option<Node> },
}

impl<'a> Catalog<'a> {
    pub fn new(
        base: &'a Path,
        folders: &'a [PathBuf],
        permissions: Permissions,
        sources: &'a mut Sources,
    ) -> Result<Self, LoadError> {
        let mut known: Vec<_> =
            BUILTINS.iter().map(|&(name, bytes)| (name.to_owned(), Location::Builtin(bytes))).collect();
        known.extend(host_steps().map(|(name, schema)| (name.to_owned(), Location::Host(schema))));
        for folder in folders {
            let listed = std::fs::read_dir(folder).map_err(|error| {
                LoadError::new(format!("cannot read the plugin directory {}: {error}", folder.display()))
            })?;
            let mut files: Vec<_> = listed
                .flatten()
                .map(|entry| entry.path())
                .filter(|path| path.extension().is_some_and(|end| end == "wasm"))
                .collect();
            files.sort();
            known.extend(
                files
                    .into_iter()
                    .map(|path| (stem(&path), Location::File { path, pin: None }))
                    .filter(|(name, _)| !name.starts_with('.')),
            );
        }
        Ok(Self { base, folders, permissions, known, loaded: Vec::new(), sources })
    }

    /// Takes a manifest's `plugins`.
    pub fn declare(&mut self, plugins: &Node) -> Result<(), LoadError> {
        for (name, declaration) in plugins.entries()? {
            let (path, pin) = if declaration.as_text().is_some() {
                (declaration, None)
            } else {
                let keys = Keys::read(
                    declaration,
                    &[&SCHEMA["manifest"]["properties"]["plugins"]["additionalProperties"]["anyOf"][1]],
                    "a plugin",
                )?;
                (keys.required("path"), keys.entry("sha256").map(|entry| entry.value.clone()))
            };
            let (name, path) = (name.text()?, self.base.join(path.text()?));
            // The same file may well lie in a plugin directory too.
            let is_same = |other: &Path| {
                other.canonicalize().is_ok_and(|other| path.canonicalize().is_ok_and(|path| path == other))
            };
            self.known.retain(|(known, location)| {
                !(same_name(known, name) && matches!(location, Location::File { path, pin: None } if is_same(path)))
            });
            self.known.push((name.to_owned(), Location::File { path, pin }));
        }
        Ok(())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.known.iter().map(|(name, _)| name.as_str())
    }

    /// `place` is where the manifest says `written`, if a manifest does.
    pub fn resolve(&mut self, written: &str, place: Option<&Node>, limits: Limits) -> Result<Kind, LoadError> {
        let error = |message: String| place.map_or_else(|| LoadError::new(&message), |node| node.error(&message));
        let matches: Vec<_> = self.known.iter().filter(|(name, _)| same_name(name, written)).cloned().collect();
        let (name, location) = match matches.as_slice() {
            [only] => only.clone(),
            [] if is_path(written) => {
                (stem(Path::new(written)), Location::File { path: self.base.join(written), pin: None })
            }
            [] => {
                // The plugin may yet be dropped in.
                self.folders.iter().for_each(|folder| self.sources.note(folder));
                let help = match written {
                    "filter" => {
                        "`drop` removes the records that meet a condition; `filter` is a setting of any step".to_owned()
                    }
                    _ => suggest(written, self.names()),
                };
                return Err(error(format!("unknown step type `{written}`")).help(help));
            }
            [(_, first), (_, second), ..] => {
                [first, second].into_iter().filter_map(Location::path).for_each(|path| self.sources.note(path));
                let message = format!("`{written}` could mean {} or {}", first.describe(), second.describe());
                return Err(error(message).help("rename one, or name the file by its path"));
            }
        };
        let path = location.path();
        let loaded = self.loaded.iter().find(|plugin| plugin.name == name && plugin.provenance.path() == path);
        let code = match (&location, loaded) {
            (Location::Host(schema), _) => return Ok(Kind::Host(name, schema)),
            (_, Some(plugin)) => return location.check_pin(&plugin.sha256).map(|()| Kind::Plugin(plugin.clone())),
            (Location::Builtin(bytes), None) => Code::builtin(bytes),
            (Location::File { path, .. }, None) => {
                self.sources.note(path);
                Code::read(path).map_err(error)?
            }
        };
        location.check_pin(&code.sha256)?;
        let plugin = Arc::new(Plugin::load(&name, code, limits, self.permissions).map_err(error)?);
        if let Some((option, _)) = properties(&plugin.schema)
            .find(|(option, _)| properties(&SCHEMA["settings"]).any(|(setting, _)| same_name(option, setting)))
        {
            return Err(error(format!("plugin `{name}` has an option `{option}`, which is a setting of every step"))
                .help("its author must rename the option"));
        }
        self.loaded.push(plugin.clone());
        Ok(Kind::Plugin(plugin))
    }
}

impl Location {
    fn path(&self) -> Option<&Path> {
        match self {
            Self::File { path, .. } => Some(path),
            Self::Host(_) | Self::Builtin(_) => None,
        }
    }

    fn describe(&self) -> String {
        self.path().map_or("the built-in step".to_owned(), |path| path.display().to_string())
    }

    fn check_pin(&self, sha256: &str) -> Result<(), LoadError> {
        match self {
            Self::File { path, pin: Some(pin) } if !pin.text()?.eq_ignore_ascii_case(sha256) => {
                let message = format!("{} does not match its `sha256` pin", path.display());
                Err(pin.error(message).help(format!("the file's SHA-256 is {sha256}")))
            }
            _ => Ok(()),
        }
    }
}

fn is_path(written: &str) -> bool {
    written.contains('/') || [".wasm", ".so", ".dylib"].iter().any(|end| written.ends_with(end))
}

/// The name that a step of this type goes by.
pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
