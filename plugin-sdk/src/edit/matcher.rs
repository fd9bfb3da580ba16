//! Any number of patterns as one automaton, so that a record is matched against all of them in one pass.

use crate::view::hash;
use crate::{Kind, Pattern, Selector};

/// How much of some patterns has matched on the way to a value. Wildcards can put a value in several states.
pub type State = usize;

pub const START: State = 0;

/// What becomes of a value that a whole pattern matches. Of several, the greatest applies.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    Keep,
    /// Keep the key, and leave the value's place open.
    Open,
    Remove,
}

pub struct Matcher(Vec<Node>);

#[derive(Default)]
struct Node {
    rule: Option<Rule>,
    /// Sorted by the key's hash.
    keys: Vec<(u64, String, State)>,
    /// The [`initials`] of every member that could match, which rules out most others at once.
    sieve: u64,
    /// Sorted by index.
    indexes: Vec<(usize, State)>,
    every_member: Vec<State>,
    every_item: Vec<State>,
    /// The states that patterns with a common start share, by the next selector.
    shared: Vec<(Selector, State)>,
    /// Whether generous patterns lead here.
    is_generous: bool,
    /// Whether one goes on for two selectors more, so that a key with a dot could match them both.
    splits_keys: bool,
    /// The state of items, at any depth, to which this state's generous keys apply.
    in_items: Option<State>,
}

impl Default for Matcher {
    fn default() -> Self {
        Self(vec![Node::default()])
    }
}

impl Matcher {
    pub fn add(&mut self, pattern: &Pattern, rule: Rule) {
        let mut state = START;
        for (selector, left) in pattern.selectors().iter().zip((0..pattern.selectors().len()).rev()) {
            let next = self.follow(state, selector, pattern.is_generous());
            for from in self.0[state].in_items.into_iter().chain([state]) {
                self.0[from].splits_keys |= pattern.is_generous() && left > 0;
            }
            state = next;
        }
        self.0[state].rule = self.0[state].rule.max(Some(rule));
    }

    fn follow(&mut self, from: State, selector: &Selector, is_generous: bool) -> State {
        // To `==`, a JSON Pointer's `0` is both the key and the index, though they differ from each other.
        let parts = |selector: &Selector| selector.segment().map(|segment| (segment.key().is_some(), segment.index()));
        let is_same = |known: &Selector| known == selector && parts(known) == parts(selector);
        let is_shared = |(known, to): &&(Selector, State)| self.0[*to].is_generous == is_generous && is_same(known);
        if let Some(&(_, to)) = self.0[from].shared.iter().find(is_shared) {
            return to;
        }
        let to = self.new_state();
        self.0[to].is_generous = is_generous;
        self.0[from].shared.push((selector.clone(), to));
        self.0[from].link(selector, to);
        if is_generous && (*selector == Selector::EveryMember || parts(selector) == Some((true, None))) {
            let in_items = self.in_items(from);
            self.0[in_items].link(selector, to);
        }
        to
    }

    fn in_items(&mut self, state: State) -> State {
        self.0[state].in_items.unwrap_or_else(|| {
            let in_items = self.new_state();
            self.0[state].in_items = Some(in_items);
            [state, in_items].into_iter().for_each(|from| self.0[from].every_item.push(in_items));
            in_items
        })
    }

    fn new_state(&mut self) -> State {
        self.0.push(Node::default());
        self.0.len() - 1
    }

    #[inline]
    pub fn rule(&self, states: &[State]) -> Option<Rule> {
        states.iter().map(|&state| self.0[state].rule).max().flatten()
    }

    /// Whether anything inside a value of this kind could match.
    #[inline]
    pub fn looks_inside(&self, states: &[State], kind: Kind) -> bool {
        states.iter().map(|&state| &self.0[state]).any(|node| match kind {
            Kind::Object => !(node.keys.is_empty() && node.every_member.is_empty()),
            Kind::Array => !(node.indexes.is_empty() && node.every_item.is_empty()),
            _ => false,
        })
    }

    /// The [`initials`] of the members that could match.
    #[inline]
    pub fn sieve(&self, states: &[State]) -> u64 {
        states.iter().fold(0, |sieve, &state| sieve | self.0[state].sieve)
    }

    /// Adds to `next` the states of the member called `name`, whose hash is `hashed`.
    #[inline(always)]
    pub fn enter_member(&self, state: State, name: &[u8], hashed: u64, next: &mut Vec<State>) {
        self.0[state].each_member(name, hashed, |to| next.push(to));
        if self.0[state].splits_keys
            && let Some(dot) = name.iter().position(|&byte| byte == b'.')
        {
            self.enter_dotted(state, &name[..dot], &name[dot + 1..], next);
        }
    }

    /// To a generous pattern, the member `first.rest` is also `rest` inside `first`.
    #[inline(never)]
    fn enter_dotted(&self, state: State, first: &[u8], rest: &[u8], next: &mut Vec<State>) {
        self.0[state].each_member(first, hash(first), |inside| {
            if self.0[inside].is_generous {
                self.enter_member(inside, rest, hash(rest), next);
            }
        });
    }

    /// Adds to `next` the states of the item at `index`.
    #[inline(always)]
    pub fn enter_item(&self, state: State, index: usize, next: &mut Vec<State>) {
        let node = &self.0[state];
        node.every_item.iter().for_each(|&to| next.push(to));
        let onward = node.indexes[node.indexes.partition_point(|&(known, _)| known < index)..].iter();
        next.extend(onward.take_while(|&&(known, _)| known == index).map(|&(_, to)| to));
    }
}

impl Node {
    #[inline(always)]
    fn each_member(&self, name: &[u8], hashed: u64, mut visit: impl FnMut(State)) {
        self.every_member.iter().for_each(|&to| visit(to));
        let alike = self.keys[self.keys.partition_point(|&(hash, ..)| hash < hashed)..].iter();
        for (_, key, to) in alike.take_while(|&&(hash, ..)| hash == hashed) {
            if key.as_bytes() == name {
                visit(*to);
            }
        }
    }

    fn link(&mut self, selector: &Selector, to: State) {
        match selector {
            Selector::EveryItem => self.every_item.push(to),
            Selector::EveryMember => {
                self.every_member.push(to);
                self.sieve = !0;
            }
            Selector::One(segment) => {
                if let Some(key) = segment.key() {
                    self.link_key(key, to);
                }
                if let Some(index) = segment.index() {
                    self.indexes.insert(self.indexes.partition_point(|&(known, _)| known < index), (index, to));
                }
            }
        }
    }

    fn link_key(&mut self, key: &str, to: State) {
        let hashed = hash(key.as_bytes());
        self.keys.insert(self.keys.partition_point(|&(hash, ..)| hash < hashed), (hashed, key.to_owned(), to));
        // A longer key that has this one before its first dot can match too.
        let dotted = if key.is_empty() { !0 } else { initials(format!("\"{key}.").as_bytes()) };
        self.sieve |= initials(format!("\"{key}\":").as_bytes()) | dotted;
    }
}

/// One bit for the first two bytes of the key that `member` starts with, or all if an escape could hide them.
#[inline(always)]
pub fn initials(member: &[u8]) -> u64 {
    match member {
        [_, first, second, ..] if *first != b'\\' && *second != b'\\' => 1 << ((first.wrapping_mul(5) ^ second) % 64),
        _ => !0,
    }
}
