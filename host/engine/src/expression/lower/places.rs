//! Names and selections: fields of the record, macros' variables, and types.

use std::collections::HashMap;

use cel::IdedExpr;
use cel::common::ast::{Expr, LiteralValue, operators};
use unspool_sdk::{Segment, Selector};

use super::lowering::{Lowered, Lowering, Role};
use crate::expression::constant::Constant;
use crate::expression::node::Node;
use crate::expression::parse::{MAX_DEPTH, how_to_write, too_deep};
use crate::expression::value::{TYPE_NAMES, Val};
use crate::unmatched::{ReadPath, Usage};

const WHOLE_RECORD: &str = "record";

pub enum Selected<'a> {
    Name(&'a str),
    Key(&'a str),
    Index(usize),
}

/// What `part` selects from, and by which literal: `a.b`, `a["b"]` or `a[0]`.
pub fn selection(part: &IdedExpr) -> Option<(&IdedExpr, Selected<'_>)> {
    match &part.expr {
        Expr::Select(select) => Some((&select.operand, Selected::Name(&select.field))),
        Expr::Call(call) if call.func_name == operators::INDEX => match call.args.as_slice() {
            [operand, IdedExpr { expr: Expr::Literal(literal), .. }] => match literal {
                LiteralValue::String(key) => Some((operand, Selected::Key(key.inner()))),
                LiteralValue::Int(index) => Some((operand, Selected::Index(usize::try_from(*index.inner()).ok()?))),
                _ => None,
            },
            _ => None,
        },
        _ => None,
    }
}

/// The words of `source` such as `content-type`, which CEL reads as subtractions, by their first part.
pub fn dashed_words(source: &str) -> HashMap<&str, &str> {
    let words = source.split(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter));
    let split = words.filter_map(|word| Some((word.split_once('-')?, word)));
    split
        .filter(|((_, rest), _)| rest.starts_with(char::is_alphabetic))
        .map(|((first, _), word)| (first, word))
        .collect()
}

impl<'a> Lowering<'a> {
    /// What a row of selections starts from, and its segments.
    fn split(&self, mut part: &'a IdedExpr) -> (&'a IdedExpr, Vec<Segment>) {
        let mut segments = Vec::new();
        while let Some((operand, selected)) = selection(part) {
            segments.push(match selected {
                Selected::Name(name) => Segment::of_key(self.parsed.backquoted.get(name).unwrap_or(name)),
                Selected::Key(key) => Segment::of_key(key),
                Selected::Index(index) => Segment::of_index(index),
            });
            part = operand;
        }
        segments.reverse();
        (part, segments)
    }

    /// How many macros lie inside the one that declares `name`.
    pub(super) fn variable(&self, name: &str) -> Option<usize> {
        self.variables.iter().rev().position(|(known, _)| *known == name)
    }

    /// Where in the record `part` lies, if that is fixed.
    pub(super) fn pattern_of(&self, part: &'a IdedExpr) -> Option<Vec<Selector>> {
        let (IdedExpr { expr: Expr::Ident(name), .. }, segments) = self.split(part) else { return None };
        let start = match self.variable(name) {
            Some(depth) => self.variables[self.variables.len() - 1 - depth].1.clone()?,
            None if name == WHOLE_RECORD => return None,
            None => vec![Selector::One(self.first_segment(name))],
        };
        Some(start.into_iter().chain(segments.into_iter().map(Selector::One)).collect())
    }

    fn first_segment(&self, name: &str) -> Segment {
        // To CEL, a leading dot means "not a macro's variable".
        let name = name.trim_start_matches('.');
        Segment::of_key(self.parsed.backquoted.get(name).unwrap_or(name))
    }

    pub(super) fn place(&mut self, part: &'a IdedExpr, role: Role) -> Lowered {
        let (start, segments) = self.split(part);
        let operand = match &start.expr {
            Expr::Ident(name) if let Some(depth) = self.variable(name) => {
                if let Some(pattern) = self.pattern_of(part).filter(|_| !segments.is_empty()) {
                    let spellings = vec![pattern.into_iter().collect()];
                    self.fields.reads.push(ReadPath { spellings, usage: Usage::Read, hint: None });
                }
                Node::Variable(depth)
            }
            Expr::Ident(name) => return Ok(self.named(name, segments, role)),
            _ => self.lower(start, Role::Any)?,
        };
        if self.depth + segments.len() > MAX_DEPTH {
            return Err(too_deep());
        }
        Ok(segments.into_iter().fold(operand, |operand, segment| Node::Select(Box::new(operand), Box::new(segment))))
    }

    /// A type, or a field of the record.
    fn named(&mut self, name: &str, rest: Vec<Segment>, role: Role) -> Node {
        let dotted: Vec<_> = [name].into_iter().chain(rest.iter().map(|segment| segment.key().unwrap_or(""))).collect();
        if let Some(name) =
            TYPE_NAMES.iter().find(|name| role == Role::Type && name.split('.').eq(dotted.iter().copied()))
        {
            return Node::Constant(Constant::Plain(Val::Type(name)));
        }
        let whole: Vec<_> = [self.first_segment(name)].into_iter().chain(rest).collect();
        let is_word = whole.len() == 1 && role == Role::MaybeText && self.parsed.backquoted.get(name).is_none();
        let hint = self
            .subtraction_with(&whole)
            .or_else(|| is_word.then(|| format!("for text, write \"{name}\", in YAML '\"{name}\"'")));
        let mut field =
            |segments: &[Segment]| Node::Field(self.fields.add(segments.iter().cloned().collect(), hint.clone()));
        let (node, spellings) = if name == WHOLE_RECORD {
            let is_a_field = Node::Has(Box::new(field(&whole[..1])));
            (Node::Choice(Box::new([is_a_field, field(&whole), field(&whole[1..])])), vec![&whole[1..], &whole[..]])
        } else {
            (field(&whole), vec![&whole[..]])
        };
        let spellings =
            spellings.iter().map(|segments| segments.iter().cloned().map(Selector::One).collect()).collect();
        self.fields.reads.push(ReadPath { spellings, usage: Usage::Read, hint });
        node
    }

    /// How to write `content-type`, if `path` is the part before the dash of such a word.
    fn subtraction_with(&self, path: &[Segment]) -> Option<String> {
        let (last, parents) = path.split_last()?;
        let word = self.dashed_words.get(last.key()?)?;
        let parent = parents.iter().cloned().collect::<unspool_sdk::Path>();
        Some(how_to_write(if parent.is_root() { WHOLE_RECORD } else { parent.as_str() }, word))
    }
}
