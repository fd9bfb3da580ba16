//! How a new value is written: as plainly as will read back the same.

use crate::diagnostic::Span;
use crate::manifest::node::{Content, Node, Style, double_quoted, is_number, keyword};
use crate::manifest::yaml;

/// Where a value stands.
#[derive(Clone, Copy, PartialEq)]
pub enum Context {
    Block,
    /// Inside brackets.
    Flow,
    /// In a manifest that is JSON, and must stay so.
    Json,
}

/// On one line.
pub fn inline(node: &Node, context: Context) -> String {
    let inner = if context == Context::Json { context } else { Context::Flow };
    match &node.content {
        Content::Scalar(..) if let Some(literal) = literal(node) => literal.to_owned(),
        Content::Scalar(text, _) => string(text, context),
        Content::Env { .. } => node.to_string(),
        Content::List(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(|item| inline(item, inner))).join(", "))
        }
        Content::Map(entries) if entries.is_empty() => "{}".to_owned(),
        Content::Map(entries) => {
            format!("{{ {} }}", Vec::from_iter(entries.iter().map(|(key, value)| entry(key, value, inner))).join(", "))
        }
    }
}

pub fn entry(key: &Node, value: &Node, context: Context) -> String {
    let key = key.as_text().map_or_else(|| inline(key, context), |key| string(key, context));
    format!("{key}: {}", inline(value, context))
}

/// Whether two values mean the same to a manifest, but for the order of keys.
pub fn is_same(a: &Node, b: &Node) -> bool {
    match (&a.content, &b.content) {
        (Content::Scalar(one, _), Content::Scalar(other, _)) => {
            literal(a) == literal(b) && (one == other || literal(a).is_some())
        }
        (Content::Env { name: one, .. }, Content::Env { name: other, .. }) => one == other,
        (Content::List(a), Content::List(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b)),
        (Content::Map(a), Content::Map(b)) => {
            let is_in_b = |(key, value): &(Node, Node)| {
                b.iter().any(|other| key.as_text() == other.0.as_text() && is_same(value, &other.1))
            };
            a.len() == b.len() && a.iter().all(is_in_b)
        }
        _ => false,
    }
}

/// The number, boolean or null that a scalar may mean.
fn literal(node: &Node) -> Option<&str> {
    match &node.content {
        _ if node.is_null() => Some("null"),
        Content::Scalar(text, Style::Plain) => keyword(text).or(is_number(text).then_some(text.trim_ascii_end())),
        _ => None,
    }
}

fn string(text: &str, context: Context) -> String {
    let needs_no_quotes = || {
        let trial =
            if context == Context::Block { format!("- {text}: {text}") } else { format!("[{{{text}: {text}}}]") };
        let expected = Node::from(serde_json::json!([{ text: text }]));
        matches!(yaml::parse(&Span::whole("", &trial)), Ok(Some(read)) if is_same(&read, &expected))
    };
    match context {
        Context::Block | Context::Flow if !text.contains(char::is_control) => match () {
            () if needs_no_quotes() => text.to_owned(),
            () if text.contains(['"', '\\']) => format!("'{}'", text.replace('\'', "''")),
            () => double_quoted(text),
        },
        _ => double_quoted(text),
    }
}
