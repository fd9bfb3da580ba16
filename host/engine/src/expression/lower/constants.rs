//! Literals, and whatever can be computed from them alone before there is any record.

use std::collections::HashSet;
use std::time::Duration;

use bytesize::ByteSize;
use cel::common::ast::LiteralValue;
use unspool_sdk::{Buffer, Kind, Value};

use crate::expression::budget::Budget;
use crate::expression::constant::Constant;
use crate::expression::fields::Fields;
use crate::expression::node::Node;
use crate::expression::number::{Arithmetic, Number};
use crate::expression::scope::{Scope, Workspace};
use crate::expression::value::Val;
use crate::expression::write::write;
use crate::limits::Limits;

/// Small enough that loading stays linear. What needs more is left to be evaluated for each record.
const LIMITS: Limits = Limits { memory: ByteSize::kib(256), timeout: Duration::MAX, output: ByteSize::kib(32) };

pub fn literal(literal: &LiteralValue) -> Constant {
    Constant::Plain(match literal {
        LiteralValue::String(text) => return Constant::Text(text.inner().as_bytes().into()),
        LiteralValue::Bytes(bytes) => return Constant::Bytes(bytes.inner().into()),
        LiteralValue::Null => Val::Null,
        LiteralValue::Boolean(truth) => Val::Bool(*truth.inner()),
        LiteralValue::Int(whole) => Val::int(*whole.inner()),
        LiteralValue::UInt(whole) => Val::Number(Number::Uint(*whole.inner())),
        LiteralValue::Double(double) => Val::Number(Number::Double(*double.inner())),
    })
}

pub fn is_literal(node: &Node) -> bool {
    match node {
        Node::Constant(_) => true,
        Node::List(items) => items.iter().all(is_literal),
        Node::Map(entries, _) => entries.iter().flatten().all(is_literal),
        _ => false,
    }
}

/// A map. If its keys are literal strings, they are checked and quoted now.
pub fn map(mut entries: Vec<[Node; 2]>) -> Result<Node, String> {
    let text = |[key, _]: &[Node; 2]| match key {
        Node::Constant(Constant::Text(text)) => String::from_utf8(text.to_vec()).ok(),
        _ => None,
    };
    let Some(keys) = entries.iter().map(text).collect::<Option<Vec<_>>>() else { return Ok(Node::Map(entries, false)) };
    let mut seen = HashSet::new();
    for (key, [node, _]) in keys.iter().zip(&mut entries) {
        if !seen.insert(key) {
            return Err(format!("the map has the key {key:?} twice"));
        }
        *node = Node::Constant(Constant::Json(Buffer::of(key)));
    }
    Ok(Node::Map(entries, true))
}

/// `left[right]`. A literal map is sorted now, so that it need not be scanned for each record.
pub fn index(sides: [Node; 2]) -> Node {
    match sides {
        [Node::Constant(Constant::Json(map)), key] if map.value().kind() == Kind::Object => {
            let entries = map.value().members().map(|member| (member.name_bytes().into(), Buffer::of(member.value())));
            Node::Lookup(entries.collect(), Box::new(key))
        }
        sides => Node::Index(Box::new(sides)),
    }
}

/// The value of `node` if its operands are constants. One that fails is left to fail when it is reached.
pub fn fold(node: Node) -> Node {
    let is_constant = |node: &Node| matches!(node, Node::Constant(_));
    let is_foldable = match &node {
        Node::Negate(operand) => is_constant(operand),
        // Division is left for a function around it to make exact.
        Node::Arithmetic(operator, sides) => *operator != Arithmetic::Divide && sides.iter().all(is_constant),
        Node::Call(_, _, args) => args.iter().all(is_literal),
        Node::List(items) => items.iter().all(is_same_as_json),
        Node::Map(entries, has_string_keys) => *has_string_keys && entries.iter().flatten().all(is_same_as_json),
        _ => false,
    };
    is_foldable.then(|| evaluate(&node)).flatten().map_or(node, Node::Constant)
}

/// Whether it is a constant that keeps its type when it is written and read again.
fn is_same_as_json(node: &Node) -> bool {
    let Node::Constant(constant) = node else { return false };
    match constant.value() {
        Val::Number(Number::Double(double)) => double.is_finite() && double.trunc() != double,
        value => matches!(value, Val::Null | Val::Bool(_) | Val::Number(Number::Int(_)) | Val::Text(_) | Val::Json(_)),
    }
}

fn evaluate(node: &Node) -> Option<Constant> {
    let (mut workspace, budget, mut json) = (Workspace::default(), Budget::new(&LIMITS, &|| Ok(())), Buffer::default());
    let (scope, _) = Scope::new(Value::null(), &Fields::default(), &mut workspace, &budget);
    match node.eval(&scope, None).ok()? {
        Val::Text(text) => Some(Constant::Text(text.into())),
        Val::Bytes(bytes) => Some(Constant::Bytes(bytes.into())),
        value if matches!(node, Node::List(_) | Node::Map(..)) => {
            write(value, &budget, &mut json).ok().map(|_| Constant::Json(json))
        }
        value => value.owning().map(Constant::Plain),
    }
}
