//! Walks a document of any size down a path to an array, and hands out that array's items.
//! Only the containers on that path, or on one to a kept field, are walked token by token; all else goes through the checker.

use smallvec::SmallVec;
use unspool_sdk::scan::{Checker, Verdict};
use unspool_sdk::{Buffer, Draft, Path, Segment, Value};

use super::cursor::Cursor;
use super::diagnosis::Damage;
use super::settings::InputSettings;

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
    /// A key on the way to the array, or to a kept field, has come again too late.
    Repeated,
}

#[derive(Default)]
pub struct Walker {
    /// The open containers; the one at index `n` is searched for segment `n` of the path.
    open: SmallVec<[Container; 2]>,
    expects: Expect,
    after_colon: Expect,
    /// Whether the checker is part way through the token at the cursor.
    is_checking: bool,
    has_found_array: bool,
    /// The value at each path of `keep`, so far.
    kept: Vec<Option<Buffer>>,
    /// A bit for each of those paths that leads to the next value, or through it.
    next_keeps: u64,
    /// Whether items have gone on with the kept fields as they are.
    pub are_kept_fields_used: bool,
}

struct Container {
    closer: u8,
    elements: usize,
    is_on_path: bool,
    keeps: u64,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Expect {
    /// The value that the path leads to so far.
    #[default]
    OnPath,
    /// A value that only a path of `keep` goes through.
    OnKeptPath,
    Kept,
    /// A value off every path.
    Skipped,
    Item,
    Key,
    Colon,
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

    pub fn next(&mut self, text: &[u8], cursor: &mut Cursor, settings: &InputSettings, checker: &mut Checker) -> Event {
        let path = items_path(settings);
        loop {
            if self.open.is_empty() && self.expects == Expect::CommaOrEnd {
                return Event::Done;
            }
            let next = if self.is_checking { Some(0) } else { cursor.skip_space(text) };
            let Some(byte) = next else { return Event::NeedsMore };
            let closer = self.open.last().map(|container| container.closer);
            let (punctuation, expects) = match (self.expects, byte) {
                (Expect::Skipped | Expect::Item | Expect::Kept, _) | (Expect::Key, b'"' | 0) => {
                    match self.check(text, cursor, settings, checker) {
                        Some(event) => return event,
                        None => continue,
                    }
                }
                (Expect::OnPath, _) if self.has_found_array => return Event::Repeated,
                (Expect::OnPath, _) => {
                    if self.open.is_empty() && !settings.keep.is_empty() {
                        self.kept.resize_with(settings.keep.len(), || None);
                        self.next_keeps = u64::MAX >> (u64::BITS as usize - settings.keep.len());
                    }
                    self.descend(byte, path)
                }
                (Expect::OnKeptPath, b'{') => self.enter(b'}', false),
                (Expect::OnKeptPath, _) => (0, Expect::Skipped),
                (Expect::ElementOrEnd | Expect::CommaOrEnd, _) if Some(byte) == closer => {
                    self.open.pop();
                    (1, Expect::CommaOrEnd)
                }
                (Expect::Element, b']' | b'}') => return Event::Damaged(Damage::TrailingComma),
                (Expect::ElementOrEnd | Expect::Element, _) => (0, self.element(path)),
                (Expect::CommaOrEnd, b',') => (1, Expect::Element),
                (Expect::Colon, b':') => (1, self.after_colon),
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
        self.enter(closer, true)
    }

    fn enter(&mut self, closer: u8, is_on_path: bool) -> (usize, Expect) {
        self.open.push(Container { closer, elements: 0, is_on_path, keeps: std::mem::take(&mut self.next_keeps) });
        (1, Expect::ElementOrEnd)
    }

    fn element(&mut self, path: &[Segment]) -> Expect {
        let segment = path.get(self.open.len() - 1);
        let container = self.open.last_mut().expect("elements are only expected inside a container");
        container.elements += 1;
        match segment {
            _ if container.closer == b'}' => Expect::Key,
            None => Expect::Item,
            Some(segment) if segment.index() == Some(container.elements - 1) => Expect::OnPath,
            Some(_) => Expect::Skipped,
        }
    }

    /// Checks the key or value at the cursor, and moves past it.
    fn check(
        &mut self,
        text: &[u8],
        cursor: &mut Cursor,
        settings: &InputSettings,
        checker: &mut Checker,
    ) -> Option<Event> {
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
            Expect::Key => return self.follow_key(&text[start.at..cursor.at], settings),
            Expect::Kept => {
                let value = self.kept[self.next_keeps.trailing_zeros() as usize].insert(Buffer::default());
                checker.copy_compact(&text[start.at..], len, value);
            }
            _ => {}
        }
        None
    }

    fn follow_key(&mut self, spelt: &[u8], settings: &InputSettings) -> Option<Event> {
        let (key, depth) = (serde_json::from_slice::<String>(spelt).ok(), self.open.len() - 1);
        let has_key =
            |path: &[Segment]| path.get(depth).is_some_and(|segment| key.is_some() && segment.key() == key.as_deref());
        let (container, mut ends_here) = (&self.open[depth], false);
        self.next_keeps = 0;
        for (which, path) in settings.keep.iter().enumerate() {
            if container.keeps >> which & 1 == 1 && has_key(path.segments()) {
                // Of duplicate keys the last counts.
                self.kept[which] = None;
                self.next_keeps |= 1 << which;
                ends_here |= path.segments().len() == depth + 1;
            }
        }
        self.expects = Expect::Colon;
        self.after_colon = match self.next_keeps {
            _ if container.is_on_path && has_key(items_path(settings)) => Expect::OnPath,
            0 => Expect::Skipped,
            _ if self.are_kept_fields_used => return Some(Event::Repeated),
            _ if ends_here => Expect::Kept,
            _ => Expect::OnKeptPath,
        };
        None
    }

    pub fn has_all_kept_fields(&self) -> bool {
        self.kept.iter().all(Option::is_some)
    }

    /// The kept fields as an object, and the paths of any that the document has not had.
    pub fn kept_fields<'a>(&self, paths: &'a [Path]) -> (Buffer, Vec<&'a Path>) {
        let (mut fields, mut absent) = (Draft::default(), Vec::new());
        fields.load(Value::empty_object());
        for (path, value) in paths.iter().zip(&self.kept) {
            match value {
                Some(value) => _ = fields.set(path, value.value()).expect("the paths are of keys, and do not overlap"),
                None => absent.push(path),
            }
        }
        (Buffer::of(fields.value()), absent)
    }

    /// Forgets what the checker has seen of the item at the cursor, if it is in the middle of one.
    pub fn restart_item(&mut self) -> bool {
        self.is_in_item() && std::mem::take(&mut self.is_checking)
    }
}

fn items_path(settings: &InputSettings) -> &[Segment] {
    settings.items.as_ref().map_or(&[], Path::segments)
}
