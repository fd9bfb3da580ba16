//! Compiles the expressions in a manifest, and points into one that is bad.

use unspool_sdk::{Path, Pattern};

use super::reads::ReadsBuilder;
use crate::diagnostic::{Code, Diagnostic, Errors};
use crate::expression::{BadExpression, Expression};
use crate::limits::Limits;
use crate::manifest::keys::peek;
use crate::manifest::{Node, Spanned, read};

pub fn condition(source: &Spanned<String>, limits: Limits) -> Result<Expression, Diagnostic> {
    Expression::condition(&source.value, limits).map_err(|bad| locate(bad, source))
}

fn value(node: &Node, limits: Limits) -> Result<Expression, Diagnostic> {
    let source = read::expression(node)?;
    Expression::value(&source.value, limits).map_err(|bad| locate(bad, &source))
}

/// What a `set` step with these options writes, in order.
pub fn assignments(
    options: &Node,
    lacks_options: bool,
    limits: Limits,
    reads: &mut ReadsBuilder,
    errors: &mut Errors,
) -> Vec<(Path, Expression)> {
    let pairs = match ["field", "value", "values"].map(|name| peek(options, &[name])) {
        [Some(field), Some(value), None] => vec![(field.clone(), value.clone())],
        [None, None, Some(values)] => values.entries().unwrap_or_default().to_vec(),
        _ => Vec::new(),
    };
    if pairs.is_empty() && !lacks_options {
        errors.add(
            options.error(Code::Missing, "`set` needs `field` and `value`, or else a map of one or more `values`"),
        );
    }
    let (mut assignments, mut written) = (Vec::new(), Vec::<Pattern>::new());
    for (field, source) in pairs {
        let parsed = (errors.take(field.parse(str::parse::<Path>)), errors.take(value(&source, limits)));
        let (Some(field), Some(value)) = parsed else { continue };
        // What an earlier assignment writes, the records need not have.
        let is_written = |path: &Pattern| {
            written
                .iter()
                .any(|field| field.selectors().iter().zip(path.selectors()).all(|(ours, theirs)| ours == theirs))
        };
        reads.extend(value.reads().into_iter().filter(|read| !is_written(&read.spellings[0])));
        written.push(field.clone().into());
        assignments.push((field, value));
    }
    assignments
}

/// Points at the very character, unless quoting has changed the expression's text.
fn locate(BadExpression { message, help, offset }: BadExpression, source: &Spanned<String>) -> Diagnostic {
    let narrowed = source.span.as_ref().and_then(|span| {
        let at = span.range.start + span.text().find(&source.value)? + offset?;
        Some(span.with_range(at..at))
    });
    Diagnostic { help, span: narrowed.or(source.span.clone()), ..Diagnostic::new(Code::BadExpression, message) }
}
