//! A rewritten expression, and its evaluation by the `cel` crate.

use std::sync::Arc;

use cel::common::types::CelNull;
use cel::common::value::CowVal;
use cel::context::VariableResolver;
use cel::{Context, ExecutionError, IdedExpr};
use unspool_sdk::Buffer;

use super::convert;
use super::environment::{Reading, environment, pattern_name, truth};
use super::field::Field;
use super::rewrite::Rewriter;
use super::scope::{Read, Scope};
use super::shortcut::{Found, Scalar, Shortcut};

pub struct Program {
    expression: IdedExpr,
    shortcut: Option<Shortcut>,
    fields: Vec<(Field, bool)>,
    functions: Context<'static, 'static>,
}

impl Program {
    /// `items` name the values that follow the record in the scope it will be given.
    pub fn condition(source: &IdedExpr, items: &[String]) -> Result<Self, String> {
        let mut rewriter = Rewriter::new(items);
        Self::new(rewriter.is_surely(source, true)?, rewriter)
    }

    pub fn value(source: &IdedExpr, items: &[String]) -> Result<Self, String> {
        let mut rewriter = Rewriter::new(items);
        Self::new(rewriter.value(source)?, rewriter)
    }

    fn new(expression: IdedExpr, Rewriter { fields, patterns, .. }: Rewriter) -> Result<Self, String> {
        let mut functions = Context::with_env(environment().clone());
        for (index, pattern) in patterns.into_iter().enumerate() {
            let matches = move |text: Arc<String>| pattern.is_match(&text);
            functions.add_function(&pattern_name(index), matches).map_err(|error| error.to_string())?;
        }
        Ok(Self { shortcut: Shortcut::of(&expression), expression, fields, functions })
    }

    pub fn is_true(&self, scope: &Scope) -> Result<bool, String> {
        if let Some(is_true) = self.quickly(scope).and_then(|value| value.truth()) {
            return Ok(is_true);
        }
        match self.evaluate(scope)? {
            cel::Value::Bool(is_true) => Ok(is_true),
            other => Err(format!("it gives a {}, not true or false", other.type_of())),
        }
    }

    pub fn write(&self, scope: &Scope, out: &mut Buffer) -> Result<(), String> {
        let Some(value) = self.quickly(scope) else { return convert::encode(&self.evaluate(scope)?, out) };
        out.write(value);
        Ok(())
    }

    fn quickly<'a, 'record: 'a>(&'a self, scope: &Scope<'record>) -> Option<Scalar<'a>> {
        self.shortcut.as_ref()?.value(&mut Found { fields: &self.fields, scope, last: None })
    }

    fn evaluate(&self, scope: &Scope) -> Result<cel::Value, String> {
        let variables = Variables(
            self.fields.iter().map(|(field, is_read)| scope.read(field, *is_read)).collect::<Result<_, _>>()?,
        );
        let mut context = self.functions.new_inner_scope();
        context.set_variable_resolver(&variables);
        context.resolve(&self.expression).map_err(|error| explain(&error))
    }
}

/// Names types and never values, which would make each failure count apart.
fn explain(error: &ExecutionError) -> String {
    use cel::Value::{Float, Int, Null};
    const MET_NULL: &str = "a field is missing or null; `coalesce(field, fallback)` gives it a value";
    match error {
        ExecutionError::UnsupportedBinaryOperator(_, Int(_), Float(_))
        | ExecutionError::UnsupportedBinaryOperator(_, Float(_), Int(_)) => {
            "CEL does not mix integers and decimals; put `double(...)` round the fields".to_owned()
        }
        ExecutionError::UnsupportedBinaryOperator(_, Null, _)
        | ExecutionError::UnsupportedBinaryOperator(_, _, Null) => MET_NULL.to_owned(),
        ExecutionError::NoSuchOverload(call) if call.argument_types().iter().any(|kind| kind == "null_type") => {
            MET_NULL.to_owned()
        }
        ExecutionError::UnsupportedBinaryOperator(operator, left, right) => {
            format!("cannot {operator} {} and {}", left.type_of(), right.type_of())
        }
        ExecutionError::NoSuchOverload(call) => {
            format!(
                "`{}` does not take ({})",
                call.function().trim_matches(['_', '@']),
                call.argument_types().join(", ")
            )
        }
        ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => "division by zero".to_owned(),
        ExecutionError::Overflow(..) => "the result overflows".to_owned(),
        other => other.to_string().chars().take(200).collect(),
    }
}

struct Variables<'a>(Vec<Read<'a>>);

impl VariableResolver for Variables<'_> {
    fn resolve<'b>(&'b self, name: &str) -> Option<CowVal<'b, 'b>> {
        let (reading, field) = Reading::of_variable(name)?;
        let (found, decoded) = &self.0[field];
        Some(match reading {
            Reading::Value => CowVal::Borrowed(decoded.as_deref().map_or(&CelNull, |decoded| &**decoded)),
            Reading::IsPresent => truth(found.is_some()),
            Reading::IsKnown => truth(found.is_some_and(|value| !value.is_null())),
        })
    }
}
