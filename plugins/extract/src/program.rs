//! A regular expression as a row of operations. No jump goes backwards.

use regex_syntax::hir::{Hir, HirKind, Look, Repetition};

use crate::class::Class;

pub enum Op {
    Literal(Box<[u8]>),
    /// As many characters as there are, and then fewer.
    Greedy(Run),
    /// As few as will do, and then more.
    Lazy(Run),
    Open(usize),
    Close(usize),
    Start,
    End,
    /// Goes on, and if that fails, at this operation.
    Either(usize),
    Jump(usize),
}

/// From `min` to `max` characters of a class.
pub struct Run {
    pub class: Box<Class>,
    pub min: usize,
    pub max: usize,
}

/// `None` for a pattern that has a repeated group or a word boundary.
pub fn compile(syntax: &Hir) -> Option<Vec<Op>> {
    let mut ops = Vec::new();
    append(syntax, &mut ops).map(|()| ops)
}

fn append(syntax: &Hir, ops: &mut Vec<Op>) -> Option<()> {
    match syntax.kind() {
        HirKind::Empty => {}
        HirKind::Literal(literal) => ops.push(Op::Literal(literal.0.clone())),
        HirKind::Class(_) => ops.push(Op::Greedy(Run { class: Box::new(Class::of(syntax)?), min: 1, max: 1 })),
        HirKind::Look(Look::Start) => ops.push(Op::Start),
        HirKind::Look(Look::End) => ops.push(Op::End),
        HirKind::Look(_) => return None,
        HirKind::Repetition(Repetition { min, max, greedy, sub }) => {
            let (min, max) = (*min as usize, max.map_or(usize::MAX, |max| max as usize));
            match (Class::of(sub).map(|class| Run { class: Box::new(class), min, max }), greedy) {
                (Some(run), true) => ops.push(Op::Greedy(run)),
                (Some(run), false) => ops.push(Op::Lazy(run)),
                (None, true) if (min, max) == (0, 1) => append_either(sub, &[Hir::empty()], ops)?,
                (None, _) => return None,
            }
        }
        HirKind::Capture(group) => {
            ops.push(Op::Open(group.index as usize));
            append(&group.sub, ops)?;
            ops.push(Op::Close(group.index as usize));
        }
        HirKind::Concat(parts) => parts.iter().try_for_each(|part| append(part, ops))?,
        HirKind::Alternation(choices) => append_either(choices.first()?, &choices[1..], ops)?,
    }
    Some(())
}

fn append_either<'a>(mut choice: &'a Hir, others: &'a [Hir], ops: &mut Vec<Op>) -> Option<()> {
    let mut jumps = Vec::new();
    for next in others {
        let either = ops.len();
        ops.push(Op::Either(0));
        append(std::mem::replace(&mut choice, next), ops)?;
        jumps.push(ops.len());
        ops.push(Op::Jump(0));
        ops[either] = Op::Either(ops.len());
    }
    append(choice, ops)?;
    jumps.into_iter().for_each(|jump| ops[jump] = Op::Jump(ops.len()));
    Some(())
}
