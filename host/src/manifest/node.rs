//! A manifest as written: a tree in which every part knows its place, and scalars are still text.
//! What a scalar means is decided by the type of the option that it is given to.

use std::ops::Range;
use std::sync::Arc;

use super::LoadError;

pub struct Source {
    pub name: String,
    pub text: String,
}

#[derive(Clone)]
pub struct Place {
    pub source: Arc<Source>,
    pub range: Range<usize>,
}

#[derive(Clone)]
pub struct Node {
    pub place: Place,
    pub shape: Shape,
}

#[derive(Clone)]
pub enum Shape {
    Scalar(String, Style),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Plain,
    /// It can only be a string.
    Quoted,
    /// From `-e`: it can be a list or a map too, if the option takes one.
    Inline,
}

impl Node {
    /// Another node at this one's place.
    pub fn with(&self, shape: Shape) -> Self {
        Self { place: self.place.clone(), shape }
    }

    pub fn with_text(&self, text: &str) -> Self {
        self.with(Shape::Scalar(text.to_owned(), Style::Quoted))
    }

    pub fn error(&self, message: impl ToString) -> LoadError {
        LoadError::at(&self.place, message)
    }

    /// `true`, `false` or `null`, if it is one of YAML's spellings of that.
    pub fn keyword(&self) -> Option<&'static str> {
        match &self.shape {
            Shape::Scalar(text, Style::Plain | Style::Inline) => keyword(text),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(&self.shape, Shape::Scalar(text, Style::Plain) if text.is_empty() || keyword(text) == Some("null"))
    }

    pub fn as_text(&self) -> Option<&str> {
        match &self.shape {
            Shape::Scalar(text, _) => Some(text),
            _ => None,
        }
    }

    pub fn text(&self) -> Result<&str, LoadError> {
        self.as_text().ok_or_else(|| self.unexpected("a string"))
    }

    /// Reads the text with `parse`, whose error is the message.
    pub fn parse<T, E: ToString>(&self, parse: impl FnOnce(&str) -> Result<T, E>) -> Result<T, LoadError> {
        parse(self.text()?).map_err(|error| self.error(error))
    }

    pub fn boolean(&self) -> Result<bool, LoadError> {
        self.keyword().and_then(|word| word.parse().ok()).ok_or_else(|| self.unexpected("true or false"))
    }

    /// The items of a list. Anything else is a list of one.
    pub fn items(&self) -> &[Self] {
        match &self.shape {
            Shape::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn entries(&self) -> Result<&[(Self, Self)], LoadError> {
        match &self.shape {
            Shape::Map(entries) => Ok(entries),
            _ => Err(self.unexpected("a map")),
        }
    }

    pub fn unexpected(&self, expected: &str) -> LoadError {
        let found = match &self.shape {
            Shape::Scalar(text, Style::Quoted) => format!("the string \"{text}\""),
            Shape::Scalar(text, _) if text.is_empty() => "nothing".to_owned(),
            Shape::Scalar(text, _) => format!("`{text}`"),
            Shape::List(_) => "a list".to_owned(),
            Shape::Map(_) => "a map".to_owned(),
        };
        self.error(format!("expected {expected}, found {found}"))
    }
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
