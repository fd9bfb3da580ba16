//! The evaluator.

use std::cmp::Ordering;
use std::iter::successors;

use super::compare::equals;
use super::constant::Constant;
use super::fault::{Fault, Result};
use super::functions::LoopKind;
use super::functions::{Call, Compute, Function};
use super::node::{Loop, Node};
use super::number::Number;
use super::operators;
use super::scope::Scope;
use super::value::Val;

/// Comparing fewer bytes is too quick to count as work.
const SHORT_TEXT: usize = 256;

/// The variable of the innermost macro, and those around it.
pub struct Variable<'v, 'a> {
    value: Val<'a>,
    outer: Variables<'v, 'a>,
}

pub type Variables<'v, 'a> = Option<&'v Variable<'v, 'a>>;

impl Node {
    /// Leaves are read in line, since most operands are leaves.
    #[inline(always)]
    pub fn eval<'a>(&'a self, scope: &Scope<'a>, variables: Variables<'_, 'a>) -> Result<Val<'a>> {
        self.leaf(scope, variables).map_or_else(|| self.eval_branch(scope, variables), Ok)
    }

    #[inline(always)]
    fn leaf<'a>(&'a self, scope: &Scope<'a>, variables: Variables<'_, 'a>) -> Option<Val<'a>> {
        match self {
            Self::Constant(constant) => Some(constant.value()),
            Self::Field(id) => Some(scope.fields[id.index()].map_or(Val::Absent(Some(*id)), Val::from)),
            Self::Variable(depth) => Some(successors(variables, |variable| variable.outer).nth(*depth)?.value),
            _ => None,
        }
    }

    fn eval_branch<'a>(&'a self, scope: &Scope<'a>, variables: Variables<'_, 'a>) -> Result<Val<'a>> {
        match self {
            Self::Constant(_) | Self::Field(_) | Self::Variable(_) => unreachable!("`eval` reads leaves"),
            Self::Select(operand, segment) => operand.eval(scope, variables)?.select(segment, scope),
            Self::Index(sides) => sides[0].eval(scope, variables)?.index(sides[1].eval(scope, variables)?, scope),
            Self::Lookup(table, key) => {
                let key = key.eval(scope, variables)?;
                scope.budget.work(key.weight())?;
                let Val::Text(name) = key.decoded(scope)? else { return Ok(Val::Absent(None)) };
                Ok(table.get(name).map_or(Val::Absent(None), |value| value.value().into()))
            }
            Self::Has(place) => Ok(Val::Bool(!matches!(place.eval(scope, variables)?, Val::Absent(_)))),
            Self::List(items) => {
                let values = scope.room(items.len(), Val::Null)?;
                for (value, item) in values.iter_mut().zip(items) {
                    *value = item.eval(scope, variables)?;
                }
                Ok(Val::List(values))
            }
            Self::Map(entries, are_keys_checked) => build_map(entries, *are_keys_checked, scope, variables),
            Self::Not(_) | Self::And(_) | Self::Or(_) | Self::Compare(..) => {
                self.is_surely(true, scope, variables).map(Val::Bool)
            }
            Self::Choice(parts) => choose(parts, scope, variables)?.eval(scope, variables),
            Self::Arithmetic(operator, sides)
                if let Some((left, right)) = ints(sides, scope, variables)
                    && let Ok(result) = Number::Int(left).apply(*operator, Number::Int(right)) =>
            {
                Ok(Val::Number(result))
            }
            Self::Arithmetic(operator, sides) => {
                let (left, right) = both(sides, |side| side.operand(scope, variables))?;
                operators::apply(*operator, left, right, scope)
            }
            Self::Negate(operand) => operators::negate(operand.operand(scope, variables)?, scope),
            Self::Coalesce(choices) => {
                let mut value = Val::Null;
                for choice in choices {
                    value = choice.eval(scope, variables)?;
                    if !value.is_null() {
                        break;
                    }
                }
                Ok(value)
            }
            Self::Call(function, compute, args) => call(function, *compute, args, scope, variables),
            Self::Loop(each) => each.eval(scope, variables),
            Self::Temporary(inner) => scope.temporarily(|scope| {
                Ok(inner.eval(scope, variables)?.owning().expect("a test or a count borrows nothing"))
            }),
        }
    }

    /// Its value, where a null would leave the result undecided.
    #[inline(always)]
    fn operand<'a>(&'a self, scope: &Scope<'a>, variables: Variables<'_, 'a>) -> Result<Val<'a>> {
        match self.eval(scope, variables)? {
            Val::Absent(field) => Err(Fault::Undecided(field)),
            Val::Null => Err(Fault::Undecided(if let Self::Field(id) = self { Some(*id) } else { None })),
            value => Ok(value),
        }
    }

    /// Whether it is `wanted`. If a null leaves it undecided, it is neither true nor false.
    #[inline(always)]
    pub fn is_surely<'a>(&'a self, wanted: bool, scope: &Scope<'a>, variables: Variables<'_, 'a>) -> Result<bool> {
        if let Self::Compare(comparison, sides, _) = self
            && let Some(truth) = order_of_leaves(sides, scope, variables).and_then(|order| comparison.accepts(order))
        {
            return Ok(truth == wanted);
        }
        self.test(wanted, scope, variables)
    }

    fn test<'a>(&'a self, wanted: bool, scope: &Scope<'a>, variables: Variables<'_, 'a>) -> Result<bool> {
        let truth = match self {
            Self::Not(operand) => return operand.is_surely(!wanted, scope, variables),
            Self::And(sides) | Self::Or(sides) => {
                let outcomes = sides.iter().map(|side| side.is_surely(wanted, scope, variables));
                return settle(matches!(self, Self::Or(_)) == wanted, outcomes);
            }
            Self::Choice(parts) => return choose(parts, scope, variables)?.is_surely(wanted, scope, variables),
            Self::Temporary(inner) => return scope.temporarily(|scope| inner.is_surely(wanted, scope, variables)),
            Self::Compare(comparison, sides, is_of_fields) => {
                let side = |side: &'a Self| {
                    if comparison.takes_null() { side.eval(scope, variables) } else { side.operand(scope, variables) }
                };
                both(sides, side).and_then(|(left, right)| comparison.holds(left, right, *is_of_fields, scope))
            }
            _ => self.operand(scope, variables).and_then(|value| match value {
                Val::Bool(truth) => Ok(truth),
                other => Err(Fault::new("a condition must be true or false", &[other])),
            }),
        };
        match truth {
            Err(Fault::Undecided(_)) => Ok(false),
            truth => Ok(truth? == wanted),
        }
    }
}

/// Both sides, if they are leaves that are plainly `int`s.
#[inline(always)]
fn ints<'a>([left, right]: &'a [Node; 2], scope: &Scope<'a>, variables: Variables<'_, 'a>) -> Option<(i64, i64)> {
    Some((left.leaf(scope, variables)?.as_int()?, right.leaf(scope, variables)?.as_int()?))
}

/// Most comparisons are of two `int`s, or of a string and a literal, and need none of the other rules.
#[inline(always)]
fn order_of_leaves<'a>(sides: &'a [Node; 2], scope: &Scope<'a>, variables: Variables<'_, 'a>) -> Option<Ordering> {
    match sides {
        [left, Node::Constant(Constant::Text(right))] => {
            let left = left.leaf(scope, variables).filter(|left| left.weight() < SHORT_TEXT)?;
            Some(left.as_text()?.cmp(right))
        }
        _ => ints(sides, scope, variables).map(|(left, right)| left.cmp(&right)),
    }
}

/// `decisive` if any outcome is, even after an error, as CEL has it.
#[inline(always)]
fn settle(decisive: bool, outcomes: impl Iterator<Item = Result<bool>>) -> Result<bool> {
    let mut error = None;
    for outcome in outcomes {
        match outcome {
            Ok(truth) if truth == decisive => return Ok(decisive),
            Ok(_) => {}
            Err(fault) if fault.is_final() => return Err(fault),
            Err(fault) => drop(error.get_or_insert(fault)),
        }
    }
    error.map_or(Ok(!decisive), Err)
}

/// A null on either side outweighs an error on the other, so that their order does not matter.
#[inline(always)]
fn both<'a>([left, right]: &'a [Node; 2], eval: impl Fn(&'a Node) -> Result<Val<'a>>) -> Result<(Val<'a>, Val<'a>)> {
    match eval(left) {
        Ok(left) => Ok((left, eval(right)?)),
        Err(error @ Fault::Error(_)) => {
            Err(eval(right).err().filter(|other| !matches!(other, Fault::Error(_))).unwrap_or(error))
        }
        Err(other) => Err(other),
    }
}

fn choose<'a>(
    [test, then, otherwise]: &'a [Node; 3],
    scope: &Scope<'a>,
    variables: Variables<'_, 'a>,
) -> Result<&'a Node> {
    Ok(if test.is_surely(true, scope, variables)? { then } else { otherwise })
}

fn build_map<'a>(
    entries: &'a [[Node; 2]],
    are_keys_checked: bool,
    scope: &Scope<'a>,
    variables: Variables<'_, 'a>,
) -> Result<Val<'a>> {
    let built = scope.room(entries.len(), (Val::Null, Val::Null))?;
    for (at, [key, value]) in entries.iter().enumerate() {
        let key = key.operand(scope, variables)?;
        if !are_keys_checked {
            check_key(key, built[..at].iter().map(|&(key, _)| key), scope)?;
        }
        built[at] = (key, value.eval(scope, variables)?);
    }
    Ok(Val::Map(built))
}

fn check_key<'a>(key: Val<'a>, earlier: impl Iterator<Item = Val<'a>>, scope: &Scope<'a>) -> Result<()> {
    if !matches!(key.type_name(), "string" | "int" | "uint" | "bool") {
        return Err(Fault::new("a key must be a string, a boolean or a whole number with no point", &[key]));
    }
    for other in earlier {
        if equals(key, other, scope)? {
            return Err(Fault::new("the keys of a map must differ", &[other, key]));
        }
    }
    Ok(())
}

fn call<'a>(
    function: &Function,
    compute: Compute,
    args: &'a [Node],
    scope: &Scope<'a>,
    variables: Variables<'_, 'a>,
) -> Result<Val<'a>> {
    let mut few = [Val::Null; 4];
    let values = match few.get_mut(..args.len()) {
        Some(values) => values,
        None => scope.room(args.len(), Val::Null)?,
    };
    for (value, arg) in values.iter_mut().zip(args) {
        *value = if function.takes_null() { arg.eval(scope, variables) } else { arg.operand(scope, variables) }?;
    }
    scope.budget.work(0)?;
    compute(Call { function, args: values, scope })
}

impl Loop {
    fn eval<'a>(&'a self, scope: &Scope<'a>, outer: Variables<'_, 'a>) -> Result<Val<'a>> {
        let (over, scope) = (self.over.operand(scope, outer)?, &scope.repeating());
        scope.budget.work(over.weight())?;
        match over.items() {
            Some(items) => self.go_through(items, scope, outer),
            None if over.is_map() => self.go_through(over.entries(scope)?.iter().map(|&(key, _)| key), scope, outer),
            None => Err(Fault::new("a macro goes through a list or a map", &[over])),
        }
    }

    #[inline(always)]
    fn go_through<'a>(
        &'a self,
        items: impl Iterator<Item = Val<'a>>,
        scope: &Scope<'a>,
        outer: Variables<'_, 'a>,
    ) -> Result<Val<'a>> {
        let passes = |value: Val<'a>| {
            scope.budget.work(0)?;
            let Some(test) = &self.test else { return Ok(true) };
            scope.temporarily(|scope| test.is_surely(true, scope, Some(&Variable { value, outer })))
        };
        let result = |value| {
            self.result.as_ref().map_or(Ok(value), |result| result.eval(scope, Some(&Variable { value, outer })))
        };
        Ok(match self.kind {
            LoopKind::All | LoopKind::Exists => Val::Bool(settle(self.kind == LoopKind::Exists, items.map(passes))?),
            LoopKind::ExistsOne => {
                Val::Bool(items.map(|item| passes(item).map(usize::from)).sum::<Result<usize>>()? == 1)
            }
            LoopKind::Filter | LoopKind::Map => {
                let made = items.filter_map(|item| {
                    passes(item).and_then(|passes| passes.then(|| result(item)).transpose()).transpose()
                });
                Val::List(scope.collect(made)?)
            }
        })
    }
}
