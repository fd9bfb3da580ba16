//! Text to a CEL syntax tree, with its macros left as calls.

use std::thread;

use cel::common::ast::SourceInfo;
use cel::{Env, IdedExpr, ParseErrors};

use super::BadExpression;
use super::backquotes::Backquoted;

const MAX_LENGTH: usize = 16 << 10;

/// All that follows the parser recurses over its tree.
pub const MAX_DEPTH: usize = 128;

/// The parser applies its limit to a row of operators only after it has built a tree as deep as the row is long.
const STACK_PER_BYTE: usize = 32 << 10;
const LEAST_STACK: usize = 32 << 20;

/// The parser gives its errors only as text. Words of that, and what to write instead.
const HINTS: [(&str, &str); 5] = [
    ("'and'", "write `&&`"),
    ("'or'", "write `||`"),
    (
        "invalid int literal",
        "from 2^63 on, end it in `u`; beyond 64 bits, compare `string(field)` with its digits as text",
    ),
    ("not a character", r"write the character itself, or its code point as in `\U0001F600`"),
    ("\\", r#"a backslash is written `\\`, or as it is in a raw string such as r"\d+""#),
];

pub struct SyntaxTree<'a> {
    pub source: &'a str,
    pub tree: IdedExpr,
    pub backquoted: Backquoted,
    places: SourceInfo,
}

impl SyntaxTree<'_> {
    pub fn error_at(&self, part: &IdedExpr, message: String) -> BadExpression {
        BadExpression { message, help: None, offset: self.offset(part) }
    }

    /// The source, from where `part` starts.
    pub fn onward_from(&self, part: &IdedExpr) -> &str {
        self.offset(part).map_or("", |offset| &self.source[offset..])
    }

    fn offset(&self, part: &IdedExpr) -> Option<usize> {
        self.places.offset_for(part.id).map(|(start, _)| self.source.floor_char_boundary(start as usize))
    }
}

/// Parses, and calls `lower` on the thread whose stack is large enough for the tree.
pub fn with_tree<T: Send>(
    source: &str,
    lower: impl FnOnce(&SyntaxTree) -> Result<T, BadExpression> + Send,
) -> Result<T, BadExpression> {
    if source.len() > MAX_LENGTH {
        return Err(format!("an expression may be at most {MAX_LENGTH} bytes long").into());
    }
    thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(LEAST_STACK + STACK_PER_BYTE * source.len());
        let parser = builder.spawn_scoped(scope, || lower(&parse(source)?)).map_err(|error| error.to_string())?;
        parser.join().unwrap_or_else(|_| Err("this is not a CEL expression".to_owned().into()))
    })
}

pub fn too_deep() -> BadExpression {
    format!("an expression may nest at most {MAX_DEPTH} deep").into()
}

fn parse(source: &str) -> Result<SyntaxTree<'_>, BadExpression> {
    let (plain, backquoted) = Backquoted::replace(source);
    let parser = Env::default().with_optional_support(false).parser().max_recursion_depth(MAX_DEPTH as u16);
    let (tree, places) = parser.parse_with_source_info(&plain).map_err(|errors| explain(source, &errors))?;
    Ok(SyntaxTree { source, tree, backquoted, places })
}

fn explain(source: &str, errors: &ParseErrors) -> BadExpression {
    if errors.errors.iter().any(|error| error.msg.contains("Recursion limit")) {
        return too_deep();
    }
    let Some(error) = errors.errors.first() else { return "this is not an expression".to_owned().into() };
    let (line, column) = (error.pos.0.max(1).unsigned_abs(), error.pos.1.max(1).unsigned_abs());
    let line_start: usize = source.split_inclusive('\n').take(line - 1).map(str::len).sum();
    let offset = source[line_start..].char_indices().nth(column - 1).map_or(source.len(), |(at, _)| line_start + at);
    // The list of every token that could have come next helps no one.
    let cause = error.msg.trim_start_matches("Syntax error: ");
    let cause = cause.split_once(" expecting {").map_or(cause, |(cause, _)| cause);
    let cause = if cause.contains("InvalidUnicode") { "an escape is not a character" } else { cause };
    let cause = cause.replace("token recognition error at:", "unexpected");
    let help = match &source[offset..] {
        onward if onward.starts_with('=') => Some("to compare, write `==`".to_owned()),
        _ if let Some((_, help)) = HINTS.iter().find(|(words, _)| cause.contains(words)) => Some((*help).to_owned()),
        _ => odd_key(source, offset, cause.starts_with("reserved")),
    };
    BadExpression { message: format!("this is not a CEL expression: {cause}"), help, offset: Some(offset) }
}

/// How to write the word at `offset`, if it looks like a key that is not a CEL name.
fn odd_key(source: &str, offset: usize, is_reserved: bool) -> Option<String> {
    let is_in_key = |letter: char| letter.is_alphanumeric() || "_@$#".contains(letter);
    let before = source[..offset].trim_end_matches(is_in_key);
    let key = source[before.len()..].split(|letter| !is_in_key(letter)).next()?;
    let is_name = key.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    let is_odd = !is_name || key.starts_with(|first: char| first.is_ascii_digit()) && key.parse::<f64>().is_err();
    let parent = if before.ends_with('.') { "..." } else { "record" };
    (is_reserved || is_odd || key == "in").then(|| how_to_write(parent, key))
}

pub fn how_to_write(parent: &str, key: &str) -> String {
    format!("for the key {key}, write {parent}[\"{key}\"] or `{key}` in back-quotes")
}
