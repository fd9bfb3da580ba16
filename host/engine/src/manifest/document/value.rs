//! A [`Node`] as JSON, in which a number is still its text.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::diagnostic::Span;
use crate::manifest::node::{Content, Node, Style};
use crate::manifest::yaml;

/// A value in a manifest.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(untagged)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Value {
    /// Unless it `is_text`, it may also mean a number, a boolean or null.
    Scalar {
        text: String,
        is_text: bool,
    },
    List {
        items: Vec<Value>,
    },
    Map {
        entries: Vec<(String, Value)>,
    },
    /// What a user typed: YAML or, failing that, text.
    Typed {
        yaml: String,
    },
}

impl From<&Node> for Value {
    fn from(node: &Node) -> Self {
        match &node.content {
            Content::Scalar(text, style) => Self::Scalar { text: text.clone(), is_text: *style == Style::Quoted },
            Content::List(items) => Self::List { items: items.iter().map(Self::from).collect() },
            Content::Map(entries) => Self::of_entries(entries),
            Content::Env { .. } => Self::Typed { yaml: node.to_string() },
        }
    }
}

impl From<Json> for Value {
    fn from(json: Json) -> Self {
        Self::from(&Node::from(json))
    }
}

impl Value {
    pub(super) fn of_entries<'a>(entries: impl IntoIterator<Item = &'a (Node, Node)>) -> Self {
        let entry =
            |(key, value): &(Node, Node)| (key.as_text().map_or_else(|| key.to_string(), Into::into), value.into());
        Self::Map { entries: entries.into_iter().map(entry).collect() }
    }

    pub(super) fn node(&self) -> Node {
        let content = match self {
            Self::Scalar { text, is_text } => {
                Content::Scalar(text.clone(), if *is_text { Style::Quoted } else { Style::Plain })
            }
            Self::List { items } => Content::List(items.iter().map(Self::node).collect()),
            Self::Map { entries } => {
                Content::Map(entries.iter().map(|(key, value)| (key.as_str().into(), value.node())).collect())
            }
            Self::Typed { yaml } => match yaml::parse(&Span::whole("", yaml)) {
                Ok(Some(node)) if node.span().is_some_and(|span| span.text() == yaml.trim_ascii()) => node.content,
                Ok(None) if !yaml.contains('#') => Content::Scalar("null".to_owned(), Style::Plain),
                _ => Content::Scalar(yaml.clone(), Style::Quoted),
            },
        };
        Node { span: None, content }
    }
}
