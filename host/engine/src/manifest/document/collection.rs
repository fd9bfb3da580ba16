//! Where the parts of a list or map lie in the text, and the splices that add, replace and remove one.

use std::ops::Range;

use super::lines::{self, column, line_end, line_start, next_token, shifted, starts_line};
use super::spelling::{self, Context};
use crate::manifest::node::{Content, Node};

/// Text to put in the place of some bytes.
pub type Splice = (Range<usize>, String);

pub struct Collection<'a> {
    text: &'a str,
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

/// A part, in both styles, on its way into a collection.
pub struct Fragment {
    /// Whole lines that start at column 0, with their comments.
    block: String,
    flow: String,
    /// Those that `flow` lacks.
    comments: Vec<String>,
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
            Content::Scalar(..) => return None,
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

    pub fn replace(&self, index: usize, value: &Node) -> Splice {
        let Part { range, lead_end, value: old } = &self.parts[index];
        let (written, new) = (range_of(old), spelling::inline(value, self.context));
        let is_on_the_line = !written.is_empty() && !self.text[*lead_end..written.start].contains('\n');
        if is_on_the_line { (written, new) } else { (*lead_end..range.end, format!(" {new}")) }
    }

    pub fn insert(&self, index: usize, fragment: &Fragment) -> Splice {
        let (text, next) = (self.text, self.parts.get(index).map(|part| part.range.start));
        let Some(nearest) = self.parts.get(index).or(self.parts.last()).map(|part| &part.range) else {
            let (inside, indent) = (range_of(self.node).start + 1, self.flow_indent(range_of(self.node).start));
            return (inside..inside, fragment.in_flow(indent));
        };
        let indent = column(text, nearest.start);
        if self.context != Context::Block {
            let space = if starts_line(text, nearest.start) { format!("\n{:indent$}", "") } else { " ".to_owned() };
            let new = fragment.in_flow(self.flow_indent(nearest.start));
            return match next {
                Some(at) => (at..at, format!("{new},{space}")),
                None => (nearest.end..nearest.end, format!(",{space}{new}")),
            };
        }
        let (new, gap) = (fragment.in_block(indent), if self.is_spaced() { "\n" } else { "" });
        let (at, new) = match next {
            Some(at) if !starts_line(text, at) => (at, format!("{}{:indent$}", &new[indent..], "")),
            Some(at) => (lines::comments_above(text, at), new + gap),
            None => (lines::lines_end(text, nearest), gap.to_owned() + &new),
        };
        (at..at, new)
    }

    /// Comments above it stay, unless it `is_moving`. So does one beside an entry.
    pub fn remove(&self, index: usize, is_moving: bool) -> Vec<Splice> {
        let (text, part) = (self.text, &self.parts[index].range);
        let cut = |range| (range, String::new());
        if self.context != Context::Block {
            let (range, comma) = self.remove_from_flow(index);
            return [range].into_iter().chain(comma.map(|at| at..at + 1)).map(cut).collect();
        }
        let next = self.parts.get(index + 1).map(|part| part.range.start);
        let has_comment = lines::is_comment(&text[part.end..line_end(text, part.end)]);
        let stays_commented = has_comment && matches!(self.node.content, Content::Map(_));
        vec![cut(match next {
            _ if stays_commented => part.start..part.end + text[part.end..].find('#').unwrap_or(0),
            Some(next) if !starts_line(text, part.start) && text[part.end..next].trim_ascii().is_empty() => {
                part.start..next
            }
            _ if !starts_line(text, part.start) => part.clone(),
            _ => {
                let start =
                    if is_moving { lines::comments_above(text, part.start) } else { line_start(text, part.start) };
                let is_item = matches!(self.node.content, Content::List(_));
                let end = if is_item { lines::lines_end(text, part) } else { line_end(text, part.end) };
                // The blank line between it and a neighbour goes too.
                match next {
                    Some(_) if self.is_spaced() && text[end..].starts_with('\n') => start..end + 1,
                    None if self.is_spaced() && text[..start].ends_with("\n\n") => start - 1..end,
                    _ => start..end,
                }
            }
        })]
    }

    /// The part with one comma and the spaces between; or, if a comment is there too, the part and where its comma is.
    fn remove_from_flow(&self, index: usize) -> (Range<usize>, Option<usize>) {
        let (text, part) = (self.text, self.parts[index].range.clone());
        let comma_after = |end| Some(next_token(text, end)).filter(|&at| text[at..].starts_with(','));
        let is_blank = |range: Range<usize>| text[range].trim_ascii().is_empty();
        let (before, after) =
            (index.checked_sub(1).map(|index| self.parts[index].range.end), self.parts.get(index + 1));
        let comma = comma_after(part.end);
        match (before, after.map(|next| next.range.start), comma) {
            (_, Some(next), Some(comma)) if is_blank(part.end..comma) && is_blank(comma + 1..next) => {
                (part.start..next, None)
            }
            (Some(end), None, _) if text[end..part.start].trim_ascii() == "," => (end..part.end, None),
            _ => (part, comma.or_else(|| comma_after(before?))),
        }
    }

    /// An item as it is written, with the comments above it if `is_moving`.
    pub fn fragment(&self, index: usize, is_moving: bool) -> Fragment {
        let (text, Part { range, value, .. }) = (self.text, &self.parts[index]);
        if self.context != Context::Block {
            let indent = lines::indent_of(&text[line_start(text, range.start)..]);
            let flow = text[range.clone()].to_owned();
            return Fragment { block: format!("- {}\n", shifted(&flow, indent, 2)), flow, comments: Vec::new() };
        }
        let start = if is_moving { lines::comments_above(text, range.start) } else { range.start };
        let whole = start..lines::lines_end(text, range);
        let mut scalars = Vec::new();
        add_scalars(value, &mut scalars);
        Fragment {
            block: shifted(text[whole.clone()].trim_ascii_start(), column(text, range.start), 0),
            flow: spelling::inline(value, Context::Flow),
            comments: lines::comments(text, whole, &scalars),
        }
    }

    /// A new entry, or a new item in the style of the others.
    pub fn new_fragment(&self, key: Option<&Node>, value: &Node) -> Fragment {
        let spell = |context| match key {
            Some(key) => spelling::entry(key, value, context),
            None => spelling::inline(value, context),
        };
        let are_flow = !self.parts.is_empty() && self.parts.iter().all(|part| is_flow(part.value));
        let block = match &value.content {
            _ if key.is_some() => spell(Context::Block),
            Content::Map(entries) if !entries.is_empty() && !are_flow => {
                let entries = entries.iter().map(|(key, value)| spelling::entry(key, value, Context::Block));
                format!("- {}", Vec::from_iter(entries).join("\n  "))
            }
            _ => format!("- {}", spell(Context::Block)),
        };
        let flow = spell(if self.context == Context::Json { Context::Json } else { Context::Flow });
        Fragment { block: block + "\n", flow, comments: Vec::new() }
    }

    /// Whether it is a list with a blank line between each two items.
    fn is_spaced(&self) -> bool {
        let has_blank_line = |pair: &[Part]| self.text[pair[0].range.end..pair[1].range.start].contains("\n\n");
        matches!(self.node.content, Content::List(_))
            && self.parts.len() > 1
            && self.parts.windows(2).all(has_blank_line)
    }

    /// How far in a line must start that goes on from the token at `at`.
    fn flow_indent(&self, at: usize) -> usize {
        column(self.text, at) + usize::from(!starts_line(self.text, at))
    }
}

impl Fragment {
    pub fn in_block(&self, indent: usize) -> String {
        " ".repeat(indent) + &shifted(&self.block, 0, indent)
    }

    fn in_flow(&self, indent: usize) -> String {
        let comments: String = self.comments.iter().map(|comment| format!(" {comment}\n{:indent$}", "")).collect();
        comments + &self.flow
    }
}

fn add_scalars(node: &Node, scalars: &mut Vec<Range<usize>>) {
    match &node.content {
        Content::Scalar(..) => scalars.push(range_of(node)),
        Content::List(items) => items.iter().for_each(|item| add_scalars(item, scalars)),
        Content::Map(entries) => {
            entries.iter().flat_map(|(key, value)| [key, value]).for_each(|node| add_scalars(node, scalars));
        }
    }
}
