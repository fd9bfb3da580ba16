//! What lowering keeps as it goes.

use std::collections::HashMap;

use unspool_sdk::Selector;

use crate::expression::BadExpression;
use crate::expression::fields::Fields;
use crate::expression::node::Node;
use crate::expression::parse::SyntaxTree;

pub type Lowered = Result<Node, BadExpression>;

/// What the parts around it say of a name.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Any,
    /// A bare word here may be text without its quotes.
    MaybeText,
    /// It is compared with a type, so `int` is the type and not a field.
    Type,
}

pub struct Lowering<'a> {
    pub parsed: &'a SyntaxTree<'a>,
    pub dashed_words: HashMap<&'a str, &'a str>,
    pub fields: Fields,
    /// Those of the macros around the part at hand: each name, and where in the record its values lie, if that is fixed.
    pub variables: Vec<(&'a str, Option<Vec<Selector>>)>,
    pub depth: usize,
    /// How many macros have been lowered.
    pub loops: usize,
}
