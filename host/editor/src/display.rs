//! A record as lines to show, with what differs from other records marked. Tokens are as they are spelt.

use std::collections::HashMap;

use serde::Serialize;
use unspool_engine::counted;
use unspool_sdk::{Kind, Member, Value};

/// An array or object takes one line if that is then no longer than this.
const INLINE_BYTES: usize = 48;

#[derive(Default, Serialize)]
pub struct Shown {
    lines: Vec<Line>,
    is_shortened: bool,
    /// Whether it was compared, and nothing differs.
    is_same: bool,
}

#[derive(Serialize)]
struct Line {
    depth: usize,
    text: String,
    /// What stands for a part that is left out, after `text`.
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mark: Option<Mark>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    Added,
    Changed,
    Removed,
}

/// How much is shown. A part that differs is shown even past the number of `lines`, up to twice that.
#[derive(Clone, Copy)]
pub struct Room {
    is_full: bool,
    lines: usize,
    items: usize,
    depth: usize,
    characters: usize,
}

impl Room {
    pub fn new(is_full: bool) -> Self {
        match is_full {
            true => Self { is_full, lines: 1000, items: 1000, depth: 64, characters: 10_000 },
            false => Self { is_full, lines: 20, items: 3, depth: 4, characters: 160 },
        }
    }
}

/// `absent` marks what none of `others` has. With no others, nothing is marked.
pub fn show(record: Value, others: &[Value], absent: Mark, room: Room) -> Shown {
    let hides_unchanged = absent == Mark::Added && !others.is_empty() && !room.is_full;
    let mut writer = Writer { hides_unchanged, shown: Shown::default(), absent, room };
    let likeness = if others.is_empty() { Likeness::Whole(None) } else { writer.compare(record, others.to_vec()) };
    writer.value(String::new(), record, &likeness, 0);
    Shown { is_same: !others.is_empty() && matches!(likeness, Likeness::Whole(None)), ..writer.shown }
}

/// Text that is no record.
pub fn show_text(text: &str, room: Room) -> Shown {
    let (text, note) = shortened(text, room.characters);
    Shown {
        is_same: false,
        is_shortened: note.is_some(),
        lines: vec![Line { depth: 0, text: text.to_owned(), note, mark: None }],
    }
}

pub fn shortened(text: &str, characters: usize) -> (&str, Option<String>) {
    match text.char_indices().nth(characters) {
        Some((end, _)) => (&text[..end], Some(format!("… {} more bytes", text.len() - end))),
        None => (text, None),
    }
}

enum Likeness<'a> {
    /// All of it has this mark.
    Whole(Option<Mark>),
    /// It is to be compared part by part with these.
    Parts(Vec<Value<'a>>),
}

struct Writer {
    shown: Shown,
    absent: Mark,
    room: Room,
    /// An output need not repeat what stands in full beside it.
    hides_unchanged: bool,
}

impl Writer {
    fn compare<'a>(&self, value: Value, others: Vec<Value<'a>>) -> Likeness<'a> {
        let is_alike = |other: &Value| match value.kind() {
            Kind::Object => other.kind() == Kind::Object,
            Kind::Array => other.kind() == Kind::Array && other.items().count() == value.items().count(),
            _ => false,
        };
        match () {
            () if others.is_empty() => Likeness::Whole(Some(self.absent)),
            () if others.iter().all(|other| other.bytes() == value.bytes()) => Likeness::Whole(None),
            () if others.iter().all(is_alike) && !value.is_empty() => Likeness::Parts(others),
            () => Likeness::Whole(Some(Mark::Changed)),
        }
    }

    fn value(&mut self, label: String, value: Value, likeness: &Likeness, depth: usize) {
        let (mark, others) = match likeness {
            Likeness::Whole(mark) => (*mark, &[][..]),
            Likeness::Parts(others) => (None, &others[..]),
        };
        let (open, close, noun) = match value.kind() {
            Kind::Object => ("{", "}", "key"),
            Kind::Array => ("[", "]", "item"),
            _ => {
                let (text, note) = shortened(value.json(), self.room.characters);
                return self.line(depth, label + text, note, mark);
            }
        };
        if others.is_empty() && value.bytes().len() <= INLINE_BYTES.saturating_sub(2 * depth + label.len()).max(16) {
            return self.line(depth, label + value.json(), None, mark);
        }
        let most = match (others, mark) {
            ([], None) if self.hides_unchanged => 0,
            ([], _) => self.room.depth,
            _ => 2 * self.room.depth,
        };
        if depth >= most {
            let count = counted(parts(value).count() as u64, noun);
            let mark = if others.is_empty() { mark } else { Some(Mark::Changed) };
            return self.line(depth, label + open, Some(format!("… {count} {close}")), mark);
        }
        self.line(depth, label + open, None, mark);
        self.parts(value, mark, others, depth + 1, noun);
        self.line(depth, close.to_owned(), None, mark);
    }

    fn parts(&mut self, value: Value, mark: Option<Mark>, others: &[Value], depth: usize, noun: &str) {
        let mut items = Vec::from_iter(others.iter().map(|other| other.items()));
        let members = Vec::from_iter(others.iter().map(|other| {
            HashMap::<_, _>::from_iter(other.members().map(|member| (member.name_bytes(), member.value())))
        }));
        let mut hidden = 0;
        for (position, (member, part)) in parts(value).enumerate() {
            let likeness = match member {
                _ if others.is_empty() => Likeness::Whole(mark),
                Some(own) => {
                    self.compare(part, members.iter().filter_map(|all| all.get(&own.name_bytes()).copied()).collect())
                }
                None => self.compare(part, items.iter_mut().filter_map(Iterator::next).collect()),
            };
            let differs = !others.is_empty() && !matches!(likeness, Likeness::Whole(None));
            let fits = match differs {
                true => self.shown.lines.len() < 2 * self.room.lines,
                false => self.shown.lines.len() < self.room.lines && (member.is_some() || position < self.room.items),
            };
            if !fits {
                hidden += 1;
                continue;
            }
            self.hide(std::mem::take(&mut hidden), noun, depth, mark);
            let label = member.map(|member| match shortened(member.split().0.json(), self.room.characters) {
                (key, None) => format!("{key}: "),
                (start, Some(_)) => format!("{start}…\": "),
            });
            self.value(label.unwrap_or_default(), part, &likeness, depth);
        }
        self.hide(hidden, noun, depth, mark);
    }

    fn hide(&mut self, count: u64, noun: &str, depth: usize, mark: Option<Mark>) {
        if count > 0 {
            self.line(depth, String::new(), Some(format!("… {}", counted(count, &format!("more {noun}")))), mark);
        }
    }

    fn line(&mut self, depth: usize, text: String, note: Option<String>, mark: Option<Mark>) {
        self.shown.is_shortened |= note.is_some();
        self.shown.lines.push(Line { depth, text, note, mark });
    }
}

fn parts(value: Value<'_>) -> impl Iterator<Item = (Option<Member<'_>>, Value<'_>)> {
    value.items().map(|item| (None, item)).chain(value.members().map(|member| (Some(member), member.value())))
}

#[cfg(test)]
mod tests {
    use unspool_sdk::Buffer;

    use super::*;

    fn lines(record: &str, other: &str, absent: Mark) -> Vec<String> {
        let (mut own, mut others) = (Buffer::default(), Buffer::default());
        let (record, other) =
            (Value::from_text(record, &mut own).unwrap(), Value::from_text(other, &mut others).unwrap());
        let sign = |mark| {
            [(Mark::Added, "+"), (Mark::Changed, "~"), (Mark::Removed, "-")]
                .iter()
                .find(|(known, _)| Some(*known) == mark)
                .map_or("", |(_, sign)| sign)
        };
        let shown = show(record, &[other], absent, Room::new(false));
        shown
            .lines
            .iter()
            .map(|line| format!("{}{}{}", sign(line.mark), line.text, line.note.as_deref().unwrap_or("")))
            .collect()
    }

    #[test]
    fn only_what_differs_is_marked_and_a_spelling_is_a_difference() {
        let (before, after) =
            (r#"{"a":1.10,"b":{"c":[1,2],"d":0},"e":[1]}"#, r#"{"\u0061":1.1,"b":{"c":[1,3]},"e":1,"f":{}}"#);
        assert_eq!(
            lines(after, before, Mark::Added),
            ["{", r#"~"\u0061": 1.1"#, r#""b": {"#, r#""c": ["#, "1", "~3", "]", "}", r#"~"e": 1"#, r#"+"f": {}"#, "}"]
        );
        assert!(lines(before, after, Mark::Removed).contains(&r#"-"d": 0"#.to_owned()));
    }

    #[test]
    fn a_change_far_down_a_wide_record_is_not_left_out() {
        let wide = |last| format!("{{{}\"z\":{last}}}", String::from_iter((0..500).map(|key| format!("\"{key}\":0,"))));
        assert_eq!(lines(&wide(1), &wide(2), Mark::Added)[20..], ["… 481 more keys", "~\"z\": 1", "}"]);
    }
}
