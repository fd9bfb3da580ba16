//! What is wrong with a manifest, as data: for the terminal, `check --json` and editors alike.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::{Serialize, Serializer};

use crate::secrets::Secrets;

/// A file that is no manifest at all can have an error on every line.
const MAX_DIAGNOSTICS: usize = 100;

/// One error in a manifest, a step or a plugin. It displays with the line at fault.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Its kind.
    pub code: Code,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// Where it is, if it is in text.
    pub span: Option<Span>,
    /// The key that the map at `span` lacks, or for an option the step whose type is there.
    #[serde(skip)]
    pub missing_key: Option<String>,
}

/// The kind of a [`Diagnostic`]. Unlike messages, these stay the same from release to release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Code {
    /// A file or folder cannot be read, or the system refused something.
    Io,
    /// The text is not YAML, or not a step.
    Syntax,
    /// The manifest, or what a registry sends, is past a limit on its size.
    TooLarge,
    /// A setting or option has a name that is not known.
    UnknownName,
    /// A setting or option is given twice.
    DuplicateName,
    /// Something that is required is not given.
    Missing,
    /// A value is not of the kind that is needed.
    BadValue,
    /// An expression does not compile.
    BadExpression,
    /// Settings that are each valid do not go together.
    Conflict,
    /// A step's type names nothing.
    UnknownType,
    /// A step's type names two things.
    AmbiguousType,
    /// A step's id is taken.
    DuplicateId,
    /// A plugin's file does not load.
    BadPlugin,
    /// A plugin's file is not the one that is pinned.
    PinMismatch,
    /// A plugin did not take its options.
    RefusedOptions,
    /// A plugin in a registry is named without a pin.
    Unpinned,
    /// A registry cannot be reached, or does not have the plugin. That may pass.
    Unavailable,
}

/// A manifest's text, that of one `-e`, or one value that a program gave.
#[derive(PartialEq)]
pub struct SourceText {
    pub name: String,
    pub text: String,
    /// Whether `name` is the key of such a value.
    is_value: bool,
}

/// A part of a manifest's text.
#[derive(Clone, PartialEq)]
pub struct Span {
    pub(crate) source: Arc<SourceText>,
    pub(crate) range: Range<usize>,
}

/// A place in a text. Both count from 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Span {
    pub(crate) fn whole(name: &str, text: &str) -> Self {
        Self {
            source: Arc::new(SourceText { name: name.to_owned(), text: text.to_owned(), is_value: false }),
            range: 0..text.len(),
        }
    }

    pub(crate) fn of_value(key: &str, text: &str) -> Self {
        Self {
            source: Arc::new(SourceText { name: key.to_owned(), text: text.to_owned(), is_value: true }),
            range: 0..text.len(),
        }
    }

    /// Another part of the same text.
    pub(crate) fn with_range(&self, range: Range<usize>) -> Self {
        Self { source: self.source.clone(), range }
    }

    /// The manifest's path; `manifest` for one given as text; `-e` for a step on the command line; or the key of a value
    /// in [`Manifest::from_json`](crate::manifest::Manifest::from_json).
    pub fn file(&self) -> &str {
        &self.source.name
    }

    /// The text that it covers.
    pub fn text(&self) -> &str {
        &self.source.text[self.range.clone()]
    }

    /// Its offsets in bytes.
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    /// Where its first character is.
    pub fn start(&self) -> Position {
        self.position(self.range.start)
    }

    /// The place just past its last character.
    pub fn end(&self) -> Position {
        self.position(self.range.end)
    }

    fn position(&self, offset: usize) -> Position {
        let before = &self.source.text[..offset];
        let last_line = before.rsplit('\n').next().unwrap_or_default();
        Position { line: before.matches('\n').count() + 1, column: last_line.chars().count() + 1 }
    }
}

impl Serialize for Span {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (Position { line, column }, end) = (self.start(), self.end());
        serde_json::json!({ "file": self.file(), "line": line, "column": column, "end_line": end.line, "end_column": end.column })
            .serialize(serializer)
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file(), self.start().line, self.start().column)
    }
}

impl Diagnostic {
    pub(crate) fn new(code: Code, message: impl ToString) -> Self {
        Self { code, message: message.to_string(), help: None, span: None, missing_key: None }
    }

    pub(crate) fn at<'a>(self, span: impl Into<Option<&'a Span>>) -> Self {
        Self { span: span.into().cloned(), ..self }
    }

    pub(crate) fn help(self, help: impl ToString) -> Self {
        Self { help: Some(help.to_string()), ..self }
    }

    /// The same as its `Display`, on one line and without the excerpt: for a log.
    pub fn summary(&self) -> String {
        let place = self.span.as_ref().map(|span| match span.source.is_value {
            true => format!("`{}`: ", span.file()),
            false => format!("{}:{}: ", span.file(), span.start().line),
        });
        let help = self.help.as_ref().map(|help| format!("; {help}"));
        format!("{}{}{}", place.unwrap_or_default(), self.message, help.unwrap_or_default())
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let excerpt = self.span.as_ref().map(|Span { source, range }| {
            Snippet::source(&source.text).path(&source.name).annotation(AnnotationKind::Primary.span(range.clone()))
        });
        let report = Group::with_title(Level::ERROR.no_name().primary_title(&self.message))
            .elements(excerpt)
            .elements(self.help.as_ref().map(|help| Level::HELP.message(help)));
        f.write_str(&Renderer::plain().render(&[report]))
    }
}

/// Gathers errors, so that the work can go on and find the rest.
#[derive(Default)]
pub struct Errors {
    found: Vec<Diagnostic>,
    count: usize,
}

impl Errors {
    pub fn add(&mut self, error: Diagnostic) {
        self.count += 1;
        // A YAML alias or a table function can use one piece of text twice.
        if self.found.len() < MAX_DIAGNOSTICS && !self.found.contains(&error) {
            self.found.push(error);
        }
    }

    /// How many have been added, repeats included.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The value, or `None` with the error added.
    pub fn take<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.add(error)).ok()
    }

    /// The result of `work`, unless it added an error.
    pub fn if_clean<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let before = self.count;
        Some(work(self)).filter(|_| self.count == before)
    }

    /// Keeps `secrets` out of the errors that `work` adds.
    pub fn hiding<T>(&mut self, secrets: &Secrets, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.found.len();
        let result = work(self);
        for error in &mut self.found[before..] {
            for text in [&mut error.message].into_iter().chain(&mut error.help) {
                *text = secrets.hide(text).into_owned();
            }
        }
        result
    }

    /// `value` if there was no error, and otherwise all of them, in the order of the text.
    pub fn finish<T>(mut self, value: T) -> Result<T, LoadError> {
        let spans = self.found.iter().filter_map(|error| error.span.as_ref());
        let sources: Vec<_> = spans.map(|span| Arc::as_ptr(&span.source)).collect();
        self.found.sort_by_key(|error| {
            let span = error.span.as_ref()?;
            Some((sources.iter().position(|&source| source == Arc::as_ptr(&span.source)), span.range.start))
        });
        if self.found.is_empty() { Ok(value) } else { Err(LoadError(self.found)) }
    }
}

/// Why a pipeline did not load: every error that was found. It displays each with its line and a remedy.
#[derive(Clone)]
pub struct LoadError(Vec<Diagnostic>);

impl LoadError {
    /// The errors: at least one, and at most 100.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }

    /// The same as its `Display`, on one line and without the excerpts: for a log.
    pub fn summary(&self) -> String {
        self.0.iter().map(Diagnostic::summary).collect::<Vec<_>>().join(" | ")
    }
}

impl From<Diagnostic> for LoadError {
    fn from(error: Diagnostic) -> Self {
        Self(vec![error])
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n\n"))
    }
}

impl fmt::Debug for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.summary())
    }
}

impl std::error::Error for LoadError {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_lines_and_characters_from_one() {
        let span = Span::whole("p.yaml", "a: é\nbé: [c,\n d]").with_range(11..18);
        assert_eq!(span.text(), "[c,\n d]");
        assert_eq!((span.start(), span.end()), (Position { line: 2, column: 5 }, Position { line: 3, column: 4 }));
    }

    #[test]
    fn errors_come_once_each_in_the_order_of_the_text() {
        let (text, mut errors) = (Span::whole("p.yaml", &"x".repeat(200)), Errors::default());
        for at in [5, 2, 5].into_iter().chain(10..200) {
            errors.add(Diagnostic::new(Code::Syntax, at).at(&text.with_range(at..at)));
        }
        let found = errors.finish(()).unwrap_err().0;
        assert_eq!(found[..3].iter().map(|error| &error.message).collect::<Vec<_>>(), ["2", "5", "10"]);
        assert_eq!(found.len(), MAX_DIAGNOSTICS);
    }
}
