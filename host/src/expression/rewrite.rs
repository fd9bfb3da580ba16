//! Rewrites a CEL syntax tree so that absent fields read as null, and so that a condition which a null
//! leaves undecided is not true. CEL itself raises errors for both.
//!
//! Each field becomes a variable that the caller supplies. Each test is put behind a guard that its
//! operands are not null, and `!` is pushed inwards, so that `!(absent > 3)` is not true either.

use cel::IdedExpr;
use cel::common::ast::operators::*;
use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue};
use regex::Regex;
use unspool_sdk::Segment;

use super::environment::{GET, Reading, environment, pattern_name};
use super::field::Field;
use super::tree::{all, as_call, call, literal, node};

const COMPARISONS: &[&str] = &[EQUALS, NOT_EQUALS, LESS, LESS_EQUALS, GREATER, GREATER_EQUALS, IN];
const CONNECTIVES: &[&str] = &[LOGICAL_AND, LOGICAL_OR, LOGICAL_NOT];
pub const TYPE_NAMES: &[&str] =
    &["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];

/// A guard repeats what it guards, so guards within guards could multiply without end.
const MAX_PARTS: usize = 50_000;

type Rewritten = Result<IdedExpr, String>;

pub struct Rewriter<'a> {
    items: &'a [String],
    /// The variables of the CEL loops that enclose the part being rewritten.
    bound: Vec<String>,
    parts: usize,
    /// The fields met so far, and whether each one's value is needed.
    pub fields: Vec<(Field, bool)>,
    pub patterns: Vec<Regex>,
}

impl<'a> Rewriter<'a> {
    pub fn new(items: &'a [String]) -> Self {
        Self { items, bound: Vec::new(), parts: 0, fields: Vec::new(), patterns: Vec::new() }
    }

    /// An expression with the value of `source`.
    pub fn value(&mut self, source: &IdedExpr) -> Rewritten {
        if is_test(source) { self.is_surely(source, true) } else { self.unguarded(source) }
    }

    /// An expression that is true when `source` is `wanted`, and false when it is not or is undecided.
    pub fn is_surely(&mut self, source: &IdedExpr, wanted: bool) -> Rewritten {
        match as_call(source) {
            Some((LOGICAL_NOT, [operand])) => self.is_surely(operand, !wanted),
            Some((connective @ (LOGICAL_AND | LOGICAL_OR), [left, right])) => {
                let connective = if (connective == LOGICAL_AND) == wanted { LOGICAL_AND } else { LOGICAL_OR };
                Ok(call(connective, [self.is_surely(left, wanted)?, self.is_surely(right, wanted)?]))
            }
            Some((CONDITIONAL, [test, then, otherwise])) => Ok(call(
                CONDITIONAL,
                [self.is_surely(test, true)?, self.is_surely(then, wanted)?, self.is_surely(otherwise, wanted)?],
            )),
            // No value need be decoded to know whether it is null.
            Some((test @ (EQUALS | NOT_EQUALS), [left, IdedExpr { expr: Expr::Literal(LiteralValue::Null), .. }]))
                if let Some(field) = self.field(left) =>
            {
                let is_known = self.variable(field, Reading::IsKnown);
                Ok(if (test == NOT_EQUALS) == wanted { is_known } else { call(LOGICAL_NOT, [is_known]) })
            }
            _ => {
                let mut guards = self.guards(source, true)?;
                let test = self.unguarded(source)?;
                guards.push(if wanted { test } else { call(LOGICAL_NOT, [test]) });
                Ok(all(guards))
            }
        }
    }

    /// What must hold for `source` to be computed without meeting a null, and not to be null itself
    /// if `is_needed`.
    fn guards(&mut self, source: &IdedExpr, is_needed: bool) -> Result<Vec<IdedExpr>, String> {
        if let Some(field) = self.field(source) {
            return Ok(is_needed.then(|| self.variable(field, Reading::IsKnown)).into_iter().collect());
        }
        let (mut operands, mut may_be_null): (Vec<(&IdedExpr, bool)>, bool) = (Vec::new(), false);
        match &source.expr {
            Expr::Literal(literal) => may_be_null = *literal == LiteralValue::Null,
            Expr::Ident(name) => may_be_null = !name.starts_with('@'),
            Expr::Select(select) => may_be_null = !select.test,
            Expr::Comprehension(each) => operands.push((&each.iter_range, true)),
            Expr::List(list) => operands.extend(list.elements.iter().map(|element| (element, false))),
            Expr::Call(CallExpr { func_name, target, args }) => match (func_name.as_str(), args.as_slice()) {
                (CONDITIONAL, [test, then, otherwise]) => {
                    let branches = [all(self.guards(then, is_needed)?), all(self.guards(otherwise, is_needed)?)];
                    return Ok(vec![call(CONDITIONAL, [self.is_surely(test, true)?].into_iter().chain(branches))]);
                }
                (IN, [item, container]) => operands.extend([(item, false), (container, true)]),
                (name, _) => {
                    may_be_null = matches!(name, INDEX | "dyn");
                    let takes_null = may_be_null || matches!(name, EQUALS | NOT_EQUALS | "type");
                    operands.extend(target.as_deref().into_iter().chain(args).map(|operand| (operand, !takes_null)));
                }
            },
            Expr::Map(_) | Expr::Struct(_) | Expr::Unspecified => {}
        }
        let mut guards = Vec::new();
        // A test among the operands carries guards of its own.
        for (operand, is_needed) in operands.into_iter().filter(|(operand, _)| !is_test(operand)) {
            guards.extend(self.guards(operand, is_needed)?);
        }
        if may_be_null && is_needed {
            guards.push(call(NOT_EQUALS, [self.unguarded(source)?, node(Expr::Literal(LiteralValue::Null))]));
        }
        Ok(guards)
    }

    fn unguarded(&mut self, source: &IdedExpr) -> Rewritten {
        self.parts += 1;
        if self.parts > MAX_PARTS {
            return Err("the expression is too intricate; compute part of it in an earlier `set`".to_owned());
        }
        if let Some(field) = self.field(source) {
            return Ok(self.variable(field, Reading::Value));
        }
        let mut rewritten = source.clone();
        match &mut rewritten.expr {
            Expr::Select(select) => {
                let key = node(Expr::Literal(LiteralValue::String(select.field.clone().into())));
                return Ok(match self.field(&select.operand) {
                    Some(parent) => self.variable(parent.then(Segment::of_key(&select.field)), Reading::IsPresent),
                    None if select.test => call(GET, [self.value(&select.operand)?, key, literal(true)]),
                    None => call(GET, [self.value(&select.operand)?, key]),
                });
            }
            Expr::Call(call) => self.rewrite_call(call)?,
            Expr::List(list) => self.rewrite_all(&mut list.elements)?,
            Expr::Map(map) => {
                for entry in &mut map.entries {
                    if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                        self.rewrite_all([&mut entry.key, &mut entry.value])?;
                    }
                }
            }
            Expr::Comprehension(each) => {
                self.rewrite_all([&mut each.iter_range, &mut each.accu_init])?;
                let outer = self.bound.len();
                self.bound.extend([each.iter_var.clone(), each.accu_var.clone()]);
                self.rewrite_all([&mut each.loop_cond, &mut each.loop_step, &mut each.result])?;
                self.bound.truncate(outer);
            }
            Expr::Struct(message) => {
                return Err(format!(
                    "there is no type `{}`; an object is written `{{\"key\": value}}`",
                    message.type_name
                ));
            }
            Expr::Literal(_) | Expr::Ident(_) | Expr::Unspecified => {}
        }
        Ok(rewritten)
    }

    fn rewrite_all<'e>(&mut self, parts: impl IntoIterator<Item = &'e mut IdedExpr>) -> Result<(), String> {
        parts.into_iter().try_for_each(|part| self.value(part).map(|rewritten| *part = rewritten))
    }

    fn rewrite_call(&mut self, call: &mut CallExpr) -> Result<(), String> {
        let is_named = call.func_name.starts_with(char::is_alphabetic);
        if is_named && environment().function(&call.func_name).is_none() {
            return Err(format!("there is no function `{}`", call.func_name));
        }
        if call.func_name == CONDITIONAL {
            call.args[0] = self.is_surely(&call.args[0], true)?;
            return self.rewrite_all(&mut call.args[1..]);
        }
        // In `type(a) == string`, the second name is a type's, not a field's.
        let compares_types = call.args.iter().any(|argument| matches!(as_call(argument), Some(("type", _))));
        let is_type = |part: &IdedExpr| {
            compares_types && matches!(&part.expr, Expr::Ident(name) if TYPE_NAMES.contains(&name.as_str()))
        };
        self.rewrite_all(call.target.as_deref_mut().into_iter().chain(&mut call.args).filter(|part| !is_type(part)))?;
        if call.func_name == INDEX {
            call.func_name = GET.to_owned();
        }
        // CEL would compile the pattern for each record, and find a bad one only then.
        if call.func_name == "matches"
            && call.args.len() + usize::from(call.target.is_some()) == 2
            && let Some(Expr::Literal(LiteralValue::String(pattern))) = call.args.last().map(|last| &last.expr)
        {
            self.patterns.push(Regex::new(pattern.inner()).map_err(|error| error.to_string())?);
            call.args.pop();
            call.args.extend(call.target.take().map(|target| *target));
            call.func_name = pattern_name(self.patterns.len() - 1);
        }
        Ok(())
    }

    fn field(&self, source: &IdedExpr) -> Option<Field> {
        Field::named_by(source, self.items, &self.bound)
    }

    fn variable(&mut self, field: Field, reading: Reading) -> IdedExpr {
        let index = self.fields.iter().position(|(known, _)| *known == field).unwrap_or_else(|| {
            self.fields.push((field, false));
            self.fields.len() - 1
        });
        self.fields[index].1 |= reading == Reading::Value;
        node(Expr::Ident(reading.variable(index)))
    }
}

fn is_test(expression: &IdedExpr) -> bool {
    as_call(expression).is_some_and(|(name, _)| COMPARISONS.contains(&name) || CONNECTIVES.contains(&name))
}
