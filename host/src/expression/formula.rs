//! An expression that gives a value. Whatever it only picks or arranges is copied byte for byte;
//! only what it computes goes through CEL's numbers and unordered maps.

use cel::IdedExpr;
use cel::common::ast::operators::{ADD, CONDITIONAL};
use cel::common::ast::{ComprehensionExpr, EntryExpr, Expr, LiteralValue};
use unspool_sdk::{Buffer, Kind, Value};

use super::field::Field;
use super::program::Program;
use super::scope::Scope;
use super::tree::as_call;
use super::{BadExpression, cannot_evaluate, parse};
use crate::unmatched::ReadPath;

pub struct Formula {
    source: String,
    part: Part,
    reads: Vec<ReadPath>,
}

enum Part {
    /// With a note for when the record lacks it.
    Field(Field, String),
    List(Vec<Part>),
    Object(Vec<(String, Part)>),
    Choice(Program, Box<[Part; 2]>),
    /// `a + b`: joined if both turn out to be arrays, and otherwise computed.
    Sum(Box<[Part; 2]>, Program),
    /// `list.filter(x, test)`, `list.map(x, item)` or both; computed if `list` is not an array.
    Each {
        list: Box<Part>,
        test: Option<Box<Program>>,
        item: Box<Part>,
        computed: Program,
    },
    Computed(Program),
}

impl Formula {
    pub fn compile(source: &str) -> Result<Self, BadExpression> {
        let tree = parse(source)?;
        Ok(Self { source: source.to_owned(), part: Part::of(&tree, &[])?, reads: super::reads::of(&tree) })
    }

    pub fn reads(&self) -> Vec<ReadPath> {
        self.reads.clone()
    }

    /// Returns a note if it wrote null for a field that the record lacks: that may be a misspelling, or
    /// text without its quotes.
    pub fn write(&self, record: Value, out: &mut Buffer) -> Result<Option<&str>, String> {
        self.part.write(&Scope::of(record), out).map_err(|cause| cannot_evaluate(&self.source, &cause))
    }
}

impl Part {
    fn of(source: &IdedExpr, items: &[String]) -> Result<Self, String> {
        if let Some(field) = Field::named_by(source, items, &[]) {
            let note = format!("wrote null, as there is no field `{}`", field.name());
            return Ok(Self::Field(field, note));
        }
        let pair = |left, right| Ok::<_, String>(Box::new([Self::of(left, items)?, Self::of(right, items)?]));
        Ok(match (&source.expr, as_call(source)) {
            (Expr::List(list), _) => {
                Self::List(list.elements.iter().map(|element| Self::of(element, items)).collect::<Result<_, _>>()?)
            }
            (Expr::Map(_), _) if let Some(members) = literal_members(source) => Self::Object(
                members
                    .into_iter()
                    .map(|(key, value)| Ok((key, Self::of(value, items)?)))
                    .collect::<Result<_, String>>()?,
            ),
            (Expr::Comprehension(each), _) if let Some((test, item)) = collected(each) => {
                let inner = [items, std::slice::from_ref(&each.iter_var)].concat();
                Self::Each {
                    list: Box::new(Self::of(&each.iter_range, items)?),
                    test: test.map(|test| Program::condition(test, &inner).map(Box::new)).transpose()?,
                    item: Box::new(Self::of(item, &inner)?),
                    computed: Program::value(source, items)?,
                }
            }
            (_, Some((CONDITIONAL, [test, then, otherwise]))) => {
                Self::Choice(Program::condition(test, items)?, pair(then, otherwise)?)
            }
            (_, Some((ADD, [left, right]))) if may_be_list(source) => {
                Self::Sum(pair(left, right)?, Program::value(source, items)?)
            }
            _ => Self::Computed(Program::value(source, items)?),
        })
    }

    fn write(&self, scope: &Scope, out: &mut Buffer) -> Result<Option<&str>, String> {
        let mut note = None;
        match self {
            Self::Field(field, if_absent) => {
                let found = scope.find(field);
                note = (found.is_none() && field.level == 0).then_some(if_absent.as_str());
                out.write(found);
            }
            Self::Computed(program) => program.write(scope, out)?,
            Self::Choice(test, branches) => note = branches[usize::from(!test.is_true(scope)?)].write(scope, out)?,
            Self::List(elements) => {
                out.push(b'[');
                for element in elements {
                    note = note.or(element.write(scope, out)?);
                    out.push(b',');
                }
                out.close(b']');
            }
            Self::Object(members) => {
                out.push(b'{');
                for (key, value) in members {
                    out.write(key);
                    out.push(b':');
                    note = note.or(value.write(scope, out)?);
                    out.push(b',');
                }
                out.close(b'}');
            }
            Self::Sum(terms, computed) => {
                let [left, right] = &mut <[Buffer; 2]>::default();
                if let Some(left) = terms[0].array(scope, left)?
                    && let Some(right) = terms[1].array(scope, right)?
                {
                    out.write(unspool_sdk::json::array(left.items().chain(right.items())));
                } else {
                    computed.write(scope, out)?;
                }
            }
            Self::Each { list, test, item, computed } => {
                let mut scratch = Buffer::default();
                let Some(list) = list.array(scope, &mut scratch)? else {
                    return computed.write(scope, out).map(|()| None);
                };
                out.push(b'[');
                for element in list.items() {
                    let inner = scope.with_item(element);
                    if test.as_ref().map_or(Ok(true), |test| test.is_true(&inner))? {
                        note = note.or(item.write(&inner, out)?);
                        out.push(b',');
                    }
                }
                out.close(b']');
            }
        }
        Ok(note)
    }

    /// Its value, if that is an array.
    fn array<'a, 'b: 'a>(&self, scope: &Scope<'b>, scratch: &'a mut Buffer) -> Result<Option<Value<'a>>, String> {
        let value = match self {
            Self::Field(field, _) => scope.find(field),
            other => Some(other.write(scope, scratch).map(|_| scratch.value())?),
        };
        Ok(value.filter(|value| value.kind() == Kind::Array))
    }
}

fn may_be_list(expression: &IdedExpr) -> bool {
    match as_call(expression) {
        Some((ADD, terms)) => terms.iter().all(may_be_list),
        _ => !matches!(expression.expr, Expr::Literal(_)),
    }
}

/// The entries of a map whose keys are distinct string literals.
fn literal_members(expression: &IdedExpr) -> Option<Vec<(String, &IdedExpr)>> {
    let Expr::Map(map) = &expression.expr else { return None };
    let mut members: Vec<(String, &IdedExpr)> = Vec::new();
    for entry in &map.entries {
        let EntryExpr::MapEntry(entry) = &entry.expr else { return None };
        let Expr::Literal(LiteralValue::String(key)) = &entry.key.expr else { return None };
        if members.iter().any(|(known, _)| known == key.inner()) {
            return None;
        }
        members.push((key.inner().to_owned(), &entry.value));
    }
    Some(members)
}

/// The test and the item of a `filter` or `map`, which the parser spells `test ? so_far + [item] : so_far`.
fn collected(each: &ComprehensionExpr) -> Option<(Option<&IdedExpr>, &IdedExpr)> {
    let (test, append) = match as_call(&each.loop_step)? {
        (CONDITIONAL, [test, append, _]) => (Some(test), append),
        _ => (None, &each.loop_step),
    };
    match as_call(append)? {
        (ADD, [_, IdedExpr { expr: Expr::List(list), .. }]) => Some((test, list.elements.first()?)),
        _ => None,
    }
}
