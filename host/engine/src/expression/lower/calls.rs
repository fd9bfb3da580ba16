//! Operators, functions and macros, all of which the parser gives as calls.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, Expr, operators};
use unspool_sdk::Selector;

use super::lowering::{Lowered, Lowering, Role};
use super::{constants, places};
use crate::expression::BadExpression;
use crate::expression::compare::Comparison;
use crate::expression::constant::Constant;
use crate::expression::functions::LoopKind;
use crate::expression::functions::{Body, Function};
use crate::expression::node::{Loop, Node};
use crate::expression::number::Arithmetic;
use crate::suggestion::nearest_name;

const COMPARISONS: [(&str, Comparison); 7] = [
    (operators::EQUALS, Comparison::Equal),
    (operators::NOT_EQUALS, Comparison::NotEqual),
    (operators::LESS, Comparison::Less),
    (operators::LESS_EQUALS, Comparison::AtMost),
    (operators::GREATER, Comparison::Greater),
    (operators::GREATER_EQUALS, Comparison::AtLeast),
    (operators::IN, Comparison::In),
];

const ARITHMETIC: [(&str, Arithmetic); 5] = [
    (operators::ADD, Arithmetic::Add),
    (operators::SUBSTRACT, Arithmetic::Subtract),
    (operators::MULTIPLY, Arithmetic::Multiply),
    (operators::DIVIDE, Arithmetic::Divide),
    (operators::MODULO, Arithmetic::Remainder),
];

fn find<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|(known, _)| *known == name).map(|&(_, found)| found)
}

impl<'a> Lowering<'a> {
    pub(super) fn call(&mut self, part: &IdedExpr, call: &'a CallExpr, role: Role) -> Lowered {
        let loops_before = self.loops;
        let node = match (call.func_name.as_str(), call.args.as_slice()) {
            (operators::LOGICAL_NOT, [operand]) => Node::Not(Box::new(self.lower(operand, Role::Any)?)),
            (operators::NEGATE, [operand]) => Node::Negate(Box::new(self.lower(operand, Role::Any)?)),
            (operators::LOGICAL_AND, [left, right]) => Node::And(self.pair(left, right, [Role::Any; 2])?),
            (operators::LOGICAL_OR, [left, right]) => Node::Or(self.pair(left, right, [Role::Any; 2])?),
            (operators::INDEX, [left, right]) => {
                constants::index(*self.pair(left, right, [Role::Any, Role::MaybeText])?)
            }
            (operators::CONDITIONAL, [test, then, otherwise]) => Node::Choice(Box::new([
                self.lower(test, Role::Any)?,
                self.lower(then, role)?,
                self.lower(otherwise, role)?,
            ])),
            (name, [left, right]) if let Some(comparison) = find(&COMPARISONS, name) => {
                self.comparison(comparison, left, right)?
            }
            (name, [left, right]) if let Some(operator) = find(&ARITHMETIC, name) => {
                Node::Arithmetic(operator, self.pair(left, right, [Role::Any; 2])?)
            }
            _ => self.function(part, call, role)?,
        };
        let is_scalar = matches!(node, Node::Compare(..)) || call.func_name == "size";
        let repeats_a_loop = !self.variables.is_empty() && self.loops > loops_before;
        Ok(if is_scalar && repeats_a_loop { Node::Temporary(Box::new(node)) } else { node })
    }

    fn pair(
        &mut self,
        left: &'a IdedExpr,
        right: &'a IdedExpr,
        roles: [Role; 2],
    ) -> Result<Box<[Node; 2]>, BadExpression> {
        Ok(Box::new([self.lower(left, roles[0])?, self.lower(right, roles[1])?]))
    }

    fn comparison(&mut self, comparison: Comparison, left: &'a IdedExpr, right: &'a IdedExpr) -> Lowered {
        let beside = |other: &IdedExpr| match other.expr {
            _ if gives_types(other) => Role::Type,
            Expr::Literal(_) => Role::Any,
            _ if comparison.takes_null() => Role::MaybeText,
            _ => Role::Any,
        };
        let sides = self.pair(left, right, [beside(right), beside(left)])?;
        let is_of_fields = !sides.iter().any(constants::is_literal);
        Ok(Node::Compare(comparison, sides, is_of_fields))
    }

    fn function(&mut self, part: &IdedExpr, call: &'a CallExpr, role: Role) -> Lowered {
        let (name, receiver) = match call.target.as_deref() {
            Some(IdedExpr { expr: Expr::Ident(space), .. })
                if self.variable(space).is_none() && Function::is_in_namespace(space, &call.func_name) =>
            {
                (format!("{space}.{}", call.func_name), None)
            }
            receiver => (call.func_name.clone(), receiver),
        };
        let Some(function) = Function::named(&name) else {
            let names = Function::all().iter().map(|function| function.name());
            let help = nearest_name(&name, names).map(|nearest| format!("did you mean `{nearest}`?"));
            return Err(BadExpression { help, ..self.parsed.error_at(part, format!("there is no function `{name}`")) });
        };
        let args: Vec<_> = receiver.into_iter().chain(&call.args).collect();
        let miswritten = || self.parsed.error_at(part, format!("`{name}` is written `{}`", function.usage()));
        if !function.accepts(receiver.is_some(), args.len()) {
            return Err(miswritten());
        }
        match function.body {
            Body::Has if matches!(args[0].expr, Expr::Ident(_)) || places::selection(args[0]).is_some() => {
                Ok(Node::Has(Box::new(self.lower(args[0], Role::Any)?)))
            }
            Body::Loop(kind) if let Expr::Ident(variable) = &args[1].expr => {
                self.each_item(kind, args[0], variable, &args[2..])
            }
            Body::Has | Body::Loop(_) => Err(miswritten()),
            Body::Coalesce => {
                let role_at = |at: usize| if at + 1 == args.len() || role == Role::Type { role } else { Role::Any };
                args.iter()
                    .enumerate()
                    .map(|(at, arg)| self.lower(arg, role_at(at)))
                    .collect::<Result<_, _>>()
                    .map(Node::Coalesce)
            }
            Body::Compute(compute) => {
                let role_at = |at: usize| if at > 0 && receiver.is_some() { Role::MaybeText } else { Role::Any };
                let lowered = args.iter().enumerate().map(|(at, arg)| self.lower(arg, role_at(at)));
                let mut lowered = lowered.collect::<Result<Vec<_>, _>>()?;
                if let (Some(rounding), Some(Node::Arithmetic(operator @ Arithmetic::Divide, _))) =
                    (function.rounding, lowered.first_mut())
                {
                    *operator = Arithmetic::Quotient(rounding);
                }
                if let Some((at, prepare)) = function.prepare
                    && let Some(Node::Constant(Constant::Text(literal))) = lowered.get(at)
                {
                    lowered[at] =
                        Node::Constant(prepare(literal).map_err(|message| self.parsed.error_at(args[at], message))?);
                }
                Ok(Node::Call(function, compute, lowered))
            }
        }
    }

    fn each_item(&mut self, kind: LoopKind, over: &'a IdedExpr, variable: &'a str, body: &[&'a IdedExpr]) -> Lowered {
        let items = self.pattern_of(over).map(|list| [list, vec![Selector::EveryItem]].concat());
        let over = self.lower(over, Role::Any)?;
        self.variables.push((variable, items));
        let mut body = self.each(body.iter().copied(), Role::Any)?;
        self.variables.pop();
        self.loops += 1;
        let result = body.pop_if(|_| kind == LoopKind::Map);
        Ok(Node::Loop(Box::new(Loop { kind, over, test: body.pop(), result })))
    }
}

/// Whether `part` is a call of `type`, or is made of such calls.
fn gives_types(part: &IdedExpr) -> bool {
    match &part.expr {
        Expr::List(list) => list.elements.iter().any(gives_types),
        Expr::Call(call) => match call.func_name.as_str() {
            "type" => call.target.is_none(),
            "map" => call.args.last().is_some_and(gives_types),
            operators::CONDITIONAL => call.args.iter().skip(1).any(gives_types),
            _ => false,
        },
        _ => false,
    }
}
