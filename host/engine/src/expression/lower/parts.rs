//! Lowers any part of an expression, and literals and maps in particular.

use std::sync::LazyLock;

use cel::IdedExpr;
use cel::common::ast::{EntryExpr, Expr, LiteralValue, MapExpr};
use regex::Regex;

use super::lowering::{Lowered, Lowering, Role};
use super::{constants, places};
use crate::expression::BadExpression;
use crate::expression::constant::Constant;
use crate::expression::fields::Fields;
use crate::expression::node::Node;
use crate::expression::number::Number;
use crate::expression::parse::{MAX_DEPTH, SyntaxTree, too_deep};
use crate::expression::value::Val;

pub fn lower(parsed: &SyntaxTree, role: Role) -> Result<(Node, Fields), BadExpression> {
    let dashed_words = places::dashed_words(parsed.source);
    let mut lowering =
        Lowering { parsed, dashed_words, fields: Fields::default(), variables: Vec::new(), depth: 0, loops: 0 };
    Ok((lowering.lower(&parsed.tree, role)?, lowering.fields))
}

impl<'a> Lowering<'a> {
    pub(super) fn lower(&mut self, part: &'a IdedExpr, role: Role) -> Lowered {
        if self.depth == MAX_DEPTH {
            return Err(too_deep());
        }
        self.depth += 1;
        let node = match &part.expr {
            Expr::Literal(literal) => self.literal(part, literal),
            Expr::Ident(_) | Expr::Select(_) => self.place(part, role),
            Expr::Call(_) if places::selection(part).is_some() => self.place(part, role),
            Expr::Call(call) => self.call(part, call, role),
            Expr::List(list) => self.each(&list.elements, role).map(Node::List),
            Expr::Map(map) => self.map(part, map),
            Expr::Struct(message) => {
                let name = &message.type_name;
                Err(self
                    .parsed
                    .error_at(part, format!("there is no type `{name}`; an object is written `{{\"key\": value}}`")))
            }
            Expr::Comprehension(_) | Expr::Unspecified => Err("this is not an expression".to_owned().into()),
        };
        self.depth -= 1;
        node.map(constants::fold)
    }

    /// A number is read from its spelling, of which the parser's double may have lost digits.
    fn literal(&self, part: &IdedExpr, literal: &LiteralValue) -> Lowered {
        static TEXT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?-u)^(\d{4}-\d\d-\d\d\b|0\d+)").expect("it is valid"));
        static DOUBLE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?-u)^[\d.]+([eE][-+]?\d+)?").expect("it is valid"));
        let onward = self.parsed.onward_from(part).trim_start_matches('-');
        match literal {
            LiteralValue::Int(_) if let Some(text) = TEXT.find(onward).map(|found| found.as_str()) => {
                Err(BadExpression {
                    help: Some(format!(
                        "for text, write \"{text}\"; for arithmetic, leave out leading zeros and put spaces round `-`"
                    )),
                    ..self.parsed.error_at(part, format!("`{text}` would be taken for a number"))
                })
            }
            LiteralValue::Double(double)
                if let Some(spelt) = DOUBLE.find(onward).and_then(|found| Number::parse(found.as_str().as_bytes()))
                    && let Some(size) = spelt.whole().filter(|&size| size != double.inner().abs() as i128)
                    && let Some(exact) = Number::from_whole(if *double.inner() < 0.0 { -size } else { size }) =>
            {
                Ok(Node::Constant(Constant::Plain(Val::Number(exact))))
            }
            _ => Ok(Node::Constant(constants::literal(literal))),
        }
    }

    pub(super) fn each(
        &mut self,
        parts: impl IntoIterator<Item = &'a IdedExpr>,
        role: Role,
    ) -> Result<Vec<Node>, BadExpression> {
        parts.into_iter().map(|part| self.lower(part, role)).collect()
    }

    fn map(&mut self, part: &IdedExpr, map: &'a MapExpr) -> Lowered {
        let mut entries = Vec::new();
        for entry in &map.entries {
            if let EntryExpr::MapEntry(entry) = &entry.expr {
                entries.push([self.lower(&entry.key, Role::MaybeText)?, self.lower(&entry.value, Role::MaybeText)?]);
            }
        }
        constants::map(entries).map_err(|message| self.parsed.error_at(part, message))
    }
}
