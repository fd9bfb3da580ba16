//! A part on its way into a collection.

use std::ops::Range;

use super::collection::{Collection, Part, is_flow, range_of};
use super::lines::{self, column, line_end, line_start, shifted};
use super::spelling::{self, Context};
use crate::manifest::node::{Content, Node};

/// In both styles.
pub struct Fragment {
    /// Whole lines that start at column 0, with their comments.
    block: String,
    pub flow: String,
    /// The comments that `flow` lacks: whole lines to go before it, and what is to end its line.
    pub above: Vec<String>,
    pub beside: String,
}

impl Fragment {
    /// An item as it is written, with the comments above it if `is_moving`.
    pub fn of_item(list: &Collection, index: usize, is_moving: bool) -> Self {
        let (text, Part { range, value, .. }) = (list.text, &list.parts[index]);
        let has_own_lines = list.context == Context::Block || lines::has_own_lines(text, range);
        let start = if is_moving && has_own_lines { lines::comments_above(text, range.start) } else { range.start };
        if list.context == Context::Block {
            let (whole, mut scalars) = (start..lines::lines_end(text, range), Vec::new());
            add_scalars(value, &mut scalars);
            return Self {
                block: shifted(text[whole.clone()].trim_ascii_start(), column(text, range.start), 0),
                flow: spelling::inline(value, Context::Flow),
                above: lines::comments(text, whole, &scalars),
                beside: String::new(),
            };
        }
        let (flow, above) = (text[range.clone()].to_owned(), lines::comments(text, start..range.start, &[]));
        let rest = text[range.end..line_end(text, range.end)].trim_ascii_end();
        let beside = if has_own_lines { rest.strip_prefix(',').unwrap_or(rest) } else { "" }.to_owned();
        let item = shifted(&flow, lines::indent_of(&text[line_start(text, range.start)..]), 2);
        let block =
            String::from_iter(above.iter().map(|comment| format!("{comment}\n"))) + &format!("- {item}{beside}\n");
        Self { block, flow, above, beside }
    }

    /// A new entry, or a new item in the style of the others.
    pub fn new(collection: &Collection, key: Option<&Node>, value: &Node) -> Self {
        let spell = |context| match key {
            Some(key) => spelling::entry(key, value, context),
            None => spelling::inline(value, context),
        };
        let are_flow = !collection.parts.is_empty() && collection.parts.iter().all(|part| is_flow(part.value));
        let block = match &value.content {
            _ if key.is_some() => spell(Context::Block),
            Content::Map(entries) if !entries.is_empty() && !are_flow => {
                let entries = entries.iter().map(|(key, value)| spelling::entry(key, value, Context::Block));
                format!("- {}", Vec::from_iter(entries).join("\n  "))
            }
            _ => format!("- {}", spell(Context::Block)),
        };
        let flow = spell(if collection.context == Context::Json { Context::Json } else { Context::Flow });
        Self { block: block + "\n", flow, above: Vec::new(), beside: String::new() }
    }

    pub fn in_block(&self, indent: usize) -> String {
        " ".repeat(indent) + &shifted(&self.block, 0, indent)
    }
}

fn add_scalars(node: &Node, scalars: &mut Vec<Range<usize>>) {
    match &node.content {
        Content::Scalar(..) | Content::Env { .. } => scalars.push(range_of(node)),
        Content::List(items) => items.iter().for_each(|item| add_scalars(item, scalars)),
        Content::Map(entries) => {
            entries.iter().flat_map(|(key, value)| [key, value]).for_each(|node| add_scalars(node, scalars));
        }
    }
}
