//! The types of a manifest.

use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use unspool_sdk::Path;

use super::node::Node;
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::failure::OnError;
use crate::input::InputSettings;
use crate::limits::Limits;
use crate::output::OutputSettings;
use crate::registry::Pinned;

/// A value, and where it was written if it came from text.
#[derive(Clone, Debug, Default)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Spanned<T> {
    pub value: T,
    pub span: Option<Span>,
}

impl<T> From<T> for Spanned<T> {
    fn from(value: T) -> Self {
        Self { value, span: None }
    }
}

impl<T> Spanned<T> {
    pub(crate) fn of(node: &Node, value: T) -> Self {
        Self { value, span: node.span.clone() }
    }

    pub(crate) fn error(&self, code: Code, message: impl ToString) -> Diagnostic {
        Diagnostic::new(code, message).at(&self.span)
    }
}

/// A pipeline's description. Its fields are the manifest's keys.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the manual describes the keys")]
pub struct Manifest {
    /// `$schema`, which is for editors.
    pub schema: Option<String>,
    pub plugins: Vec<PluginDeclaration>,
    /// The other entries of `plugins`, each with its first error, so that their steps are not blamed as well.
    pub(crate) broken_plugins: Vec<(String, Diagnostic)>,
    pub input: Spanned<InputSettings>,
    pub output: OutputSettings,
    pub dead_letter: Option<PathBuf>,
    pub on_error: Option<Spanned<OnError>>,
    pub limits: LimitSettings,
    /// `limits.record_size`, which only the pipeline has.
    pub record_size: Option<ByteSize>,
    pub steps: Vec<StepConfig>,
}

/// One entry of `plugins`.
#[derive(Clone, Debug)]
pub struct PluginDeclaration {
    /// What steps write as their `type`.
    pub name: String,
    /// Where its code is.
    pub source: PluginSource,
}

/// What an entry of `plugins` stands for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum PluginSource {
    /// `path`.
    File {
        /// Relative to the manifest.
        path: PathBuf,
        /// The hash that the file must have.
        sha256: Option<Spanned<String>>,
    },
    /// `oci`.
    Registry(Spanned<Pinned>),
}

/// The `limits` of a pipeline or a step. What is not set is inherited.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the manual describes the keys")]
pub struct LimitSettings {
    pub memory: Option<ByteSize>,
    pub timeout: Option<Duration>,
    pub output: Option<ByteSize>,
}

impl LimitSettings {
    pub(crate) fn or(self, inherited: Limits) -> Limits {
        Limits {
            memory: self.memory.unwrap_or(inherited.memory),
            timeout: self.timeout.unwrap_or(inherited.timeout),
            output: self.output.unwrap_or(inherited.output),
        }
    }
}

/// One step: the settings that every step takes, and its own options.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the manual describes the keys")]
pub struct StepConfig {
    /// `type`.
    pub kind: Spanned<String>,
    pub id: Option<Spanned<String>>,
    pub comment: Option<String>,
    pub disabled: bool,
    pub filter: Option<Spanned<String>>,
    pub required_fields: Vec<Path>,
    pub preconditions: Vec<Spanned<String>>,
    pub on_error: Option<Spanned<OnError>>,
    pub limits: LimitSettings,
    /// All other keys and their values, as written: only the type's schema can say what they mean. That includes `name`
    /// and `description`, which stand for `id` and `comment` unless the type has such options.
    pub options: Vec<(Node, Node)>,
    /// The `then` of an `if`.
    pub then: Vec<StepConfig>,
    /// The `else` of an `if`.
    pub otherwise: Vec<StepConfig>,
    /// The whole step.
    pub span: Option<Span>,
}

impl StepConfig {
    /// A step of this type, with nothing set.
    pub fn new(kind: &str) -> Self {
        Self { kind: kind.to_owned().into(), ..Self::default() }
    }

    /// Sets an option, in place of any value that it has under this spelling.
    #[must_use]
    pub fn option(mut self, name: &str, value: impl Into<Node>) -> Self {
        match self.options.iter_mut().find(|(key, _)| key.as_text() == Some(name)) {
            Some((_, known)) => *known = value.into(),
            None => self.options.push((name.into(), value.into())),
        }
        self
    }
}

/// Whether a step's `type`, if it is no known name, is taken for a plugin's file.
pub fn is_path(written: &str) -> bool {
    written.contains('/') || [".wasm", ".so", ".dylib"].iter().any(|end| written.ends_with(end))
}
