//! A step written on the command line: `unroll field=items keep_parent_fields=[id, region]`.
//!
//! Double quotes make text, and single quotes only mark where a value ends. What that comes to depends on the option's
//! format, so a step is split first, and read once its type's schema is known.

use std::ops::Range;

use serde_json::Value as Json;

use super::environment;
use super::node::{Content, Node, Style};
use super::options::{Form, is_value, structured};
use crate::diagnostic::{Code, Diagnostic, Span};

pub fn parse(text: &str) -> Result<Node, Diagnostic> {
    let span = Span::whole("-e", text);
    let scalar = |range: Range<usize>, style| Node::scalar(span.with_range(range), style);
    let whole = scalar(0..text.len(), Style::Quoted);
    if text.trim_start().starts_with('{') {
        return Ok(super::yaml::parse(&span)?.unwrap_or(whole));
    }
    let mut words = words(text).into_iter();
    let kind = scalar(
        words
            .next()
            .ok_or_else(|| whole.error(Code::Syntax, "the step is empty").help("write `-e 'unroll field=items'`"))?,
        Style::Quoted,
    );
    let mut settings: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    for word in words {
        match (name_length(&text[word.clone()]), settings.last_mut()) {
            (Some(len), _) => settings.push((word.start..word.start + len, word.start + len + 1..word.end)),
            (None, Some((_, value))) => value.end = word.end,
            (None, None) => return Err(stray(&scalar(word, Style::Plain))),
        }
    }
    let mut entries = vec![(kind.with_text("type"), kind.clone())];
    for (name, value) in settings {
        let inside_quotes = is_quoted(&text[value.clone()]).then(|| value.start + 1..value.end - 1);
        let variable = text[value.clone()].split_once(' ').filter(|(tag, _)| *tag == environment::TAG);
        let written = scalar(inside_quotes.unwrap_or(value), Style::Inline);
        let reference = variable.and_then(|(_, name)| environment::reference(name.trim()));
        entries.push((scalar(name, Style::Quoted), reference.map_or(written.clone(), |content| written.with(content))));
    }
    Ok(whole.with(Content::Map(entries)))
}

/// Reads a value that came from [`parse`] as its option's format asks. Any other stays as it is.
pub fn read(value: &Node, schema: &Json) -> Result<Node, Diagnostic> {
    let (Content::Scalar(text, Style::Inline), Some(span)) = (&value.content, &value.span) else {
        return Ok(value.clone());
    };
    let (forms, range) = (Form::all(schema), span.range());
    let before = span.source.text.as_bytes()[range.start - 1];
    let any_is = |test: fn(&Json) -> bool| forms.iter().any(|form| test(form.schema));
    let at = |range: Range<usize>, style| Node::scalar(span.with_range(range), style);
    // Only an expression may run on over spaces without quotes.
    let is_expression = any_is(|schema| schema["format"] == "cel" || schema["items"]["format"] == "cel");
    if let Some(word) = words(text).get(1).filter(|_| before == b'=' && !is_expression) {
        return Err(stray(&at(range.start + word.start..range.start + word.end, Style::Plain)));
    }
    let takes_text = forms.iter().any(|form| matches!(form.kind, "string" | "any") && form.choices().is_empty());
    Ok(match before {
        b'"' if any_is(is_value) => at(range.start - 1..range.end + 1, Style::Quoted),
        b'"' if takes_text => at(range.clone(), Style::Quoted),
        _ if any_is(|schema| is_value(&schema["additionalProperties"]))
            && let Some(entries) = expression_entries(text) =>
        {
            let node = |part: Range<usize>| at(range.start + part.start..range.start + part.end, Style::Quoted);
            value.with(Content::Map(entries.into_iter().map(|[key, value]| (node(key), node(value))).collect()))
        }
        _ if any_is(|schema| is_value(&schema["items"])) => with_quoted_text(structured(value, schema)?.into_owned()),
        _ => value.clone(),
    })
}

/// Gives the expressions in a list the double quotes back that YAML took from them.
fn with_quoted_text(mut list: Node) -> Node {
    if let Content::List(items) = &mut list.content {
        for item in items {
            let written = item.span().map_or("", Span::text);
            if item.as_text().is_some() && written.starts_with('"') {
                *item = item.with_text(written);
            }
        }
    }
    list
}

/// The keys and values of `{key: expression, ...}`. YAML would split an expression at its own commas and colons.
fn expression_entries(text: &str) -> Option<Vec<[Range<usize>; 2]>> {
    let trimmed = |part: Range<usize>, quotes: &[char]| {
        let start = part.end - text[part.clone()].trim_start().len();
        let written = text[part].trim();
        let quote = usize::from(written.starts_with(quotes) && is_quoted(written));
        start + quote..start + written.len() - quote
    };
    let entry = |part: Range<usize>| {
        let colon = part.start + outermost(&text[part.clone()], ':').next()?;
        Some([trimmed(part.start..colon, &['"', '\'']), trimmed(colon + 1..part.end, &['\''])])
    };
    let inside = text.strip_prefix('{')?.strip_suffix('}')?;
    let mut start = 1;
    let ends = outermost(inside, ',').chain([inside.len()]);
    let parts = ends.map(|end| std::mem::replace(&mut start, end + 2)..end + 1);
    parts.filter(|part| !text[part.clone()].trim().is_empty()).map(entry).collect()
}

/// Where `wanted` stands outside quotes, brackets and parentheses.
fn outermost(text: &str, wanted: char) -> impl Iterator<Item = usize> {
    let mut parentheses = 0;
    unprotected(text).filter_map(move |(at, character)| {
        parentheses += i32::from(character == '(') - i32::from(character == ')');
        (character == wanted && parentheses == 0).then_some(at)
    })
}

fn stray(word: &Node) -> Diagnostic {
    word.unexpected("`name=value`").help("put a value that has spaces in quotes")
}

/// The characters outside quotes and brackets, and the one that opens each. One that is never closed is plain.
fn unprotected(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut protected_until = 0;
    text.char_indices().filter(move |&(at, _)| {
        let is_outside = at >= protected_until;
        if is_outside {
            protected_until = at + group_length(&text[at..]).unwrap_or(0);
        }
        is_outside
    })
}

/// Splits at whitespace that is outside quotes and brackets.
fn words(text: &str) -> Vec<Range<usize>> {
    let (mut words, mut start) = (Vec::new(), None);
    for (at, character) in unprotected(text) {
        if character.is_whitespace() {
            words.extend(start.take().map(|start| start..at));
        } else {
            start.get_or_insert(at);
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
