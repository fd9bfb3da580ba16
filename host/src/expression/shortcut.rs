//! Most conditions only compare fields with constants. This decides those on the record's own bytes,
//! several times quicker than the interpreter, and leaves to it every case with a doubt or an error in it.

use std::cmp::Ordering;

use cel::IdedExpr;
use cel::common::ast::operators::*;
use cel::common::ast::{Expr, LiteralValue};
use unspool_sdk::Value;

use super::field::Field;
use super::program::Reading;
use super::rewrite::as_call;
use super::scope::Scope;

pub enum Shortcut {
    /// `&&` or `||`, by the value of the left side that settles it.
    Either {
        settling: bool,
        sides: Box<[Shortcut; 2]>,
    },
    Not(Box<Shortcut>),
    Compare {
        field: usize,
        constant: Constant,
        holds: fn(Ordering) -> bool,
    },
    IsKnown(usize),
    IsPresent(usize),
}

pub enum Constant {
    Int(i64),
    Double(f64),
    String(String),
}

impl Shortcut {
    /// For a rewritten condition, if all of it is that simple.
    pub fn of(condition: &IdedExpr) -> Option<Self> {
        Some(match as_call(condition) {
            Some((operator @ (LOGICAL_AND | LOGICAL_OR), [left, right])) => {
                Self::Either { settling: operator == LOGICAL_OR, sides: Box::new([Self::of(left)?, Self::of(right)?]) }
            }
            Some((LOGICAL_NOT, [operand])) => Self::Not(Box::new(Self::of(operand)?)),
            Some((operator, [left, right])) => {
                let (Reading::Value, field) = variable(left)? else { return None };
                let constant = match &right.expr {
                    Expr::Literal(LiteralValue::Int(number)) => Constant::Int(*number.inner()),
                    Expr::Literal(LiteralValue::Double(number)) => Constant::Double(*number.inner()),
                    Expr::Literal(LiteralValue::String(text)) => Constant::String(text.inner().to_owned()),
                    _ => return None,
                };
                Self::Compare { field, constant, holds: comparison(operator)? }
            }
            _ => match variable(condition)? {
                (Reading::IsKnown, field) => Self::IsKnown(field),
                (Reading::IsPresent, field) => Self::IsPresent(field),
                (Reading::Value, _) => return None,
            },
        })
    }

    /// `None` if the interpreter must decide.
    pub fn decide(&self, found: &mut Found) -> Option<bool> {
        match self {
            Self::Either { settling, sides } if sides[0].decide(found)? == *settling => Some(*settling),
            Self::Either { sides, .. } => sides[1].decide(found),
            Self::Not(operand) => operand.decide(found).map(|is_true| !is_true),
            Self::IsKnown(field) => Some(found.get(*field).is_some_and(|value| !value.is_null())),
            Self::IsPresent(field) => Some(found.get(*field).is_some()),
            Self::Compare { field, constant, holds } => constant.compare(found.get(*field)?).map(holds),
        }
    }
}

/// Looks fields up as they are asked for. A guard and its test ask for the same one in a row.
pub struct Found<'a, 'b> {
    pub fields: &'b [(Field, bool)],
    pub scope: &'b Scope<'a>,
    pub last: Option<(usize, Option<Value<'a>>)>,
}

impl<'a> Found<'a, '_> {
    fn get(&mut self, field: usize) -> Option<Value<'a>> {
        match self.last {
            Some((last, value)) if last == field => value,
            _ => self.last.insert((field, self.scope.find(&self.fields[field].0))).1,
        }
    }
}

impl Constant {
    /// How `value` stands to this.
    fn compare(&self, value: Value) -> Option<Ordering> {
        // Below this, a double holds every whole number.
        const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
        let double = |constant: f64| {
            value.json().parse::<f64>().ok().filter(|number| number.abs() < EXACT)?.partial_cmp(&constant)
        };
        match self {
            Self::String(constant) => Some(value.text()?.as_bytes().cmp(constant.as_bytes())),
            Self::Int(constant) => value
                .json()
                .parse::<i64>()
                .map_or_else(|_| double(*constant as f64), |number| Some(number.cmp(constant))),
            Self::Double(constant) => double(*constant),
        }
    }
}

fn variable(expression: &IdedExpr) -> Option<(Reading, usize)> {
    if let Expr::Ident(name) = &expression.expr { Reading::of_variable(name) } else { None }
}

fn comparison(operator: &str) -> Option<fn(Ordering) -> bool> {
    Some(match operator {
        EQUALS => Ordering::is_eq,
        NOT_EQUALS => Ordering::is_ne,
        LESS => Ordering::is_lt,
        LESS_EQUALS => Ordering::is_le,
        GREATER => Ordering::is_gt,
        GREATER_EQUALS => Ordering::is_ge,
        _ => return None,
    })
}
