//! Most expressions only compare or combine a few numbers and strings. This works those out on the record's
//! own bytes, several times quicker than the interpreter, and leaves to it every case with a doubt or an error in it.

use std::borrow::Cow;
use std::cmp::Ordering;

use cel::IdedExpr;
use cel::common::ast::operators::*;
use cel::common::ast::{CallExpr, Expr, LiteralValue};
use unspool_sdk::{Buffer, Json, Kind, Value};

use super::environment::Reading;
use super::field::Field;
use super::scope::Scope;

pub enum Shortcut {
    Constant(Scalar<'static>),
    Variable(Reading, usize),
    /// `&&` or `||`, by the value of the left side that settles it.
    Either {
        settling: bool,
        sides: Box<[Shortcut; 2]>,
    },
    Unary(Unary, Box<Shortcut>),
    Binary(Binary, Box<[Shortcut; 2]>),
}

#[derive(Clone)]
pub enum Scalar<'a> {
    Bool(bool),
    Int(i64),
    Double(f64),
    Text(Cow<'a, str>),
}

use Scalar::{Bool, Double, Int, Text};

type Unary = for<'a> fn(Scalar<'a>) -> Option<Scalar<'a>>;
type Binary = for<'a> fn(Scalar<'a>, Scalar<'a>) -> Option<Scalar<'a>>;

impl Shortcut {
    /// For a rewritten expression, if all of it is that simple.
    pub fn of(expression: &IdedExpr) -> Option<Self> {
        Some(match &expression.expr {
            Expr::Literal(LiteralValue::Boolean(truth)) => Self::Constant(Bool(*truth.inner())),
            Expr::Literal(LiteralValue::Int(number)) => Self::Constant(Int(*number.inner())),
            Expr::Literal(LiteralValue::Double(number)) => Self::Constant(double(*number.inner())?),
            Expr::Literal(LiteralValue::String(text)) => Self::Constant(Text(text.inner().to_owned().into())),
            Expr::Ident(name) => Reading::of_variable(name).map(|(reading, field)| Self::Variable(reading, field))?,
            Expr::Call(CallExpr { func_name, target, args }) => {
                let pair = |left, right| Some(Box::new([Self::of(left)?, Self::of(right)?]));
                match (target, func_name.as_str(), args.as_slice()) {
                    (None, name @ (LOGICAL_AND | LOGICAL_OR), [left, right]) => {
                        Self::Either { settling: name == LOGICAL_OR, sides: pair(left, right)? }
                    }
                    (None, name, [operand]) => Self::Unary(function(name)?, Box::new(Self::of(operand)?)),
                    (None, name, [left, right]) => Self::Binary(operator(name)?, pair(left, right)?),
                    (Some(text), name, [part]) => Self::Binary(method(name)?, pair(text, part)?),
                    _ => return None,
                }
            }
            _ => return None,
        })
    }

    /// `None` if the interpreter must decide.
    pub fn value<'a, 'record: 'a>(&'a self, found: &mut Found<'record, '_>) -> Option<Scalar<'a>> {
        match self {
            Self::Constant(Text(text)) => Some(Text(Cow::Borrowed(text))),
            Self::Constant(other) => Some(other.clone()),
            Self::Variable(Reading::Value, field) => Scalar::of(found.get(*field)?),
            Self::Variable(Reading::IsPresent, field) => Some(Bool(found.get(*field).is_some())),
            Self::Variable(Reading::IsKnown, field) => {
                Some(Bool(found.get(*field).is_some_and(|value| !value.is_null())))
            }
            Self::Either { settling, sides } => {
                let left = sides[0].value(found)?.truth()?;
                Some(Bool(if left == *settling { left } else { sides[1].value(found)?.truth()? }))
            }
            Self::Unary(apply, operand) => apply(operand.value(found)?),
            Self::Binary(apply, sides) => apply(sides[0].value(found)?, sides[1].value(found)?),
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

impl<'a> Scalar<'a> {
    fn of(value: Value<'a>) -> Option<Self> {
        match value.kind() {
            Kind::Bool => Some(Bool(value.bytes() == b"true")),
            Kind::String => Some(Text(value.text()?.into_str())),
            Kind::Number => match value.json().parse() {
                Ok(whole) => Some(Int(whole)),
                Err(_) => double(value.json().parse().ok().filter(|_| value.json().contains(['.', 'e', 'E']))?),
            },
            Kind::Null | Kind::Array | Kind::Object => None,
        }
    }

    pub fn truth(&self) -> Option<bool> {
        if let Bool(truth) = self { Some(*truth) } else { None }
    }
}

impl Json for Scalar<'_> {
    fn write_to(self, out: &mut Buffer) {
        match self {
            Bool(truth) => out.write(truth),
            Int(number) => out.write(number),
            Double(number) => out.write(number),
            Text(text) => out.write(&*text),
        }
    }
}

fn function(name: &str) -> Option<Unary> {
    Some(match name {
        LOGICAL_NOT => |operand| Some(Bool(!operand.truth()?)),
        "double" => |operand| as_double(&operand).map(Double),
        _ => return None,
    })
}

fn operator(name: &str) -> Option<Binary> {
    Some(match name {
        EQUALS => |left, right| Some(Bool(compare(&left, &right)?.is_eq())),
        NOT_EQUALS => |left, right| Some(Bool(compare(&left, &right)?.is_ne())),
        LESS => |left, right| Some(Bool(compare(&left, &right)?.is_lt())),
        LESS_EQUALS => |left, right| Some(Bool(compare(&left, &right)?.is_le())),
        GREATER => |left, right| Some(Bool(compare(&left, &right)?.is_gt())),
        GREATER_EQUALS => |left, right| Some(Bool(compare(&left, &right)?.is_ge())),
        ADD => |left, right| match (left, right) {
            (Text(left), Text(right)) => Some(Text(left + right)),
            numbers => compute(numbers, i64::checked_add, |left, right| left + right),
        },
        SUBSTRACT => |left, right| compute((left, right), i64::checked_sub, |left, right| left - right),
        MULTIPLY => |left, right| compute((left, right), i64::checked_mul, |left, right| left * right),
        DIVIDE => |left, right| compute((left, right), i64::checked_div, |left, right| left / right),
        MODULO => |left, right| compute((left, right), i64::checked_rem, |_, _| f64::NAN),
        _ => return None,
    })
}

fn method(name: &str) -> Option<Binary> {
    fn test<'a>(operands: (Scalar, Scalar), holds: fn(&str, &str) -> bool) -> Option<Scalar<'a>> {
        if let (Text(text), Text(part)) = operands { Some(Bool(holds(&text, &part))) } else { None }
    }
    Some(match name {
        "startsWith" => |text, part| test((text, part), |text, part| text.starts_with(part)),
        "endsWith" => |text, part| test((text, part), |text, part| text.ends_with(part)),
        "contains" => |text, part| test((text, part), |text, part| text.contains(part)),
        _ => return None,
    })
}

fn compare(left: &Scalar, right: &Scalar) -> Option<Ordering> {
    match (left, right) {
        (Bool(left), Bool(right)) => Some(left.cmp(right)),
        (Int(left), Int(right)) => Some(left.cmp(right)),
        (Text(left), Text(right)) => Some(left.cmp(right)),
        _ => as_double(left)?.partial_cmp(&as_double(right)?),
    }
}

fn compute<'a>(
    operands: (Scalar, Scalar),
    whole: fn(i64, i64) -> Option<i64>,
    decimal: fn(f64, f64) -> f64,
) -> Option<Scalar<'a>> {
    match operands {
        (Int(left), Int(right)) => whole(left, right).map(Int),
        (Double(left), Double(right)) => double(decimal(left, right)),
        _ => None,
    }
}

fn double<'a>(number: f64) -> Option<Scalar<'a>> {
    number.is_finite().then_some(Double(number))
}

/// A number as a double, if that holds it exactly.
fn as_double(number: &Scalar) -> Option<f64> {
    match *number {
        Double(number) => Some(number),
        Int(number) => (number.unsigned_abs() < 1 << f64::MANTISSA_DIGITS).then_some(number as f64),
        Bool(_) | Text(_) => None,
    }
}
