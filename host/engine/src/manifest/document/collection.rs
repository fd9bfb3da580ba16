//! Where the parts of a list or map lie in the text.

use std::ops::Range;

use super::lines::next_token;
use super::spelling::Context;
use crate::manifest::node::{Content, Node};

/// Text to put in the place of some bytes.
pub type Splice = (Range<usize>, String);

pub struct Collection<'a> {
    pub text: &'a str,
    pub node: &'a Node,
    pub context: Context,
    /// Its items, or the entries that are written in it and not merged in.
    pub parts: Vec<Part<'a>>,
}

pub struct Part<'a> {
    /// From its dash or key to the end of its value.
    pub range: Range<usize>,
    /// Just past its dash or colon.
    pub lead_end: usize,
    pub value: &'a Node,
}

/// Without the line breaks that end a block scalar.
pub fn range_of(node: &Node) -> Range<usize> {
    node.span().map_or(0..0, |span| span.range.start..span.range.start + span.text().trim_ascii_end().len())
}

pub fn is_flow(node: &Node) -> bool {
    node.span().is_some_and(|span| span.text().starts_with(['[', '{']))
}

pub fn is_alias(node: &Node) -> bool {
    node.span().is_some_and(|span| span.text().starts_with('*'))
}

impl<'a> Collection<'a> {
    /// `None` for a scalar or an alias.
    pub fn of(text: &'a str, node: &'a Node, is_json: bool) -> Option<Self> {
        let whole = Some(range_of(node)).filter(|_| !is_alias(node))?;
        let context = match is_flow(node) {
            true if is_json => Context::Json,
            true => Context::Flow,
            false => Context::Block,
        };
        let mut parts = Vec::<Part>::new();
        let part = |start, lead_end: usize, value: &'a Node| {
            let end = Some(range_of(value)).filter(|range| !range.is_empty()).map_or(lead_end, |range| range.end);
            Part { range: start..end.max(lead_end), lead_end, value }
        };
        match &node.content {
            Content::Scalar(..) | Content::Env { .. } => return None,
            Content::Map(entries) => {
                for (key, value) in entries.iter().filter(|(key, _)| whole.contains(&range_of(key).start)) {
                    let colon = next_token(text, range_of(key).end);
                    parts.push(part(range_of(key).start, colon + usize::from(text[colon..].starts_with(':')), value));
                }
            }
            Content::List(items) => {
                for item in items {
                    let separator = match parts.last() {
                        Some(last) => next_token(text, last.range.end),
                        None if context == Context::Block => text[..=whole.start].rfind('-')?,
                        None => whole.start,
                    };
                    let start = if context == Context::Block { separator } else { next_token(text, separator + 1) };
                    parts.push(part(start, start + usize::from(context == Context::Block), item));
                }
            }
        }
        Some(Self { text, node, context, parts })
    }
}
