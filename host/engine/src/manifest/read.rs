//! From a tree of [`Node`]s to a [`Manifest`]. Whatever has an error is left out, so that the rest is still checked.

use std::time::Duration;

use bytesize::ByteSize;
use serde::de::DeserializeOwned;

use super::keys::{Entry, Keys, peek, properties};
use super::model::{LimitSettings, Manifest, PluginDeclaration, PluginSource, Spanned, StepConfig};
use super::node::{Content, Node};
use super::schema::SCHEMA;
use super::{inline, options, table_function, yaml};
use crate::diagnostic::{Code, Diagnostic, Errors, LoadError, Span};
use crate::input::{InputSettings, NonFinite};
use crate::limits::MAX_RECORD_SIZE;
use crate::output::OutputSettings;
use crate::registry::Pinned;
use crate::suggestion::same_name;

const MAX_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 3600);
const NO_STEPS_HELP: &str = "write `steps: []` for a pipeline that only reformats";

/// How much of a manifest the caller needs.
#[derive(Clone, Copy, PartialEq)]
pub enum Needs {
    Plugins,
    /// More steps will follow, so it need not have any.
    Settings,
    Steps,
}

impl Manifest {
    /// Reads YAML or JSON. `name` is the file that spans give. Options are checked only when it is loaded.
    pub fn parse(name: &str, text: &str) -> Result<Self, LoadError> {
        let mut errors = Errors::default();
        let manifest = manifest(name, text, Needs::Steps, &mut errors)?;
        errors.finish(manifest)
    }

    /// Reads only what says how to read the input, and passes over any error that is not in the YAML itself.
    pub fn parse_input(text: &str) -> Result<Self, LoadError> {
        let Self { input, record_size, .. } = manifest("manifest", text, Needs::Settings, &mut Errors::default())?;
        Ok(Self { input, record_size, ..Self::default() })
    }
}

/// Fails only if the text is no manifest at all.
pub fn manifest(name: &str, text: &str, needs: Needs, errors: &mut Errors) -> Result<Manifest, Diagnostic> {
    Ok(settings_and_steps(&full_form(name, text)?, needs, errors))
}

pub fn settings_and_steps(root: &Node, needs: Needs, errors: &mut Errors) -> Manifest {
    let before = errors.count();
    let keys = Keys::read(root, &[&SCHEMA["manifest"]], "the manifest", errors);
    // An unknown key may be `steps`, misspelt.
    let lacks_steps = errors.count() == before && keys.get("steps").is_none();
    let mut map = MapReader { keys, errors };
    let (plugins, broken_plugins) = map.section("plugins", plugins).unwrap_or_default();
    if needs == Needs::Plugins {
        return Manifest { plugins, broken_plugins, ..Manifest::default() };
    }
    if needs == Needs::Steps && lacks_steps {
        map.errors.add(root.error(Code::Missing, "the manifest has no `steps`").help(NO_STEPS_HELP));
    }
    let (limits, record_size) =
        map.section("limits", |map| (limits(map), map.value("record_size", record_size))).unwrap_or_default();
    Manifest {
        schema: map.value("$schema", owned_text),
        plugins,
        broken_plugins,
        input: map
            .section("input", input)
            .zip(map.keys.get("input"))
            .map(|(input, node)| Spanned::of(node, input))
            .unwrap_or_default(),
        output: map.section("output", output).unwrap_or_default(),
        dead_letter: map.value("dead_letter", |node| node.text().map(Into::into)),
        on_error: map.choice("on_error"),
        limits,
        record_size,
        steps: map.keys.get("steps").map(|list| steps(list.items(), map.errors)).unwrap_or_default(),
    }
}

/// The manifest as a map with `steps`, which may be written as only that list, or its one step.
fn full_form(name: &str, text: &str) -> Result<Node, Diagnostic> {
    let empty = || Diagnostic::new(Code::Missing, format!("{name} is empty")).help(NO_STEPS_HELP);
    let root = yaml::parse(&Span::whole(name, text))?.ok_or_else(empty)?;
    match &root.content {
        Content::Scalar(..) => Err(root.unexpected("a manifest: a map with `steps`, a list of steps, or one step")),
        _ if is_only_steps(&root) => Ok(root.with(Content::Map(vec![(root.with_text("steps"), root.clone())]))),
        _ => Ok(root),
    }
}

pub fn is_only_steps(root: &Node) -> bool {
    matches!(root.content, Content::List(_)) || peek(root, &["type", "function"]).is_some()
}

/// Reads the values of one map. Each method gives nothing for a key that is absent, null or wrong.
struct MapReader<'a> {
    keys: Keys<'a>,
    errors: &'a mut Errors,
}

impl MapReader<'_> {
    /// The value as its schema would have it written: `-e` gives lists and maps as text.
    fn node(&mut self, name: &str) -> Option<Node> {
        let Entry { value, schema, .. } = self.keys.non_null(name)?;
        let value = self.errors.take(inline::read(value, schema))?;
        Some(self.errors.take(options::structured(&value, schema))?.into_owned())
    }

    fn value<T>(&mut self, name: &str, read: impl FnOnce(&Node) -> Result<T, Diagnostic>) -> Option<T> {
        let node = self.node(name)?;
        self.errors.take(read(&node))
    }

    fn list<T>(&mut self, name: &str, read: impl Fn(&Node) -> Result<T, Diagnostic>) -> Vec<T> {
        let list = self.node(name);
        list.iter().flat_map(Node::items).filter_map(|item| self.errors.take(read(item))).collect()
    }

    fn choice<T: DeserializeOwned>(&mut self, name: &str) -> Option<Spanned<T>> {
        let (schema, node) = (self.keys.entry(name)?.schema, self.node(name)?);
        let chosen = options::typed(&node, schema, name, self.errors)?.to_string();
        Some(Spanned::of(&node, serde_json::from_str(&chosen).expect("the schema lists the variants")))
    }

    fn section<T>(&mut self, name: &str, read: impl FnOnce(&mut MapReader) -> T) -> Option<T> {
        let (schema, node) = (self.keys.entry(name)?.schema, self.node(name)?);
        let keys = Keys::read(&node, &[schema], &format!("`{name}`"), self.errors);
        Some(read(&mut MapReader { keys, errors: self.errors }))
    }
}

fn plugins(map: &mut MapReader) -> (Vec<PluginDeclaration>, Vec<(String, Diagnostic)>) {
    let (mut sound, mut broken) = (Vec::new(), Vec::new());
    for entry in &map.keys.entries {
        match plugin(entry) {
            Ok(source) => sound.push(PluginDeclaration { name: entry.name.to_owned(), source }),
            Err(found) => {
                found.diagnostics().iter().for_each(|error| map.errors.add(error.clone()));
                broken.push((entry.name.to_owned(), found.diagnostics()[0].clone()));
            }
        }
    }
    (sound, broken)
}

fn plugin(entry: &Entry) -> Result<PluginSource, LoadError> {
    if let Some(path) = entry.value.as_text() {
        return Ok(PluginSource::File { path: path.into(), sha256: None });
    }
    let mut errors = Errors::default();
    let keys = Keys::read(entry.value, &[&entry.schema["anyOf"][1]], "a plugin", &mut errors);
    Ok(plugin_source(entry, &errors.finish(keys)?)?)
}

fn plugin_source(plugin: &Entry, keys: &Keys) -> Result<PluginSource, Diagnostic> {
    match (keys.get("path"), keys.get("oci")) {
        (Some(path), None) => {
            // An empty pin matches no file, where leaving it out would match any.
            let sha256 = keys.entry("sha256").map(|pin| spanned_text(pin.value)).transpose()?;
            Ok(PluginSource::File { path: path.text()?.into(), sha256 })
        }
        (None, Some(oci)) => {
            let reference = oci.text()?.parse().map_err(|cause: String| oci.error(Code::BadValue, cause))?;
            let pin = keys.get("sha256").ok_or_else(|| {
                let error = oci.error(Code::Unpinned, "a plugin from a registry needs a `sha256` pin");
                error.help(format!("`unspool plugin update {}` writes it", plugin.name))
            })?;
            let pinned = Pinned::new(reference, pin.text()?).ok_or_else(|| pin.unexpected("64 hex digits"))?;
            Ok(PluginSource::Registry(Spanned::of(oci, pinned)))
        }
        (Some(_), Some(oci)) => Err(oci.error(Code::Conflict, "a plugin has `path` or `oci`, and not both")),
        (None, None) => {
            let error = plugin.value.error(Code::Missing, "a plugin needs `path` or `oci`");
            Err(Diagnostic { missing_key: Some("path".to_owned()), ..error })
        }
    }
}

fn input(map: &mut MapReader) -> InputSettings {
    InputSettings {
        format: map.choice("format").map(|format| format.value),
        items: map.value("items", |node| node.parse(str::parse)),
        keep: map.list("keep", |node| node.parse(str::parse)),
        file_field: map.value("file_field", owned_text),
        // Here YAML's null is the choice of that name.
        non_finite: match map.keys.entry("non_finite").and_then(|entry| entry.value.keyword()) {
            Some("null") => Some(NonFinite::Null),
            _ => map.choice("non_finite").map(|reading| reading.value),
        },
        keep_arrays: map.value("keep_arrays", Node::boolean).unwrap_or_default(),
        raw_field: map.value("raw_field", owned_text),
        encoding: map.value("encoding", |node| node.parse(InputSettings::encoding_named)),
    }
}

fn output(map: &mut MapReader) -> OutputSettings {
    OutputSettings {
        format: map.choice("format").map(|format| format.value),
        columns: map.list("columns", owned_text),
        exact_cells: map.value("exact_cells", Node::boolean).unwrap_or_default(),
    }
}

fn limits(map: &mut MapReader) -> LimitSettings {
    LimitSettings {
        memory: map.value("memory", size),
        timeout: map.value("timeout", timeout),
        output: map.value("output", size),
    }
}

pub fn steps(nodes: &[Node], errors: &mut Errors) -> Vec<StepConfig> {
    let mut found = Vec::new();
    for node in nodes {
        match peek(node, &["type"]) {
            Some(kind) => found.extend(errors.take(spanned_text(kind)).map(|kind| step(node, kind, errors))),
            None if peek(node, &["function"]).is_some() => {
                let native = table_function::rewrite(node, errors).unwrap_or_default();
                found.extend(steps(&native, errors));
            }
            None if matches!(node.content, Content::Map(_)) => {
                errors.add(node.error(Code::Missing, "a step needs a `type`").help("`unspool plugin list` shows them"));
            }
            None => errors.add(node.unexpected("a step, such as `{type: unroll, field: items}`")),
        }
    }
    found
}

fn step(node: &Node, kind: Spanned<String>, errors: &mut Errors) -> StepConfig {
    let mut own_errors = Errors::default();
    let step = checked_step(node, kind.clone(), &mut own_errors);
    match own_errors.finish(()) {
        Ok(()) => step,
        // A disabled step is not checked. If its settings cannot be read, they are kept as they were written.
        Err(_) if step.disabled => {
            let is_read = |key: &Node| {
                key.as_text().is_some_and(|key| ["type", "id", "disabled"].iter().any(|name| same_name(key, name)))
            };
            let options = node.entries().unwrap_or_default().iter().filter(|(key, _)| !is_read(key)).cloned().collect();
            StepConfig { kind, id: step.id, disabled: true, options, span: step.span, ..StepConfig::default() }
        }
        Err(found) => {
            found.diagnostics().iter().for_each(|error| errors.add(error.clone()));
            step
        }
    }
}

fn checked_step(node: &Node, kind: Spanned<String>, errors: &mut Errors) -> StepConfig {
    let branches = if same_name(&kind.value, "if") { &["then", "else"][..] } else { &[] };
    let is_setting = |(key, _): &(Node, Node)| {
        let mut names = properties(&SCHEMA["settings"]).map(|(name, _)| name).chain(branches.iter().copied());
        key.as_text().is_some_and(|key| names.any(|name| same_name(key, name)))
    };
    let (settings, options) = node.entries().unwrap_or_default().iter().cloned().partition(is_setting);
    let settings = node.with(Content::Map(settings));
    let keys = Keys::read(&settings, &[&SCHEMA["settings"], &SCHEMA["branches"]], "a step", errors);
    let mut map = MapReader { keys, errors };
    let [then, otherwise] =
        ["then", "else"].map(|name| map.node(name).map(|list| steps(list.items(), map.errors)).unwrap_or_default());
    StepConfig {
        kind,
        id: map.value("id", spanned_text),
        comment: map.value("comment", owned_text),
        disabled: map.value("disabled", Node::boolean).unwrap_or_default(),
        filter: map.value("filter", expression),
        required_fields: map.list("required_fields", |node| node.parse(str::parse)),
        preconditions: map.list("preconditions", expression),
        on_error: map.choice("on_error"),
        limits: map.section("limits", limits).unwrap_or_default(),
        options,
        then,
        otherwise,
        span: node.span.clone(),
    }
}

fn owned_text(node: &Node) -> Result<String, Diagnostic> {
    node.text().map(str::to_owned)
}

pub fn spanned_text(node: &Node) -> Result<Spanned<String>, Diagnostic> {
    Ok(Spanned::of(node, owned_text(node)?))
}

pub fn expression(node: &Node) -> Result<Spanned<String>, Diagnostic> {
    Ok(Spanned::of(node, node.expression()?.to_owned()))
}

fn size(node: &Node) -> Result<ByteSize, Diagnostic> {
    let parsed = node.text()?.parse().ok().filter(|size: &ByteSize| size.as_u64() > 0);
    parsed.ok_or_else(|| node.unexpected("a size such as 64MiB"))
}

fn record_size(node: &Node) -> Result<ByteSize, Diagnostic> {
    Some(size(node)?)
        .filter(|&size| size <= MAX_RECORD_SIZE)
        .ok_or_else(|| node.unexpected(&format!("at most {MAX_RECORD_SIZE}")))
}

fn timeout(node: &Node) -> Result<Duration, Diagnostic> {
    let parsed = humantime::parse_duration(node.text()?).ok().filter(|time| !time.is_zero() && *time <= MAX_TIMEOUT);
    parsed.ok_or_else(|| node.unexpected("a time such as 500ms or 10s, of at most a year"))
}
