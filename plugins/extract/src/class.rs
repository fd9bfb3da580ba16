//! Runs of the characters of one class.

use regex_syntax::hir::{self, ClassUnicode, ClassUnicodeRange, Hir, HirKind};

pub struct Class {
    /// For each byte, whether it is an ASCII character of the class.
    ascii: [bool; 256],
    characters: ClassUnicode,
    /// The only character that the class lacks, as in `.` and `[^"]`, if it is ASCII.
    terminator: Option<u8>,
}

impl Class {
    /// `None` unless `syntax` is a class or one character.
    pub fn of(syntax: &Hir) -> Option<Self> {
        let characters = match syntax.kind() {
            HirKind::Class(hir::Class::Unicode(class)) => class.clone(),
            HirKind::Class(hir::Class::Bytes(class)) => class.to_unicode_class()?,
            HirKind::Literal(literal) => {
                let only = str::from_utf8(&literal.0).ok()?.parse().ok()?;
                ClassUnicode::new([ClassUnicodeRange::new(only, only)])
            }
            _ => return None,
        };
        let mut others = characters.clone();
        others.negate();
        Some(Self {
            ascii: std::array::from_fn(|byte| byte < 128 && contains(&characters, char::from(byte as u8))),
            terminator: others.literal().filter(|bytes| bytes.len() == 1).map(|bytes| bytes[0]),
            characters,
        })
    }

    /// The length in bytes of the run of up to `max` characters that starts `text`, unless it has fewer than `min`.
    #[inline(always)]
    pub fn run(&self, text: &[u8], min: usize, max: usize) -> Option<usize> {
        if let Some(terminator) = self.terminator.filter(|_| min <= 1 && max == usize::MAX) {
            return Some(memchr::memchr(terminator, text).unwrap_or(text.len())).filter(|&len| len >= min);
        }
        let (mut len, mut count) = (0, 0);
        loop {
            let ascii = self.ascii_run(&text[len..][..(text.len() - len).min(max - count)]);
            (len, count) = (len + ascii, count + ascii);
            let is_at_other = count < max && text.get(len).is_some_and(|byte| !byte.is_ascii());
            match is_at_other.then(|| self.width_of_member(&text[len..])).flatten() {
                Some(width) => (len, count) = (len + width, count + 1),
                None => return (count >= min).then_some(len),
            }
        }
    }

    /// Eight at a time, because the sandbox checks the clock on every turn of a loop.
    #[inline(always)]
    fn ascii_run(&self, text: &[u8]) -> usize {
        let (is_outside, (words, rest)) = (|byte: &u8| !self.ascii[usize::from(*byte)], text.as_chunks::<8>());
        for (index, word) in words.iter().enumerate() {
            if let Some(at) = word.iter().position(is_outside) {
                return 8 * index + at;
            }
        }
        8 * words.len() + rest.iter().position(is_outside).unwrap_or(rest.len())
    }

    /// The length of the character that starts `text`, if it is in the class.
    #[inline(never)]
    fn width_of_member(&self, text: &[u8]) -> Option<usize> {
        let width = text[0].leading_ones() as usize;
        contains(&self.characters, str::from_utf8(&text[..width]).ok()?.chars().next()?).then_some(width)
    }
}

fn contains(class: &ClassUnicode, character: char) -> bool {
    let ranges = class.ranges();
    ranges.get(ranges.partition_point(|range| range.end() < character)).is_some_and(|range| range.start() <= character)
}
