//! A fixed place that an expression mentions: `a.b`, `a[0]`, `record["a.b"]`.

use cel::IdedExpr;
use cel::common::ast::{Expr, LiteralValue, operators};
use unspool_sdk::{Segment, Selector, Value};

use crate::unmatched::{ReadPath, Usage};

const WHOLE_RECORD: &str = "record";

#[derive(PartialEq)]
pub struct Field {
    /// The scope that it starts from: 0 for the record, then one for each enclosing loop.
    pub level: usize,
    segments: Vec<Segment>,
}

impl Field {
    /// The place that `expression` names, if it is no more than that. `items` are the variables that
    /// stand for the scope's values after the record; `hidden` ones belong to CEL's own loops.
    pub fn named_by(expression: &IdedExpr, items: &[String], hidden: &[String]) -> Option<Self> {
        match &expression.expr {
            Expr::Ident(name) if hidden.contains(name) => None,
            Expr::Ident(name) => Some(match items.iter().rposition(|item| item == name) {
                Some(level) => Self { level: level + 1, segments: Vec::new() },
                None => Self { level: 0, segments: vec![Segment::of_key(name)] },
            }),
            Expr::Select(select) if !select.test => {
                Some(Self::named_by(&select.operand, items, hidden)?.then(Segment::of_key(&select.field)))
            }
            Expr::Call(call) if call.func_name == operators::INDEX => {
                let segment = match &call.args.get(1)?.expr {
                    Expr::Literal(LiteralValue::String(key)) => Segment::of_key(key.inner()),
                    Expr::Literal(LiteralValue::Int(index)) => Segment::of_index(usize::try_from(*index.inner()).ok()?),
                    _ => return None,
                };
                Some(Self::named_by(&call.args[0], items, hidden)?.then(segment))
            }
            _ => None,
        }
    }

    pub fn then(mut self, segment: Segment) -> Self {
        self.segments.push(segment);
        self
    }

    pub fn read(&self) -> ReadPath {
        let is_in_record = self.segments[0].key() == Some(WHOLE_RECORD);
        let spelling = |skipped| self.segments.iter().skip(skipped).cloned().map(Selector::One).collect();
        let spellings = (0..=usize::from(is_in_record)).rev().map(spelling).collect();
        ReadPath { spellings, usage: if self.segments.len() == 1 { Usage::Word } else { Usage::Read } }
    }

    /// For messages.
    pub fn name(&self) -> String {
        let spell = |segment: &Segment| match segment.key() {
            Some(key) => format!(".{key}"),
            None => format!("[{}]", segment.index().unwrap_or_default()),
        };
        self.segments.iter().map(spell).collect::<String>().trim_start_matches('.').to_owned()
    }

    #[inline]
    pub fn find<'a>(&self, root: Value<'a>) -> Option<Value<'a>> {
        let Some((first, rest)) = self.segments.split_first() else { return Some(root) };
        let start =
            root.child(first).or_else(|| (self.level == 0 && first.key() == Some(WHOLE_RECORD)).then_some(root))?;
        rest.iter().try_fold(start, Value::child)
    }
}
