//! Tries the first few paths through a regular expression, in order, from the start of the text. If one matches, it is
//! the match that `regex` finds; if not, nothing is known. Patterns for log lines seldom need more.

use std::ops::Range;

use regex_syntax::hir::Hir;

use crate::program::{Op, Run, compile};

/// Each may read the rest of the text, so a bound keeps the time linear.
const MAX_RETRIES: usize = 32;

pub struct Backtracker {
    ops: Vec<Op>,
    /// For each operation, the number of the first group that opens after it.
    next_groups: Vec<usize>,
    choices: Vec<Choice>,
}

/// An operation that matched `len` bytes at `start`, and may match in another way.
struct Choice {
    op: usize,
    start: usize,
    len: usize,
}

type Groups = [Option<Range<usize>>];

impl Backtracker {
    /// `None` for a pattern that it cannot follow.
    pub fn new(syntax: &Hir) -> Option<Self> {
        let ops = compile(syntax)?;
        let next_groups = ops.iter().scan(0, |last, op| {
            if let Op::Open(number) = op {
                *last = *number;
            }
            Some(*last + 1)
        });
        Some(Self { next_groups: next_groups.collect(), ops, choices: Vec::new() })
    }

    /// `text` is UTF-8. On success, `groups` has the place of each by its number.
    #[inline]
    pub fn matches(&mut self, text: &[u8], groups: &mut Groups) -> bool {
        groups.fill(None);
        self.choices.clear();
        let (mut op, mut at) = (0, 0);
        for _ in 0..=MAX_RETRIES {
            if self.follow(op, at, text, groups).is_some() {
                return true;
            }
            let Some(next) = self.retry(text, groups) else { break };
            (op, at) = next;
        }
        false
    }

    /// Takes the first path from operation `next` and offset `at`, and notes the choices on it.
    #[inline(always)]
    fn follow(&mut self, mut next: usize, mut at: usize, text: &[u8], groups: &mut Groups) -> Option<()> {
        while let Some(op) = self.ops.get(next) {
            let rest = &text[at..];
            let mut choose = |len| {
                self.choices.push(Choice { op: next, start: at, len });
                len
            };
            match op {
                Op::Literal(literal) => at += starts_with(rest, literal).then_some(literal.len())?,
                Op::Greedy(Run { class, min, max }) if min == max => at += class.run(rest, *min, *max)?,
                Op::Greedy(Run { class, min, max }) => at += choose(class.run(rest, *min, *max)?),
                Op::Lazy(run) => at += choose(shortest(run, &self.ops[next + 1..], rest, 0)?),
                Op::Open(number) => groups[*number] = Some(at..at),
                Op::Close(number) => groups[*number].as_mut()?.end = at,
                Op::Start => (at == 0).then_some(())?,
                Op::End => rest.is_empty().then_some(())?,
                Op::Either(_) => _ = choose(0),
                Op::Jump(target) => next = target - 1,
            }
            next += 1;
        }
        Some(())
    }

    /// Goes back to the latest choice that has another way, and returns the operation and the offset to go on from.
    #[inline(never)]
    fn retry(&mut self, text: &[u8], groups: &mut Groups) -> Option<(usize, usize)> {
        loop {
            let Choice { op, start, len } = self.choices.pop()?;
            let (following, rest) = (&self.ops[op + 1..], &text[start..]);
            groups[self.next_groups[op]..].fill(None);
            let other_len = match &self.ops[op] {
                Op::Greedy(run) => longest(run, following, rest, len),
                Op::Lazy(run) => shortest(run, following, rest, len + 1),
                Op::Either(other) => return Some((*other, start)),
                _ => unreachable!("no other operation has a choice"),
            };
            if let Some(len) = other_len {
                self.choices.push(Choice { op, start, len });
                return Some((op + 1, start + len));
            }
        }
    }
}

/// The greatest length of `run` at which `following` is not sure to fail, under one that it can have.
fn longest(Run { class, min, .. }: &Run, following: &[Op], text: &[u8], under: usize) -> Option<usize> {
    let len = match first_test(following) {
        Some(Op::Literal(literal)) => {
            memchr::memrchr_iter(literal[0], &text[..under]).find(|&at| starts_with(&text[at..], literal))
        }
        Some(Op::End) => None,
        _ => (0..under).rfind(|&at| is_boundary(text, at)),
    }?;
    class.run(&text[..len], *min, *min).map(|_| len)
}

/// The least length of `run`, from `least` on, at which `following` is not sure to fail.
fn shortest(Run { class, min, max }: &Run, following: &[Op], text: &[u8], least: usize) -> Option<usize> {
    let least = least.max(class.run(text, *min, *min)?);
    let later = text.get(least..)?;
    let len = least
        + match first_test(following) {
            Some(Op::Literal(literal)) => {
                memchr::memchr_iter(literal[0], later).find(|&at| starts_with(&later[at..], literal))?
            }
            Some(Op::End) => later.len(),
            _ => (0..).find(|&at| is_boundary(later, at))?,
        };
    class.run(&text[..len], *min, *max).filter(|&run| run == len)
}

fn first_test(ops: &[Op]) -> Option<&Op> {
    ops.iter().find(|op| !matches!(op, Op::Open(_) | Op::Close(_)))
}

/// Most literals are a byte or two, for which this beats a call to `memcmp`.
#[inline(always)]
fn starts_with(text: &[u8], literal: &[u8]) -> bool {
    text.len() >= literal.len() && text.iter().zip(literal).all(|(a, b)| a == b)
}

fn is_boundary(text: &[u8], at: usize) -> bool {
    text.get(at).is_none_or(|byte| byte & 0xc0 != 0x80)
}
