//! Follows only the path through a regular expression that a backtracking engine would try first, from the start
//! of the text. If that path matches, it is the match that `regex` finds; if not, nothing is known. Patterns for
//! log lines seldom need another.

use std::ops::Range;

use regex_syntax::hir::{Hir, HirKind, Look, Repetition};

use crate::class::Class;

pub struct Greedy(Vec<Op>);

enum Op {
    Literal(Box<[u8]>),
    /// As many characters of a class as there are, from `min` to `max`.
    Run {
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

impl Greedy {
    /// `None` for a pattern that has a lazy repetition, a repeated group or a word boundary.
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
    let run = |class, min: u32, max: Option<u32>| {
        let max = max.map_or(usize::MAX, |max| max as usize);
        Some(vec![Op::Run { class: Box::new(class), min: min as usize, max }])
    };
    match syntax.kind() {
        HirKind::Empty => Some(Vec::new()),
        HirKind::Literal(literal) => Some(vec![Op::Literal(literal.0.clone())]),
        HirKind::Class(_) => run(Class::of(syntax)?, 1, Some(1)),
        HirKind::Look(Look::Start) => Some(vec![Op::Start]),
        HirKind::Look(Look::End) => Some(vec![Op::End]),
        HirKind::Repetition(Repetition { min, max, greedy: true, sub }) => match Class::of(sub) {
            Some(class) => run(class, *min, *max),
            None if (*min, *max) == (0, Some(1)) => Some(vec![Op::Either(vec![compiled(sub)?, Vec::new()])]),
            None => None,
        },
        HirKind::Capture(group) => {
            let number = group.index as usize;
            Some([Op::Open(number)].into_iter().chain(compiled(&group.sub)?).chain([Op::Close(number)]).collect())
        }
        HirKind::Concat(parts) => {
            Some(parts.iter().map(compiled).collect::<Option<Vec<_>>>()?.into_iter().flatten().collect())
        }
        HirKind::Alternation(choices) => Some(vec![Op::Either(choices.iter().map(compiled).collect::<Option<_>>()?)]),
        HirKind::Look(_) | HirKind::Repetition(_) => None,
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
        for op in ops {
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
