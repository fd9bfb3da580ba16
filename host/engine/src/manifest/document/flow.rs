//! The splices for a list or map in brackets. A part that has its lines to itself is handled as those lines.

use super::collection::{Collection, Part, Splice, range_of};
use super::fragment::Fragment;
use super::lines::{self, column, has_own_lines, line_end, line_start, next_token};
use super::spelling;
use crate::manifest::node::Node;

pub fn replace(collection: &Collection, index: usize, value: &Node) -> Splice {
    let (Part { lead_end, value: old, .. }, new) =
        (&collection.parts[index], spelling::inline(value, collection.context));
    if range_of(old).is_empty() { (*lead_end..*lead_end, format!(" {new}")) } else { (range_of(old), new) }
}

pub fn insert(collection: &Collection, index: usize, Fragment { flow, above, beside, .. }: &Fragment) -> Vec<Splice> {
    let (text, parts, at) = (collection.text, &collection.parts, |at: usize, new: String| (at..at, new));
    let (inside, is_last) = (range_of(collection.node).start + 1, index >= parts.len());
    let nearest = parts.get(index).or(parts.last()).map_or(inside..inside, |part| part.range.clone());
    let indent = " ".repeat(column(text, nearest.start));
    if !parts.is_empty() && has_own_lines(text, &nearest) {
        let has_comma = comma_after(text, nearest.end).is_some();
        let comments = String::from_iter(above.iter().map(|comment| format!("{indent}{comment}\n")));
        let new = format!("{comments}{indent}{flow}{}{beside}\n", if has_comma || !is_last { "," } else { "" });
        let place = if is_last { line_end(text, nearest.end) } else { lines::comments_above(text, nearest.start) };
        return [at(place, new)]
            .into_iter()
            .chain((is_last && !has_comma).then(|| at(nearest.end, ",".to_owned())))
            .collect();
    }
    let comments = above.iter().map(String::as_str).chain((!beside.is_empty()).then(|| beside.trim_ascii()));
    let new = String::from_iter(comments.map(|comment| format!(" {comment}\n{indent} "))) + flow;
    let space = if lines::starts_line(text, nearest.start) { format!("\n{indent}") } else { " ".to_owned() };
    vec![match () {
        () if parts.is_empty() => at(inside, new),
        () if is_last => at(nearest.end, format!(",{space}{new}")),
        () => at(nearest.start, format!("{new},{space}")),
    }]
}

/// The part and one comma. Comments stay, but for those on the lines of an item that has them to itself.
pub fn remove(collection: &Collection, index: usize, is_moving: bool) -> Vec<Splice> {
    let (text, parts) = (collection.text, &collection.parts);
    let (part, next) = (parts[index].range.clone(), parts.get(index + 1).map(|next| next.range.start));
    let (own_comma, before) = (comma_after(text, part.end), index.checked_sub(1).map(|index| parts[index].range.end));
    let comma = own_comma.or_else(|| comma_after(text, before?));
    let stays_commented = collection.node.entries().is_ok() && text[part.end..line_end(text, part.end)].contains('#');
    let range = match (before, next) {
        _ if has_own_lines(text, &part) && !stays_commented => {
            let start = if is_moving { lines::comments_above(text, part.start) } else { line_start(text, part.start) };
            start..line_end(text, part.end)
        }
        (_, Some(next)) if text[part.end..next].trim_ascii() == "," => part.start..next,
        (Some(end), None) if own_comma.is_none() && text[end..part.start].trim_ascii() == "," => end..part.end,
        _ => part,
    };
    let comma = comma.filter(|comma| !range.contains(comma)).map(|at| at..at + 1);
    [range].into_iter().chain(comma).map(|range| (range, String::new())).collect()
}

fn comma_after(text: &str, end: usize) -> Option<usize> {
    Some(next_token(text, end)).filter(|&at| text[at..].starts_with(','))
}
