//! YAML as a tree in which every part has its span, and scalars are still text.

use std::fmt;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use crate::diagnostic::{Code, Diagnostic, Span};

/// A value as it was written. What a scalar means is decided by the type of the option that it is given to, so
/// `field: 2024` is a string. One can be made from a string or from JSON, and it displays as YAML in flow style.
#[derive(Clone)]
pub struct Node {
    pub(crate) span: Option<Span>,
    pub(crate) content: Content,
}

#[derive(Clone)]
pub enum Content {
    Scalar(String, Style),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
    /// `!env NAME`. Loading looks the value up, and it is never displayed.
    Env {
        name: String,
        value: Option<Box<Node>>,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Plain,
    /// It can only be a string.
    Quoted,
    /// From `-e`: it can be a list or a map too, if the option takes one.
    Inline,
    /// Once it is typed: a string that names a file for the plugin to read.
    File,
}

impl Node {
    /// Where it was written.
    pub fn span(&self) -> Option<&Span> {
        self.span.as_ref()
    }

    pub(crate) fn scalar(span: Span, style: Style) -> Self {
        Self { content: Content::Scalar(span.text().to_owned(), style), span: Some(span) }
    }

    /// Another node with this one's span.
    pub(crate) fn with(&self, content: Content) -> Self {
        Self { span: self.span.clone(), content }
    }

    pub(crate) fn with_text(&self, text: &str) -> Self {
        self.with(Content::Scalar(text.to_owned(), Style::Quoted))
    }

    pub(crate) fn error(&self, code: Code, message: impl ToString) -> Diagnostic {
        Diagnostic::new(code, message).at(&self.span)
    }

    /// `true`, `false` or `null`, if it is one of YAML's spellings of that.
    pub(crate) fn keyword(&self) -> Option<&'static str> {
        match &self.content {
            Content::Scalar(text, Style::Plain | Style::Inline) => keyword(text),
            _ => None,
        }
    }

    pub(crate) fn is_inline(&self) -> bool {
        matches!(self.content, Content::Scalar(_, Style::Inline))
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(&self.content, Content::Scalar(text, Style::Plain) if text.is_empty() || keyword(text) == Some("null"))
    }

    /// Its text, if it is a scalar.
    pub fn as_text(&self) -> Option<&str> {
        match &self.content {
            Content::Scalar(text, _) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn text(&self) -> Result<&str, Diagnostic> {
        self.as_text().ok_or_else(|| self.unexpected("a string"))
    }

    /// Reads the text with `parse`, whose error is the message.
    pub(crate) fn parse<T, E: ToString>(&self, parse: impl FnOnce(&str) -> Result<T, E>) -> Result<T, Diagnostic> {
        parse(self.text()?).map_err(|error| self.error(Code::BadValue, error))
    }

    pub(crate) fn boolean(&self) -> Result<bool, Diagnostic> {
        self.keyword().and_then(|word| word.parse().ok()).ok_or_else(|| self.unexpected("true or false"))
    }

    /// The text of an expression, in which YAML's other spellings of `true`, `false` and `null` are allowed.
    pub(crate) fn expression(&self) -> Result<&str, Diagnostic> {
        let help = "put an expression that starts with a bracket in quotes";
        self.keyword().or(self.as_text()).ok_or_else(|| self.unexpected("an expression").help(help))
    }

    /// The items of a list. Anything else is a list of one.
    pub(crate) fn items(&self) -> &[Self] {
        match &self.content {
            Content::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub(crate) fn entries(&self) -> Result<&[(Self, Self)], Diagnostic> {
        match &self.content {
            Content::Map(entries) => Ok(entries),
            _ => Err(self.unexpected("a map")),
        }
    }

    /// The items of a list, or the values of a map.
    fn children_mut(&mut self) -> Vec<&mut Self> {
        match &mut self.content {
            Content::List(items) => items.iter_mut().collect(),
            Content::Map(entries) => entries.iter_mut().map(|(_, value)| value).collect(),
            Content::Scalar(..) | Content::Env { .. } => Vec::new(),
        }
    }

    /// Calls `visit` on it, and then on all the values that it has come to hold.
    pub(crate) fn visit_mut(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        self.children_mut().into_iter().for_each(|child| child.visit_mut(visit));
    }

    /// Replaces its path, if it is typed as a file, and says whether it is.
    pub(crate) fn map_file(&mut self, map: &impl Fn(&Path) -> PathBuf) -> bool {
        let Content::Scalar(path, Style::File) = &mut self.content else { return false };
        *path = map(path.as_ref()).to_string_lossy().into_owned();
        true
    }

    pub(crate) fn unexpected(&self, expected: &str) -> Diagnostic {
        let found = match &self.content {
            Content::Scalar(text, Style::Quoted) => format!("the string \"{text}\""),
            Content::Scalar(text, _) if text.is_empty() => "nothing".to_owned(),
            Content::Scalar(text, _) => format!("`{text}`"),
            Content::List(_) => "a list".to_owned(),
            Content::Map(_) => "a map".to_owned(),
            Content::Env { name, .. } => format!("`!env {name}`, which only an option of a step can take"),
        };
        self.error(Code::BadValue, format!("expected {expected}, found {found}"))
    }
}

impl From<&str> for Node {
    fn from(text: &str) -> Self {
        Self { span: None, content: Content::Scalar(text.to_owned(), Style::Quoted) }
    }
}

impl From<Json> for Node {
    fn from(json: Json) -> Self {
        let content = match json {
            Json::String(text) => Content::Scalar(text, Style::Quoted),
            Json::Array(items) => Content::List(items.into_iter().map(Self::from).collect()),
            Json::Object(members) => {
                Content::Map(members.into_iter().map(|(key, value)| (key.as_str().into(), value.into())).collect())
            }
            literal => Content::Scalar(literal.to_string(), Style::Plain),
        };
        Self { span: None, content }
    }
}

/// Once it is typed by a schema, this is JSON too.
impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.content {
            Content::Scalar(text, Style::Plain) if text.is_empty() => f.write_str("null"),
            Content::Scalar(text, Style::Plain | Style::Inline) if keyword(text).is_some() || is_number(text) => {
                f.write_str(text)
            }
            Content::Scalar(text, _) => f.write_str(&double_quoted(text)),
            Content::Env { name, .. } => write!(f, "!env {name}"),
            Content::List(items) => write!(f, "[{}]", Vec::from_iter(items.iter().map(Self::to_string)).join(",")),
            Content::Map(entries) => {
                let entry = |(key, value): &(Self, Self)| {
                    format!("{}:{value}", key.as_text().map_or_else(|| key.clone(), Self::from))
                };
                write!(f, "{{{}}}", Vec::from_iter(entries.iter().map(entry)).join(","))
            }
        }
    }
}

impl fmt::Debug for Node {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{self}")
    }
}

/// As JSON, and with escapes for the characters that only YAML forbids.
pub fn double_quoted(text: &str) -> String {
    let escaped =
        |character: char| match character.is_control() || matches!(character, '\u{feff}' | '\u{fffe}' | '\u{ffff}') {
            true => format!("\\u{:04x}", u32::from(character)),
            false => character.to_string(),
        };
    Json::from(text).to_string().chars().map(escaped).collect()
}

/// Whether it is a number as JSON spells one.
pub fn is_number(text: &str) -> bool {
    text.starts_with(|first: char| first == '-' || first.is_ascii_digit())
        && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

/// What `text` means without quotes, by YAML 1.2's core schema, if that is a boolean or null.
pub fn keyword(text: &str) -> Option<&'static str> {
    match text {
        "true" | "True" | "TRUE" => Some("true"),
        "false" | "False" | "FALSE" => Some("false"),
        "null" | "Null" | "NULL" | "~" => Some("null"),
        _ => None,
    }
}
