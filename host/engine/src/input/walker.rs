//! Walks a document of any size down a path to an array, and hands out that array's items.
//! Only the containers on the path are walked token by token; all else goes through the checker.

use smallvec::SmallVec;
use unspool_sdk::Segment;
use unspool_sdk::scan::{Checker, Verdict};

use super::cursor::Cursor;
use super::diagnosis::Damage;

pub enum Event {
    /// An item, which the checker has just passed.
    Item {
        start: Cursor,
        len: usize,
    },
    NeedsMore,
    /// The document has ended.
    Done,
    /// Offsets count from the cursor.
    Damaged(Damage),
    /// A key on the path has come again after the array was streamed.
    Repeated,
}

#[derive(Default)]
pub struct Walker {
    /// The open containers; the one at index `n` is searched for segment `n` of the path.
    open: SmallVec<[Container; 2]>,
    expects: Expect,
    /// Whether the checker is part way through the token at the cursor.
    is_checking: bool,
    has_found_array: bool,
}

struct Container {
    closer: u8,
    elements: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Expect {
    /// The value that the path leads to so far.
    #[default]
    OnPath,
    /// A value off the path.
    Skipped,
    Item,
    Key,
    Colon {
        on_path: bool,
    },
    ElementOrEnd,
    Element,
    CommaOrEnd,
}

impl Walker {
    pub fn has_found_array(&self) -> bool {
        self.has_found_array
    }

    pub fn is_in_item(&self) -> bool {
        self.expects == Expect::Item
    }

    pub fn next(&mut self, text: &[u8], cursor: &mut Cursor, path: &[Segment], checker: &mut Checker) -> Event {
        loop {
            if self.open.is_empty() && self.expects == Expect::CommaOrEnd {
                return Event::Done;
            }
            let next = if self.is_checking { Some(0) } else { cursor.skip_space(text) };
            let Some(byte) = next else { return Event::NeedsMore };
            let closer = self.open.last().map(|container| container.closer);
            let (punctuation, expects) = match (self.expects, byte) {
                (Expect::Skipped | Expect::Item, _) | (Expect::Key, b'"' | 0) => {
                    match self.check(text, cursor, path, checker) {
                        Some(event) => return event,
                        None => continue,
                    }
                }
                (Expect::OnPath, _) if self.has_found_array => return Event::Repeated,
                (Expect::OnPath, _) => self.descend(byte, path),
                (Expect::ElementOrEnd | Expect::CommaOrEnd, _) if Some(byte) == closer => {
                    self.open.pop();
                    (1, Expect::CommaOrEnd)
                }
                (Expect::Element, b']' | b'}') => return Event::Damaged(Damage::TrailingComma),
                (Expect::ElementOrEnd | Expect::Element, _) => (0, self.element(path)),
                (Expect::CommaOrEnd, b',') => (1, Expect::Element),
                (Expect::Colon { on_path }, b':') => (1, if on_path { Expect::OnPath } else { Expect::Skipped }),
                _ => return Event::Damaged(Damage::Unexpected),
            };
            cursor.at += punctuation;
            self.expects = expects;
        }
    }

    /// Enters the value at the cursor if the path can go on through it.
    fn descend(&mut self, byte: u8, path: &[Segment]) -> (usize, Expect) {
        let closer = match (byte, path.get(self.open.len())) {
            (b'[', None) => {
                self.has_found_array = true;
                b']'
            }
            (b'[', Some(segment)) if segment.index().is_some() => b']',
            (b'{', Some(segment)) if segment.key().is_some() => b'}',
            _ => return (0, Expect::Skipped),
        };
        self.open.push(Container { closer, elements: 0 });
        (1, Expect::ElementOrEnd)
    }

    fn element(&mut self, path: &[Segment]) -> Expect {
        let segment = path.get(self.open.len() - 1);
        let container = self.open.last_mut().expect("elements are only expected inside a container");
        container.elements += 1;
        match segment {
            None => Expect::Item,
            Some(_) if container.closer == b'}' => Expect::Key,
            Some(segment) if segment.index() == Some(container.elements - 1) => Expect::OnPath,
            Some(_) => Expect::Skipped,
        }
    }

    /// Checks the key or value at the cursor, and moves past it.
    fn check(&mut self, text: &[u8], cursor: &mut Cursor, path: &[Segment], checker: &mut Checker) -> Option<Event> {
        if !std::mem::take(&mut self.is_checking) {
            checker.reset();
        }
        let start = *cursor;
        let len = match checker.check(&text[start.at..], false) {
            Verdict::Valid(len) => len,
            Verdict::Invalid(at) => return Some(Event::Damaged(Damage::Syntax(at))),
            Verdict::TooDeep(at) => return Some(Event::Damaged(Damage::TooDeep(at))),
            Verdict::Unfinished => {
                self.is_checking = true;
                if self.expects == Expect::Skipped {
                    cursor.advance(text, start.at + checker.forget());
                }
                return Some(Event::NeedsMore);
            }
        };
        cursor.pass_value(text, len, checker);
        match std::mem::replace(&mut self.expects, Expect::CommaOrEnd) {
            Expect::Item => return Some(Event::Item { start, len }),
            Expect::Key => {
                let key = serde_json::from_slice::<String>(&text[start.at..cursor.at]).ok();
                self.expects = Expect::Colon { on_path: key.as_deref() == path[self.open.len() - 1].key() };
            }
            _ => {}
        }
        None
    }
}
