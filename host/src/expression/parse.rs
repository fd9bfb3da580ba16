//! Text to a CEL syntax tree of bounded size.

use std::thread;

use cel::IdedExpr;

use super::BadExpression;
use super::environment::environment;
use super::tree::parts;

const MAX_LENGTH: usize = 16 << 10;

/// All that follows the parser recurses over its tree.
const MAX_DEPTH: u16 = 128;

/// The parser applies its limit to a row of operators only after it has built a tree as deep as the row is long.
const STACK_PER_BYTE: usize = 32 << 10;
const LEAST_STACK: usize = 32 << 20;

pub fn parse(source: &str) -> Result<IdedExpr, BadExpression> {
    if source.len() > MAX_LENGTH {
        return Err(format!("an expression may be at most {MAX_LENGTH} bytes long").into());
    }
    let parse_shallow = || match parse_tree(source)? {
        tree if depth(&tree) > MAX_DEPTH.into() => Err(too_deep()),
        tree => Ok(tree),
    };
    thread::scope(|scope| {
        let parser = thread::Builder::new()
            .stack_size(LEAST_STACK + STACK_PER_BYTE * source.len())
            .spawn_scoped(scope, parse_shallow)
            .map_err(|error| error.to_string())?;
        parser.join().unwrap_or_else(|_| Err("this is not a CEL expression".to_owned().into()))
    })
}

fn too_deep() -> BadExpression {
    format!("an expression may nest at most {MAX_DEPTH} deep").into()
}

fn depth(tree: &IdedExpr) -> usize {
    1 + parts(tree).into_iter().map(depth).max().unwrap_or(0)
}

fn parse_tree(source: &str) -> Result<IdedExpr, BadExpression> {
    environment().parser().max_recursion_depth(MAX_DEPTH).parse(source).map_err(|errors| {
        if errors.errors.iter().any(|error| error.msg.contains("Recursion limit")) {
            return too_deep();
        }
        let Some(error) = errors.errors.first() else { return "this is not an expression".to_owned().into() };
        let (line, column) = (error.pos.0.max(1).unsigned_abs(), error.pos.1.max(1).unsigned_abs());
        let line_start: usize = source.split_inclusive('\n').take(line - 1).map(str::len).sum();
        let offset =
            source[line_start..].char_indices().nth(column - 1).map_or(source.len(), |(at, _)| line_start + at);
        // The list of every token that could have come next helps no one.
        let cause = error.msg.trim_start_matches("Syntax error: ");
        let cause = cause.split_once(" expecting {").map_or(cause, |(cause, _)| cause);
        let cause = if source[offset..].starts_with('=') { "to compare, write `==`" } else { cause };
        BadExpression { message: format!("this is not a CEL expression: {cause}"), offset: Some(offset) }
    })
}
