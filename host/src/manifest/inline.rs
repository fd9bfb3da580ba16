//! A step written on the command line: `unroll field=items keep_parent_fields=[id, region]`.

use std::ops::Range;
use std::sync::Arc;

use super::LoadError;
use super::node::{Node, Place, Shape, Source, Style};

/// Their values are expressions, which may run on over spaces without quotes.
const EXPRESSIONS: &[&str] = &["condition", "filter", "value", "preconditions"];

pub fn parse(text: &str) -> Result<Node, LoadError> {
    let source = Arc::new(Source { name: "-e".to_owned(), text: text.to_owned() });
    let scalar = |range: Range<usize>, style| Node {
        shape: Shape::Scalar(text[range.clone()].to_owned(), style),
        place: Place { source: source.clone(), range },
    };
    let whole = scalar(0..text.len(), Style::Quoted);
    if text.trim_start().starts_with('{') {
        return Ok(super::yaml::parse(&whole.place)?.unwrap_or(whole));
    }
    let mut words = words(text).into_iter();
    let kind = scalar(
        words.next().ok_or_else(|| whole.error("the step is empty").help("write `-e 'unroll field=items'`"))?,
        Style::Quoted,
    );
    let mut settings: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    for word in words {
        match (name_length(&text[word.clone()]), settings.last_mut()) {
            (Some(len), _) => settings.push((word.start..word.start + len, word.start + len + 1..word.end)),
            (None, Some((name, value))) if EXPRESSIONS.contains(&&text[name.clone()]) => value.end = word.end,
            (None, _) => {
                return Err(scalar(word, Style::Plain)
                    .unexpected("`name=value`")
                    .help("put a value that has spaces in quotes"));
            }
        }
    }
    let mut entries = vec![(kind.with_text("type"), kind.clone())];
    for (name, value) in settings {
        let (is_formula, written) = (&text[name.clone()] == "value", &text[value.clone()]);
        let is_string = is_formula && is_mere_words(written);
        if is_formula && !is_string && written.starts_with('"') && is_quoted(written) && is_mere_figures(written) {
            let inside = &written[1..written.len() - 1];
            return Err(scalar(value, Style::Quoted)
                .error("this could be text or a calculation")
                .help(format!("for the text write `value='\"{inside}\"'`; to calculate, leave out the quotes")));
        }
        let inside_quotes = (is_quoted(written) && !is_string).then(|| value.start + 1..value.end - 1);
        entries.push((scalar(name, Style::Quoted), scalar(inside_quotes.unwrap_or(value), Style::Inline)));
    }
    Ok(kind.with(Shape::Map(entries)))
}

/// Splits at whitespace that is outside quotes and brackets. One that is never closed is a plain character.
fn words(text: &str) -> Vec<Range<usize>> {
    let (mut words, mut start, mut protected_until) = (Vec::new(), None, 0);
    for (at, character) in text.char_indices() {
        if at < protected_until {
            continue;
        }
        if character.is_whitespace() {
            words.extend(start.take().map(|start| start..at));
        } else {
            start.get_or_insert(at);
            protected_until = at + group_length(&text[at..]).unwrap_or(0);
        }
    }
    words.extend(start.map(|start| start..text.len()));
    words
}

/// The length of the quoted or bracketed group that `text` starts with.
fn group_length(text: &str) -> Option<usize> {
    let (mut depth, mut quote, mut is_escaped) = (0, None, false);
    for (at, character) in text.char_indices() {
        match (quote, character) {
            _ if std::mem::take(&mut is_escaped) => {}
            (Some('"'), '\\') => is_escaped = true,
            (Some(open), _) if open == character => quote = None,
            (Some(_), _) => {}
            (None, '"' | '\'') => quote = Some(character),
            (None, '[' | '{') => depth += 1,
            (None, ']' | '}') if depth > 0 => depth -= 1,
            (None, _) if depth == 0 => return None,
            _ => {}
        }
        if depth == 0 && quote.is_none() {
            return Some(at + 1);
        }
    }
    None
}

/// `value="eu-west-1"` means the string: as an expression, it would have needed no quotes.
fn is_mere_words(quoted: &str) -> bool {
    let inside = quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default();
    inside.chars().all(|character| character.is_alphanumeric() || "_-. ".contains(character)) && !inside.contains(" - ")
}

/// Such as `"2024/01/02"`: it names no field, and has no space that would need the quotes.
fn is_mere_figures(quoted: &str) -> bool {
    quoted[1..quoted.len() - 1].chars().all(|character| character.is_ascii_digit() || "+-*/%.:()".contains(character))
}

fn is_quoted(value: &str) -> bool {
    value.starts_with(['"', '\'']) && group_length(value) == Some(value.len())
}

/// The length of the name in `name=value`. `a==1` has none.
fn name_length(word: &str) -> Option<usize> {
    let (name, value) = word.split_once('=')?;
    let is_name =
        !name.is_empty() && name.chars().all(|character| character.is_alphanumeric() || matches!(character, '_' | '-'));
    (is_name && (!value.starts_with('=') || value == "=")).then_some(name.len())
}
