//! From CEL's syntax tree to a [`Node`], in one pass that visits each part once.

mod calls;
mod constants;
mod places;

use std::collections::HashMap;

use cel::IdedExpr;
use cel::common::ast::{EntryExpr, Expr, MapExpr};
use unspool_sdk::Selector;

use super::BadExpression;
use super::fields::Fields;
use super::node::Node;
use super::parse::{MAX_DEPTH, Parsed, too_deep};

type Lowered = Result<Node, BadExpression>;

/// What the parts around it say of a name.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Any,
    /// A bare word here may be text without its quotes.
    MaybeText,
    /// It is compared with a type, so `int` is the type and not a field.
    Type,
}

pub fn lower(parsed: &Parsed, role: Role) -> Result<(Node, Fields), BadExpression> {
    let dashed_words = places::dashed_words(parsed.source);
    let mut lowering =
        Lowering { parsed, dashed_words, fields: Fields::default(), variables: Vec::new(), depth: 0, loops: 0 };
    Ok((lowering.lower(&parsed.tree, role)?, lowering.fields))
}

struct Lowering<'a> {
    parsed: &'a Parsed<'a>,
    dashed_words: HashMap<&'a str, &'a str>,
    fields: Fields,
    /// Those of the macros around the part at hand: each name, and where in the record its values lie, if that is fixed.
    variables: Vec<(&'a str, Option<Vec<Selector>>)>,
    depth: usize,
    /// How many macros have been lowered.
    loops: usize,
}

impl<'a> Lowering<'a> {
    fn lower(&mut self, part: &'a IdedExpr, role: Role) -> Lowered {
        if self.depth == MAX_DEPTH {
            return Err(too_deep());
        }
        self.depth += 1;
        let node = match &part.expr {
            Expr::Literal(literal) => Ok(Node::Constant(constants::literal(literal))),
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

    fn each(&mut self, parts: impl IntoIterator<Item = &'a IdedExpr>, role: Role) -> Result<Vec<Node>, BadExpression> {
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
