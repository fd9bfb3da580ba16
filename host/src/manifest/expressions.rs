//! Compiles the expressions in a manifest, and points into one that is bad.

use unspool_sdk::{Path, Pattern};

use super::LoadError;
use super::keys::Keys;
use super::node::Node;
use super::options::structured;
use super::reads::ReadsBuilder;
use crate::expression::{BadExpression, Expression};
use crate::limits::Limits;

pub fn condition(node: &Node, limits: Limits) -> Result<Expression, LoadError> {
    compile(node, |source| Expression::condition(source, limits))
}

/// What a `set` step writes, in order. `kind` is where the step names its type.
pub fn assignments(
    keys: &Keys,
    kind: &Node,
    limits: Limits,
    reads: &mut ReadsBuilder,
) -> Result<Vec<(Path, Expression)>, LoadError> {
    let pairs = match (keys.get("field"), keys.entry("value"), keys.non_null("values")) {
        (Some(field), Some(value), None) => vec![(field.clone(), value.value.clone())],
        (None, None, Some(values)) => structured(values.value, values.schema)?.entries()?.to_vec(),
        _ => Vec::new(),
    };
    if pairs.is_empty() {
        return Err(kind.error("`set` needs `field` and `value`, or else a map of one or more `values`"));
    }
    let (mut assignments, mut written) = (Vec::new(), Vec::<Pattern>::new());
    for (field, value) in pairs {
        let (field, value): (Path, _) =
            (field.parse(str::parse)?, compile(&value, |source| Expression::value(source, limits))?);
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
    Ok(assignments)
}

fn compile(
    node: &Node,
    compile: impl FnOnce(&str) -> Result<Expression, BadExpression>,
) -> Result<Expression, LoadError> {
    let source = node.keyword().or(node.as_text()).ok_or_else(|| {
        node.unexpected("an expression").help("put an expression that starts with a bracket in quotes")
    })?;
    compile(source).map_err(|BadExpression { message, help, offset }| {
        let mut narrowed = node.clone();
        let written = &node.place.source.text[node.place.range.clone()];
        if let Some((start, offset)) = written.find(source).zip(offset) {
            let at = node.place.range.start + start + offset;
            narrowed.place.range = at..at;
        }
        help.into_iter().fold(narrowed.error(message), LoadError::help)
    })
}
