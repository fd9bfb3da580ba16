//! Reading and building CEL syntax trees.

use cel::IdedExpr;
use cel::common::ast::operators::{CONDITIONAL, LOGICAL_AND, NOT_EQUALS};
use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, MapExpr, StructExpr};

/// The operator or function and its arguments, unless it is a method.
pub fn as_call(expression: &IdedExpr) -> Option<(&str, &[IdedExpr])> {
    match &expression.expr {
        Expr::Call(CallExpr { func_name, target: None, args }) => Some((func_name, args)),
        _ => None,
    }
}

/// `coalesce(a, b, ...)` is the first that is not null. Spelt as choices, it stays exact in `set`.
pub fn coalesce(choices: &[IdedExpr]) -> Option<IdedExpr> {
    choices.iter().cloned().rev().reduce(|otherwise, choice| {
        let is_known = call(NOT_EQUALS, [choice.clone(), node(Expr::Literal(LiteralValue::Null))]);
        call(CONDITIONAL, [is_known, choice, otherwise])
    })
}

pub fn node(expr: Expr) -> IdedExpr {
    IdedExpr { id: 0, expr }
}

pub fn literal(truth: bool) -> IdedExpr {
    node(Expr::Literal(LiteralValue::Boolean(truth.into())))
}

pub fn call(function: &str, args: impl IntoIterator<Item = IdedExpr>) -> IdedExpr {
    node(Expr::Call(CallExpr { func_name: function.to_owned(), target: None, args: args.into_iter().collect() }))
}

pub fn all(tests: Vec<IdedExpr>) -> IdedExpr {
    tests.into_iter().reduce(|left, right| call(LOGICAL_AND, [left, right])).unwrap_or_else(|| literal(true))
}

pub fn parts(tree: &IdedExpr) -> Vec<&IdedExpr> {
    match &tree.expr {
        Expr::Call(call) => call.target.as_deref().into_iter().chain(&call.args).collect(),
        Expr::Select(select) => vec![&select.operand],
        Expr::List(list) => list.elements.iter().collect(),
        Expr::Comprehension(each) => vec![&each.iter_range, &each.loop_step],
        Expr::Map(MapExpr { entries }) | Expr::Struct(StructExpr { entries, .. }) => {
            let parts = entries.iter().flat_map(|entry| match &entry.expr {
                EntryExpr::MapEntry(entry) => vec![&entry.key, &entry.value],
                EntryExpr::StructField(field) => vec![&field.value],
            });
            parts.collect()
        }
        Expr::Ident(_) | Expr::Literal(_) | Expr::Unspecified => Vec::new(),
    }
}
