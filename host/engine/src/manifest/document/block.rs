//! The splices for a list or map that has no brackets.

use super::collection::{Collection, Part, Splice, range_of};
use super::fragment::Fragment;
use super::lines::{self, column, line_end, line_start, starts_line};
use super::spelling::{self, Context};
use crate::manifest::node::{Content, Node};

pub fn replace(collection: &Collection, index: usize, value: &Node) -> Splice {
    let (text, Part { range, lead_end, value: old }) = (collection.text, &collection.parts[index]);
    let (written, new) = (range_of(old), spelling::inline(value, Context::Block));
    let first_line = text[*lead_end..line_end(text, *lead_end)].trim_ascii();
    let is_block_scalar = first_line.starts_with(['|', '>']);
    if !is_block_scalar && !written.is_empty() && !text[*lead_end..written.start].contains('\n') {
        return (written, new);
    }
    // An empty value leaves its comment outside the range.
    let comment = first_line.find('#').filter(|_| range.end > *lead_end).map(|at| format!(" {}", &first_line[at..]));
    let comment = comment.unwrap_or_default();
    let indent = lines::indent_of(&text[line_end(text, *lead_end)..]).max(column(text, range.start) + 1);
    let in_lines = value
        .as_text()
        .filter(|_| is_block_scalar)
        .and_then(|new| block_scalar(new, first_line.starts_with('>'), indent));
    let (head, body) = in_lines.unwrap_or((new, String::new()));
    (*lead_end..range.end, format!(" {head}{comment}{body}"))
}

/// Its header and its lines, if `text` can be written so.
fn block_scalar(text: &str, may_fold: bool, indent: usize) -> Option<(String, String)> {
    let (lines, chomping) = text.strip_suffix('\n').map_or((text, "-"), |lines| (lines, ""));
    let style = if may_fold && !lines.contains('\n') { '>' } else { '|' };
    let is_plain = !lines.is_empty()
        && lines.trim_ascii() == lines
        && lines.chars().all(|letter| letter == '\n' || !letter.is_control());
    is_plain.then(|| (format!("{style}{chomping}"), lines::shifted(&format!("\n{lines}"), 0, indent)))
}

pub fn insert(collection: &Collection, index: usize, fragment: &Fragment) -> Splice {
    let (text, parts) = (collection.text, &collection.parts);
    let nearest = &parts[index.min(parts.len() - 1)].range;
    let (indent, gap) = (column(text, nearest.start), if is_spaced(collection) { "\n" } else { "" });
    let new = fragment.in_block(indent);
    let (at, new) = match nearest.start {
        _ if index >= parts.len() => (lines::lines_end(text, nearest), gap.to_owned() + &new),
        at if starts_line(text, at) => (lines::comments_above(text, at), new + gap),
        at => (at, format!("{}{:indent$}", &new[indent..], "")),
    };
    (at..at, new)
}

/// Comments above it stay, unless it `is_moving`. So does one beside an entry.
pub fn remove(collection: &Collection, index: usize, is_moving: bool) -> Splice {
    let (text, part, is_item) = (collection.text, &collection.parts[index].range, is_list(collection));
    let next = collection.parts.get(index + 1).map(|part| part.range.start);
    let has_comment = lines::is_comment(&text[part.end..line_end(text, part.end)]);
    let range = match next {
        _ if has_comment && !is_item => part.start..part.end + text[part.end..].find('#').unwrap_or(0),
        Some(next) if !starts_line(text, part.start) && text[part.end..next].trim_ascii().is_empty() => {
            part.start..next
        }
        _ if !starts_line(text, part.start) => part.clone(),
        _ => {
            let start = if is_moving { lines::comments_above(text, part.start) } else { line_start(text, part.start) };
            let end = if is_item { lines::lines_end(text, part) } else { line_end(text, part.end) };
            // The blank line between it and a neighbour goes too.
            match next {
                Some(_) if is_spaced(collection) && text[end..].starts_with('\n') => start..end + 1,
                None if is_spaced(collection) && text[..start].ends_with("\n\n") => start - 1..end,
                _ => start..end,
            }
        }
    };
    (range, String::new())
}

fn is_list(collection: &Collection) -> bool {
    matches!(collection.node.content, Content::List(_))
}

/// Whether it is a list with a blank line between each two items.
fn is_spaced(list: &Collection) -> bool {
    let has_blank_line = |pair: &[Part]| list.text[pair[0].range.end..pair[1].range.start].contains("\n\n");
    is_list(list) && list.parts.len() > 1 && list.parts.windows(2).all(has_blank_line)
}
