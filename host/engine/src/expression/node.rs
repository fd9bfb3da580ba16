//! A compiled expression.

use std::collections::BTreeMap;

use unspool_sdk::{Buffer, Segment};

use super::compare::Comparison;
use super::constant::Constant;
use super::fields::FieldId;
use super::functions::{Compute, Function, LoopKind};
use super::number::Arithmetic;

pub enum Node {
    Constant(Constant),
    Field(FieldId),
    /// A macro's variable, by how many other macros lie between.
    Variable(usize),
    Select(Box<Node>, Box<Segment>),
    Index(Box<[Node; 2]>),
    /// An index into a literal map: its values as JSON, and the key.
    Lookup(BTreeMap<Box<[u8]>, Buffer>, Box<Node>),
    Has(Box<Node>),
    List(Vec<Node>),
    /// With whether its keys are literals, already known to differ.
    Map(Vec<[Node; 2]>, bool),
    Not(Box<Node>),
    And(Box<[Node; 2]>),
    Or(Box<[Node; 2]>),
    /// `test ? then : otherwise`
    Choice(Box<[Node; 3]>),
    /// With whether neither side is a literal.
    Compare(Comparison, Box<[Node; 2]>, bool),
    Arithmetic(Arithmetic, Box<[Node; 2]>),
    Negate(Box<Node>),
    Coalesce(Vec<Node>),
    /// A method's receiver is its first argument.
    Call(&'static Function, Compute, Vec<Node>),
    Loop(Box<Loop>),
    /// A test or a count inside a loop, with a loop inside it. What it builds on the way is freed at once.
    Temporary(Box<Node>),
}

/// One of the macros that go through a list's items or a map's keys.
pub struct Loop {
    pub kind: LoopKind,
    pub over: Node,
    pub test: Option<Node>,
    /// What `map` makes of an item.
    pub result: Option<Node>,
}
