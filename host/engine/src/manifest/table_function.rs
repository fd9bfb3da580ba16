//! Rewrites the table-function form of other tools, `function: UNROLL`, to native steps.

use serde_json::json;
use unspool_sdk::Path;

use super::keys::Keys;
use super::node::{Content, Node};
use super::options;
use super::schema::{SCHEMA, is_setting};
use crate::diagnostic::{Code, Diagnostic, Errors};

/// How one function's parts map to a native step's options.
struct Function {
    name: &'static str,
    step: &'static str,
    lookup_fields: &'static [&'static str],
    output_fields: &'static [&'static str],
    parameters: &'static [&'static str],
}

const FUNCTIONS: &[Function] = &[
    Function {
        name: "UNROLL",
        step: "split-value",
        lookup_fields: &["field"],
        output_fields: &["into"],
        parameters: &["regex"],
    },
    Function {
        name: "JSON_UNROLL",
        step: "json-unroll",
        lookup_fields: &["field"],
        output_fields: &["into"],
        parameters: &["path", "new_path"],
    },
    Function {
        name: "PATH_UNROLL",
        step: "path-unroll",
        lookup_fields: &["field", "file_field"],
        output_fields: &["into", "file_into"],
        parameters: &["separator"],
    },
];

type Settings<'a> = Vec<(&'a str, Node)>;

/// `None` if it has an error.
pub fn rewrite(step: &Node, errors: &mut Errors) -> Option<Vec<Node>> {
    let schemas = [&SCHEMA["settings"], &SCHEMA["function"]];
    let keys = errors.if_clean(|errors| Keys::read(step, &schemas, "a table function", errors))?;
    let named = keys.entry("function")?;
    let name = options::typed(named.value, named.schema, "function", errors)?;
    let function =
        FUNCTIONS.iter().find(|function| Some(function.name) == name.as_text()).expect("the schema lists them");

    let mut native: Settings = vec![("type", named.value.with_text(function.step))];
    for (list, options) in [("lookup_fields", function.lookup_fields), ("output_fields", function.output_fields)] {
        let fields = keys.get(list).map_or(&[][..], Node::items);
        if let Some(extra) = fields.get(options.len()) {
            errors.add(
                extra.error(Code::BadValue, format!("{} takes at most {} of `{list}`", function.name, options.len())),
            );
        }
        native.extend(options.iter().copied().zip(fields.iter().cloned()));
    }
    let schema = json!({ "properties": function.parameters.iter().map(|&name| (name.to_owned(), json!({}))).collect::<serde_json::Map<_, _>>() });
    let parameters = keys.get("parameters").map_or(&[][..], Node::items);
    for map in parameters {
        native.extend(
            errors
                .if_clean(|errors| Keys::read(map, &[&schema], "`parameters`", errors))?
                .entries
                .iter()
                .map(|entry| (entry.name, entry.value.clone())),
        );
    }
    let settings = keys.entries.iter().filter(|entry| is_setting(entry.name));
    native.extend(settings.map(|entry| (entry.name, entry.value.clone())));

    match keys.get("lookup_fields")?.items().first() {
        Some(lookup) if function.name == "UNROLL" && !is_path(errors.take(lookup.text())?) => {
            errors.take(compute_first(step, lookup, native))
        }
        _ => Some(vec![to_node(step, native)]),
    }
}

/// Sets the output field to the expression, and then splits it in place.
fn compute_first(step: &Node, expression: &Node, mut split: Settings) -> Result<Vec<Node>, Diagnostic> {
    let mut take = |name: &str| split.iter().position(|(known, _)| *known == name).map(|at| split.remove(at).1);
    let output = take("into")
        .ok_or_else(|| expression.error(Code::Missing, "an expression needs `output_fields` to put its result in"))?;
    take("field");
    let filter = take("filter");
    let mut set: Settings =
        vec![("type", expression.with_text("set")), ("field", output.clone()), ("value", expression.clone())];
    set.extend(["required_fields", "preconditions"].into_iter().filter_map(|name| Some((name, take(name)?))));
    let shared = |names: &'static [&str]| {
        split.iter().filter(move |(name, _)| names.contains(name)).cloned().collect::<Settings>()
    };
    set.extend(shared(&["on_error", "disabled"]));
    let mut branch = shared(&["on_error", "disabled"]);
    split.insert(1, ("field", output));
    let steps = vec![to_node(step, set), to_node(step, split)];
    // The filter is tested once, since the `set` may change what it looks at.
    let Some(filter) = filter.filter(|filter| !filter.is_null()) else { return Ok(steps) };
    branch.extend([
        ("type", filter.with_text("if")),
        ("condition", filter.clone()),
        ("then", filter.with(Content::List(steps))),
    ]);
    Ok(vec![to_node(step, branch)])
}

/// Almost any text is a valid path, so this asks whether it has an operator outside its quoted keys.
fn is_path(text: &str) -> bool {
    let is_plain = |part: &str| {
        !part.contains(|character: char| character.is_whitespace() || "+*/%()?,<>=!&|'{}".contains(character))
    };
    text.parse::<Path>().is_ok() && (text.starts_with('/') || text.split('"').step_by(2).all(is_plain))
}

fn to_node(step: &Node, settings: Settings) -> Node {
    step.with(Content::Map(settings.into_iter().map(|(name, value)| (value.with_text(name), value)).collect()))
}
