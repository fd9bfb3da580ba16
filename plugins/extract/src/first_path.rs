//! Follows only the path through a regular expression that a backtracking engine would try first, from the start
//! of the text. If that path matches, it is the match that `regex` finds; if not, nothing is known. Patterns for
//! log lines seldom need another.

use std::ops::Range;

use regex_syntax::hir::{Hir, HirKind, Look, Repetition};

use crate::class::Class;

pub struct FirstPath(Vec<Op>);

enum Op {
    Literal(Box<[u8]>),
    /// As many characters of a class as there are, from `min` to `max`.
    Run {
        class: Box<Class>,
        min: usize,
        max: usize,
    },
    /// As few as will do.
    LazyRun {
        class: Box<Class>,
        min: usize,
        max: usize,
    },
    Open(usize),
    Close(usize),
    Start,
    End,
    /// The first of these that matches.
    Either(Vec<Vec<Op>>),
}

impl FirstPath {
    /// `None` for a pattern that has a repeated group or a word boundary.
    pub fn new(syntax: &Hir) -> Option<Self> {
        compiled(syntax).map(Self)
    }

    /// `text` is UTF-8. On success, `groups` has the place of each by its number.
    #[inline]
    pub fn matches(&self, text: &[u8], groups: &mut [Option<Range<usize>>]) -> bool {
        groups.fill(None);
        Attempt { text, groups, has_untried_paths: false }.follow(&self.0, 0).is_some()
    }
}

fn compiled(syntax: &Hir) -> Option<Vec<Op>> {
    match syntax.kind() {
        HirKind::Empty => Some(Vec::new()),
        HirKind::Literal(literal) => Some(vec![Op::Literal(literal.0.clone())]),
        HirKind::Class(_) => Some(vec![Op::Run { class: Box::new(Class::of(syntax)?), min: 1, max: 1 }]),
        HirKind::Look(Look::Start) => Some(vec![Op::Start]),
        HirKind::Look(Look::End) => Some(vec![Op::End]),
        HirKind::Repetition(Repetition { min, max, greedy, sub }) => {
            let (min, max) = (*min as usize, max.map_or(usize::MAX, |max| max as usize));
            Some(vec![match (Class::of(sub).map(Box::new), greedy) {
                (Some(class), true) => Op::Run { class, min, max },
                (Some(class), false) => Op::LazyRun { class, min, max },
                (None, true) if (min, max) == (0, 1) => Op::Either(vec![compiled(sub)?, Vec::new()]),
                (None, _) => return None,
            }])
        }
        HirKind::Capture(group) => {
            let number = group.index as usize;
            Some([Op::Open(number)].into_iter().chain(compiled(&group.sub)?).chain([Op::Close(number)]).collect())
        }
        HirKind::Concat(parts) => {
            Some(parts.iter().map(compiled).collect::<Option<Vec<_>>>()?.into_iter().flatten().collect())
        }
        HirKind::Alternation(choices) => Some(vec![Op::Either(choices.iter().map(compiled).collect::<Option<_>>()?)]),
        HirKind::Look(_) => None,
    }
}

/// The first offset in `text`, from `least` on, at which `next` is not sure to fail.
fn shortest_before(next: &[Op], text: &[u8], least: usize) -> Option<usize> {
    match next.iter().find(|op| !matches!(op, Op::Open(_) | Op::Close(_))) {
        Some(Op::Literal(literal)) => memchr::memchr_iter(literal[0], &text[least..])
            .map(|at| least + at)
            .find(|&at| text[at..].starts_with(literal)),
        Some(Op::End) => Some(text.len()),
        _ => Some(least),
    }
}

struct Attempt<'a> {
    text: &'a [u8],
    groups: &'a mut [Option<Range<usize>>],
    /// Whether backtracking would have anything to try within the innermost choice.
    has_untried_paths: bool,
}

impl Attempt<'_> {
    /// Where `ops` end, if they match at `at`.
    fn follow(&mut self, ops: &[Op], mut at: usize) -> Option<usize> {
        for (index, op) in ops.iter().enumerate() {
            match op {
                Op::Literal(literal) => {
                    // Most are a byte or two, for which this beats a call to `memcmp`.
                    self.text.get(at..at + literal.len())?.iter().zip(literal).all(|(a, b)| a == b).then_some(())?;
                    at += literal.len();
                }
                Op::Run { class, min, max } => {
                    let len = class.run(&self.text[at..], *min, *max)?;
                    self.has_untried_paths |= min != max && len > *min;
                    at += len;
                }
                Op::LazyRun { class, min, max } => {
                    self.has_untried_paths = true;
                    let rest = &self.text[at..];
                    let len = shortest_before(&ops[index + 1..], rest, class.run(rest, *min, *min)?)?;
                    at += class.run(&rest[..len], *min, *max).filter(|&run| run == len)?;
                }
                Op::Open(number) => self.groups[*number] = Some(at..at),
                Op::Close(number) => self.groups[*number].as_mut()?.end = at,
                Op::Start => (at == 0).then_some(())?,
                Op::End => (at == self.text.len()).then_some(())?,
                Op::Either(choices) => at = self.choose(choices, at)?,
            }
        }
        Some(at)
    }

    /// A choice is passed over only if it could not match in any way.
    fn choose(&mut self, choices: &[Vec<Op>], at: usize) -> Option<usize> {
        let before = std::mem::replace(&mut self.has_untried_paths, false);
        for choice in choices {
            let end = self.follow(choice, at);
            if end.is_some() || self.has_untried_paths {
                self.has_untried_paths = true;
                return end;
            }
            // It passed no inner choice, so only its own groups can have been set.
            for op in choice {
                if let Op::Open(number) = op {
                    self.groups[*number] = None;
                }
            }
        }
        self.has_untried_paths = before;
        None
    }
}
