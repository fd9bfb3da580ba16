//! Puts shredded values together again, as JSON text.

use std::iter::Peekable;
use std::{slice, vec};

use unspool_sdk::Buffer;

use super::shreds::{Form, Shreds};
use super::strings::Strings;
use crate::shape::Field;

/// The text of each value of `field` other than null.
pub fn json_texts(field: &Field<Shreds>) -> Strings {
    let (mut reader, mut text, mut texts) = (Reader::new(field), Buffer::default(), Strings::default());
    while let Some(form) = reader.forms.next() {
        if form != Form::Null {
            text.clear();
            reader.write(form, &mut text);
            texts.push(text.bytes());
        }
    }
    texts
}

/// What is still to be read of one field.
struct Reader<'a> {
    forms: Box<dyn Iterator<Item = Form> + 'a>,
    integers: slice::Iter<'a, i64>,
    strings: Box<dyn Iterator<Item = &'a [u8]> + 'a>,
    spellings: Box<dyn Iterator<Item = &'a [u8]> + 'a>,
    lengths: slice::Iter<'a, u32>,
    items: Option<Box<Reader<'a>>>,
    members: Vec<(Buffer, Reader<'a>)>,
    /// For each member of each object, in order: the object's number, the member's rank, and its position in `members`.
    order: Peekable<vec::IntoIter<(u32, u16, u16)>>,
    objects_read: u32,
}

impl<'a> Reader<'a> {
    fn new(field: &'a Field<Shreds>) -> Self {
        let shreds = &field.detail;
        let present = shreds.tags.iter().filter(|(tag, _)| tag.form != Form::Absent);
        Self {
            forms: Box::new(present.flat_map(|(tag, count)| std::iter::repeat_n(tag.form, count))),
            integers: shreds.integers.iter(),
            strings: Box::new(shreds.strings.iter()),
            spellings: Box::new(shreds.spellings.iter()),
            lengths: shreds.lengths.iter(),
            items: field.items.as_deref().map(|items| Box::new(Self::new(items))),
            members: field.members.iter().map(|(name, member)| (Buffer::of(name), Self::new(member))).collect(),
            order: member_order(field).into_iter().peekable(),
            objects_read: 0,
        }
    }

    fn write_next(&mut self, out: &mut Buffer) {
        let form = next(&mut self.forms);
        self.write(form, out);
        out.push(b',');
    }

    fn write(&mut self, form: Form, out: &mut Buffer) {
        match form {
            Form::Absent | Form::Null => out.extend(b"null"),
            Form::False => out.write(false),
            Form::True => out.write(true),
            Form::Integer => out.write(*next(&mut self.integers)),
            Form::Plain => [b"\"", next(&mut self.strings), b"\""].into_iter().for_each(|part| out.extend(part)),
            Form::Escaped => {
                self.strings.next();
                out.extend(next(&mut self.spellings));
            }
            Form::Spelt => out.extend(next(&mut self.spellings)),
            Form::Array => {
                let items = self.items.as_mut().expect("an array's field has one for its items");
                out.push(b'[');
                (0..*next(&mut self.lengths)).for_each(|_| items.write_next(out));
                out.close(b']');
            }
            Form::Object => {
                out.push(b'{');
                while let Some((.., position)) = self.order.next_if(|&(object, ..)| object == self.objects_read) {
                    let (key, member) = &mut self.members[usize::from(position)];
                    out.append(key);
                    out.push(b':');
                    member.write_next(out);
                }
                self.objects_read += 1;
                out.close(b'}');
            }
        }
    }
}

fn member_order(field: &Field<Shreds>) -> Vec<(u32, u16, u16)> {
    let mut order = Vec::new();
    for (position, (_, member)) in field.members.iter().enumerate() {
        let mut objects = 0..0;
        for (tag, count) in member.detail.tags.iter() {
            objects = objects.end..objects.end + count as u32;
            if tag.form != Form::Absent {
                order.extend(objects.clone().map(|object| (object, tag.rank, position as u16)));
            }
        }
    }
    order.sort_unstable();
    order
}

fn next<T>(list: &mut impl Iterator<Item = T>) -> T {
    list.next().expect("the lists have what the tags say")
}

#[cfg(test)]
mod tests {
    use unspool_sdk::Records;

    use super::*;
    use crate::table::Shredder;

    #[test]
    fn records_come_out_as_they_went_in() {
        let records = [
            r#"{"a":1,"b":{"c":"x","d":[]}}"#,
            r#"{"a":-0,"b":{"d":[1.50,null,{"e":true},[false],{}],"c":"\u0078\ud800"}}"#,
            r#"{"b":null,"\"":"","a":18446744073709551616}"#,
            r#"{"a":1}"#,
            "{}",
        ];
        // Rows that agree are read side by side, up to where one differs.
        for (usual, odd) in records.iter().flat_map(|usual| records.iter().map(move |odd| (*usual, *odd))) {
            let lines = Vec::from_iter((0..200).map(|row| if row % 150 == 0 { odd } else { usual }));
            let text = lines.join("\n") + "\n";
            let ends = Vec::from_iter(text.match_indices('\n').map(|(at, _)| at as u32 + 1));
            let shape = Shredder::new(&[]).shred(Records { data: text.as_bytes(), ends: &ends }).shape;
            assert!(json_texts(&shape.root).iter().eq(lines.iter().map(|line| line.as_bytes())), "{usual} {odd}");
        }
    }
}
